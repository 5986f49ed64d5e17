//! The records of `__consumer_offsets`, in Kafka's bytes.

use bytes::{Buf, BufMut};
use tideline_base::Release::V3_9;
use tideline_base::{Map, Millis, Name, Time};
use tideline_protocol::{
    Assignor, Committed, GroupState, LeaderEpoch, Offset, Profile, Record, Records, Release,
    Subscription, TopicPartition,
};

use super::{Group, Member, StoredOffset};

const OFFSET_KEY: i16 = 1;
const GROUP_KEY: i16 = 2;
const OLD_VALUE: i16 = 1;
const NEW_VALUE: i16 = 3;

pub(super) fn encode_offsets(
    group: &str,
    offsets: &[(TopicPartition, StoredOffset)],
    profile: &Profile,
    now: Time,
) -> Records {
    let version = profile.release.choose(OLD_VALUE, [(V3_9, NEW_VALUE)]);
    let encode = |(partition, stored): &(TopicPartition, StoredOffset)| {
        let committed = stored.committed;
        let (key, mut value) = (offset_key(group, partition), Vec::new());
        value.put_i16(version);
        value.put_i64(committed.offset.0);
        if version == NEW_VALUE {
            value.put_i32(committed.leader_epoch.map_or(-1, |epoch| epoch.0));
        }
        put_string(&mut value, Some(""));
        value.put_i64(stored.timestamp);
        stored.expires_at.into_iter().for_each(|expiry| value.put_i64(expiry));
        record(key, value, now)
    };
    Records::encode(profile.record_format, &offsets.iter().map(encode).collect::<Vec<_>>(), None)
}

/// For these offsets, and with `whole_group` for its membership too.
pub(super) fn encode_tombstones(
    group: &str,
    partitions: &[TopicPartition],
    whole_group: bool,
    profile: &Profile,
    now: Time,
) -> Records {
    let keys = partitions.iter().map(|partition| offset_key(group, partition));
    let keys = keys.chain(whole_group.then(|| group_key(group)));
    let tombstones = keys.map(|key| Record { value: None, ..record(key, Vec::new(), now) });
    Records::encode(profile.record_format, &tombstones.collect::<Vec<_>>(), None)
}

fn group_key(group: &str) -> Vec<u8> {
    let mut key = Vec::new();
    key.put_i16(GROUP_KEY);
    put_string(&mut key, Some(group));
    key
}

fn offset_key(group: &str, partition: &TopicPartition) -> Vec<u8> {
    let mut key = Vec::new();
    key.put_i16(OFFSET_KEY);
    put_string(&mut key, Some(group));
    put_string(&mut key, Some(&partition.topic));
    key.put_i32(partition.partition);
    key
}

pub(super) fn encode_group(group: &Group, profile: &Profile, now: Time) -> Records {
    let version = profile.release.choose(OLD_VALUE, [(V3_9, NEW_VALUE)]);
    let (key, mut value) = (group_key(&group.name), Vec::new());
    value.put_i16(version);
    put_string(&mut value, Some("consumer"));
    value.put_i32(group.generation);
    let leader = group.members.first().map(|member| &*member.id);
    put_string(&mut value, group.assignor.map(Assignor::name));
    put_string(&mut value, leader);
    if version == NEW_VALUE {
        value.put_i64(now.timestamp());
    }
    value.put_i32(group.members.len() as i32);
    for member in &group.members {
        put_string(&mut value, Some(&member.id));
        if version == NEW_VALUE {
            put_string(&mut value, None); // The static member's instance id.
        }
        put_string(&mut value, Some(&member.client_id));
        put_string(&mut value, Some(&format!("/{}", member.client_host)));
        value.put_i32(member.rebalance_timeout.0 as i32);
        value.put_i32(member.session_timeout.0 as i32);
        put_bytes(&mut value, &subscription(member, group.assignor, profile.release));
        put_bytes(&mut value, &assignment(member, profile.release));
    }
    Records::encode(profile.record_format, &[record(key, value, now)], None)
}

fn subscription(member: &Member, assignor: Option<Assignor>, release: Release) -> Vec<u8> {
    let Subscription { topics, owned, previous, generation } = &member.subscription;
    let mut bytes = Vec::new();
    bytes.put_i16(release.choose(0, [(V3_9, 3)]));
    bytes.put_i32(topics.len() as i32);
    topics.iter().for_each(|topic| put_string(&mut bytes, Some(topic)));
    match (assignor, previous) {
        (Some(Assignor::Sticky), Some(previous)) => {
            let mut user_data = Vec::new();
            put_partitions(&mut user_data, previous);
            user_data.put_i32(*generation);
            put_bytes(&mut bytes, &user_data);
        }
        (Some(Assignor::CooperativeSticky), _) => put_bytes(&mut bytes, &generation.to_be_bytes()),
        _ => bytes.put_i32(release.choose(0, [(V3_9, -1)])), // No user data.
    }
    if release >= V3_9 {
        put_partitions(&mut bytes, owned);
        bytes.put_i32(*generation);
        put_string(&mut bytes, None); // No rack.
    }
    bytes
}

fn assignment(member: &Member, release: Release) -> Vec<u8> {
    let mut bytes = Vec::new();
    bytes.put_i16(release.choose(0, [(V3_9, 3)]));
    put_partitions(&mut bytes, &member.assignment);
    bytes.put_i32(release.choose(0, [(V3_9, -1)])); // No user data.
    bytes
}

fn put_partitions(bytes: &mut Vec<u8>, partitions: &[TopicPartition]) {
    let by_topic = || partitions.chunk_by(|one, next| one.topic == next.topic);
    bytes.put_i32(by_topic().count() as i32);
    for partitions in by_topic() {
        put_string(bytes, Some(&partitions[0].topic));
        bytes.put_i32(partitions.len() as i32);
        partitions.iter().for_each(|partition| bytes.put_i32(partition.partition));
    }
}

fn put_bytes(bytes: &mut Vec<u8>, inner: &[u8]) {
    bytes.put_i32(inner.len() as i32);
    bytes.put_slice(inner);
}

fn record(key: Vec<u8>, value: Vec<u8>, now: Time) -> Record {
    Record {
        timestamp: now.timestamp(),
        key: Some(key.into()),
        value: Some(value.into()),
        ..Record::default()
    }
}

fn put_string(bytes: &mut Vec<u8>, text: Option<&str>) {
    bytes.put_i16(text.map_or(-1, |text| text.len() as i16));
    bytes.put_slice(text.unwrap_or_default().as_bytes());
}

/// The groups that a log describes. Later records win, and unreadable ones are skipped.
pub(super) fn replay(records: &[(Record, Option<LeaderEpoch>)]) -> Map<Name, Group> {
    let mut groups = Map::new();
    for (record, _) in records {
        if let Some(key) = &record.key {
            apply(
                &mut groups,
                &mut Reader(key),
                &mut Reader(record.value.as_deref().unwrap_or_default()),
            );
        }
    }
    groups.retain(|_, group| group.stored_at.is_some() || !group.offsets.is_empty());
    groups
}

fn apply(groups: &mut Map<Name, Group>, key: &mut Reader, value: &mut Reader) -> Option<()> {
    let (kind, name, version) = (key.i16()?, key.string()?, value.i16());
    let group = groups.entry(name.clone()).or_insert_with(|| Group::new(&name));
    if kind == OFFSET_KEY {
        let partition = TopicPartition { topic: key.string()?, partition: key.i32()? };
        // A tombstone has no value to read, so this is all that it does.
        group.offsets.remove(&partition);
        let offset = Offset(value.i64()?);
        let epoch = if version? == NEW_VALUE { value.i32()? } else { -1 };
        let leader_epoch = (epoch >= 0).then_some(LeaderEpoch(epoch));
        let (_metadata, timestamp, expires_at) = (value.string()?, value.i64()?, value.i64());
        let committed = Committed { offset, leader_epoch };
        group.offsets.insert(partition, StoredOffset { committed, timestamp, expires_at });
        return Some(());
    }
    // The same goes for the group's own tombstone.
    *group = Group { offsets: std::mem::take(&mut group.offsets), ..Group::new(&name) };
    let (version, _protocol_type, generation) = (version?, value.string()?, value.i32()?);
    let (protocol, _leader) = (value.string()?, value.string()?);
    group.stored_at = Some(if version == NEW_VALUE { value.i64()? } else { 0 });
    let assignor = Assignor::ALL.into_iter().find(|assignor| assignor.name() == &*protocol);
    group.members = value.list(|value| read_member(value, version, assignor))?;
    group.assignor = assignor;
    group.generation = generation;
    group.state = if group.members.is_empty() { GroupState::Empty } else { GroupState::Stable };
    Some(())
}

/// The log keeps only the assignor that won the vote.
fn read_member(value: &mut Reader, version: i16, assignor: Option<Assignor>) -> Option<Member> {
    let id = value.string()?;
    if version == NEW_VALUE {
        value.string()?;
    }
    let (client_id, host) = (value.string()?, value.string()?);
    let (rebalance_timeout, session_timeout) = (value.millis()?, value.millis()?);
    let topics = value.versioned_bytes()?.list(Reader::string)?;
    let by_topic = value.versioned_bytes()?.list(|entry| {
        let topic = entry.string()?;
        entry.list(|number| Some(TopicPartition::new(&topic, number.i32()?)))
    })?;
    Some(Member {
        id,
        client_id,
        client_host: host.trim_start_matches('/').into(),
        assignment: by_topic.concat(),
        last_heard: Time::default(),
        session_timeout,
        rebalance_timeout,
        assignors: assignor.into_iter().collect(),
        subscription: Subscription { topics, generation: -1, ..Subscription::default() },
        waiting: None,
    })
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn i16(&mut self) -> Option<i16> {
        self.0.try_get_i16().ok()
    }

    fn i32(&mut self) -> Option<i32> {
        self.0.try_get_i32().ok()
    }

    fn i64(&mut self) -> Option<i64> {
        self.0.try_get_i64().ok()
    }

    fn millis(&mut self) -> Option<Millis> {
        self.i32()?.try_into().ok().map(Millis)
    }

    /// A null string reads as empty.
    fn string(&mut self) -> Option<Name> {
        let length = self.i16()?.max(0) as usize;
        std::str::from_utf8(self.0.split_off(..length)?).ok().map(Name::from)
    }

    /// An embedded structure, past its version.
    fn versioned_bytes(&mut self) -> Option<Reader<'a>> {
        let length: usize = self.i32()?.try_into().ok()?;
        self.0.split_off(..length)?.get(2..).map(Reader)
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.i32()?).map(|_| item(self)).collect()
    }
}
