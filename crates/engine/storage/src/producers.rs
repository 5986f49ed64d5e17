use std::ops::Range;
use std::rc::Rc;

use bytes::{Buf, BufMut};
use tideline_base::Map;
use tideline_records::{BatchHeader, Offset, crc32c};

use crate::{AppendError, Disk, layout};

/// As many as a producer may have in flight.
const BATCHES_REMEMBERED: usize = 5;
/// `producer.id.expiration.ms`
const EXPIRY_MS: i64 = 86_400_000;

const SNAPSHOT_VERSION: i16 = 1;
const SNAPSHOT_CRC: Range<usize> = 2..6;
const SNAPSHOT_ENTRY_SIZE: usize = 46;

/// The latest batches of each idempotent producer, by which a leader recognises a retry.
#[derive(Clone, Debug, Default)]
pub(crate) struct Producers(Rc<Map<i64, Producer>>);

#[derive(Clone, Debug)]
struct Producer {
    epoch: i16,
    last_timestamp: i64,
    latest: StoredBatch,
    earlier: Vec<StoredBatch>,
}

#[derive(Clone, Copy, Debug)]
struct StoredBatch {
    last_sequence: i32,
    last_offset: Offset,
    offset_delta: i32,
}

impl StoredBatch {
    fn new(header: &BatchHeader, base_sequence: i32) -> StoredBatch {
        let offset_delta = (header.last_offset - header.base_offset) as i32;
        let last_sequence = sequence_after(base_sequence, offset_delta);
        StoredBatch { last_sequence, last_offset: header.last_offset, offset_delta }
    }

    fn has_sequences_of(&self, other: &StoredBatch) -> bool {
        (self.last_sequence, self.offset_delta) == (other.last_sequence, other.offset_delta)
    }

    fn offsets(&self) -> Range<Offset> {
        self.last_offset + -i64::from(self.offset_delta)..self.last_offset + 1
    }
}

/// Sequences wrap to 0 after 2³¹ − 1.
fn sequence_after(sequence: i32, count: i32) -> i32 {
    sequence.wrapping_add(count) & i32::MAX
}

impl Producers {
    /// Whether this is the batch from which a producer's next sequence number is known.
    pub(crate) fn is_latest(&self, header: &BatchHeader) -> bool {
        let known = header.producer.and_then(|stamp| self.0.get(&stamp.id));
        known.is_some_and(|producer| producer.latest.last_offset == header.last_offset)
    }

    /// Checks a producer's batch. If it is a retry, returns the offsets it was first given.
    pub(crate) fn check(&self, header: &BatchHeader) -> Result<Option<Range<Offset>>, AppendError> {
        let Some(stamp) = header.producer else { return Ok(None) };
        if stamp.base_sequence < 0 {
            return Err(AppendError::Corrupt);
        }
        let Some(known) = self.0.get(&stamp.id) else { return Ok(None) };
        if stamp.epoch < known.epoch {
            return Err(AppendError::InvalidProducerEpoch);
        }
        let mut expected = 0;
        if stamp.epoch == known.epoch {
            let incoming = StoredBatch::new(header, stamp.base_sequence);
            let mut remembered = known.earlier.iter().chain([&known.latest]);
            if let Some(original) = remembered.find(|batch| batch.has_sequences_of(&incoming)) {
                return Ok(Some(original.offsets()));
            }
            expected = sequence_after(known.latest.last_sequence, 1);
        }
        if stamp.base_sequence != expected {
            return Err(AppendError::OutOfOrderSequence);
        }
        Ok(None)
    }

    /// Notes a batch that is now in the log.
    pub(crate) fn record(&mut self, header: &BatchHeader) {
        // Transaction markers carry a producer but no sequence.
        let Some(stamp) = header.producer.filter(|stamp| stamp.base_sequence >= 0) else { return };
        let producers = Rc::make_mut(&mut self.0);
        let mut earlier = Vec::new();
        if let Some(known) = producers.get_mut(&stamp.id).filter(|it| it.epoch == stamp.epoch) {
            earlier = std::mem::take(&mut known.earlier);
            earlier.push(known.latest);
            if earlier.len() == BATCHES_REMEMBERED {
                earlier.remove(0);
            }
        }
        let latest = StoredBatch::new(header, stamp.base_sequence);
        let last_timestamp = header.max_timestamp;
        producers
            .insert(stamp.id, Producer { epoch: stamp.epoch, last_timestamp, latest, earlier });
    }

    /// Forgets idle producers, then saves the state as of `end` unless it is saved already. A
    /// snapshot holds only each producer's latest batch.
    pub(crate) fn snapshot(&mut self, disk: &mut Disk, dir: &str, end: Offset) {
        let oldest_live = disk.now().timestamp() - EXPIRY_MS;
        Rc::make_mut(&mut self.0).retain(|_, producer| producer.last_timestamp > oldest_live);
        let path = layout::path(dir, end, layout::SNAPSHOT);
        if !disk.exists(&path) {
            disk.write(&path, &self.encode());
        }
    }

    /// The newest sound snapshot in `log`, or no producers at its start. Snapshots that are
    /// damaged or outside `log` are deleted.
    pub(crate) fn restore(disk: &mut Disk, dir: &str, log: Range<Offset>) -> (Producers, Offset) {
        let mut newest = None;
        for offset in layout::offsets(disk, dir, layout::SNAPSHOT).into_iter().rev() {
            let path = layout::path(dir, offset, layout::SNAPSHOT);
            let in_log = log.start < offset && offset <= log.end;
            if in_log && newest.is_none() {
                let decoded = disk.read(&path).and_then(|bytes| Producers::decode(&bytes));
                newest = decoded.map(|producers| (producers, offset));
            }
            if !in_log || newest.is_none() {
                disk.remove(&path);
            }
        }
        newest.unwrap_or((Producers::default(), log.start))
    }

    fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        out.put_i16(SNAPSHOT_VERSION);
        out.put_u32(0);
        out.put_i32(self.0.len() as i32);
        for (id, producer) in self.0.iter() {
            out.put_i64(*id);
            out.put_i16(producer.epoch);
            out.put_i32(producer.latest.last_sequence);
            out.put_i64(producer.latest.last_offset.0);
            out.put_i32(producer.latest.offset_delta);
            out.put_i64(producer.last_timestamp);
            // No transaction coordinator, and no open transaction.
            out.put_i32(-1);
            out.put_i64(-1);
        }
        let crc = crc32c(&out[SNAPSHOT_CRC.end..]);
        out[SNAPSHOT_CRC].copy_from_slice(&crc.to_be_bytes());
        out
    }

    fn decode(mut bytes: &[u8]) -> Option<Producers> {
        let (version, crc) = (bytes.try_get_i16().ok()?, bytes.try_get_u32().ok()?);
        if version != SNAPSHOT_VERSION || crc != crc32c(bytes) {
            return None;
        }
        let count = bytes.try_get_u32().ok()? as usize;
        let mut producers = Map::new();
        for mut entry in bytes.chunks_exact(SNAPSHOT_ENTRY_SIZE) {
            let (id, epoch) = (entry.get_i64(), entry.get_i16());
            let latest = StoredBatch {
                last_sequence: entry.get_i32(),
                last_offset: Offset(entry.get_i64()),
                offset_delta: entry.get_i32(),
            };
            let last_timestamp = entry.get_i64();
            producers.insert(id, Producer { epoch, last_timestamp, latest, earlier: Vec::new() });
        }
        (producers.len() == count).then(|| Producers(Rc::new(producers)))
    }
}
