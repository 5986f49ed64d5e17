//! Builds what the benchmark compares, and runs `www/bench/`.

use anyhow::Result;
use xshell::cmd;

use crate::workspace::Workspace;
use crate::{site, tools};

pub(crate) fn run(workspace: &Workspace, with_real_kafka: bool) -> Result<()> {
    let sh = &workspace.sh;
    site::dist(workspace)?;
    let bare = workspace.target.join("bare-page");
    let page = workspace.root.join("crates/dev/bare-page/index.html");
    tools::trunk(workspace, "build")?.arg("--dist").arg(&bare).arg(page).run()?;
    cmd!(sh, "cargo build --release -p tideline").run()?;
    sh.set_var("TIDELINE_BARE_PAGE", bare);
    sh.set_var("TIDELINE_BIN", workspace.target.join("release/tideline"));
    if with_real_kafka {
        let time = cmd!(
            sh,
            "cargo run -p tideline-conformance -- --profile 3.9 --time www/bench/first-record.tide"
        );
        sh.set_var("TIDELINE_REAL_KAFKA_MS", time.read()?);
    }
    tools::chromium(workspace)?;
    tools::node_packages(workspace)?;
    Ok(cmd!(sh, "npm --prefix www run bench").run()?)
}
