//! The lines that were entered, and the way back through them.

use tideline_store::Storage;

use crate::storage;

const KEY: &str = "tideline.terminal";
/// Of the latest lines, which outlast a reload.
const MOST_KEPT_BYTES: usize = 256 << 10;

pub(super) struct History {
    lines: Vec<String>,
    /// How many lines back the one on show is; at 0 it is the draft.
    back: usize,
    draft: String,
}

impl Default for History {
    fn default() -> History {
        let kept = storage::tab().get(KEY).and_then(|json| serde_json::from_str(&json).ok());
        History { lines: kept.unwrap_or_default(), back: 0, draft: String::new() }
    }
}

impl History {
    fn keep(&self) {
        let mut bytes = 0;
        let too_old = self.lines.iter().rposition(|line| {
            bytes += line.len();
            bytes > MOST_KEPT_BYTES
        });
        let latest = &self.lines[too_old.map_or(0, |index| index + 1)..];
        // The commands themselves are in the run, whose failure to be stored is told.
        _ = storage::tab().set(KEY, &serde_json::json!(latest).to_string());
    }

    pub(super) fn add(&mut self, line: &str) {
        self.back = 0;
        if !line.trim().is_empty() && self.lines.last().is_none_or(|last| last != line) {
            self.lines.push(line.to_owned());
            self.keep();
        }
    }

    /// Whether `shown` is a recalled line that has not been edited.
    pub(super) fn is_showing(&self, shown: &str) -> bool {
        self.back > 0 && self.current() == shown
    }

    /// One line older or newer. What was being typed comes back after the newest.
    pub(super) fn recall(&mut self, is_older: bool, shown: &str) -> &str {
        if self.back == 0 {
            self.draft = shown.to_owned();
        }
        self.back = if is_older {
            self.lines.len().min(self.back + 1)
        } else {
            self.back.saturating_sub(1)
        };
        self.current()
    }

    fn current(&self) -> &str {
        self.lines.get(self.lines.len() - self.back).unwrap_or(&self.draft)
    }
}
