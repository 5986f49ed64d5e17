//! The group coordinator. A broker coordinates the groups that hash to the partitions of
//! `__consumer_offsets` that it leads, and keeps their state in those logs.

mod group;
mod rebalance;
mod records;

use std::collections::VecDeque;

pub use group::{Group, GroupState, Member};
use tideline_base::{Connection, Map, MapExt, Name};
use tideline_protocol::{
    Committed, ErrorCode, Membership, OFFSETS_TOPIC, Records, Request, Response, TopicPartition,
    coordinator_partition,
};

use tideline_storage::Disk;

use crate::context::Context;
use crate::replicas::ReplicaManager;
use crate::timer::Timer;
use crate::{BrokerEvent, Replica};

/// An append to `__consumer_offsets`, which counts once it is committed.
#[derive(Clone, Debug)]
pub(crate) struct Write {
    pub(crate) partition: TopicPartition,
    group: Name,
    purpose: Purpose,
}

#[derive(Clone, Debug)]
enum Purpose {
    Offsets(Connection, Vec<(TopicPartition, Committed)>),
    Generation(i32),
    Tombstones,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Coordinator {
    led_partitions: Vec<i32>,
    groups: Map<Name, Group>,
    unwritten: VecDeque<(Write, Records)>,
}

fn partition_for(group: &str, cx: &Context) -> i32 {
    let known = cx.metadata.topic(OFFSETS_TOPIC).map(|partitions| partitions.len() as u32);
    coordinator_partition(group, known.unwrap_or(cx.config.offsets_topic_partitions))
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

    pub(crate) fn next_write(&mut self) -> Option<(Write, Records)> {
        self.unwritten.pop_front()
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
            Request::OffsetFetch { group, .. } => group,
            _ => return Err(ErrorCode::UnknownServerError),
        };
        if !self.led_partitions.contains(&partition_for(name, cx)) {
            return Err(ErrorCode::NotCoordinator);
        }
        if let Request::OffsetFetch { partitions, .. } = request {
            let committed = |partition| self.groups.get(name)?.offsets.get(partition).copied();
            let offsets =
                partitions.iter().map(|partition| (partition.clone(), committed(partition)));
            return Ok(Some(Response::OffsetFetch(offsets.collect())));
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
        let records = records::encode_offsets(&member.group, offsets, &cx.profile, cx.now());
        self.write(&member.group, Purpose::Offsets(connection, offsets.to_vec()), records, cx);
        Ok(())
    }

    /// Offsets in a deleted topic would mislead whoever reads a new one of that name.
    pub(crate) fn forget_topics(&mut self, topics: &[Name], cx: &Context) {
        for name in self.groups.keys_where(|_, _| !topics.is_empty()) {
            let offsets = &mut self.groups[&name].offsets;
            let stale = offsets.keys_where(|partition, _| topics.contains(&partition.topic));
            offsets.retain(|partition, _| !stale.contains(partition));
            if !stale.is_empty() {
                self.write(
                    &name,
                    Purpose::Tombstones,
                    records::encode_tombstones(&name, &stale, &cx.profile, cx.now()),
                    cx,
                );
            }
        }
    }

    fn store_generation(&mut self, name: &Name, cx: &mut Context) {
        let Some(group) = self.groups.get_mut(name) else { return };
        if std::mem::take(&mut group.needs_storing) {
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
        write: Write,
        error: Option<ErrorCode>,
        cx: &mut Context,
    ) {
        let error = error.map(|error| match error {
            ErrorCode::NotLeaderOrFollower => ErrorCode::NotCoordinator,
            ErrorCode::RequestTimedOut => error,
            _ => ErrorCode::CoordinatorNotAvailable,
        });
        match (write.purpose, self.groups.get_mut(&write.group)) {
            (Purpose::Offsets(connection, offsets), group) => {
                if let Some(group) = group.filter(|_| error.is_none()) {
                    for (partition, committed) in &offsets {
                        group.offsets.insert(partition.clone(), *committed);
                    }
                    cx.emit(BrokerEvent::OffsetsCommitted { group: write.group, offsets });
                }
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
