//! The layouts of what is not text: the records of `__consumer_offsets`, and producer snapshots.
//! One reader turns any of them into JSON, which is how 3.9 shows them.

use std::ops::RangeInclusive;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Buf;
use serde_json::Value;
use tideline_base::Release::V3_9;
use tideline_base::join;
use tideline_protocol::{Record, Release};

use Type::{Blob, Int, List, Struct, Text, Versioned};

enum Type {
    /// Of this many bytes.
    Int(usize),
    Text,
    Blob,
    List(&'static Type),
    Struct(&'static [Field]),
    /// A blob that holds a version of its own, then this.
    Versioned(&'static Type),
}

/// A name, a type, and the versions that have it.
type Field = (&'static str, Type, RangeInclusive<i16>);

const ALWAYS: RangeInclusive<i16> = since(0);

const fn since(version: i16) -> RangeInclusive<i16> {
    version..=i16::MAX
}

/// Versions 0 and 1 are the key of an offset, and 2 that of a group.
const KEY: Type =
    Struct(&[("group", Text, ALWAYS), ("topic", Text, 0..=1), ("partition", Int(4), 0..=1)]);
const GROUP_KEY_VERSION: i16 = 2;

const OFFSET: Type = Struct(&[
    ("offset", Int(8), ALWAYS),
    ("leaderEpoch", Int(4), since(3)),
    ("metadata", Text, ALWAYS),
    ("commitTimestamp", Int(8), ALWAYS),
    ("expireTimestamp", Int(8), 1..=1),
]);

const GROUP: Type = Struct(&[
    ("protocolType", Text, ALWAYS),
    ("generation", Int(4), ALWAYS),
    ("protocol", Text, ALWAYS),
    ("leader", Text, ALWAYS),
    ("currentStateTimestamp", Int(8), since(2)),
    ("members", List(&MEMBER), ALWAYS),
]);

const MEMBER: Type = Struct(&[
    ("memberId", Text, ALWAYS),
    ("groupInstanceId", Text, since(3)),
    ("clientId", Text, ALWAYS),
    ("clientHost", Text, ALWAYS),
    ("rebalanceTimeout", Int(4), since(1)),
    ("sessionTimeout", Int(4), ALWAYS),
    ("subscription", Versioned(&SUBSCRIPTION), ALWAYS),
    ("assignment", Versioned(&ASSIGNMENT), ALWAYS),
]);

const SUBSCRIPTION: Type = Struct(&[
    ("topics", List(&Text), ALWAYS),
    ("userData", Blob, ALWAYS),
    ("ownedPartitions", PARTITIONS, since(1)),
    ("generationId", Int(4), since(2)),
    ("rackId", Text, since(3)),
]);

const ASSIGNMENT: Type =
    Struct(&[("assignedPartitions", PARTITIONS, ALWAYS), ("userData", Blob, ALWAYS)]);

const PARTITIONS: Type =
    List(&Struct(&[("topic", Text, ALWAYS), ("partitions", List(&Int(4)), ALWAYS)]));

const SNAPSHOT: Type = Struct(&[("crc", Int(4), ALWAYS), ("producers", List(&PRODUCER), ALWAYS)]);

const PRODUCER: Type = Struct(&[
    ("id", Int(8), ALWAYS),
    ("epoch", Int(2), ALWAYS),
    ("lastSequence", Int(4), ALWAYS),
    ("lastOffset", Int(8), ALWAYS),
    ("offsetDelta", Int(4), ALWAYS),
    ("timestamp", Int(8), ALWAYS),
    ("coordinatorEpoch", Int(4), ALWAYS),
    ("transactionStart", Int(8), ALWAYS),
]);

/// The JSON is text, because that keeps its fields in order.
fn read(layout: &Type, version: i16, input: &mut &[u8]) -> Option<String> {
    let mut items = Vec::new();
    Some(match layout {
        Int(size) => input.try_get_int(*size).ok()?.to_string(),
        Struct(fields) => {
            for (name, layout, _) in fields.iter().filter(|field| field.2.contains(&version)) {
                items.push(format!("\"{name}\":{}", read(layout, version, input)?));
            }
            format!("{{{}}}", items.join(","))
        }
        List(layout) => {
            for _ in 0..input.try_get_i32().ok()? {
                items.push(read(layout, version, input)?);
            }
            format!("[{}]", items.join(","))
        }
        Text | Blob | Versioned(_) => {
            let length = input.try_get_int(if matches!(layout, Text) { 2 } else { 4 }).ok()?;
            let Ok(length) = usize::try_from(length) else { return Some("null".into()) };
            let bytes = input.split_off(..length)?;
            match layout {
                Text => Value::from(String::from_utf8_lossy(bytes)).to_string(),
                Versioned(inner) if length > 0 => read_versioned(inner, bytes)?.1,
                _ => format!("\"{}\"", BASE64_STANDARD.encode(bytes)),
            }
        }
    })
}

fn read_versioned(layout: &Type, mut bytes: &[u8]) -> Option<(i16, String)> {
    let version = bytes.try_get_i16().ok()?;
    Some((version, read(layout, version, &mut bytes)?))
}

pub(super) fn snapshot(bytes: &[u8]) -> Option<Value> {
    serde_json::from_str(&read_versioned(&SNAPSHOT, bytes)?.1).ok()
}

/// A version, and the JSON of its fields.
type Decoded = (i16, String);

/// The key and value, if it is a committed offset or its tombstone.
pub(crate) fn offset_record(record: &Record) -> Option<(Decoded, Option<Decoded>)> {
    let key = read_versioned(&KEY, record.key.as_ref()?)
        .filter(|key| (0..GROUP_KEY_VERSION).contains(&key.0))?;
    Some((key, record.value.as_ref().and_then(|bytes| read_versioned(&OFFSET, bytes))))
}

/// The key and payload that `--offsets-decoder` shows, if it is a record of `__consumer_offsets`.
pub(super) fn group_record(record: &Record, release: Release) -> Option<(String, Option<String>)> {
    let (kind @ 0..=GROUP_KEY_VERSION, key) = read_versioned(&KEY, record.key.as_ref()?)? else {
        return None;
    };
    let value = match &record.value {
        Some(bytes) => {
            Some(read_versioned(if kind == GROUP_KEY_VERSION { &GROUP } else { &OFFSET }, bytes)?)
        }
        None => None,
    };
    if release >= V3_9 {
        let payload =
            value.map(|(version, data)| format!(r#"{{"version":"{version}","data":{data}}}"#));
        return Some((
            format!(r#"{{"type":"{kind}","data":{key}}}"#),
            payload.or(Some("<DELETE>".into())),
        ));
    }
    let parse = |json: &str| serde_json::from_str::<Value>(json).unwrap_or_default();
    let (key, value) = (parse(&key), value.map(|(_, data)| parse(&data)));
    Some(match kind {
        GROUP_KEY_VERSION => {
            (format!("metadata::{}", plain(&key["group"])), value.as_ref().map(brief_group))
        }
        _ => (
            format!(
                "offset::{}",
                join(["group", "topic", "partition"].map(|it| plain(&key[it])), ":")
            ),
            value.map(|value| plain(&value["offset"])),
        ),
    })
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// `consumer:range:1:{MEMBER=[orders-0]}`
fn brief_group(group: &Value) -> String {
    let share = |member: &Value| {
        let partitions = items(&member["assignment"]["assignedPartitions"]).iter().flat_map(|of| {
            items(&of["partitions"])
                .iter()
                .map(|number| format!("{}-{number}", plain(&of["topic"])))
        });
        format!("{}=[{}]", plain(&member["memberId"]), join(partitions, ", "))
    };
    let [kind, assignor, generation] =
        ["protocolType", "protocol", "generation"].map(|field| plain(&group[field]));
    let members = join(items(&group["members"]).iter().map(share), ",");
    // 0.10 takes a group's type from its members.
    format!("{}:{assignor}:{generation}:{{{members}}}", if members.is_empty() { "" } else { &kind })
}
