//! A replica's log as it would be without retention and compaction.

use std::ops::Range;

use rangemap::RangeMap;
use tideline_base::{Name, Time};
use tideline_protocol::Offset;

use super::{BYTES_FOR_A_RANGE, Place, TenureId, each, intersection};
use crate::Fault;

/// When and how a replica came to lack a record that it had.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removal {
    pub at: Time,
    pub by: RemovedBy,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemovedBy {
    DiskFault(Fault),
    /// Its broker started on files that do not have it.
    OtherLogDirectory,
    HighWatermarkTruncation,
    /// Its leader or the controller told it to.
    Obedience,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ReplicaLog {
    runs: RangeMap<Offset, TenureId>,
    /// What it last gave up at each offset.
    removals: RangeMap<Offset, (TenureId, Removal)>,
    pub(super) follows: Option<Name>,
    /// The highest HW that it has set as a leader.
    pub(super) committed_below: Offset,
    /// How far it has been compared with the rest of the ISR.
    pub(super) compared_below: Offset,
    /// The last fault of its disk, and whether the files have been read since.
    pub(super) disk_fault: Option<(Removal, bool)>,
}

impl ReplicaLog {
    pub(super) fn end(&self) -> Offset {
        self.runs.last_range_value().map(|(run, _)| run.end).unwrap_or_default()
    }

    pub(super) fn place_at(&self, offset: Offset) -> Option<Place> {
        self.runs.get(&offset).map(|tenure| Place { offset, tenure: *tenure })
    }

    pub(super) fn runs(&self, offsets: Range<Offset>) -> Vec<(Range<Offset>, TenureId)> {
        if offsets.is_empty() {
            return Vec::new();
        }
        let runs = self.runs.overlapping(&offsets);
        runs.map(|(run, tenure)| (intersection(run, &offsets), *tenure)).collect()
    }

    pub(super) fn places(
        &self,
        offsets: Range<Offset>,
    ) -> impl DoubleEndedIterator<Item = Place> + use<> {
        let runs = self.runs(offsets).into_iter();
        runs.flat_map(|(run, tenure)| each(run).map(move |offset| Place { offset, tenure }))
    }

    pub(super) fn insert(&mut self, offsets: Range<Offset>, tenure: TenureId) {
        if !offsets.is_empty() {
            self.runs.insert(offsets, tenure);
        }
    }

    pub(super) fn remove(&mut self, offsets: Range<Offset>, removal: &Removal) {
        for (run, tenure) in self.runs(offsets) {
            self.committed_below = self.committed_below.min(run.start);
            self.compared_below = self.compared_below.min(run.start);
            self.runs.remove(run.clone());
            self.removals.insert(run, (tenure, removal.clone()));
        }
    }

    pub(super) fn removal_of(&self, place: Place) -> Option<&Removal> {
        let (tenure, removal) = self.removals.get(&place.offset)?;
        (*tenure == place.tenure).then_some(removal)
    }

    pub(super) fn has_removed_any_of(&self, offsets: &Range<Offset>) -> bool {
        self.removals.overlaps(offsets)
    }

    pub(super) fn bytes_of_a_clone(&self) -> usize {
        size_of::<ReplicaLog>() + BYTES_FOR_A_RANGE * (3 + self.runs.len() + self.removals.len())
    }
}
