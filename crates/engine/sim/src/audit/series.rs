//! An offset's recent past.

use std::collections::VecDeque;

use tideline_base::{Millis, Time};
use tideline_protocol::Offset;

#[derive(Clone, Debug, Default)]
pub(super) struct Series(VecDeque<(Time, Offset)>);

impl Series {
    pub(super) const SPAN: Millis = Millis::seconds(60);
    pub(super) const GRAIN: Millis = Millis(500);

    /// Keeps the last value of each grain, and one from before the span.
    pub(super) fn set(&mut self, now: Time, offset: Offset) {
        let grain = |at: Time| at.0.div_ceil(Series::GRAIN.0);
        if self.0.back().is_some_and(|(at, _)| grain(*at) == grain(now)) {
            self.0.pop_back();
        }
        self.0.push_back((now, offset));
        while self.0.get(1).is_some_and(|(at, _)| *at + Series::SPAN + Series::GRAIN < now) {
            self.0.pop_front();
        }
    }

    pub(super) fn at(&self, moment: Time) -> Option<Offset> {
        let after = self.0.partition_point(|(at, _)| *at <= moment);
        Some(self.0[after.checked_sub(1)?].1)
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.len() * size_of::<(Time, Offset)>()
    }

    pub(super) fn latest(&self) -> Option<Offset> {
        self.0.back().map(|(_, offset)| *offset)
    }
}
