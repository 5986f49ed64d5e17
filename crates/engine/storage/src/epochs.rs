use std::fmt::Write;

use tideline_base::Name;
use tideline_records::{LeaderEpoch, Offset};

use crate::{Disk, checkpoint, layout};

/// Where each leader epoch starts in the log (KIP-101), mirrored in `leader-epoch-checkpoint`.
#[derive(Clone, Debug)]
pub(crate) struct EpochCache {
    path: Name,
    /// Both columns rise strictly.
    entries: Vec<(LeaderEpoch, Offset)>,
}

impl EpochCache {
    /// A malformed file counts as a missing one, where Kafka would take the directory offline.
    pub(crate) fn load(disk: &mut Disk, dir: &str) -> EpochCache {
        let path = Name::from(format!("{dir}/{}", layout::LEADER_EPOCHS));
        let stored = checkpoint::read_entries(disk, &path, |fields| match fields {
            [epoch, start] => Some((LeaderEpoch(epoch.parse().ok()?), Offset(start.parse().ok()?))),
            _ => None,
        });
        if stored.is_err() || !disk.exists(&path) {
            disk.write(&path, &[]);
        }
        let mut cache = EpochCache { path, entries: Vec::new() };
        for (epoch, start) in stored.unwrap_or_default() {
            cache.push(epoch, start);
        }
        cache
    }

    pub(crate) fn entries(&self) -> &[(LeaderEpoch, Offset)] {
        &self.entries
    }

    pub(crate) fn latest(&self) -> Option<LeaderEpoch> {
        self.entries.last().map(|(epoch, _)| *epoch)
    }

    pub(crate) fn assign(&mut self, disk: &mut Disk, epoch: LeaderEpoch, start: Offset) {
        let known = self.entries.last().is_some_and(|last| last.0 == epoch && last.1 <= start);
        if !known {
            self.push(epoch, start);
            self.save(disk);
        }
    }

    /// The greatest known epoch up to `epoch`, and the offset at which it ends.
    pub(crate) fn end_of(
        &self,
        epoch: LeaderEpoch,
        log_end: Offset,
    ) -> Option<(LeaderEpoch, Offset)> {
        if self.latest() == Some(epoch) {
            return Some((epoch, log_end));
        }
        let (up_to, above) = self.entries.split_at(self.entries.partition_point(|e| e.0 <= epoch));
        let (_, end) = above.first()?;
        Some((up_to.last().map_or(epoch, |(floor, _)| *floor), *end))
    }

    pub(crate) fn truncate_from_end(&mut self, disk: &mut Disk, end: Offset) {
        let kept = self.entries.partition_point(|(_, start)| *start < end);
        if kept < self.entries.len() {
            self.entries.truncate(kept);
            self.save(disk);
        }
    }

    /// Forgets what lies before the log's start, where the epoch then in force now begins.
    pub(crate) fn truncate_from_start(&mut self, disk: &mut Disk, log_start: Offset) {
        if self.entries.first().is_some_and(|(_, start)| *start < log_start) {
            let begun = self.entries.partition_point(|(_, start)| *start <= log_start);
            self.entries.drain(..begun - 1);
            self.entries[0].1 = log_start;
            self.save(disk);
        }
    }

    pub(crate) fn clear(&mut self, disk: &mut Disk) {
        self.entries.clear();
        self.save(disk);
    }

    fn push(&mut self, epoch: LeaderEpoch, start: Offset) {
        self.entries.retain(|earlier| earlier.0 < epoch && earlier.1 < start);
        self.entries.push((epoch, start));
    }

    fn save(&self, disk: &mut Disk) {
        checkpoint::write_entries(disk, &self.path, &self.entries, |line, (epoch, start)| {
            write!(line, "{epoch} {start}")
        });
    }
}
