use std::env;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

/// The checkout, and a shell at its root whose `PATH` grows as tools are found.
pub(crate) struct Workspace {
    pub(crate) sh: Shell,
    pub(crate) root: PathBuf,
    pub(crate) target: PathBuf,
    /// Installed tools live here, so that they outlast a checkout.
    pub(crate) cache: PathBuf,
}

impl Workspace {
    pub(crate) fn open() -> Result<Workspace> {
        let sh = Shell::new()?;
        let metadata = cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?;
        let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
        let path = |key| metadata[key].as_str().map(PathBuf::from).context("odd `cargo metadata`");
        let (root, target) = (path("workspace_root")?, path("target_directory")?);
        let cache = cache_dir(setting).context("set TIDELINE_CACHE to a folder for tools")?;
        sh.change_dir(&root);
        Ok(Workspace { sh, root, target, cache: std::path::absolute(cache)? })
    }

    pub(crate) fn put_first_on_path(&self, dir: &Path) -> Result<()> {
        let path = self.sh.var_os("PATH").unwrap_or_default();
        let others = env::split_paths(&path).filter(|other| other != dir);
        self.sh.set_var("PATH", env::join_paths([dir.to_owned()].into_iter().chain(others))?);
        Ok(())
    }
}

/// A path from the environment, where empty means unset.
pub(crate) fn setting(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn cache_dir(setting: impl Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
    setting("TIDELINE_CACHE")
        .or_else(|| Some(setting("XDG_CACHE_HOME")?.join("tideline")))
        .or_else(|| Some(setting("HOME")?.join(".cache/tideline")))
}

/// Becomes the command, so that signals reach it and its exit status is ours.
pub(crate) fn exec(command: Cmd) -> Result<()> {
    let context = format!("could not run `{command}`");
    Err(Command::from(command).exec()).context(context)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_cache_setting_wins() {
        let given = |names: &[&str]| cache_dir(|name| names.contains(&name).then(|| name.into()));
        assert_eq!(given(&["XDG_CACHE_HOME", "TIDELINE_CACHE"]), Some("TIDELINE_CACHE".into()));
        assert_eq!(given(&["HOME", "XDG_CACHE_HOME"]), Some("XDG_CACHE_HOME/tideline".into()));
        assert_eq!(given(&["HOME"]), Some("HOME/.cache/tideline".into()));
        assert_eq!(given(&[]), None);
    }
}
