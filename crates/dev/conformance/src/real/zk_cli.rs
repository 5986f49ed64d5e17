//! An open `zkCli.sh`, into which a script's lines are typed.

use std::fs;
use std::io::Write;
use std::process::ChildStdin;

use anyhow::Result;
use tempfile::NamedTempFile;
use tideline_script::Line;

use super::cluster::Cluster;
use super::guard;
use super::process::{Process, wait_for};

/// What `Prompted.java` prints when the client is ready for a line.
const PROMPT: char = '\0';

pub(super) struct OpenClient {
    process: Process,
    input: ChildStdin,
    output: NamedTempFile,
    bytes_read: usize,
}

impl OpenClient {
    /// Also gives its greeting.
    pub(super) fn start(java: std::process::Command) -> Result<(OpenClient, String)> {
        let output = NamedTempFile::new()?;
        let (process, input) = Process::spawn_with_input(java, output.path())?;
        let mut client = OpenClient { process, input, output, bytes_read: 0 };
        wait_for("zkCli.sh to connect", || Ok(client.unread()?.contains("SyncConnected")))?;
        let greeting = client.read_to_prompt()?;
        Ok((client, greeting))
    }

    fn unread(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(&self.output)?[self.bytes_read..]).into_owned())
    }

    fn read_to_prompt(&mut self) -> Result<String> {
        wait_for("zkCli.sh", || Ok(self.process.has_exited() || self.unread()?.contains(PROMPT)))?;
        let text = self.unread()?;
        self.bytes_read += text.len();
        Ok(text.replace(PROMPT, ""))
    }
}

impl Cluster<'_> {
    /// Says whether there is an open client, and the line was for it.
    pub(super) fn type_into_zk_cli(&mut self, line: &Line) -> Result<bool> {
        let own = self.servers();
        let Some(client) = self.zk_cli.as_mut().filter(|_| line.is_for_zk_cli()) else {
            return Ok(false);
        };
        let mut words = line.text.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
        if words.next() == Some("connect") {
            words.try_for_each(|list| guard::check_list(list, &own))?;
        }
        client.input.write_all(format!("{}\n", line.text).as_bytes())?;
        self.printed.push((line.text.clone(), client.read_to_prompt()?));
        self.zk_cli.take_if(|client| client.process.has_exited());
        Ok(true)
    }
}
