//! What is left of a run after a panic.

use std::cell::RefCell;
use std::rc::Rc;

use tideline_base::{Millis, Time};
use tideline_script::Line;
use tideline_session::Session;

use super::run_file::{script_of, with_notes};

#[derive(Debug, Default)]
struct Recording {
    lines: Vec<String>,
    set_up: usize,
    last_began: Time,
    now: Time,
}

/// The run's commands, where they can be read while the playground itself is in pieces.
#[derive(Clone, Debug, Default)]
pub struct BlackBox(Rc<RefCell<Recording>>);

impl BlackBox {
    pub(super) fn clear(&self) {
        self.0.take();
    }

    /// `next` is about to begin.
    pub(super) fn keep(&self, session: &Session, set_up: usize, next: Option<&Line>) {
        let (recording, entries) = (&mut *self.0.borrow_mut(), session.entries());
        // The last two may have been refused, or rewritten as what really happened.
        let settled = recording.lines.len().min(entries.len()).saturating_sub(2);
        recording.lines.truncate(settled);
        recording.lines.extend(entries[settled..].iter().map(|entry| entry.line.clone()));
        recording.lines.extend(next.map(|line| line.text.clone()));
        (recording.set_up, recording.last_began) = (set_up, session.world().now());
    }

    pub(super) fn note_time(&self, now: Time) {
        self.0.borrow_mut().now = now;
    }

    /// The run up to the command before its last, as [`crate::Playground::save`] would give it.
    pub fn before_last_command(&self) -> String {
        let recording = self.0.borrow();
        let kept = recording.lines.len().saturating_sub(1).max(recording.set_up).max(1);
        let lines = recording.lines.get(..kept).unwrap_or(&recording.lines);
        with_notes(
            &[("set-up", recording.set_up.to_string())],
            &script_of(lines.iter().map(String::as_str)),
        )
    }

    /// A script that runs as far as this run did, and a little further.
    pub fn report(&self, fault: &str) -> String {
        let recording = self.0.borrow();
        let mut lines = recording.lines.clone();
        lines.push(format!(
            "wait {}",
            recording.now.since(recording.last_began) + Millis::seconds(1)
        ));
        let version = env!("CARGO_PKG_VERSION").to_owned();
        let notes = [("version", version), ("fault", fault.replace(['\n', '\r'], " "))];
        with_notes(&notes, &script_of(lines.iter().map(String::as_str)))
    }
}
