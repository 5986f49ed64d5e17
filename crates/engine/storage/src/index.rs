//! A segment's two sparse indexes. Both are sorted files of fixed-size entries, preallocated while
//! their segment is active.

use bytes::{Buf, BufMut};
use tideline_base::Name;
use tideline_records::Offset;

use crate::{Disk, layout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IndexKind {
    /// From a relative offset to a byte position.
    Offset,
    /// From a timestamp to a relative offset.
    Time,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) key: i64,
    pub(crate) value: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Index {
    kind: IndexKind,
    path: Name,
    len: u64,
    capacity: u64,
    last: Option<Entry>,
}

const MAX_ENTRY_SIZE: usize = 12;

impl IndexKind {
    fn key_size(self) -> usize {
        match self {
            IndexKind::Offset => 4,
            IndexKind::Time => 8,
        }
    }

    pub(crate) fn entry_size(self) -> u64 {
        (self.key_size() + size_of::<u32>()) as u64
    }
}

impl Index {
    pub(crate) fn load(disk: &Disk, dir: &str, base: Offset, kind: IndexKind) -> Index {
        let suffix = match kind {
            IndexKind::Offset => layout::OFFSET_INDEX,
            IndexKind::Time => layout::TIME_INDEX,
        };
        Index::at(disk, layout::path(dir, base, suffix), kind)
    }

    pub(crate) fn at(disk: &Disk, path: Name, kind: IndexKind) -> Index {
        let len = disk.file(&path).map_or(0, |file| file.stored()) / kind.entry_size();
        let mut index = Index { kind, path, len, capacity: len, last: None };
        index.last = index.last_of(disk, len);
        index
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    /// The bytes in use.
    pub(crate) fn size(&self) -> u64 {
        self.len * self.kind.entry_size()
    }

    pub(crate) fn last(&self) -> Option<Entry> {
        self.last
    }

    /// A time index keeps one slot free for its closing entry.
    pub(crate) fn is_full(&self) -> bool {
        self.len + u64::from(self.kind == IndexKind::Time) >= self.capacity
    }

    /// Kafka's sanity check. A file that was never trimmed fails it, as it ends in zeros.
    pub(crate) fn looks_sane(&self, disk: &Disk) -> bool {
        let size = disk.file(&self.path).map_or(0, |file| file.size());
        let ends_well =
            self.last_of(disk, size / self.kind.entry_size()).is_none_or(|last| match self.kind {
                IndexKind::Offset => last.key > 0,
                IndexKind::Time => last.key >= self.entry(disk, 0).key,
            });
        size.is_multiple_of(self.kind.entry_size()) && ends_well
    }

    /// The entry with the greatest key up to `key`.
    pub(crate) fn floor(&self, disk: &Disk, key: i64) -> Option<Entry> {
        // Most readers are at the tail.
        if self.last?.key <= key {
            return self.last;
        }
        self.last_of(disk, self.partition_point(disk, &|entry| entry.key <= key))
    }

    /// The last position in an offset index up to `position`, or else 0.
    pub(crate) fn position_before(&self, disk: &Disk, position: u64) -> u64 {
        let count = self.partition_point(disk, &|entry| u64::from(entry.value) <= position);
        self.last_of(disk, count).map_or(0, |entry| entry.value.into())
    }

    pub(crate) fn append(&mut self, disk: &mut Disk, entry: Entry) {
        let mut bytes = Vec::with_capacity(MAX_ENTRY_SIZE);
        bytes.put_int(entry.key, self.kind.key_size());
        bytes.put_u32(entry.value);
        disk.append(&self.path, &bytes);
        self.len += 1;
        self.last = Some(entry);
    }

    /// Drops the entries for `relative_offset` and beyond.
    pub(crate) fn truncate_to(&mut self, disk: &mut Disk, relative_offset: i64) {
        self.len = self.partition_point(disk, &|entry| match self.kind {
            IndexKind::Offset => entry.key < relative_offset,
            IndexKind::Time => i64::from(entry.value) < relative_offset,
        });
        self.last = self.last_of(disk, self.len);
        disk.truncate(&self.path, self.size());
    }

    /// Sizes the file to the whole entries that fit in `max_bytes`, but keeps those in use.
    pub(crate) fn resize(&mut self, disk: &mut Disk, max_bytes: u64) {
        let entry_size = self.kind.entry_size();
        self.capacity = self.len.max(max_bytes / entry_size);
        disk.truncate(&self.path, self.size());
        disk.preallocate(&self.path, self.capacity * entry_size);
    }

    pub(crate) fn trim(&mut self, disk: &mut Disk) {
        self.resize(disk, 0);
    }

    fn last_of(&self, disk: &Disk, count: u64) -> Option<Entry> {
        Some(self.entry(disk, count.checked_sub(1)?))
    }

    pub(crate) fn entry(&self, disk: &Disk, slot: u64) -> Entry {
        let mut buffer = [0; MAX_ENTRY_SIZE];
        if let Some(file) = disk.file(&self.path) {
            file.read_at(slot * self.kind.entry_size(), &mut buffer);
        }
        let mut bytes = &buffer[..];
        Entry { key: bytes.get_int(self.kind.key_size()), value: bytes.get_u32() }
    }

    pub(crate) fn partition_point(&self, disk: &Disk, is_before: &dyn Fn(Entry) -> bool) -> u64 {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            if is_before(self.entry(disk, middle)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}
