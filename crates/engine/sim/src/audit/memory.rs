//! Estimates of what the auditor holds, by which a run and its history are bounded.

use tideline_protocol::Record;

use super::Auditor;
use crate::World;

const BYTES_FOR_A_RECORD: usize = 150;
const BYTES_FOR_A_HEADER: usize = 80;

pub(super) fn bytes_to_remember(record: &Record) -> u64 {
    let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
    let headers = record.headers.iter();
    let headers: usize = headers
        .map(|(name, value)| BYTES_FOR_A_HEADER + name.len() + length(value.as_deref()))
        .sum();
    let payload = length(record.key.as_deref()) + length(record.value.as_deref());
    (BYTES_FOR_A_RECORD + payload + headers) as u64
}

impl Auditor {
    fn bytes_of_a_clone(&self) -> usize {
        let of_partitions = self.histories.values().map(|history| {
            let ledgers = history.sent.bytes_of_a_clone() + history.acknowledged.bytes_of_a_clone();
            ledgers + history.hw.bytes() + size_of::<i64>() * history.retried.len()
        });
        let of_consumers = self.reads.consumers.values().map(|it| it.receipts.bytes_of_a_clone());
        let of_readers = self.reads.progress.values().map(|progress| progress.bytes());
        of_partitions.chain(of_consumers).chain(of_readers).sum()
    }
}

impl World {
    /// About what the audit takes to remember every record that was sent or read.
    pub fn audited_bytes(&self) -> u64 {
        self.auditor.remembered_bytes
    }

    /// About how much of its files and of its audit this clone does not share with a later one.
    pub fn bytes_apart_from(&self, later: &World) -> u64 {
        let on_disks = self.machines().map(|machine| match later.find(&machine.name) {
            Some(successor) => machine.disk.bytes_apart_from(&successor.disk),
            None => machine.disk.stored_bytes(),
        });
        on_disks.sum::<u64>() + self.auditor.bytes_of_a_clone() as u64
    }
}
