//! Building and serving the page. `Trunk.toml` holds the settings, so plain `trunk serve` works too.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::GzEncoder;
use xshell::{Shell, cmd};

use crate::split::{entered_functions, split};
use crate::workspace::{self, Workspace};
use crate::{release, tools};

const DOWNLOAD_BUDGET_KB: u64 = 500;
const DEFERRED_SUFFIX: &str = ".deferred.wasm";
/// Tuned for the gzipped size, which gains from repetition that the skipped passes would remove.
const WASM_OPT_FLAGS: &[&str] = &[
    "--enable-bulk-memory",
    "--enable-multivalue",
    "--enable-nontrapping-float-to-int",
    "--enable-reference-types",
    "--one-caller-inline-max-function-size=60",
    "--skip-pass=merge-similar-functions",
    "--skip-pass=local-cse",
    "-Oz",
    "--reorder-functions-by-name",
    "--strip-debug",
    "--strip-producers",
];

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
    tools::wasm_opt(workspace)?;
    tools::node_packages(workspace)?;
    tools::trunk(workspace, "build")?.run()?;
    let dir = workspace.root.join("dist");
    let deferred_kb = gzipped_size(&split_and_shrink(workspace, &dir)?)?.div_ceil(1000);
    join_styles(&workspace.sh, &dir)?;
    release::seal(&workspace.sh, &dir)?;
    let kb = download_kb(&dir, DOWNLOAD_BUDGET_KB)?;
    println!(
        "dist/ is {kb} KB gzipped up to the first drawn cluster, of a budget of {DOWNLOAD_BUDGET_KB} KB, and {deferred_kb} KB more right after it."
    );
    println!(
        "The archive and the npm package are in {}.",
        release::pack(workspace, &dir)?.display()
    );
    Ok(())
}

/// Gives the path of the module that is loaded second.
fn split_and_shrink(workspace: &Workspace, dir: &Path) -> Result<PathBuf> {
    let sh = &workspace.sh;
    let is_wasm = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "wasm");
    let first = sh.read_dir(dir)?.into_iter().find(is_wasm).context("Trunk wrote no wasm")?;
    // Trunk's name has a hash of the whole, so neither half can be cached past its time.
    let name = format!("{}{DEFERRED_SUFFIX}", first.file_stem().unwrap_or_default().display());
    let (deferred, page) = (dir.join(&name), dir.join("index.html"));
    let whole = sh.read_binary_file(&first)?;
    let parts = split(&whole, &entered_functions(sh, &whole)?)?;
    for (path, wasm) in [(&first, parts.first), (&deferred, parts.deferred)] {
        sh.write_file(path, wasm)?;
        cmd!(sh, "wasm-opt {path} -o {path} {WASM_OPT_FLAGS...}").quiet().run()?;
    }
    let tag = format!(r#"<meta name="tideline-deferred" content="./{name}"></head>"#);
    sh.write_file(&page, sh.read_file(&page)?.replacen("</head>", &tag, 1))?;
    Ok(deferred)
}

/// Trunk links each style sheet apart. Within the page they take no request, and compress better.
fn join_styles(sh: &Shell, dir: &Path) -> Result<()> {
    let page = dir.join("index.html");
    let mut html = sh.read_file(&page)?;
    while let Some(start) = html.find(r#"<link rel="stylesheet""#) {
        let end = start + html[start..].find('>').context("Trunk left a tag open")? + 1;
        let href =
            html[start..end].split_once("href=").and_then(|(_, rest)| rest.split('"').nth(1));
        let sheet = dir.join(href.context("Trunk linked no style sheet")?);
        let rules = without_layout(&sh.read_file(&sheet)?);
        html.replace_range(start..end, &format!("<style>{rules}</style>"));
        sh.remove_path(sheet)?;
    }
    Ok(sh.write_file(page, html)?)
}

/// A style sheet without its comments, indentation and the line breaks that mean nothing.
fn without_layout(css: &str) -> String {
    let code = css.split("*/").map(|piece| piece.split("/*").next().unwrap_or_default());
    let lines = code.flat_map(str::lines).map(str::trim).filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, if line.ends_with(['{', '}', ';']) { "" } else { " " }]).collect()
}

fn gzipped_size(path: &Path) -> Result<u64> {
    Ok(io::copy(&mut GzEncoder::new(File::open(path)?, Compression::default()), &mut io::sink())?)
}

/// The size of the page and of every file that it names but the deferred module, each gzipped as a
/// web server would. Lessons, the catalogue and the like are fetched when they are wanted.
fn download_kb(dir: &Path, budget_kb: u64) -> Result<u64> {
    let page = std::fs::read_to_string(dir.join("index.html"))?;
    let is_first = |name: &&String| {
        *name == "index.html" || (page.contains(*name) && !name.ends_with(DEFERRED_SUFFIX))
    };
    let mut bytes = 0;
    for name in release::files(dir)?.iter().filter(is_first) {
        bytes += gzipped_size(&dir.join(name))?;
    }
    let kb = bytes.div_ceil(1000);
    ensure!(kb <= budget_kb, "the site is {kb} KB gzipped, over its budget of {budget_kb} KB");
    Ok(kb)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_style_sheet_keeps_the_spaces_that_matter() {
        let css = "/* Why. */\n.a\n  .b {\n  inset:\n    0\n    1px;\n}\n";
        assert_eq!(without_layout(css), ".a .b {inset: 0 1px;}");
    }

    #[test]
    fn the_budget_counts_what_the_page_names_after_compression() -> Result<()> {
        let sh = xshell::Shell::new()?;
        let dir = sh.create_temp_dir()?;
        sh.write_file(dir.path().join("index.html"), "./nested/zeros ./a.deferred.wasm")?;
        for name in ["nested/zeros", "a.deferred.wasm", "lesson.md"] {
            sh.write_file(dir.path().join(name), vec![0; 1_500_000])?;
        }
        assert_eq!(download_kb(dir.path(), 2)?, 2);
        let refusal = download_kb(dir.path(), 1).unwrap_err().to_string();
        assert_eq!(refusal, "the site is 2 KB gzipped, over its budget of 1 KB");
        Ok(())
    }
}
