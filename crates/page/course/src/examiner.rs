//! Replays hand-ins against the teacher's own copy of an exercise.

use tideline_script::{Line, lines};
use tideline_shell::Session;

use crate::attempt::{Attempt, run_all};
use crate::document::Block;
use crate::{Exercise, Fault, GoalResult, HandIn, Problem, Verdict};

/// An exercise whose set-up has been run, once for all hand-ins.
#[derive(Clone, Debug)]
pub struct Examiner {
    exercise: Exercise,
    pub(crate) start: Attempt,
    /// As a run records it, and so as a hand-in has it.
    set_up: String,
}

/// One hand-in's replay, which can be done in slices.
#[derive(Clone, Debug)]
pub struct Grading(Attempt);

impl Examiner {
    pub fn new(exercise: Exercise) -> Result<Examiner, Problem> {
        let mut session = Session::default();
        run_all(&mut session, &exercise.set_up)?;
        let set_up = session.entries().iter().map(|entry| format!("{}\n", entry.line)).collect();
        Ok(Examiner { start: Attempt::new(session, &exercise), exercise, set_up })
    }

    pub fn exercise(&self) -> &Exercise {
        &self.exercise
    }

    pub fn set_up_commands(&self) -> usize {
        self.start.session.entries().len()
    }

    /// The whole run of someone who gives these commands after the set-up.
    pub fn run_of(&self, work: &str) -> String {
        format!("{}{work}", self.set_up)
    }

    pub fn begin(&self, hand_in: &Result<HandIn, Problem>) -> Grading {
        let mut attempt = self.start.clone();
        match self.work_in(hand_in) {
            Ok(work) => attempt.queue = work.into(),
            Err(fault) => attempt.fault = Some(fault),
        }
        Grading(attempt)
    }

    fn work_in(&self, hand_in: &Result<HandIn, Problem>) -> Result<Vec<Line>, Fault> {
        let hand_in = hand_in.as_ref().map_err(|it| Fault::Unreadable(it.to_string()))?;
        if let Some(other) = hand_in.exercise.as_ref().filter(|id| **id != self.exercise.id) {
            return Err(Fault::OtherExercise(other.clone()));
        }
        let mut given = lines(hand_in.text()).into_iter();
        for wanted in lines(&self.set_up) {
            // Spacing and quoting may differ, as long as the command is the same.
            let is_same = |line: Line| {
                line.record == wanted.record
                    && (line.text == wanted.text
                        || (line.parse().is_ok() && line.parse() == wanted.parse()))
            };
            if !given.next().is_some_and(is_same) {
                return Err(Fault::ChangedSetUp(wanted.text));
            }
        }
        Ok(given.collect())
    }

    /// Goes on until there is a verdict, or time is up.
    pub fn go_on(
        &self,
        Grading(attempt): &mut Grading,
        is_out_of_time: &dyn Fn() -> bool,
    ) -> Option<Verdict> {
        attempt.advance(&self.exercise, None, is_out_of_time)?;
        if !attempt.is_on_trial() && attempt.fault.is_none() {
            attempt.begin_trial(&self.exercise);
            attempt.advance(&self.exercise, None, is_out_of_time)?;
        }
        Some(attempt.verdict(&self.exercise))
    }

    /// The verdict on a replay that was given up.
    pub fn reject(&self, fault: Fault) -> Verdict {
        Verdict { goals: vec![GoalResult::Untried; self.exercise.goals.len()], fault: Some(fault) }
    }

    pub fn grade(&self, hand_in: &Result<HandIn, Problem>) -> Verdict {
        let verdict = self.go_on(&mut self.begin(hand_in), &|| false);
        verdict.unwrap_or_else(|| self.reject(Fault::TooLong))
    }

    /// Why it did not pass, goal by goal. Empty if it did.
    pub fn reasons(&self, verdict: &Verdict) -> String {
        let missed = self.exercise.goals.iter().zip(&verdict.goals).filter_map(|pair| match pair {
            (goal, GoalResult::Missed(difference)) => Some(format!("{} ({difference})", goal.text)),
            _ => None,
        });
        let fault = verdict.fault.iter().map(Fault::to_string);
        fault.chain(missed).collect::<Vec<_>>().join("; ")
    }

    pub(crate) fn check_answers(&self) -> Result<(), Problem> {
        let grade = |answer: &Block| self.grade(&HandIn::parse(&self.run_of(&answer.text)));
        let Exercise { solution, wrong_answers, goals, .. } = &self.exercise;
        if grade(&Block::default()).has_passed() {
            return Err(Problem::at(goals[0].line, "Doing nothing meets every goal."));
        }
        if !solution.text.is_empty() {
            let verdict = grade(solution);
            if !verdict.has_passed() {
                let cause = format!("The solution does not pass: {}", self.reasons(&verdict));
                return Err(Problem::at(solution.line, cause));
            }
            run_all(&mut self.start.session.clone(), solution)?;
        }
        wrong_answers.iter().try_for_each(|answer| match grade(answer) {
            verdict if verdict.has_passed() => {
                Err(Problem::at(answer.line, "This wrong answer passes."))
            }
            Verdict { fault: Some(fault @ Fault::Unreadable(_)), .. } => {
                Err(Problem::at(answer.line, format!("This wrong answer does not run: {fault}")))
            }
            _ => Ok(()),
        })
    }
}
