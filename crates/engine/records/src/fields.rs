//! Which bytes are which, under the names in Kafka's documentation.

use std::ops::Range;

use bytes::{Buf, Bytes};

use crate::wire::{MAGIC_AT, take_varint};
use crate::{v1, v2};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub bytes: Range<usize>,
    pub value: FieldValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldValue {
    Number(i64),
    Timestamp(i64),
    Checksum(u32),
    /// A key or a value.
    Content,
    /// Bytes that no whole field accounts for.
    Opaque,
}

#[derive(Clone, Copy)]
enum Encoding {
    Int(usize),
    Varint,
    Timestamp,
    Checksum,
    /// As many bytes as the field before it says.
    Content,
}

use Encoding::{Checksum, Content, Int, Timestamp, Varint};

type Layout = [(&'static str, Encoding)];

const MESSAGE: &Layout = &[
    ("offset", Int(8)),
    ("length", Int(4)),
    ("crc", Checksum),
    ("magic", Int(1)),
    ("attributes", Int(1)),
    ("timestamp", Timestamp),
    ("keyLength", Int(4)),
    ("key", Content),
    ("valueLength", Int(4)),
    ("value", Content),
];

const BATCH_HEADER: &Layout = &[
    ("baseOffset", Int(8)),
    ("batchLength", Int(4)),
    ("partitionLeaderEpoch", Int(4)),
    ("magic", Int(1)),
    ("crc", Checksum),
    ("attributes", Int(2)),
    ("lastOffsetDelta", Int(4)),
    ("baseTimestamp", Timestamp),
    ("maxTimestamp", Timestamp),
    ("producerId", Int(8)),
    ("producerEpoch", Int(2)),
    ("baseSequence", Int(4)),
    ("recordsCount", Int(4)),
];

const RECORD: &Layout = &[
    ("length", Varint),
    ("attributes", Int(1)),
    ("timestampDelta", Varint),
    ("offsetDelta", Varint),
    ("keyLength", Varint),
    ("key", Content),
    ("valueLength", Varint),
    ("value", Content),
    ("headersCount", Varint),
];

impl Field {
    /// The fields of a v1 message or of a v2 batch's header, which may be torn anywhere.
    pub fn of_batch(bytes: &Bytes) -> Vec<Field> {
        let layout = match bytes.get(MAGIC_AT) {
            Some(&v1::MAGIC) => MESSAGE,
            Some(&v2::MAGIC) => BATCH_HEADER,
            // Only the offset and length are the same in every format.
            _ => &MESSAGE[..2],
        };
        dissect(bytes, layout, "remainder")
    }

    /// The fields of one record inside a v2 batch.
    pub fn of_record(bytes: &Bytes) -> Vec<Field> {
        dissect(bytes, RECORD, "headers")
    }
}

/// Every byte ends up in exactly one field.
fn dissect(bytes: &Bytes, layout: &Layout, remainder: &'static str) -> Vec<Field> {
    let (mut fields, mut rest) = (Vec::<Field>::new(), bytes.clone());
    let mut start = 0;
    for &(name, encoding) in layout {
        let Some(value) = take(&mut rest, encoding, fields.last()) else { break };
        let end = bytes.len() - rest.len();
        if end > start {
            fields.push(Field { name, bytes: start..end, value });
        }
        start = end;
    }
    if start < bytes.len() {
        let value = FieldValue::Opaque;
        fields.push(Field { name: remainder, bytes: start..bytes.len(), value });
    }
    fields
}

fn take(rest: &mut Bytes, encoding: Encoding, previous: Option<&Field>) -> Option<FieldValue> {
    let mut int = |size: usize| {
        let unused = 64 - 8 * size;
        let unsigned = rest.try_get_uint(size).ok()?;
        Some((unsigned << unused) as i64 >> unused)
    };
    Some(match encoding {
        Int(size) => FieldValue::Number(int(size)?),
        Timestamp => FieldValue::Timestamp(int(8)?),
        Checksum => FieldValue::Checksum(int(4)? as u32),
        Varint => FieldValue::Number(take_varint(rest).ok()?),
        Content => {
            let FieldValue::Number(length) = previous?.value else { return None };
            let length = usize::try_from(length.max(0)).ok().filter(|it| *it <= rest.len())?;
            rest.advance(length);
            FieldValue::Content
        }
    })
}
