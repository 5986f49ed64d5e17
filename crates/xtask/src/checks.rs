use anyhow::Result;
use clap::ValueEnum;
use xshell::cmd;

use crate::site;
use crate::tools::{self, WASM_TARGET};
use crate::workspace::Workspace;

/// In the order they run: the quick ones first.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Check {
    /// rustfmt
    Format,
    /// Clippy, natively and for wasm
    Clippy,
    /// ESLint, on everything in www/
    Eslint,
    /// tsc, on www/src/
    Types,
    /// The Rust tests
    Rust,
    /// Build the site and test it in Chromium
    Browser,
}

pub(crate) fn run(workspace: &Workspace, chosen: &[Check]) -> Result<()> {
    let checks = if chosen.is_empty() { Check::value_variants() } else { chosen };
    // Settled first, so that one compiler builds everything.
    tools::rust_with_linters(workspace)?;
    checks.iter().try_for_each(|check| run_one(workspace, *check))?;
    eprintln!("All checks passed.");
    Ok(())
}

fn run_one(workspace: &Workspace, check: Check) -> Result<()> {
    let sh = &workspace.sh;
    match check {
        Check::Format => cmd!(sh, "cargo fmt --all --check").run()?,
        Check::Clippy => {
            let strictly = ["--all-targets", "--", "-D", "warnings"];
            cmd!(sh, "cargo clippy --workspace {strictly...}").run()?;
            cmd!(sh, "cargo clippy -p tideline-web --target {WASM_TARGET} {strictly...}").run()?;
        }
        Check::Eslint => npm_script(workspace, "lint")?,
        Check::Types => npm_script(workspace, "types")?,
        Check::Rust => cmd!(sh, "cargo test --workspace").run()?,
        Check::Browser => {
            site::dist(workspace)?;
            tools::chromium(workspace)?;
            tools::firefox(workspace);
            // The browser tests compare the page with the native build.
            cmd!(sh, "cargo build -p tideline").run()?;
            sh.set_var("TIDELINE_BIN", workspace.target.join("debug/tideline"));
            npm_script(workspace, "test")?;
        }
    }
    Ok(())
}

fn npm_script(workspace: &Workspace, script: &str) -> Result<()> {
    tools::node_packages(workspace)?;
    Ok(cmd!(workspace.sh, "npm --prefix www run {script}").run()?)
}
