//! Follows a run as it plays, so that goals tick off just as grading would have them. It keeps a
//! replay of its own, which makes rewinding and undoing in the page no special case.

use tideline_session::{Entry, Session};

use crate::attempt::Attempt;
use crate::{Examiner, Fault, Verdict};

#[derive(Clone, Debug)]
pub struct Live {
    /// It has been given the commands that have ended.
    settled: Attempt,
    given: Vec<String>,
    /// A copy of that, which goes on into the running command or the time since the last.
    ahead: Option<(Option<String>, Attempt)>,
}

impl Live {
    pub fn new(examiner: &Examiner) -> Live {
        Live { settled: examiner.start.clone(), given: Vec::new(), ahead: None }
    }

    /// How the run stands now, without the trial. Gives nothing if it was out of time first.
    pub fn follow(
        &mut self,
        examiner: &Examiner,
        run: &Session,
        is_out_of_time: &dyn Fn() -> bool,
    ) -> Option<Verdict> {
        let (exercise, set_up) = (examiner.exercise(), examiner.start.session.entries());
        let running = run.running().map(|entry| entry.line.clone());
        let ended = &run.entries()[..run.entries().len() - usize::from(running.is_some())];
        let differs = |(index, wanted): &(usize, &Entry)| {
            ended.get(*index).is_none_or(|entry| entry.line != wanted.line)
        };
        if let Some((_, wanted)) = set_up.iter().enumerate().find(differs) {
            return Some(examiner.reject(Fault::ChangedSetUp(wanted.line.clone())));
        }
        let work = ended[set_up.len()..].iter().map(|entry| &entry.line);
        if !work.clone().take(self.given.len()).eq(&self.given) {
            *self = Live::new(examiner);
        }
        self.settled.advance(exercise, None, is_out_of_time)?;
        for line in work.skip(self.given.len()) {
            self.given.push(line.clone());
            self.ahead = None;
            enqueue(&mut self.settled, line);
            self.settled.advance(exercise, None, is_out_of_time)?;
        }
        let now = run.world().now();
        self.ahead.take_if(|(line, ahead)| *line != running || ahead.session.world().now() > now);
        let (_, ahead) = self.ahead.get_or_insert_with(|| {
            let mut ahead = self.settled.clone();
            running.iter().for_each(|line| enqueue(&mut ahead, line));
            (running, ahead)
        });
        ahead.advance(exercise, Some(now), is_out_of_time)?;
        Some(ahead.verdict(exercise))
    }
}

fn enqueue(attempt: &mut Attempt, line: &str) {
    attempt.queue.extend(attempt.session.read_on(line).unwrap_or_default());
}
