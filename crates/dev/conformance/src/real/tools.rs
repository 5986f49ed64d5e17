//! Runs Kafka's and ZooKeeper's own command-line tools, on the console machine.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use tideline_base::join;

use super::cluster::Cluster;
use super::process::{Process, wait_for};
use super::zk_cli::OpenClient;
use super::{Installation, guard};
use crate::Release;

const ZK_CLI: &str = "org.apache.zookeeper.ZooKeeperMain";
const DUMP_LOG: &str = "kafka.tools.DumpLogSegments";

/// The class that a release's shell script starts.
fn main_class(program: &str, profile: Release) -> Result<&'static str> {
    use Release::{V0_10, V3_9};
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
        ("kafka-consumer-groups.sh", V0_10) => "kafka.admin.ConsumerGroupCommand",
        ("kafka-consumer-groups.sh", V3_9) => {
            "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
        }
        ("kafka-get-offsets.sh", V3_9) => "org.apache.kafka.tools.GetOffsetShell",
        ("kafka-delete-records.sh", V3_9) => "org.apache.kafka.tools.DeleteRecordsCommand",

        ("kafka-console-producer.sh", _) => "kafka.tools.ConsoleProducer",
        ("kafka-console-consumer.sh", V0_10) => "kafka.tools.ConsoleConsumer",
        ("kafka-console-consumer.sh", V3_9) => "org.apache.kafka.tools.consumer.ConsoleConsumer",
        ("zkCli.sh" | "zookeeper-shell.sh", _) => ZK_CLI,
        _ => bail!("the harness cannot run {program} in profile {profile}"),
    })
}

impl Cluster<'_> {
    /// What a script's tool prints, without its log.
    pub(super) fn tool(
        &mut self,
        program: &str,
        arguments: &[String],
        input: &str,
    ) -> Result<String> {
        let mut words = arguments.to_vec();
        let class = match program {
            "kafka-run-class.sh" if !words.is_empty() => words.remove(0),
            _ => main_class(program, self.installation.profile)?.to_owned(),
        };

        if program == "zookeeper-shell.sh" {
            words.insert(0, "-server".into());
        }
        guard::check_servers(&words, &self.servers())?;
        if class != ZK_CLI {
            // A console tool has no other way to tell of a failure than its log.
            let logging = if program.starts_with("kafka-console-") { "errors" } else { "silent" };
            return self.run_class(self.installation, logging, &class, &words, input);
        }
        // Tideline's zkCli is that of ZooKeeper 3.8 in both profiles.
        let newest = Installation::install(Release::V3_9)?;
        ensure!(input.is_empty(), "type lines into an open client instead");
        if words.len() > 2 {
            return self.run_class(&newest, "silent", ZK_CLI, &words, "");
        }
        let (client, greeting) =
            OpenClient::start(self.command(&newest, "silent", "Prompted", &words)?)?;
        self.zk_cli = Some(client);
        Ok(greeting)
    }

    /// `DumpLogSegments` on a machine whose `/` is `root`.
    pub(crate) fn dump_log(&self, root: &Path, words: &[String]) -> Result<String> {
        let (root, mut words) = (root.to_str().context("a non-UTF-8 path")?, words.to_vec());
        let at = words.iter().position(|word| word == "--files").context("give --files")?;
        let files = words.get_mut(at + 1).context("give --files a value")?;
        files.split(',').try_for_each(guard::check_path)?;
        *files = join(files.split(',').map(|path| format!("{root}{path}")), ",");
        Ok(self.run_class(self.installation, "silent", DUMP_LOG, &words, "")?.replace(root, ""))
    }

    /// What a class prints, with the warnings that it logs.
    pub(crate) fn run_tool(&self, class: &str, arguments: &[&str]) -> Result<String> {
        self.run_class(self.installation, "tools", class, arguments, "")
    }

    pub(super) fn write_file(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.file_path(name)?, text)?)
    }

    pub(super) fn file_path(&self, name: &str) -> Result<PathBuf> {
        ensure!(!name.contains('/'), "give a file a name without a folder");
        Ok(self.working_directory()?.join(name))
    }

    /// The `HOST:PORT` of each broker and ZooKeeper server.
    pub(super) fn servers(&self) -> Vec<String> {
        let machines = self.machines.iter();
        machines.filter_map(|(name, machine)| Some(format!("{name}:{}", machine.port()?))).collect()
    }

    fn working_directory(&self) -> Result<PathBuf> {
        Ok(self.console_machine()?.disk())
    }

    fn command(
        &self,
        installation: &Installation,
        logging: &str,
        class: &str,
        arguments: &[impl AsRef<str>],
    ) -> Result<Command> {
        let mut java = installation.java(&self.console_machine()?.hosts_file());
        java.arg("-Duser.timezone=UTC");
        java.arg(format!("-Dlog4j.configuration={logging}-log4j.properties")).arg(class);
        java.args(arguments.iter().map(AsRef::as_ref)).current_dir(self.working_directory()?);
        Ok(java)
    }

    fn run_class(
        &self,
        installation: &Installation,
        logging: &str,
        class: &str,
        arguments: &[impl AsRef<str>],
        input: &str,
    ) -> Result<String> {
        let printed = tempfile::NamedTempFile::new()?;
        let java = self.command(installation, logging, class, arguments)?;
        let (mut tool, mut pipe) = Process::spawn_with_input(java, printed.path())?;
        pipe.write_all(input.as_bytes())?;
        drop(pipe);
        wait_for(class, || Ok(tool.has_exited()))?;
        Ok(without_option_table(&String::from_utf8_lossy(&fs::read(printed)?)))
    }
}

/// A usage error ends in the tool's whole manual.
fn without_option_table(printed: &str) -> String {
    let is_heading =
        |line: &str| line.starts_with("Option ") && line.trim_end().ends_with("  Description");
    printed.split_inclusive('\n').take_while(|line| !is_heading(line)).collect()
}
