//! What one leader wrote in one go, at consecutive offsets.

use std::ops::Range;

use rangemap::RangeSet;
use tideline_base::{Ledger, Name, Time};
use tideline_protocol::Offset;

use super::{BYTES_FOR_A_RANGE, Turn};

pub(super) type TenureId = usize;

/// One writing of a record. Followers copy it; a retry is another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) offset: Offset,
    pub(super) tenure: TenureId,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) turn: Turn,
    pub(super) written_at: Time,
    /// The latest turn of the same producer in the log up to here.
    pub(super) latest: Turn,
}

#[derive(Clone, Debug)]
pub(super) struct Tenure {
    pub(super) leader: Name,
    first: Offset,
    pub(super) entries: Ledger<Entry>,
    /// Some leader's HW has passed what lies below.
    pub(super) committed_below: Offset,
    /// What some replica has removed as its settings or an operator told it to.
    pub(super) tidied: RangeSet<Offset>,
    /// The part of that which the cleaner removed.
    pub(super) compacted: RangeSet<Offset>,
    /// What the partition's leader lacks. An offset that is tidied neither enters nor leaves it.
    pub(super) absent: RangeSet<Offset>,
}

impl Tenure {
    pub(super) fn new(leader: Name, first: Offset) -> Tenure {
        let [tidied, compacted, absent] = Default::default();
        Tenure {
            leader,
            first,
            entries: Ledger::new(),
            committed_below: first,
            tidied,
            compacted,
            absent,
        }
    }

    pub(super) fn offsets(&self) -> Range<Offset> {
        self.first..self.first + self.entries.len() as i64
    }

    pub(super) fn entry(&self, offset: Offset) -> &Entry {
        &self.entries[(offset - self.first) as usize]
    }

    pub(super) fn bytes_of_a_clone(&self) -> usize {
        let ranges = self.tidied.len() + self.compacted.len() + self.absent.len();
        size_of::<Tenure>() + self.entries.bytes_of_a_clone() + BYTES_FOR_A_RANGE * ranges
    }
}
