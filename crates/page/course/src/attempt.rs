//! A student's commands on the teacher's cluster, with every goal watched at every step.

use std::collections::VecDeque;

use tideline_base::Time;
use tideline_script::Line;
use tideline_shell::{Session, Stop, StopKind};

use crate::actions::actions;
use crate::document::Block;
use crate::exercise::When;
use crate::{Exercise, Fault, GoalResult, Problem, Verdict};

/// Counted in the simulator's steps, so that a slow machine gives the same mark.
const MOST_STEPS: u64 = 3_000_000;
const MOST_COMMANDS: usize = 5_000;
const MOST_OUTPUT_BYTES: usize = 32 << 20;
const STEPS_BETWEEN_CLOCK_READS: u64 = 64;
const NEVER: Time = Time(u64::MAX);

/// Runs an author's block, which must not fail.
pub(crate) fn run_all(session: &mut Session, block: &Block) -> Result<(), Problem> {
    let problem = |stop: Stop| Problem::at(block.line + stop.line.unwrap_or(0), stop.cause);
    let mut steps = 0..MOST_STEPS;
    for line in session.read_on(&block.text).map_err(problem)? {
        session.begin(&line).map_err(problem)?;
        while session.running().is_some() {
            steps.next().ok_or_else(|| Problem::at(block.line, Fault::TooLong.to_string()))?;
            session.step(NEVER);
            session.take_events();
        }
        session.take_stop().map_or(Ok(()), |stop| Err(problem(stop)))?;
    }
    Ok(())
}

#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub(crate) session: Session,
    pub(crate) queue: VecDeque<Line>,
    pub(crate) fault: Option<Fault>,
    /// For each goal, what nothing later can change.
    decided: Vec<Option<GoalResult>>,
    is_on_trial: bool,
    steps: u64,
}

impl Attempt {
    pub(crate) fn new(session: Session, exercise: &Exercise) -> Attempt {
        let mut attempt = Attempt {
            session,
            queue: VecDeque::new(),
            fault: None,
            decided: vec![None; exercise.goals.len()],
            is_on_trial: false,
            steps: 0,
        };
        attempt.watch(exercise);
        attempt
    }

    pub(crate) fn is_on_trial(&self) -> bool {
        self.is_on_trial
    }

    pub(crate) fn begin_trial(&mut self, exercise: &Exercise) {
        let so_far = self.verdict(exercise).goals.into_iter();
        self.decided = so_far.map(|it| Some(it).filter(|it| *it != GoalResult::Untried)).collect();
        (self.is_on_trial, self.queue) = (true, exercise.trial.commands().into());
        self.watch(exercise);
    }

    /// Runs what is queued. With a time, it runs exactly that far, commands or none. Gives nothing
    /// if it was out of time first.
    pub(crate) fn advance(
        &mut self,
        exercise: &Exercise,
        until: Option<Time>,
        is_out_of_time: &dyn Fn() -> bool,
    ) -> Option<()> {
        while self.fault.is_none() {
            let is_idle = self.session.running().is_none();
            if let Some(line) = is_idle.then(|| self.queue.pop_front()).flatten() {
                self.fault = self.begin(&line, exercise).err();
            } else if until.map_or(is_idle, |until| self.session.world().now() >= until) {
                break;
            } else {
                self.session.step(until.unwrap_or(NEVER));
            }
            self.steps += 1;
            self.session.take_events();
            self.watch(exercise);
            if let Some(stop) = self.session.take_stop() {
                self.fault = self.fault_of(stop);
            }
            if self.steps > MOST_STEPS {
                self.fault = Some(Fault::TooLong);
            }
            if (is_idle || self.steps.is_multiple_of(STEPS_BETWEEN_CLOCK_READS)) && is_out_of_time()
            {
                return None;
            }
        }
        Some(())
    }

    fn begin(&mut self, line: &Line, exercise: &Exercise) -> Result<(), Fault> {
        let entries = self.session.entries();
        let printed: usize = entries.iter().map(|entry| entry.output.len()).sum();
        if entries.len() > MOST_COMMANDS || printed > MOST_OUTPUT_BYTES {
            return Err(Fault::TooLong);
        }
        let is_allowed = || actions(line, &self.session).iter().all(|it| exercise.rules.allow(it));
        if !self.is_on_trial && !is_allowed() {
            return Err(Fault::Forbidden(line.text.clone()));
        }
        self.session.begin(line).map_err(|stop| match self.is_on_trial {
            true => Fault::Trial(stop.cause),
            false => Fault::Unreadable(stop.to_string()),
        })
    }

    /// A student's own `expect` may fail: in the page the run goes on after one, too.
    fn fault_of(&self, stop: Stop) -> Option<Fault> {
        match stop.kind {
            _ if self.is_on_trial => Some(Fault::Trial(stop.cause)),
            StopKind::CheckFailed => None,
            StopKind::Refused => Some(Fault::TooLong),
        }
    }

    fn watch(&mut self, exercise: &Exercise) {
        for (goal, decided) in exercise.goals.iter().zip(&mut self.decided) {
            if decided.is_some()
                || goal.when == When::AtEnd
                || goal.is_for_trial != self.is_on_trial
            {
                continue;
            }
            *decided = match (goal.when, self.session.holds(&goal.condition)) {
                (When::Once, true) => Some(GoalResult::Met),
                (When::Always, false) => self.session.difference(&goal.condition).map(|it| {
                    GoalResult::Missed(format!("at {}, {it}", self.session.world().now()))
                }),
                _ => None,
            };
        }
    }

    pub(crate) fn verdict(&self, exercise: &Exercise) -> Verdict {
        let result =
            |(goal, decided): (&crate::Goal, &Option<GoalResult>)| match (decided, &self.fault) {
                (Some(decided), Some(Fault::Trial(_))) if !goal.is_for_trial => decided.clone(),
                (_, Some(_)) => GoalResult::Untried,
                (Some(decided), _) => decided.clone(),
                _ if goal.is_for_trial && !self.is_on_trial => GoalResult::Untried,
                _ => self
                    .session
                    .difference(&goal.condition)
                    .map_or(GoalResult::Met, GoalResult::Missed),
            };
        let goals = exercise.goals.iter().zip(&self.decided).map(result).collect();
        Verdict { goals, fault: self.fault.clone() }
    }
}
