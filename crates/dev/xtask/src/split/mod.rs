//! Cuts the page's wasm in two, so that the first cluster is drawn after a smaller download.
//!
//! The engine's functions that a rehearsal of the opening scene did not enter, and the page's that
//! `deferred.txt` names, become calls through a table that starts out empty. Whatever only they
//! used falls away, constants included. The second module holds all of that, shares the first
//! one's memory, and fills the table. `web/src/deferred.rs` loads it before any of it is called.

mod constants;
mod entries;
mod names;
mod rehearsal;

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
pub(crate) use rehearsal::entered_functions;
use walrus::ir::Value;
use walrus::passes::gc;
use walrus::{
    ConstExpr, ElementItems, ElementKind, ExportItem, FunctionBuilder, FunctionId, FunctionKind,
    GlobalKind, ImportedFunction, Module, RefType,
};

const HOST: &str = "tideline";
const TABLE: &str = "deferred";

pub(crate) struct Parts {
    pub(crate) first: Vec<u8>,
    pub(crate) deferred: Vec<u8>,
}

pub(crate) fn split(wasm: &[u8], entered: &BTreeSet<usize>) -> Result<Parts> {
    // Each parse numbers everything alike, which is how the two halves refer to each other.
    let (mut first, mut trial, mut deferred) =
        (Module::from_buffer(wasm)?, Module::from_buffer(wasm)?, Module::from_buffer(wasm)?);
    let mut entries = entries::choose(&trial, entered);
    ensure!(!entries.is_empty(), "the wasm has no function names to split it by");
    forward_through_table(&mut trial, &entries);
    gc::run(&mut trial);
    let kept: BTreeSet<_> = trial.funcs.iter().map(|function| function.id().index()).collect();
    entries.retain(|entry| kept.contains(entry));
    import_everything_but_entries(&mut deferred, &entries, &kept);
    gc::run(&mut deferred);
    let (needed_at_once, needed_later) = constants::divide(&trial);
    constants::install(&mut deferred, needed_later);
    constants::install(&mut first, needed_at_once);

    forward_through_table(&mut first, &entries);
    let imported: BTreeSet<_> = deferred.imports.iter().map(|import| &import.name).collect();
    let functions = first.funcs.iter().map(|function| ExportItem::Function(function.id()));
    let tables = first.tables.iter().map(|table| ExportItem::Table(table.id()));
    let memories = first.memories.iter().map(|memory| ExportItem::Memory(memory.id()));
    let globals = first.globals.iter().map(|global| ExportItem::Global(global.id()));
    for item in functions.chain(tables).chain(memories).chain(globals).collect::<Vec<_>>() {
        if imported.contains(&link_name(item)) {
            first.exports.add(&link_name(item), item);
        }
    }
    gc::run(&mut first);
    Ok(Parts { first: first.emit_wasm(), deferred: deferred.emit_wasm() })
}

fn link_name(item: ExportItem) -> String {
    match item {
        ExportItem::Function(id) => format!("f{}", id.index()),
        ExportItem::Table(id) => format!("t{}", id.index()),
        ExportItem::Memory(id) => format!("m{}", id.index()),
        ExportItem::Global(id) => format!("g{}", id.index()),
        ExportItem::Tag(id) => format!("e{}", id.index()),
    }
}

/// In the order of their slots in the table.
fn ids(module: &Module, entries: &BTreeSet<usize>) -> Vec<FunctionId> {
    module
        .funcs
        .iter()
        .map(|function| function.id())
        .filter(|id| entries.contains(&id.index()))
        .collect()
}

fn forward_through_table(module: &mut Module, entries: &BTreeSet<usize>) {
    let entries = ids(module, entries);
    let table = module.tables.add_local(false, entries.len() as u64, None, RefType::FUNCREF);
    module.exports.add(TABLE, table);
    for (slot, id) in (0..).zip(entries) {
        let signature = module.funcs.get(id).ty();
        let (params, results) = module.types.params_results(signature);
        let (params, results) = (params.to_vec(), results.to_vec());
        let arguments: Vec<_> = params.iter().map(|kind| module.locals.add(*kind)).collect();
        let mut stub = FunctionBuilder::new(&mut module.types, &params, &results);
        let mut body = stub.func_body();
        for argument in &arguments {
            body.local_get(*argument);
        }
        body.i32_const(slot).call_indirect(signature, table);
        module.funcs.get_mut(id).kind = FunctionKind::Local(stub.local_func(arguments));
    }
}

/// `kept` are the functions that the first module still has.
fn import_everything_but_entries(
    module: &mut Module,
    entries: &BTreeSet<usize>,
    kept: &BTreeSet<usize>,
) {
    let slots = ids(module, entries);
    (module.start, module.imports, module.exports) = Default::default();
    (module.data, module.elements) = Default::default();
    let imports = &mut module.imports;
    for function in module.funcs.iter_mut() {
        let id = function.id();
        let is_javascript = matches!(function.kind, FunctionKind::Import(_));
        if is_javascript || (kept.contains(&id.index()) && !entries.contains(&id.index())) {
            let import = imports.add(HOST, &link_name(id.into()), id);
            function.kind = FunctionKind::Import(ImportedFunction { import, ty: function.ty() });
        }
    }
    for memory in module.memories.iter_mut() {
        memory.import = Some(imports.add(HOST, &link_name(memory.id().into()), memory.id()));
        memory.data_segments.clear();
    }
    for table in module.tables.iter_mut() {
        table.import = Some(imports.add(HOST, &link_name(table.id().into()), table.id()));
        table.elem_segments.clear();
    }
    for id in module.globals.iter().map(|global| global.id()).collect::<Vec<_>>() {
        module.globals.get_mut(id).kind =
            GlobalKind::Import(imports.add(HOST, &link_name(id.into()), id));
    }
    let (table, _) =
        module.add_import_table(HOST, TABLE, false, entries.len() as u64, None, RefType::FUNCREF);
    let place = ElementKind::Active { table, offset: ConstExpr::Value(Value::I32(0)) };
    let segment = module.elements.add(place, ElementItems::Functions(slots));
    module.tables.get_mut(table).elem_segments.insert(segment);
}
