//! Trunk, and the two programs that it runs on the wasm.

use std::fs;
use std::ops::RangeInclusive;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::{Cmd, cmd};

use super::{conda, probe, succeeded, version_in};
use crate::workspace::{Workspace, setting};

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

/// Provides the tools, and returns the command `trunk ACTION`.
pub(crate) fn trunk<'a>(workspace: &'a Workspace, action: &str) -> Result<Cmd<'a>> {
    let sh = &workspace.sh;
    let trunk = Tool {
        program: "trunk",
        versions: vec![0, 21, 14]..=vec![0, 21, u32::MAX],
        folder: "trunk-0.21.14",
        sources: &[
            Source::Conda(conda::TRUNK),
            Source::Cargo(&["trunk@0.21.14", "--debug", "--locked"]),
            Source::Cargo(&["trunk@0.21.14", "--debug"]),
        ],
        advice: "`cargo install --locked trunk@0.21.14`",
    };
    trunk.provide(workspace)?;
    provide_wasm_bindgen(workspace)?;

    // Trunk rejects the customary NO_COLOR=1.
    if setting("NO_COLOR").is_some() {
        sh.set_var("NO_COLOR", "true");
    }
    // Offline, Trunk takes its tools from PATH, but keeps Cargo offline too.
    cmd!(sh, "cargo fetch").run()?;
    Ok(cmd!(sh, "trunk {action} --skip-version-check --offline=true"))
}

pub(crate) fn wasm_opt(workspace: &Workspace) -> Result<()> {
    let wasm_opt = Tool {
        program: "wasm-opt",
        // Older ones, the crate of that name among them, cannot parse wasm-bindgen's output.
        versions: vec![117]..=vec![u32::MAX],
        folder: "binaryen",
        sources: &[Source::Conda(conda::BINARYEN), Source::Npm("binaryen@121.0.0")],
        advice: "your system's `binaryen` package, version 117 or later",
    };
    wasm_opt.provide(workspace)
}

fn provide_wasm_bindgen(workspace: &Workspace) -> Result<()> {
    let locked = locked_version(workspace, "wasm-bindgen")?;
    let exactly = version_in(&locked).context("Cargo.lock has an odd wasm-bindgen version")?;
    let package = format!("wasm-bindgen-cli@{locked}");
    let tool = Tool {
        program: "wasm-bindgen",
        versions: exactly.clone()..=exactly,
        folder: &format!("wasm-bindgen-{locked}"),
        sources: &[Source::Cargo(&[&package, "--debug", "--bin", "wasm-bindgen"])],
        advice: &format!("`cargo install {package}`"),
    };
    tool.provide(workspace)
}

fn locked_version(workspace: &Workspace, package: &str) -> Result<String> {
    let id = cmd!(workspace.sh, "cargo pkgid {package}").read()?;
    Ok(id.rsplit_once('@').context("odd `cargo pkgid`")?.1.to_owned())
}

impl Tool<'_> {
    /// Puts a link on `PATH`, because the tool's own folder may hold another Rust as well.
    fn provide(&self, workspace: &Workspace) -> Result<()> {
        let program = self.find_or_install(workspace)?;
        let links = workspace.sh.create_dir(workspace.target.join("tools"))?;
        let link = links.join(self.program);
        if !fs::read_link(&link).is_ok_and(|current| current == program) {
            let _ = fs::remove_file(&link);
            symlink(program, link)?;
        }
        workspace.put_first_on_path(&links)
    }

    fn find_or_install(&self, workspace: &Workspace) -> Result<PathBuf> {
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
