//! A running pipeline: each task's state, and how it moves on.

use tideline_base::{Millis, Name};
use tideline_script::{Options, Pipeline, Stage, Utility};
use tideline_sim::NodeId;

use super::filters::Filter;
use super::places::Place;
use super::servers::Transition;
use super::streams::Sink;
use super::utilities::Outcome;
use crate::Session;

#[derive(Clone, Debug)]
pub(super) struct Job {
    /// The entry that it prints to.
    pub(super) entry: usize,
    pub(super) first_entry: usize,
    pub(super) tasks: Vec<Task>,
    /// It was started with `&`, so a bare `^C` passes it by.
    pub(super) is_background: bool,
    /// The running line waits for it.
    pub(super) is_awaited: bool,
    pub(super) has_news: bool,
    /// It has let the script go on while it ran.
    pub(super) has_kept_running: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Task {
    pub(super) stage: Stage,
    pub(super) place: Place,
    pub(super) state: State,
    /// What it has yet to read. Absent if its input is the keyboard.
    pub(super) input: Option<String>,
    pub(super) output: Sink,
    pub(super) errors: Sink,
    pub(super) ok: bool,
    /// Nobody reads its output any more, so its end is no failure.
    pub(super) is_cut_off: bool,
    pub(super) console: Option<Name>,
}

#[derive(Clone, Debug)]
pub(super) enum State {
    Unstarted,
    Filtering(Box<Filter>),
    Sleeping,
    Awaiting(Transition),
    Tool { node: NodeId, name: Name, phase: Phase },
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Busy,
    AwaitsInput,
    KeepsRunning,
    Ending,
}

impl Task {
    pub(super) fn program(&self) -> &'static str {
        self.stage.program
    }

    pub(super) fn reads_keyboard(&self) -> bool {
        self.input.is_none()
    }

    pub(super) fn is_done(&self) -> bool {
        matches!(self.state, State::Done)
    }

    fn has_settled(&self) -> bool {
        match self.state {
            State::Tool { phase, .. } => matches!(phase, Phase::AwaitsInput | Phase::KeepsRunning),
            State::Sleeping | State::Awaiting(_) => false,
            _ => true,
        }
    }
}

impl Job {
    pub(super) fn is_done(&self) -> bool {
        self.tasks.iter().all(Task::is_done)
    }

    /// Nothing more will happen in it until something is typed or produced.
    pub(super) fn has_settled(&self) -> bool {
        self.tasks.iter().all(Task::has_settled)
    }

    pub(super) fn sleep(&self) -> Option<Millis> {
        let task = self.tasks.iter().find(|task| task.program() == "sleep" && !task.is_done())?;
        Some(options_of(&task.stage, &task.stage.arguments()).ok()?.span())
    }

    pub(super) fn wake(&mut self) {
        for task in self.tasks.iter_mut().filter(|it| matches!(it.state, State::Sleeping)) {
            task.state = State::Done;
        }
    }
}

pub(super) fn options_of(stage: &Stage, arguments: &[String]) -> Result<Options, String> {
    let utility = Utility::named(stage.program).ok_or("It is one of Kafka's tools.")?;
    Options::read(utility, arguments).map_err(|error| error.to_string())
}

impl Session {
    pub(super) fn new_job(&mut self, pipeline: Pipeline) -> Job {
        let (last, mut tasks) = (pipeline.stages.len() - 1, Vec::new());
        for (position, stage) in pipeline.stages.into_iter().enumerate() {
            let mut task = Task {
                place: self.place_of(&stage).unwrap_or_else(|_| self.here()),
                stage,
                state: State::Unstarted,
                input: (position > 0).then(String::new),
                output: if position == last { Sink::Terminal } else { Sink::Pipe },
                errors: Sink::Terminal,
                ok: true,
                is_cut_off: false,
                console: None,
            };
            let host = self.host_name(task.place.host);
            if let Some(typed) = task.stage.host.as_ref().filter(|typed| ***typed != *host) {
                self.entry()
                    .hint(format!("No machine is called `{typed}`, so this ran on {host}."));
            }
            if let Err(error) = self.reach(&task.place).and_then(|()| self.redirect(&mut task)) {
                self.entry().print(&error);
                (task.state, task.ok) = (State::Done, false);
            }
            tasks.push(task);
        }
        Job {
            entry: self.entries.len() - 1,
            first_entry: self.entries.len() - 1,
            tasks,
            is_background: pipeline.is_background,
            is_awaited: false,
            has_news: true,
            has_kept_running: false,
        }
    }

    /// Says whether any task started or ended.
    pub(super) fn move_job_on(&mut self, job: &mut Job) -> bool {
        job.has_news = false;
        let mut has_moved = false;
        for at in 0..job.tasks.len() {
            let (earlier, task) = (&job.tasks[..at], &job.tasks[at]);
            let is_input_whole = earlier.last().is_none_or(Task::is_done);
            // A tool at the end of an endless pipe cannot wait for all of it.
            let is_input_endless = !is_input_whole && earlier.iter().all(Task::has_settled);
            let before = std::mem::discriminant(&task.state);
            if matches!(task.state, State::Unstarted) {
                match task.stage.is_tool() {
                    true if is_input_whole || is_input_endless => {
                        self.start_tool_task(job, at, is_input_whole)
                    }
                    true => {}
                    false => self.start_utility(job, at),
                }
            }
            self.move_task_on(job, at, is_input_whole);
            has_moved |= before != std::mem::discriminant(&job.tasks[at].state);
        }
        for at in (1..job.tasks.len()).rev() {
            if job.tasks[at].is_done() && !job.tasks[at - 1].is_done() {
                job.tasks[at - 1].is_cut_off = true;
                has_moved |= self.end_task(&mut job.tasks[at - 1]);
            }
        }
        job.has_news |= has_moved;
        has_moved
    }

    fn start_tool_task(&mut self, job: &mut Job, at: usize, is_input_whole: bool) {
        let task = &mut job.tasks[at];
        let files = self.files_at(&task.place);
        let arguments = super::places::expand(&task.stage.words, &files);
        let input = task.input.as_mut().filter(|_| is_input_whole).map(std::mem::take);
        let tool = self.tool(task.program(), arguments, files, input.map(Name::from));
        // What a pipe brings could not be refused before the line began.
        if let Err(lack) = self.check_tool(&tool) {
            task.state = State::Done;
            let mut outcome = Outcome::of(tool.program);
            outcome.complain(&lack);
            return self.deliver(job, at, outcome);
        }
        match self.launch_tool(tool) {
            Ok((node, name)) => {
                task.console = Some(name.clone()).filter(|name| !name.contains('#'));
                task.state = State::Tool { node, name, phase: Phase::Busy };
            }
            Err(cause) => {
                (task.state, task.ok) = (State::Done, false);
                self.check_limit(Err(cause));
            }
        }
    }

    fn start_utility(&mut self, job: &mut Job, at: usize) {
        let Task { stage, place, .. } = &job.tasks[at];
        let mut outcome = Outcome::of(stage.program);
        let state = self.run_utility_on_record(stage, place, &mut outcome);
        job.tasks[at].state = state;
        self.deliver(job, at, outcome);
    }

    fn move_task_on(&mut self, job: &mut Job, at: usize, is_input_whole: bool) {
        let task = &mut job.tasks[at];
        let mut outcome = Outcome::of(task.program());
        let is_done = match &mut task.state {
            State::Filtering(filter) => {
                let text = task.input.as_mut().map(std::mem::take).unwrap_or_default();
                filter.read(&text, &mut outcome);
                let is_done = is_input_whole || filter.has_had_enough();
                if is_done {
                    filter.finish(&mut outcome);
                }
                is_done
            }
            State::Awaiting(transition) => self.has_completed(transition, &mut outcome),
            State::Tool {
                node, phase: phase @ (Phase::AwaitsInput | Phase::KeepsRunning), ..
            } => {
                let (node, takes_lines) = (*node, *phase == Phase::AwaitsInput);
                match task.input.as_mut().filter(|_| takes_lines) {
                    Some(input) if !input.is_empty() => {
                        let line: String = input
                            .drain(..input.find('\n').map_or(input.len(), |end| end + 1))
                            .collect();
                        *phase = Phase::Busy;
                        self.world.type_line(node, line.trim_end_matches('\n'));
                    }
                    Some(_) if is_input_whole => drop(self.end_task(task)),
                    _ => {}
                }
                false
            }
            _ => return,
        };
        if is_done {
            task.state = State::Done;
        }
        self.deliver(job, at, outcome);
    }

    /// As a signal would. Says whether that is news to it.
    pub(super) fn end_task(&mut self, task: &mut Task) -> bool {
        match &mut task.state {
            State::Tool { phase: Phase::Ending, .. } | State::Done => return false,
            State::Tool { node, phase, .. } => {
                *phase = Phase::Ending;
                self.world.terminate(*node);
            }
            state => *state = State::Done,
        }
        true
    }

    /// The job is over, or has let the script go on.
    pub(super) fn release(&mut self, job: &mut Job) {
        // A failure anywhere in a pipe fails it, or `| grep` would hide a tool's.
        let ok = job.tasks.iter().all(|task| task.ok || task.is_cut_off);
        let was_awaited = std::mem::take(&mut job.is_awaited);
        if was_awaited {
            self.shell.last_succeeded = ok;
        }
        self.entries[job.entry].ok &= ok;
        for task in &job.tasks {
            if let (Sink::File(host, path), true) = (&task.output, was_awaited) {
                self.advise_on_file(*host, path);
            }
        }
        match job.is_done() {
            true => self.clear_consoles_away(job),
            false => self.introduce_console(job),
        }
    }
}
