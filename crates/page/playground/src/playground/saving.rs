//! A run as text to keep. It is a script, with the rest in comments, so any later engine reads it.

use std::cell::RefCell;
use std::rc::Rc;

use tideline_base::{Millis, Time};
use tideline_script::{Line, lines};
use tideline_shell::Session;

use super::Errand;
use super::commands::starts_a_run;
use crate::{Destination, Playground};

const HEADING: &str = "# Tideline run, format ";
const FORMAT: &str = "1";
const OPENED: &str = "The run is open, paused where it was saved.";

fn write(lines: &[String], notes: &[(&str, String)]) -> String {
    let mut text = format!("{HEADING}{FORMAT}\n");
    text.extend(notes.iter().map(|(key, value)| format!("# {key}: {value}\n")));
    text.extend(lines.iter().map(|line| format!("{line}\n")));
    text
}

impl Playground {
    /// The run up to its end as lines, if the viewer is there.
    pub(crate) fn write_script_down(&mut self) {
        if !self.is_in_past() {
            self.history.script = self.script();
        }
    }

    pub(crate) fn script(&self) -> Vec<String> {
        if self.is_in_past() {
            return self.history.script.clone();
        }
        let mut session = self.session.clone();
        if session.interrupt() {
            session.write_down_idle_time();
        }
        session.entries().iter().map(|entry| entry.line.clone()).collect()
    }

    /// Whether the viewer has done anything to this cluster.
    pub fn has_work(&self) -> bool {
        self.history.has_work()
    }

    /// Whether a saved run is still coming back.
    pub fn is_loading(&self) -> bool {
        self.errands.iter().any(|errand| matches!(errand, Errand::Resume { .. } | Errand::Adopt(_)))
    }

    /// The whole run, and the viewer's place in it.
    pub fn save(&self) -> String {
        let mut notes = vec![("set-up", self.history.set_up.to_string())];
        notes.extend(self.is_in_past().then(|| ("at", self.moment().time.0.to_string())));
        notes.extend(self.watch.focus.as_ref().map(|focus| ("focus", focus.to_string())));
        write(&self.script(), &notes)
    }

    /// [`Playground::rush`] then replays what [`Playground::save`] gave, and shows the greeting.
    pub fn begin_load(&mut self, saved: &str, greeting: &str) -> Result<(), String> {
        match saved.lines().next().and_then(|heading| heading.strip_prefix(HEADING)) {
            Some(FORMAT) => {}
            Some(_) => {
                return Err(
                    "The saved run is from a later Tideline, so this one starts afresh.".into()
                );
            }
            None => return Err("The saved run is damaged, so this one starts afresh.".into()),
        }
        let note = |key: &str| {
            let mut notes = saved.lines().map_while(|line| line.strip_prefix("# "));
            notes.find_map(|note| note.strip_prefix(key)?.strip_prefix(": "))
        };
        let set_up = note("set-up").and_then(|count| count.parse().ok()).unwrap_or(0);
        let at = note("at").and_then(|ms| ms.parse().ok());
        self.begin_lines(lines(saved));
        self.errands
            .push_back(Errand::Resume { set_up, focus: note("focus").unwrap_or_default().into() });
        self.errands.push_back(Errand::Seek(at.map_or(Destination::End, Destination::Millisecond)));
        self.errands.push_back(Errand::Say(greeting.into()));
        Ok(())
    }

    /// The same for a file, which is what [`Playground::save`] gave or any other script.
    pub fn begin_file(&mut self, text: &str) {
        let is_saved =
            Session::read(text).is_ok_and(|lines| lines.first().is_some_and(starts_a_run));
        if !is_saved || self.begin_load(text, OPENED).is_err() {
            self.begin_script(text);
        }
    }

    /// Each line is a script of its own, so a check that failed does not end the run.
    pub(crate) fn begin_lines(&mut self, lines: Vec<Line>) {
        if let Some(first) = lines.first() {
            self.take_over(first);
        }
        self.begin_errands([Errand::Commands]);
        self.queue.extend(lines.into_iter().map(|line| (line, true)));
    }

    pub fn black_box(&self) -> BlackBox {
        self.black_box.clone()
    }
}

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

    /// The run up to the command before its last, as [`Playground::save`] would give it.
    pub fn before_last_command(&self) -> String {
        let recording = self.0.borrow();
        let kept = recording.lines.len().saturating_sub(1).max(recording.set_up).max(1);
        let lines = recording.lines.get(..kept).unwrap_or(&recording.lines);
        write(lines, &[("set-up", recording.set_up.to_string())])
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
        write(&lines, &[("version", version), ("fault", fault.replace(['\n', '\r'], " "))])
    }
}
