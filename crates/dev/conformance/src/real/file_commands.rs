//! `ssh NODE cp …` and its kin: the real programs, on the folder that stands for that machine's `/`.

use std::process::Command;

use anyhow::{Result, ensure};

use super::guard;
use super::machine::Machine;

/// The node and the words after it, if the line runs one of them.
pub(super) fn file_command(line: &str) -> Option<(&str, &str, Vec<&str>)> {
    match &line.split_whitespace().collect::<Vec<_>>()[..] {
        ["ssh", node, program @ ("cp" | "rm" | "mkdir"), arguments @ ..] => {
            Some((node, program, arguments.to_vec()))
        }
        _ => None,
    }
}

impl Machine {
    pub(super) fn run_file_command(&self, program: &str, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new(program);
        for word in arguments {
            if *word == "-r" {
                command.arg(word);
            } else {
                guard::check_path(word)?;
                command.arg(self.disk().join(word.trim_start_matches('/')));
            }
        }
        let output = command.output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }
}
