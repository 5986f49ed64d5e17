//! Which functions the first module does without.

use std::collections::BTreeSet;

use walrus::ir::{self, Visitor};
use walrus::{ElementItems, ExportItem, FunctionId, FunctionKind, Module};

use super::names::{self, Owner};

/// In instructions. The compiler merges small functions that are alike, so their names say little.
const SMALLEST_NAMED: u64 = 120;
/// A stub would be no smaller.
const SMALLEST_WORTHWHILE: u64 = 16;

struct Callees<'a>(&'a mut Vec<FunctionId>);

impl Visitor<'_> for Callees<'_> {
    fn visit_call(&mut self, call: &ir::Call) {
        self.0.push(call.func);
    }
}

/// What the page itself may call while it draws, which no rehearsal can tell.
fn within_reach_of_the_page(module: &Module) -> BTreeSet<FunctionId> {
    let name = |id: FunctionId| module.funcs.get(id).name.as_deref().unwrap_or_default();
    let owner = |id| names::owner(name(id));
    let exported = module.exports.iter().filter_map(|export| match export.item {
        ExportItem::Function(id) => Some(id),
        _ => None,
    });
    let pointed_at = module.elements.iter().flat_map(|element| match &element.items {
        ElementItems::Functions(ids) => ids.as_slice(),
        ElementItems::Expressions(..) => unreachable!("the linker lists plain functions"),
    });
    let roots = exported.chain(pointed_at.copied().filter(|id| owner(*id) != Owner::Engine));
    // Each with whether the page's own code calls it.
    let mut open: Vec<_> = roots.map(|id| (id, false)).collect();
    let mut reached = BTreeSet::new();
    while let Some((id, is_called)) = open.pop() {
        let whose = owner(id);
        let is_pages = whose == Owner::Page || (whose == Owner::Helper && is_called);
        if let FunctionKind::Local(body) = &module.funcs.get(id).kind
            && (is_pages || body.size() < SMALLEST_NAMED || names::is_derived(name(id)))
            && reached.insert((id, is_pages))
        {
            let mut callees = Vec::new();
            ir::dfs_in_order(&mut Callees(&mut callees), body, body.entry_block());
            open.extend(callees.into_iter().map(|callee| (callee, is_pages)));
        }
    }
    reached.into_iter().map(|(id, _)| id).collect()
}

/// By index, like `entered`.
pub(super) fn choose(module: &Module, entered: &BTreeSet<usize>) -> BTreeSet<usize> {
    let needed = within_reach_of_the_page(module);
    let worthwhile =
        module.funcs.iter_local().filter(|(_, body)| body.size() >= SMALLEST_WORTHWHILE);
    let unneeded = worthwhile.map(|(id, _)| id).filter(|id| !needed.contains(id));
    unneeded.map(|id| id.index()).filter(|index| !entered.contains(index)).collect()
}
