//! What comes of a command: its entry in the run, and perhaps the end of its script.

use std::fmt;

use tideline_base::Name;

/// Nobody reads further, and a command with thousands of operands could have a hint for each.
pub(crate) const MOST_HINTS: usize = 50;

/// A command that was run, and what came of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub line: String,
    pub ok: bool,
    /// What Kafka would print.
    pub output: String,
    /// Tideline's own advice.
    pub hints: Vec<String>,
    /// Time that passed while no command ran, written down as a `wait`.
    pub is_implied: bool,
    /// The console tool that it left running, typed into or ended.
    pub console: Option<Name>,
    /// The line that it typed into a console producer.
    pub typed: Option<String>,
}

impl Entry {
    pub(crate) fn print(&mut self, text: &str) {
        self.output.push_str(text);
        self.output.push('\n');
    }

    pub(crate) fn fail(&mut self, text: &str) {
        self.ok = false;
        self.print(text);
    }

    pub(crate) fn hint(&mut self, hint: String) {
        if self.hints.len() < MOST_HINTS && !self.hints.contains(&hint) {
            self.hints.push(hint);
        }
    }
}

/// Why a script ended early. The run so far is kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    pub kind: StopKind,
    pub line: Option<usize>,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    /// An `expect` or an `until` failed.
    CheckFailed,
    /// A line could not be understood, or is past a limit.
    Refused,
}

impl Stop {
    /// A refusal that no one line is to blame for.
    pub fn refusal(cause: String) -> Stop {
        Stop { kind: StopKind::Refused, line: None, cause }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl std::error::Error for Stop {}
