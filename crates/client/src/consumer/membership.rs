//! The consumer's dealings with its coordinator: joining, heartbeats, offsets and leaving.

use tideline_base::{Address, Map, MapExt, Millis, Name};
use tideline_protocol::{
    ErrorCode, Exchange, JoinRequest, JoinResponse, Membership, Profile, Request, Response,
    TopicPartition,
};

use super::{Consumer, Cursor, assignor};
use crate::admin::fail;
use crate::cluster::{Cluster, DEFAULT_REQUEST_TIMEOUT, Peer, RETRY_BACKOFF};
use crate::timer::Timer;
use crate::{ClientEffects, ClientEvent, PositionCause};

/// The coordinator may hold a join for the whole rebalance timeout.
const JOIN_GRACE: Millis = Millis::seconds(5);

#[derive(Clone, Debug)]
pub(super) struct GroupLink {
    member: Membership,
    stage: Stage,
    coordinator: Option<Address>,
    is_busy: bool,
    /// As the group's leader: how many partitions of each topic it shared out.
    shared_out: Map<Name, usize>,
}

#[derive(Clone, Debug)]
enum Stage {
    /// It reads a partition of its own choice, and uses the group only for offsets.
    Outside,
    MustJoin,
    /// As the group's leader it waits here until it knows every topic's partitions.
    MustAssign(Vec<(Name, Vec<Name>)>),
    Stable,
}

impl GroupLink {
    pub(super) fn new(group: Name, subscribes: bool) -> GroupLink {
        GroupLink {
            member: Membership { group, member_id: Name::default(), generation: -1 },
            stage: if subscribes { Stage::MustJoin } else { Stage::Outside },
            coordinator: None,
            is_busy: false,
            shared_out: Map::new(),
        }
    }

    pub(super) fn name(&self) -> &Name {
        &self.member.group
    }

    pub(super) fn allows_reading(&self, profile: &Profile) -> bool {
        match self.stage {
            Stage::Outside => true,
            Stage::Stable => self.coordinator.is_some() || profile.fetches_without_coordinator,
            Stage::MustJoin | Stage::MustAssign(_) => false,
        }
    }

    fn rejoin(&mut self) {
        if !matches!(self.stage, Stage::Outside) {
            self.stage = Stage::MustJoin;
        }
    }
}

impl Consumer {
    pub(super) fn poll_group(&mut self, cluster: &mut Cluster, fx: &mut ClientEffects) {
        let Some(group) = &mut self.group else {
            if self.closing {
                fx.exit(0);
            }
            return;
        };
        let is_joining = matches!(group.stage, Stage::MustJoin | Stage::MustAssign(_));
        if self.closing
            && (group.coordinator.is_none()
                || (group.is_busy && is_joining && self.cursors.is_empty()))
        {
            return fx.exit(0);
        }
        if group.is_busy || Timer::CoordinatorBackoff.is_running(fx) {
            return;
        }
        let Some(address) = group.coordinator.clone() else {
            if let Some(broker) = cluster.least_loaded(fx) {
                group.is_busy = true;
                cluster.send(
                    broker,
                    Request::FindCoordinator { group: group.name().clone() },
                    DEFAULT_REQUEST_TIMEOUT,
                    fx,
                );
            }
            return;
        };
        let Some(request) = self.next_coordinator_request(cluster, fx) else { return };
        let timeout = match request {
            Request::JoinGroup(_) | Request::SyncGroup { .. } => {
                self.config.rebalance_timeout + JOIN_GRACE
            }
            _ => self.config.session_timeout,
        };
        cluster.network.send(Peer::Coordinator, &address, request, timeout, fx);
        self.group.iter_mut().for_each(|group| group.is_busy = true);
    }

    fn next_coordinator_request(
        &mut self,
        cluster: &mut Cluster,
        fx: &mut ClientEffects,
    ) -> Option<Request> {
        let offsets = self.offsets_to_commit();
        let group = self.group.as_mut()?;
        let has_changed =
            |(topic, count): (&Name, &usize)| cluster.partition_count(topic) != Some(*count);
        if matches!(group.stage, Stage::Stable) && group.shared_out.iter().any(has_changed) {
            group.rejoin();
        }
        let member = group.member.clone();
        // Whoever gives its partitions up first commits how far it got.
        if self.closing || matches!(group.stage, Stage::MustJoin) {
            self.cursors.clear();
            if !offsets.is_empty() {
                return Some(Request::OffsetCommit { member, offsets });
            }
        }
        match &group.stage {
            _ if self.closing && member.member_id.is_empty() => {
                fx.exit(0);
                None
            }
            _ if self.closing => Some(Request::LeaveGroup(member)),
            Stage::MustJoin => Some(Request::JoinGroup(JoinRequest {
                group: member.group,
                member_id: member.member_id,
                client_id: self.host.clone(),
                client_host: self.host.clone(),
                session_timeout: self.config.session_timeout,
                rebalance_timeout: self.config.rebalance_timeout,
                topics: vec![self.topic.clone()],
            })),
            Stage::MustAssign(members) => {
                group.shared_out = partition_counts(members, cluster)?;
                let assignments = assignor::range(members, &group.shared_out);
                Some(Request::SyncGroup { member, assignments })
            }
            Stage::Stable if !Timer::Heartbeat.is_running(fx) => {
                fx.after(self.config.heartbeat_interval, Timer::Heartbeat);
                Some(Request::Heartbeat(member))
            }
            Stage::Stable | Stage::Outside => {
                let unplaced =
                    self.cursors.keys_where(|_, cursor| *cursor == Cursor::NeedsCommitted);
                if !unplaced.is_empty() {
                    let partitions =
                        unplaced.iter().map(|index| TopicPartition::new(&self.topic, *index));
                    return Some(Request::OffsetFetch {
                        group: member.group,
                        partitions: partitions.collect(),
                    });
                }
                if Timer::AutoCommit.is_running(fx) {
                    return None;
                }
                self.schedule_auto_commit(fx);
                (!offsets.is_empty()).then_some(Request::OffsetCommit { member, offsets })
            }
        }
    }

    pub(super) fn coordinator_answered(
        &mut self,
        exchange: Exchange<Peer>,
        cluster: &mut Cluster,
        fx: &mut ClientEffects,
    ) {
        let Some(group) = &mut self.group else { return };
        group.is_busy = false;
        if matches!(*exchange.request, Request::LeaveGroup(_)) {
            return fx.exit(0);
        }
        match exchange.result.unwrap_or(Response::Error(ErrorCode::CoordinatorNotAvailable)) {
            Response::FindCoordinator(broker) => group.coordinator = Some(broker.address),
            Response::MemberIdRequired(id) => group.member.member_id = id,
            Response::JoinGroup(JoinResponse { member_id, generation, members }) => {
                (group.member.member_id, group.member.generation) = (member_id, generation);
                cluster.look_up(members.iter().flat_map(|(_, topics)| topics));
                group.stage = Stage::MustAssign(members);
            }
            Response::SyncGroup(partitions) => {
                group.stage = Stage::Stable;
                fx.after(self.config.heartbeat_interval, Timer::Heartbeat);
                self.assign(partitions.iter().map(|partition| partition.partition), fx);
            }
            Response::OffsetFetch(offsets) => {
                for (partition, committed) in offsets {
                    self.cursors.insert(partition.partition, committed.map_or(Cursor::NeedsReset, Cursor::at));
                    if let Some(committed) = committed {
                        fx.emit(ClientEvent::Positioned { partition, offset: committed.offset, cause: PositionCause::Committed });
                    }
                }
            }
            Response::Error(ErrorCode::RebalanceInProgress | ErrorCode::IllegalGeneration) => group.rejoin(),
            Response::Error(ErrorCode::UnknownMemberId) => {
                (group.member.member_id, group.member.generation) = (Name::default(), -1);
                if !matches!(group.stage, Stage::Outside) {
                    // Its partitions have gone to others, so there is nothing that it may commit.
                    self.cursors.clear();
                }
                group.rejoin();
            }
            Response::Error(ErrorCode::InvalidSessionTimeout) => fail(
                "The broker does not allow this session.timeout.ms: see its group.min.session.timeout.ms and group.max.session.timeout.ms.".into(),
                fx,
            ),
            Response::Error(_) => {
                group.coordinator = None;
                if matches!(group.stage, Stage::MustAssign(_)) {
                    group.rejoin();
                }
                cluster.network.disconnect(Peer::Coordinator, fx);
                fx.after(RETRY_BACKOFF, Timer::CoordinatorBackoff);
            }
            _ => {}
        }
    }
}

/// `None` while it has yet to hear about one of the topics.
fn partition_counts(members: &[(Name, Vec<Name>)], cluster: &Cluster) -> Option<Map<Name, usize>> {
    let topics = members.iter().flat_map(|(_, topics)| topics);
    let counts: Option<Vec<_>> =
        topics.map(|topic| Some((topic.clone(), cluster.partition_count(topic)?))).collect();
    counts.map(Map::from_pairs)
}
