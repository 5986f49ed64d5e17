//! The group coordinator. A broker coordinates the groups that hash to the partitions of
//! `__consumer_offsets` that it leads, and keeps their state in those logs.

mod admin;
mod expiry;
mod group;
mod rebalance;
mod records;

use std::collections::VecDeque;

pub use group::{Group, Member, StoredOffset};
use tideline_base::{Connection, Map, Name};
use tideline_protocol::{
    Committed, ErrorCode, Membership, OFFSETS_TOPIC, Records, Request, Response, TopicPartition,
    coordinator_partition,
};

use tideline_storage::Disk;

use crate::context::Context;
use crate::replicas::{ReplicaManager, WriteId};
use crate::timer::Timer;
use crate::{BrokerEvent, Replica};

/// An append to `__consumer_offsets`, which counts once it is committed.
#[derive(Clone, Debug)]
struct Write {
    partition: TopicPartition,
    group: Name,
    purpose: Purpose,
}

#[derive(Clone, Debug)]
enum Purpose {
    Offsets {
        connection: Connection,
        offsets: Vec<(TopicPartition, StoredOffset)>,
        is_by_member: bool,
        /// It also named a partition that does not exist, so its answer is an error all the same.
        is_partial: bool,
    },
    Generation(i32),
    Tombstones,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Coordinator {
    led_partitions: Vec<i32>,
    groups: Map<Name, Group>,
    unwritten: VecDeque<(Write, Records)>,
    /// Appended, and not yet committed or failed.
    unfinished: Map<WriteId, Write>,
    last_write: WriteId,
}

fn partition_for(group: &str, cx: &Context) -> i32 {
    let known = cx.metadata.topic(OFFSETS_TOPIC).map(|partitions| partitions.len() as u32);
    coordinator_partition(group, known.unwrap_or(cx.config.offsets_topic_partitions))
}

/// As far as a commit is concerned.
fn exists(partition: &TopicPartition, cx: &Context) -> bool {
    match cx.profile.groups.checks_committed_partition {
        true => cx.metadata.partition(partition).is_some(),
        false => cx.metadata.topic(&partition.topic).is_some(),
    }
}

/// The groups that a replica of `__consumer_offsets` describes.
pub fn groups_in(replica: &Replica, disk: &Disk) -> Map<Name, Group> {
    let log = replica.log();
    records::replay(&log.records(disk, log.start_offset()..log.end_offset()))
}

impl Coordinator {
    pub(crate) fn groups(&self) -> impl Iterator<Item = (&Name, &Group)> {
        self.groups.iter()
    }

    pub(crate) fn next_write(&mut self) -> Option<(WriteId, TopicPartition, Records)> {
        let (write, records) = self.unwritten.pop_front()?;
        let partition = write.partition.clone();
        self.last_write += 1;
        self.unfinished.insert(self.last_write, write);
        Some((self.last_write, partition, records))
    }

    /// A new coordinator learns its groups by replaying the log; an old one forgets them.
    pub(crate) fn leadership_changed(
        &mut self,
        partition: &TopicPartition,
        replicas: &ReplicaManager,
        cx: &mut Context,
    ) {
        if !partition.is_internal() {
            return;
        }
        let Some(replica) = replicas.get(partition).filter(|replica| replica.is_leader()) else {
            self.led_partitions.retain(|led| *led != partition.partition);
            for name in
                self.groups.keys_where(|name, _| partition_for(name, cx) == partition.partition)
            {
                self.groups.remove(&name).into_iter().for_each(|group| group.abandon(cx));
            }
            return;
        };
        self.led_partitions.push(partition.partition);
        expiry::schedule(cx);
        for (name, mut group) in groups_in(replica, cx.disk) {
            group.members.iter_mut().for_each(|member| member.keep_alive(&name, cx));
            cx.emit(BrokerEvent::GroupLoaded { group: name.clone(), from: partition.clone() });
            self.groups.insert(name, group);
        }
    }

    pub(crate) fn serve(&mut self, connection: Connection, request: &Request, cx: &mut Context) {
        let answer = self.answer(connection, request, cx);
        if let Some(response) = answer.unwrap_or_else(|error| Some(Response::Error(error))) {
            cx.respond(connection, response);
        }
    }

    /// `None` means that the answer comes later.
    fn answer(
        &mut self,
        connection: Connection,
        request: &Request,
        cx: &mut Context,
    ) -> Result<Option<Response>, ErrorCode> {
        let name = match request {
            Request::JoinGroup(join) => &join.group,
            Request::SyncGroup { member, .. }
            | Request::Heartbeat(member)
            | Request::LeaveGroup(member)
            | Request::OffsetCommit { member, .. } => &member.group,
            Request::OffsetFetch { group, .. }
            | Request::DescribeGroups { group }
            | Request::DeleteGroups { group }
            | Request::OffsetDelete { group, .. } => group,
            Request::ListGroups => return Ok(Some(self.list())),
            _ => return Err(ErrorCode::UnknownServerError),
        };
        if let Request::OffsetCommit { offsets, .. } = request
            && !offsets.iter().any(|(partition, _)| exists(partition, cx))
        {
            return Err(ErrorCode::UnknownTopicOrPartition);
        }
        if !self.led_partitions.contains(&partition_for(name, cx)) {
            return Err(ErrorCode::NotCoordinator);
        }
        let is_known = self.groups.contains_key(name);
        match request {
            Request::OffsetFetch { partitions, .. } => {
                return Ok(Some(self.fetch_offsets(name, partitions.as_deref())));
            }
            Request::DescribeGroups { .. } => return Ok(Some(self.describe(name))),
            Request::DeleteGroups { .. } => return self.delete(name, cx).map(Some),
            Request::OffsetDelete { partitions, .. } => {
                return self.delete_offsets(name, partitions, cx).map(Some);
            }
            _ => {}
        }
        let group = self.groups.entry(name.clone()).or_insert_with(|| Group::new(name));
        let answer = match request {
            Request::JoinGroup(join) => group.join(connection, join, cx),
            Request::SyncGroup { member, assignments } => {
                group.sync(connection, member, assignments, cx)
            }
            Request::Heartbeat(member) => {
                group.heartbeat(member, cx).map(|()| Some(Response::Done))
            }
            Request::LeaveGroup(member) => {
                group.leave(&member.member_id, cx).map(|()| Some(Response::Done))
            }
            Request::OffsetCommit { member, offsets } => {
                self.commit(connection, member, offsets, cx).map(|()| None)
            }
            _ => Err(ErrorCode::UnknownServerError),
        };
        if answer.is_err() && !is_known {
            self.groups.remove(name);
        }
        self.store_generation(name, cx);
        answer
    }

    fn commit(
        &mut self,
        connection: Connection,
        member: &Membership,
        offsets: &[(TopicPartition, Committed)],
        cx: &mut Context,
    ) -> Result<(), ErrorCode> {
        self.groups[&member.group].check_commit(member, cx)?;
        let expiry = (cx.now() + cx.config.offsets_retention).timestamp();
        let stored = |(partition, committed): &(TopicPartition, Committed)| {
            let expires_at = (!cx.profile.groups.keeps_offsets_of_live_groups).then_some(expiry);
            let timestamp = cx.now().timestamp();
            (partition.clone(), StoredOffset { committed: *committed, timestamp, expires_at })
        };
        let asked = offsets.len();
        let offsets: Vec<_> =
            offsets.iter().filter(|(partition, _)| exists(partition, cx)).map(stored).collect();
        let is_partial = offsets.len() < asked;
        let records = records::encode_offsets(&member.group, &offsets, &cx.profile, cx.now());
        let is_by_member = member.generation >= 0;
        self.write(
            &member.group,
            Purpose::Offsets { connection, offsets, is_by_member, is_partial },
            records,
            cx,
        );
        Ok(())
    }

    fn fetch_offsets(&self, name: &Name, partitions: Option<&[TopicPartition]>) -> Response {
        let offsets = self.groups.get(name).map(|group| &group.offsets);
        let entry = |partition: &TopicPartition| {
            let stored = offsets.and_then(|offsets| offsets.get(partition));
            (partition.clone(), stored.map(|stored| stored.committed))
        };
        Response::OffsetFetch(match partitions {
            Some(partitions) => partitions.iter().map(entry).collect(),
            None => offsets.into_iter().flat_map(Map::keys).map(entry).collect(),
        })
    }

    fn store_generation(&mut self, name: &Name, cx: &mut Context) {
        let Some(group) = self.groups.get_mut(name) else { return };
        if std::mem::take(&mut group.needs_storing) {
            group.stored_at = Some(cx.now().timestamp());
            let (generation, records) =
                (group.generation, records::encode_group(group, &cx.profile, cx.now()));
            self.write(name, Purpose::Generation(generation), records, cx);
        }
    }

    fn write(&mut self, group: &Name, purpose: Purpose, records: Records, cx: &Context) {
        let partition =
            TopicPartition { topic: OFFSETS_TOPIC.into(), partition: partition_for(group, cx) };
        self.unwritten.push_back((Write { partition, group: group.clone(), purpose }, records));
    }

    pub(crate) fn write_finished(
        &mut self,
        id: WriteId,
        error: Option<ErrorCode>,
        cx: &mut Context,
    ) {
        let write = self.unfinished.remove(&id).expect("a write finishes once");
        let error = error.map(|error| match error {
            ErrorCode::NotLeaderOrFollower => ErrorCode::NotCoordinator,
            ErrorCode::RequestTimedOut => error,
            _ => ErrorCode::CoordinatorNotAvailable,
        });
        match (write.purpose, self.groups.get_mut(&write.group)) {
            (Purpose::Offsets { connection, offsets, is_by_member, is_partial }, group) => {
                if let Some(group) = group.filter(|_| error.is_none()) {
                    let store = |(partition, stored): (TopicPartition, StoredOffset)| {
                        group.offsets.insert(partition.clone(), stored);
                        (partition, stored.committed)
                    };
                    let offsets = offsets.into_iter().map(store).collect();
                    cx.emit(BrokerEvent::OffsetsCommitted {
                        group: write.group,
                        offsets,
                        is_by_member,
                    });
                }
                let error = error.or(is_partial.then_some(ErrorCode::UnknownTopicOrPartition));
                cx.respond(connection, error.map_or(Response::Done, Response::Error));
            }
            (Purpose::Generation(generation), Some(group)) => {
                group.generation_stored(generation, error, cx)
            }
            (Purpose::Generation(_), None) | (Purpose::Tombstones, _) => {}
        }
    }

    pub(crate) fn rebalance_timed_out(&mut self, name: &Name, cx: &mut Context) {
        if let Some(group) = self.groups.get_mut(name) {
            group.rebalance_timed_out(cx);
            self.store_generation(name, cx);
        }
    }

    pub(crate) fn session_ended(&mut self, name: &Name, member: &Name, cx: &mut Context) {
        if let Some(group) = self.groups.get_mut(name) {
            group.session_ended(member, cx);
            self.store_generation(name, cx);
        }
    }
}

impl Group {
    fn abandon(mut self, cx: &mut Context) {
        cx.fx.cancel(Timer::Rebalance { group: self.name.clone() });
        for member in &mut self.members {
            member.answer(Response::Error(ErrorCode::NotCoordinator), cx);
        }
    }
}
