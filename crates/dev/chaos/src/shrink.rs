//! Cuts a trial down to what its outcome needs.

use crate::{Trial, Verdict};

/// Bounds the time that one stubborn trial can take.
const MOST_REPLAYS: usize = 600;

struct Shrinker<'a> {
    best: Trial,
    verdict: Verdict,
    is_the_same: &'a dyn Fn(&Verdict) -> bool,
    replays: usize,
}

impl Trial {
    /// The verdict of the smallest trial found that `is_the_same` still accepts.
    pub fn shrink(&self, is_the_same: &dyn Fn(&Verdict) -> bool) -> Verdict {
        let mut shrinker =
            Shrinker { best: self.clone(), verdict: self.replay(), is_the_same, replays: 0 };
        // `|`, since each pass may open the way for the others.
        while shrinker.drop_moves() | shrinker.drop_set_up() | shrinker.shorten_waits() {}
        shrinker.verdict
    }
}

impl Shrinker<'_> {
    /// Keeps the edit if the outcome survives it.
    fn attempt(&mut self, edit: impl FnOnce(&mut Trial)) -> bool {
        self.replays += 1;
        let mut candidate = self.best.clone();
        edit(&mut candidate);
        let verdict = (self.replays <= MOST_REPLAYS).then(|| candidate.replay());
        let Some(verdict) = verdict.filter(|verdict| (self.is_the_same)(verdict)) else {
            return false;
        };
        (self.best, self.verdict) = (candidate, verdict);
        true
    }

    /// Long runs of moves first, from the end, where they are least likely to matter.
    fn drop_moves(&mut self) -> bool {
        let (before, mut size) = (self.best.moves.len(), self.best.moves.len().next_power_of_two());
        while size > 0 {
            for start in (0..self.best.moves.len()).step_by(size).rev() {
                self.attempt(|trial| {
                    drop(trial.moves.drain(start..(start + size).min(trial.moves.len())))
                });
            }
            size /= 2;
        }
        self.best.moves.len() < before
    }

    /// Clients, and the settings that a plan may do without. The rest defines the trial's kind.
    fn drop_set_up(&mut self) -> bool {
        let mut has_shrunk = false;
        for index in (0..self.best.plan.set_up.len()).rev() {
            let line = &self.best.plan.set_up[index];
            if line.starts_with("producer ") || line.starts_with("consumer ") {
                has_shrunk |= self.attempt(|trial| drop(trial.plan.set_up.remove(index)));
            }
        }
        for flag in self.best.plan.optional_flags() {
            has_shrunk |= self
                .attempt(|trial| trial.plan.set_up[0] = trial.plan.set_up[0].replace(&flag, ""));
        }
        has_shrunk
    }

    /// Rounds each down to whole seconds, or halves it.
    fn shorten_waits(&mut self) -> bool {
        let mut has_shrunk = false;
        for index in 0..self.best.moves.len() {
            let millis =
                self.best.moves[index].strip_prefix("wait ").and_then(|it| it.strip_suffix("ms"));
            let seconds = millis.and_then(|it| it.parse::<u64>().ok()).map_or(0, |it| it / 1000);
            let mut shorter = [seconds / 4, seconds / 2, seconds].into_iter().filter(|it| *it > 0);
            has_shrunk |=
                shorter.any(|it| self.attempt(|trial| trial.moves[index] = format!("wait {it}s")));
        }
        has_shrunk
    }
}
