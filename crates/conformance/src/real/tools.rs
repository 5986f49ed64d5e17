//! Runs Kafka's and ZooKeeper's own command-line tools, on the console machine.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::Release;
use super::cluster::Cluster;
use super::process::{Process, wait_for};
use crate::Profile;

const ZK_CLI: &str = "org.apache.zookeeper.ZooKeeperMain";

/// The class that a release's shell script starts.
fn main_class(program: &str, profile: Profile) -> Result<&'static str> {
    use Profile::{V0_10, V3_9};
    Ok(match (program, profile) {
        ("kafka-topics.sh", V0_10) => "kafka.admin.TopicCommand",
        ("kafka-topics.sh", V3_9) => "org.apache.kafka.tools.TopicCommand",
        ("kafka-configs.sh", _) => "kafka.admin.ConfigCommand",
        ("kafka-reassign-partitions.sh", V0_10) => "kafka.admin.ReassignPartitionsCommand",
        ("kafka-reassign-partitions.sh", V3_9) => {
            "org.apache.kafka.tools.reassign.ReassignPartitionsCommand"
        }
        ("kafka-preferred-replica-election.sh", V0_10) => {
            "kafka.admin.PreferredReplicaLeaderElectionCommand"
        }
        ("kafka-leader-election.sh", V3_9) => "org.apache.kafka.tools.LeaderElectionCommand",
        ("zkCli.sh", _) => ZK_CLI,
        _ => bail!("the harness cannot run {program} in profile {profile}"),
    })
}

impl Cluster<'_> {
    /// What a script's tool prints, without its log.
    pub(super) fn tool(&self, program: &str, arguments: &[String]) -> Result<String> {
        self.check_server(arguments)?;
        let class = main_class(program, self.release.profile)?;
        // Tideline's zkCli is that of ZooKeeper 3.8 in both profiles.
        let newest = (class == ZK_CLI).then(|| Release::install(Profile::V3_9)).transpose()?;
        self.run_class(newest.as_ref().unwrap_or(self.release), "silent", class, arguments)
    }

    /// What a class prints, with the warnings that it logs.
    pub(crate) fn run_tool(&self, class: &str, arguments: &[&str]) -> Result<String> {
        self.run_class(self.release, "tools", class, arguments)
    }

    pub(super) fn write_file(&self, name: &str, text: &str) -> Result<()> {
        ensure!(!name.contains('/'), "give a file a name without a folder");
        Ok(fs::write(self.working_directory()?.join(name), text)?)
    }

    fn working_directory(&self) -> Result<PathBuf> {
        Ok(self.console_machine()?.disk())
    }

    /// A default or a mistyped server could be somebody's own Kafka or ZooKeeper.
    fn check_server(&self, arguments: &[String]) -> Result<()> {
        let flags = ["--zookeeper", "--bootstrap-server", "-server"];
        let pair = arguments.windows(2).find(|pair| flags.contains(&pair[0].as_str()));
        let servers = &pair.with_context(|| format!("give one of {flags:?}"))?[1];
        let hosts = servers.split(',').filter_map(|server| server.split(':').next());
        hosts.into_iter().try_for_each(|host| self.machine(host).map(drop))
    }

    fn run_class(
        &self,
        release: &Release,
        logging: &str,
        class: &str,
        arguments: &[impl AsRef<str>],
    ) -> Result<String> {
        let printed = tempfile::NamedTempFile::new()?;
        let mut java = release.java(&self.console_machine()?.hosts_file());
        java.arg(format!("-Dlog4j.configuration={logging}-log4j.properties")).arg(class);
        java.args(arguments.iter().map(AsRef::as_ref)).current_dir(self.working_directory()?);
        let mut tool = Process::spawn_unpiped(java, printed.path())?;
        wait_for(class, || Ok(tool.has_exited()))?;
        Ok(fs::read_to_string(printed)?)
    }
}
