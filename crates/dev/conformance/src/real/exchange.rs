//! What the checks other than scripts need of a real cluster.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::cluster::Cluster;
use super::driver::NONE;
use crate::outcome::Outcome;

impl Cluster<'_> {
    /// Its result, then the watches that it fired.
    pub(crate) fn zookeeper_operation(&self, words: &[impl AsRef<str>]) -> Result<Vec<String>> {
        let request: Vec<_> =
            ["operation"].into_iter().chain(words.iter().map(AsRef::as_ref)).collect();
        Ok(self.console()?.ask(&request)?.iter().map(|line| line.join(" ")).collect())
    }

    /// Starts ZooKeeper with a simulated run's znodes, and gives its disks to brokers that are down.
    pub(crate) fn import(&mut self, exported: &Outcome) -> Result<()> {
        self.boot_zookeeper(1)?;
        self.zookeeper_operation(&["importer", "open"])?;
        let is_built_in = |path: &str| path == "/" || path.starts_with("/zookeeper");
        for (path, znode) in exported.znodes.iter().filter(|(path, _)| !is_built_in(path)) {
            let data = znode.data.as_deref().unwrap_or(NONE);
            let result =
                self.zookeeper_operation(&["importer", "create", path, data, "PERSISTENT"])?;
            ensure!(result == [path.as_str()] && !znode.ephemeral, "cannot import {path}");
        }
        for (name, broker) in &exported.brokers {
            self.add_broker(name, &[])?;
            broker.files.write(&self.machine(name)?.disk())?;
        }
        Ok(())
    }

    /// A broker's answer to ListOffsets.
    pub(crate) fn offset_for(
        &self,
        broker: &str,
        partition: &str,
        timestamp: i64,
    ) -> Result<Option<i64>> {
        self.connect(self.machine(broker)?)?.offset_for(partition, timestamp)
    }

    /// Where a machine's file really is.
    pub(crate) fn path_on(&self, machine: &str, path: &str) -> Result<PathBuf> {
        Ok(self.machine(machine)?.disk().join(path.trim_start_matches('/')))
    }
}
