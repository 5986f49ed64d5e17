//! Commands: how they are taken, wait their turn, begin and fail.

use tideline_base::Time;
use tideline_script::{Command, Line};
use tideline_shell::{Entry, Session, Stop};

use super::Mode;
use crate::Playground;
use crate::pacer::Pacer;
use crate::story::Told;

/// How many sentences of a hand-sent record's journey are held for reading.
const CLOSE_UPS: u32 = 6;

/// Tideline's advice comes first, since Kafka's own words are seldom plain.
fn describe_failure(entry: &Entry) -> String {
    let cause =
        entry.output.lines().rfind(|line| line.starts_with(|first: char| !first.is_whitespace()));
    let advice: String = entry.hints.iter().map(|hint| format!("{hint}\n")).collect();
    format!("{advice}`{}` failed. {}", entry.line, cause.unwrap_or_default())
}

impl Playground {
    /// The viewer takes over: a scene or a `wait` is cut short, and these lines come next. Says
    /// whether they were taken; a script with a line that cannot be read changes nothing.
    pub fn submit(&mut self, script: &str) -> bool {
        self.problem = None;
        let lines = match Session::read(script) {
            Ok(lines) if lines.is_empty() => return true,
            Ok(lines) => lines,
            Err(stop) => return self.refuse("", stop.cause),
        };
        if let Err(stop) = self.session.check_all(&lines) {
            let line = lines.iter().find(|line| Some(line.number) == stop.line);
            return self.refuse(line.map_or("", |line| &line.text), stop.cause);
        }
        if self.answer_help(&lines) {
            return true;
        }
        let was_scene = self.is_scene;
        self.take_over();
        self.story.make_room();
        self.watch.close_ups_left = CLOSE_UPS;
        if was_scene {
            let is_cut = self.session.world().faulty_links().next().is_some();
            self.teach(if is_cut {
                "The scene stops here, with its link still cut."
            } else {
                "The scene stops here."
            });
        }
        if self.mode == Mode::Paused {
            self.mode = Mode::Finishing;
        }
        self.enqueue(lines);
        self.begin_commands();
        self.problem.is_none()
    }

    /// Asking for help must not end a scene or a `wait`, so another session answers.
    fn answer_help(&mut self, lines: &[Line]) -> bool {
        let [line] = lines else { return false };
        if !self.is_busy()
            || self.session.is_zk_cli_open()
            || !matches!(line.parse(), Ok(Command::Help(_)))
        {
            return false;
        }
        let mut other = Session::default();
        let ok = other.run(&line.text).is_ok();
        let output = other.entries().last().map(|entry| entry.output.clone()).unwrap_or_default();
        self.story.add(Told::Aside { line: line.text.clone(), ok, output });
        true
    }

    fn refuse(&mut self, line: &str, cause: String) -> bool {
        self.problem = Some(cause.clone());
        self.story.add(Told::Aside { line: line.to_owned(), ok: false, output: cause });
        false
    }

    pub(super) fn take_over(&mut self) {
        if std::mem::take(&mut self.is_scene) {
            self.queue.clear();
        }
        self.story.stop_dwelling();
        if self.queue.is_empty() && self.mode != Mode::Rushing && self.session.interrupt() {
            self.unchecked = None;
        }
    }

    pub(super) fn enqueue(&mut self, lines: Vec<Line>) {
        self.queue.extend(lines.into_iter().enumerate().map(|(index, line)| (line, index == 0)));
    }

    pub(super) fn begin_commands(&mut self) {
        while self.session.running().is_none() && !self.story.is_dwelling() {
            let Some((line, is_first)) = self.queue.pop_front() else { return };
            if let Err(stop) = self.session.begin(&line) {
                self.refuse(&line.text, stop.cause.clone());
                self.abandon_script(stop);
                continue;
            }
            let command = line.parse();
            if let Ok(Command::Cluster(_)) = command {
                self.enter_new_world(is_first);
            }
            let index = self.session.entries().len() - 1;
            // An interrupted `wait` has given its index up.
            self.story
                .feed
                .retain(|(_, told)| !matches!(told, Told::Command(old) if *old >= index));
            self.story.add(Told::Command(index));
            self.unchecked = Some(index);
            if let Ok(Command::Topic(topic)) = &command {
                self.warn_of_min_isr(topic);
            }
            self.absorb_events();
        }
    }

    /// Nobody waits to see a cluster boot.
    fn enter_new_world(&mut self, is_new_run: bool) {
        if is_new_run {
            self.session.forget_earlier_commands();
            self.story.feed.clear();
        }
        (self.watch, self.flights, self.changes, self.server_logs) = Default::default();
        loop {
            for event in self.session.take_events() {
                self.server_logs.note(event, self.session.world());
            }
            if self.session.running().is_none() {
                break;
            }
            self.session.step(Time(u64::MAX));
        }
        self.pacer = Pacer::with_speed(self.pacer.speed);
        self.say("A new cluster is running.");
    }

    fn abandon_script(&mut self, stop: Stop) {
        let rest = self.queue.iter().take_while(|(_, is_first)| !is_first).count();
        self.queue.drain(..rest);
        self.is_scene = false;
        self.stop = Some(stop);
    }

    pub(super) fn absorb_events(&mut self) {
        let events = self.session.take_events();
        if !events.is_empty() {
            self.tell(&events);
        }
        for event in events {
            self.server_logs.note(event, self.session.world());
        }
        if let Some(entry) = self
            .unchecked
            .take_if(|_| self.session.running().is_none())
            .and_then(|index| self.session.entries().get(index))
            && !entry.ok
        {
            self.problem = Some(describe_failure(entry));
        }
        if let Some(stop) = self.session.take_stop() {
            self.problem = Some(stop.cause.clone());
            // With no line to blame, the run itself has reached a limit.
            if stop.line.is_none() {
                self.mode = Mode::Paused;
            }
            self.abandon_script(stop);
        }
    }
}
