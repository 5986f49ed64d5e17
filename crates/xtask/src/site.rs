//! Building and serving the page. `Trunk.toml` holds the settings, so plain `trunk` does the same.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzEncoder;
use walkdir::WalkDir;

use crate::tools;
use crate::workspace::{self, Workspace};

const DOWNLOAD_BUDGET_KB: u64 = 500;

pub(crate) fn serve(workspace: &Workspace, port: u16) -> Result<()> {
    // Trunk would find out only after a build that can take minutes.
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("cannot serve on port {port}; choose another with --port"))?;
    // The served copy has a reload script in it, so it stays out of dist/.
    let output = workspace.target.join("serve");
    tools::rust(workspace)?;
    let trunk = tools::trunk(workspace, "serve")?;
    workspace::exec(trunk.args(["--port", &port.to_string(), "--dist"]).arg(output))
}

pub(crate) fn dist(workspace: &Workspace) -> Result<()> {
    tools::rust(workspace)?;
    tools::trunk(workspace, "build")?.run()?;
    let kb = download_kb(&workspace.root.join("dist"), DOWNLOAD_BUDGET_KB)?;
    println!("dist/ is {kb} KB gzipped, of a budget of {DOWNLOAD_BUDGET_KB} KB.");
    Ok(())
}

/// The size of every file under `dir`, each gzipped as a web server would.
fn download_kb(dir: &Path, budget_kb: u64) -> Result<u64> {
    let mut bytes = 0;
    for entry in WalkDir::new(dir) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let mut gzipped = GzEncoder::new(File::open(entry.path())?, Compression::default());
            bytes += io::copy(&mut gzipped, &mut io::sink())?;
        }
    }
    let kb = bytes.div_ceil(1000);
    ensure!(kb <= budget_kb, "the site is {kb} KB gzipped, over its budget of {budget_kb} KB");
    Ok(kb)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_budget_counts_nested_files_after_compression() -> Result<()> {
        let sh = xshell::Shell::new()?;
        let dir = sh.create_temp_dir()?;
        sh.write_file(dir.path().join("nested/zeros"), vec![0; 1_500_000])?;
        assert_eq!(download_kb(dir.path(), 2)?, 2);
        let refusal = download_kb(dir.path(), 1).unwrap_err().to_string();
        assert_eq!(refusal, "the site is 2 KB gzipped, over its budget of 1 KB");
        Ok(())
    }
}
