//! Trunk, and the two programs that it runs on the wasm.

use std::fs;
use std::ops::RangeInclusive;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::cmd;

use super::{conda, probe, succeeded, version_in};
use crate::workspace::Workspace;

struct Tool<'a> {
    program: &'a str,
    versions: RangeInclusive<Vec<u32>>,
    /// Its folder in the cache.
    folder: &'a str,
    /// Quickest first.
    sources: &'a [Source<'a>],
    advice: &'a str,
}

enum Source<'a> {
    Conda(&'a str),
    Npm(&'a str),
    Cargo(&'a [&'a str]),
}

pub(crate) fn bundler(workspace: &Workspace) -> Result<()> {
    let bindgen = locked_version(workspace, "wasm-bindgen")?;
    let exactly = version_in(&bindgen).context("Cargo.lock has an odd wasm-bindgen version")?;
    let bindgen_cli = format!("wasm-bindgen-cli@{bindgen}");
    let tools = [
        Tool {
            program: "trunk",
            versions: vec![0, 21, 14]..=vec![0, 21, u32::MAX],
            folder: "trunk-0.21.14",
            sources: &[
                Source::Conda(conda::TRUNK),
                Source::Cargo(&["trunk@0.21.14", "--debug", "--locked"]),
                Source::Cargo(&["trunk@0.21.14", "--debug"]),
            ],
            advice: "`cargo install --locked trunk@0.21.14`",
        },
        Tool {
            program: "wasm-bindgen",
            versions: exactly.clone()..=exactly,
            folder: &format!("wasm-bindgen-{bindgen}"),
            sources: &[Source::Cargo(&[&bindgen_cli, "--debug", "--bin", "wasm-bindgen"])],
            advice: &format!("`cargo install {bindgen_cli}`"),
        },
        Tool {
            program: "wasm-opt",
            versions: vec![116]..=vec![u32::MAX],
            folder: "binaryen",
            sources: &[
                Source::Conda(conda::BINARYEN),
                Source::Npm("binaryen@121.0.0"),
                Source::Cargo(&["wasm-opt@0.116.1"]),
            ],
            advice: "your system's `binaryen` package, version 116 or later",
        },
    ];

    // Links, because a tool's own folder may hold another Rust or the wrong version of another tool.
    let links = workspace.sh.create_dir(workspace.target.join("tools"))?;
    for tool in tools {
        let (program, link) = (tool.provide(workspace)?, links.join(tool.program));
        if !fs::read_link(&link).is_ok_and(|current| current == program) {
            let _ = fs::remove_file(&link);
            symlink(program, link)?;
        }
    }
    workspace.put_first_on_path(&links)
}

fn locked_version(workspace: &Workspace, package: &str) -> Result<String> {
    let id = cmd!(workspace.sh, "cargo pkgid {package}").read()?;
    Ok(id.rsplit_once('@').context("odd `cargo pkgid`")?.1.to_owned())
}

impl Tool<'_> {
    fn provide(&self, workspace: &Workspace) -> Result<PathBuf> {
        if let Some(found) = self.find(workspace) {
            return Ok(found);
        }
        eprintln!("Installing {} in {}", self.program, workspace.cache.display());
        for source in self.sources {
            if succeeded(source.install(workspace, &workspace.cache.join(self.folder)))
                && let Some(found) = self.find(workspace)
            {
                return Ok(found);
            }
        }
        bail!("could not install {}. Put it on PATH, with {}", self.program, self.advice)
    }

    fn find(&self, workspace: &Workspace) -> Option<PathBuf> {
        let on_path = which::which_all(self.program).into_iter().flatten();
        let cached = [workspace.cache.join(self.folder), conda::toolchain_dir(workspace)];
        on_path.chain(cached.map(|dir| dir.join("bin").join(self.program))).find(|program| {
            let version = probe(cmd!(workspace.sh, "{program} --version"));
            version.and_then(|text| version_in(&text)).is_some_and(|it| self.versions.contains(&it))
        })
    }
}

impl Source<'_> {
    /// Leaves the package's programs in `dir/bin`.
    fn install(&self, workspace: &Workspace, dir: &Path) -> Result<()> {
        let sh = &workspace.sh;
        match *self {
            Source::Conda(package) => conda::install(workspace, dir, &[package])?,
            Source::Npm(package) => {
                cmd!(sh, "npm install --global --prefix {dir} {package}").run()?
            }
            Source::Cargo(args) => {
                cmd!(sh, "cargo install --force --root {dir} {args...}").run()?
            }
        }
        Ok(())
    }
}
