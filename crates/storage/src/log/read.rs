use std::ops::Range;

use tideline_records::{LeaderEpoch, Offset, Record, Records};

use super::Log;
use crate::Disk;
use crate::segment::{Located, Segment};

impl Log {
    /// Answers a fetch: whole batches of one segment, from the one that holds `from`, all of them
    /// below `below`. The first may exceed `max_bytes`, so that a reader always makes progress.
    pub fn read(&self, disk: &Disk, from: Offset, below: Offset, max_bytes: usize) -> Records {
        if from >= below.min(self.end) {
            return Records::default();
        }
        let Some((segment, start)) = self.seek(disk, from, &mut drop) else {
            return Records::default();
        };
        let is_sent = |batch: &Located| {
            batch.header.last_offset < below
                && (batch.bytes.start == start || batch.bytes.end - start <= max_bytes as u64)
        };
        let last = segment.scan(disk, start).take_while(is_sent).last();
        last.map(|last| segment.read(disk, start..last.bytes.end)).unwrap_or_default()
    }

    /// Exactly the records in `range`, each with the epoch of its batch. For inspection.
    pub fn records(&self, disk: &Disk, range: Range<Offset>) -> Vec<(Record, Option<LeaderEpoch>)> {
        let mut found = Vec::new();
        for (segment, Located { bytes, header }) in self.batches_from(disk, range.start) {
            if header.base_offset >= range.end {
                break;
            }
            let records = segment.read(disk, bytes).records();
            let wanted = records.filter(|record| range.contains(&record.offset));
            found.extend(wanted.map(|record| (record, header.leader_epoch)));
        }
        found
    }

    pub(super) fn batches_from(
        &self,
        disk: &Disk,
        offset: Offset,
    ) -> impl Iterator<Item = (&Segment, Located)> {
        self.segments_from(offset).flat_map(move |segment| {
            segment.batches_from(disk, offset).map(move |batch| (segment, batch))
        })
    }
}
