//! What real runs gave, kept in `recordings/PROFILE/NAME.txt`. Only a real run writes one.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::real::Installation;
use crate::{Release, checksum, crate_path};

pub(crate) struct Recording {
    /// `Kafka 3.9.1, ZooKeeper 3.8.4`
    pub versions: String,
    pub facts: String,
}

impl Recording {
    /// `input` is what was run; the recording is stale once that changes.
    pub(crate) fn save(
        installation: &Installation,
        name: &str,
        input: &str,
        facts: &str,
    ) -> Result<()> {
        let path = path(installation.profile, name);
        fs::create_dir_all(path.parent().context("a recording has a folder")?)?;
        let text = format!("# {}\n{}\n{facts}", installation.versions, seal(input, facts));
        Ok(fs::write(path, text)?)
    }

    pub(crate) fn load(profile: Release, name: &str, input: &str) -> Result<Recording> {
        let advice = || format!("run `cargo xtask conformance --profile {profile} {name}`");
        let text = fs::read_to_string(path(profile, name))
            .with_context(|| format!("there is no recording: {}", advice()))?;
        Recording::parse(&text, input).map_err(|error| anyhow::anyhow!("{error}: {}", advice()))
    }

    fn parse(text: &str, input: &str) -> Result<Recording> {
        let mut parts = text.splitn(3, '\n');
        let [versions, found, facts] = [(); 3].map(|()| parts.next().unwrap_or_default());
        ensure!(found == seal(input, facts), "the recording is stale or has been edited");
        Ok(Recording { versions: versions.trim_start_matches("# ").into(), facts: facts.into() })
    }
}

fn seal(input: &str, facts: &str) -> String {
    format!("# input {}, output {}", checksum(input.as_bytes()), checksum(facts.as_bytes()))
}

fn path(profile: Release, name: &str) -> PathBuf {
    crate_path(&format!("recordings/{profile}/{name}.txt"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_script_or_an_edit_voids_a_recording() {
        let text = format!("# Kafka\n{}\nlost [m1]\n", seal("kill b1", "lost [m1]\n"));
        assert_eq!(Recording::parse(&text, "kill b1").unwrap().facts, "lost [m1]\n");
        assert!(Recording::parse(&text, "kill b2").is_err());
        assert!(Recording::parse(&text.replace("m1", ""), "kill b1").is_err());
    }
}
