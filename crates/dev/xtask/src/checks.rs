use std::thread;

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
    let others = || {
        checks
            .iter()
            .filter(|check| **check != Check::Browser)
            .try_for_each(|check| run_one(workspace, *check))
    };
    if checks.contains(&Check::Browser) {
        while_building_site(workspace, others)?;
        // The browser tests compare the page with the binary, which the Rust tests build too.
        if !checks.contains(&Check::Rust) {
            cmd!(workspace.sh, "cargo build -p tideline").run()?;
        }
        run_one(workspace, Check::Browser)?;
    } else {
        others()?;
    }
    eprintln!("All checks passed.");
    Ok(())
}

/// The site's build keeps only one core busy for most of its minutes.
fn while_building_site(workspace: &Workspace, work: impl FnOnce() -> Result<()>) -> Result<()> {
    // Both sides need them, and must not install them at once.
    tools::node_packages(workspace)?;
    thread::scope(|scope| {
        let build = scope.spawn(|| site::dist(&Workspace::open()?));
        work().and(build.join().expect("the site's build does not panic"))
    })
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
            tools::chromium(workspace)?;
            tools::firefox(workspace);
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
