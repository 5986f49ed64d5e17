//! Retention: whole segments go, oldest first.

use std::ops::Range;
use std::rc::Rc;

use tideline_base::Time;
use tideline_records::Offset;

use super::Log;
use crate::Disk;

/// One segment that retention deleted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expired {
    pub offsets: Range<Offset>,
    /// For `retention.bytes` rather than `retention.ms`.
    pub by_size: bool,
}

impl Log {
    /// Hides what lies below `offset`, and says whether that is news. The bytes stay until
    /// [`Log::retire_below_start`] finds whole segments of them.
    pub fn raise_start(&mut self, disk: &mut Disk, offset: Offset) -> bool {
        let offset = offset.min(self.end);
        if offset <= self.start_offset() {
            return false;
        }
        self.start = offset;
        if let Some(epochs) = &mut self.epochs {
            epochs.truncate_from_start(disk, offset);
        }
        true
    }

    /// Returns the offsets of the segments that went. The active one never does.
    pub fn retire_below_start(&mut self, disk: &mut Disk) -> Range<Offset> {
        let first = self.first_base();
        self.retire_oldest(disk, self.sealed.len() + 1 - self.segments_from(self.start).count());
        first..self.first_base()
    }

    /// Retires the segments that are too old or too many, and so raises the log start offset.
    pub fn apply_retention(&mut self, disk: &mut Disk, now: Time, hw: Offset) -> Vec<Expired> {
        let mut expired = Vec::new();
        if !self.config.deletes {
            return expired;
        }
        let size_first = self.config.behaviour().expires_by_size_first;
        for by_size in [size_first, !size_first] {
            let first = expired.len();
            self.find_expired(disk, now, hw, by_size, &mut expired);
            self.retire_oldest(disk, expired.len() - first);
        }
        expired
    }

    fn find_expired(
        &self,
        disk: &Disk,
        now: Time,
        hw: Offset,
        by_size: bool,
        expired: &mut Vec<Expired>,
    ) {
        let segments = || self.sealed.iter().chain([&self.active]);
        let ends = segments().skip(1).map(|next| next.base()).chain([self.end]);
        let mut remaining: u64 = segments().map(|segment| segment.size()).sum();
        for (segment, end) in segments().zip(ends) {
            remaining -= segment.size();
            let is_due = if by_size {
                self.config.retention_bytes.is_some_and(|limit| remaining >= limit)
            } else {
                let age = now.timestamp().saturating_sub(segment.largest_timestamp(disk));
                self.config.retention_ms.is_some_and(|limit| age > 0 && age as u64 > limit.0)
            };
            let is_spared = (self.config.behaviour().spares_uncommitted_segments && end > hw)
                || (segment.base() == self.active.base() && segment.size() == 0);
            if !is_due || is_spared {
                break;
            }
            expired.push(Expired { offsets: segment.base()..end, by_size });
        }
    }

    fn retire_oldest(&mut self, disk: &mut Disk, count: usize) {
        if count == 0 {
            return;
        }
        // An empty segment remembers the log's end, so that offsets are never used twice.
        if count > self.sealed.len() {
            self.roll(disk);
            if self.config.behaviour().creates_index_lazily {
                self.active.postpone_offset_index(disk);
            }
        }
        for segment in &self.sealed[..count] {
            segment.retire(disk);
            self.retire_snapshot(disk, segment.base());
        }
        Rc::make_mut(&mut self.sealed).drain(..count);
        let start = self.start_offset();
        if let Some(epochs) = &mut self.epochs {
            epochs.truncate_from_start(disk, start);
        }
    }
}
