//! The lines that were entered, and the way back through them.

#[derive(Default)]
pub(super) struct History {
    lines: Vec<String>,
    /// How many lines back the one on show is; at 0 it is the draft.
    back: usize,
    draft: String,
}

impl History {
    pub(super) fn add(&mut self, line: &str) {
        self.back = 0;
        if !line.trim().is_empty() && self.lines.last().is_none_or(|last| last != line) {
            self.lines.push(line.to_owned());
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
