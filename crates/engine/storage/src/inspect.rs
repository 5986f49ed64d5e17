//! Reading part of a segment's files as they stand, damage included.

use std::ops::Range;

use tideline_records::{Batch, Bytes, Offset};

use crate::index::{Index, IndexKind};
use crate::segment::scan;
use crate::{Disk, layout};

/// One of a segment's three files, in use or retired.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SegmentFile<'a> {
    pub kind: SegmentFileKind,
    pub base: Offset,
    /// Renamed to `.deleted`, and no longer part of the log.
    pub is_retired: bool,
    path: &'a str,
    dir: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentFileKind {
    Log,
    OffsetIndex,
    TimeIndex,
}

impl SegmentFileKind {
    pub fn suffix(self) -> &'static str {
        match self {
            SegmentFileKind::Log => layout::LOG,
            SegmentFileKind::OffsetIndex => layout::OFFSET_INDEX,
            SegmentFileKind::TimeIndex => layout::TIME_INDEX,
        }
    }

    pub fn path(self, dir: &str, base: Offset) -> String {
        layout::path(dir, base, self.suffix()).to_string()
    }

    /// The size of an index's entries.
    pub fn entry_size(self) -> u64 {
        self.index_kind().entry_size()
    }

    fn index_kind(self) -> IndexKind {
        if self == SegmentFileKind::TimeIndex { IndexKind::Time } else { IndexKind::Offset }
    }
}

/// Some of the batches in a `.log` file.
#[derive(Clone, Debug, Default)]
pub struct Excerpt {
    /// Each with its position.
    pub batches: Vec<(u64, Batch)>,
    /// The bytes at the file's end that are no whole batch, and their position.
    pub torn: Option<(u64, Bytes)>,
}

impl<'a> SegmentFile<'a> {
    /// Nothing if `path` names some other file.
    pub fn at(path: &'a str) -> Option<SegmentFile<'a>> {
        use SegmentFileKind::{Log, OffsetIndex, TimeIndex};
        let live = path.strip_suffix(layout::RETIRED);
        let (dir, name) = live.unwrap_or(path).rsplit_once('/')?;
        let (kind, base) = [Log, OffsetIndex, TimeIndex]
            .into_iter()
            .find_map(|kind| Some((kind, layout::offset_in(name, kind.suffix())?)))?;
        Some(SegmentFile { kind, base, is_retired: live.is_some(), path, dir })
    }

    /// What overlaps `bytes` in a `.log` file. Its index spares reading all that comes before.
    pub fn excerpt(&self, disk: &Disk, bytes: Range<u64>) -> Excerpt {
        let Some(file) = disk.file(self.path) else { return Excerpt::default() };
        let mut index_path = SegmentFileKind::OffsetIndex.path(self.dir, self.base);
        index_path.extend(self.is_retired.then_some(layout::RETIRED));
        let index = Index::at(disk, index_path.into(), IndexKind::Offset);
        let (mut excerpt, mut end) = (Excerpt::default(), index.position_before(disk, bytes.start));
        for batch in scan(Some(file), end).take_while(|batch| batch.bytes.start < bytes.end) {
            end = batch.bytes.end;
            if end > bytes.start {
                let whole = Batch::take(&mut file.read(batch.bytes.clone()).into());
                excerpt.batches.extend(whole.ok().map(|whole| (batch.bytes.start, whole)));
            }
        }
        if end < bytes.end.min(file.stored()) {
            excerpt.torn = Some((end, file.read(end..file.stored()).into()));
        }
        excerpt
    }

    /// An index's entry in `slot`: an offset and its position, or a timestamp and its offset.
    pub fn index_entry(&self, disk: &Disk, slot: u64) -> (i64, i64) {
        let entry = Index::at(disk, self.path.into(), self.kind.index_kind()).entry(disk, slot);
        match self.kind {
            SegmentFileKind::TimeIndex => (entry.key, (self.base + entry.value.into()).0),
            _ => ((self.base + entry.key).0, entry.value.into()),
        }
    }

    /// The slot of the entry for `key`, which is an offset or a timestamp.
    pub fn index_slot(&self, disk: &Disk, key: i64) -> u64 {
        let key =
            if self.kind == SegmentFileKind::TimeIndex { key } else { Offset(key) - self.base };
        let index = Index::at(disk, self.path.into(), self.kind.index_kind());
        index.partition_point(disk, &|entry| entry.key < key)
    }
}
