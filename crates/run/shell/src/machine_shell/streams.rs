//! Where a task's text comes from and where it goes.

use tideline_client::{ClientEvent, ToolEvent};
use tideline_script::{Redirect, Stream};
use tideline_sim::{Event, EventKind, Fault, NodeId};

use super::ShellDeed;
use super::jobs::{Job, Phase, State, Task};
use super::utilities::Outcome;
use crate::{Session, limits};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Sink {
    Terminal,
    Pipe,
    Nowhere,
    File(NodeId, String),
}

impl Session {
    pub(super) fn redirect(&mut self, task: &mut Task) -> Result<(), String> {
        let (here, there) = (self.here(), task.place.clone());
        let place = |is_remote: bool| if is_remote { &there } else { &here };
        for redirect in &task.stage.redirects {
            match redirect {
                Redirect::Text(text) => task.input = Some(text.clone()),
                Redirect::Read { path, is_remote } => {
                    let text = self.files_at(place(*is_remote)).text(path);
                    task.input =
                        Some(text.ok_or(format!("bash: {path}: No such file or directory"))?);
                }
                Redirect::Merge(Stream::Error) => task.errors = task.output.clone(),
                Redirect::Merge(Stream::Output) => task.output = task.errors.clone(),
                Redirect::Write { stream, path, is_remote, appends, .. } => {
                    let place = place(*is_remote);
                    let sink = match path.as_str() {
                        "/dev/null" => Sink::Nowhere,
                        _ => {
                            let opened = self.open_for_writing(place, path, *appends);
                            self.shell.deeds.extend(opened.clone().map(ShellDeed::Wrote));
                            Sink::File(
                                place.host,
                                opened.map_err(|why| format!("bash: {path}: {why}"))?,
                            )
                        }
                    };
                    *(if *stream == Stream::Output {
                        &mut task.output
                    } else {
                        &mut task.errors
                    }) = sink;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn deliver(&mut self, job: &mut Job, at: usize, outcome: Outcome) {
        job.tasks[at].ok &= outcome.ok;
        self.write(job, at, Stream::Error, &outcome.errors);
        self.write(job, at, Stream::Output, &outcome.output);
        outcome.hints.into_iter().for_each(|hint| self.entries[job.entry].hint(hint));
    }

    fn write(&mut self, job: &mut Job, at: usize, stream: Stream, text: &str) {
        let task = &job.tasks[at];
        match if stream == Stream::Output { &task.output } else { &task.errors } {
            _ if text.is_empty() => {}
            Sink::Terminal => {
                match limits::check_printed(self.account.printed_bytes + text.len()) {
                    Ok(()) => {
                        self.account.printed_bytes += text.len();
                        self.entries[job.entry].output += text;
                    }
                    full => self.check_limit(full),
                }
            }
            Sink::Nowhere => {}
            Sink::Pipe => {
                let next = &mut job.tasks[at + 1];
                if !next.is_done() && !next.stage.redirects_input() {
                    *next.input.get_or_insert_default() += text;
                    job.has_news = true;
                }
            }
            Sink::File(host, path) => {
                self.world
                    .edit_file(*host, path, |disk| disk.append_and_sync(path, text.as_bytes()));
                self.check_limit(limits::check_log_data(&self.world));
            }
        }
    }

    pub(crate) fn observe_for_jobs(&mut self, event: &Event) {
        let mut jobs = std::mem::take(&mut self.shell.jobs);
        for job in &mut jobs {
            let is_its = |task: &Task| matches!(&task.state, State::Tool { name, .. } if *name == event.node);
            if let Some(at) = job.tasks.iter().position(is_its) {
                self.observe_tool(job, at, &event.kind);
            }
        }
        self.shell.jobs = jobs;
    }

    fn observe_tool(&mut self, job: &mut Job, at: usize, kind: &EventKind) {
        let task = &mut job.tasks[at];
        let State::Tool { phase, .. } = &mut task.state else { return };
        // A watch of zkCli.sh prints wherever the run is.
        if task.console.is_none() && *phase == Phase::AwaitsInput {
            job.entry = self.entries.len() - 1;
        }
        match kind {
            EventKind::Exited { status } => {
                task.ok = *status == 0 || *phase == Phase::Ending;
                task.state = State::Done;
            }
            EventKind::Fault(Fault::Killed | Fault::PoweredOff) => task.state = State::Done,
            EventKind::Client(ClientEvent::Tool(said)) => match said {
                ToolEvent::Printed(line) => {
                    self.write(job, at, Stream::Output, &format!("{line}\n"))
                }
                ToolEvent::Complained(line) => {
                    self.write(job, at, Stream::Error, &format!("{line}\n"))
                }
                ToolEvent::AwaitsInput { ok } if *phase != Phase::Ending => {
                    *phase = Phase::AwaitsInput;
                    self.entries[job.entry].ok &= ok;
                }
                ToolEvent::KeepsRunning if *phase != Phase::Ending => *phase = Phase::KeepsRunning,
                _ => self.advise_on_tool(job.entry, said),
            },
            _ => return,
        }
        job.has_news = true;
    }
}
