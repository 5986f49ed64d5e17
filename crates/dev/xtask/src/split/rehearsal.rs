//! Finds out which functions the opening scene enters, by running it in Node with no page.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use walrus::ir::Value;
use walrus::{Module, ValType};
use xshell::{Shell, cmd};

/// Every import but the probe is a function that does nothing.
const RUNNER: &str = "
const entered = new Set();
const host = new Proxy({}, { get: (_, name) => name === 'entered' ? (id) => { entered.add(id) } : () => {} });
const module = new WebAssembly.Module(require('node:fs').readFileSync(0));
new WebAssembly.Instance(module, new Proxy({}, { get: () => host })).exports.rehearse();
console.log([...entered].join(' '));
";

/// Their indexes, as `walrus` numbers them.
pub(crate) fn entered_functions(sh: &Shell, wasm: &[u8]) -> Result<BTreeSet<usize>> {
    let mut module = Module::from_buffer(wasm)?;
    let signature = module.types.add(&[ValType::I32], &[]);
    let (probe, _) = module.add_import_func("probe", "entered", signature);
    for (id, function) in module.funcs.iter_local_mut() {
        let index = Value::I32(id.index() as i32);
        function.builder_mut().func_body().call_at(0, probe).const_at(0, index);
    }
    let output = cmd!(sh, "node --eval {RUNNER}").stdin(module.emit_wasm()).read();
    let output = output.context("splitting the page's wasm needs Node 20.19 or later")?;
    Ok(output.split(' ').map(str::parse).collect::<Result<_, _>>()?)
}
