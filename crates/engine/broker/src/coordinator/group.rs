//! A group, its members, and what each of them may do in each state.

use tideline_base::{Connection, Map, Millis, Name, Time};
use tideline_protocol::{
    Assignor, Committed, ErrorCode, GroupState, JoinRequest, Membership, Response, Subscription,
    TopicPartition,
};

use crate::context::Context;
use crate::timer::Timer;

#[derive(Clone, Debug)]
pub struct Group {
    pub(super) name: Name,
    pub state: GroupState,
    pub generation: i32,
    /// In the order they joined, so the first is the group's leader.
    pub members: Vec<Member>,
    /// What its members voted for.
    pub assignor: Option<Assignor>,
    pub offsets: Map<TopicPartition, StoredOffset>,
    /// The timestamp of its last stored generation; absent if it has never had members.
    pub(super) stored_at: Option<i64>,
    /// Ids that were handed out and have not come back in a second join yet.
    pub(super) pending_ids: Vec<Name>,
    pub(super) initial_delay: Option<InitialDelay>,
    pub(super) needs_storing: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct StoredOffset {
    pub committed: Committed,
    pub(super) timestamp: i64,
    /// Only 0.10 fixes it at the commit.
    pub(super) expires_at: Option<i64>,
}

/// A group that was empty waits a little for more members before its first assignment.
#[derive(Clone, Debug)]
pub(super) struct InitialDelay {
    pub(super) at_most_until: Time,
    pub(super) saw_newcomer: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub id: Name,
    pub client_id: Name,
    pub client_host: Name,
    pub assignment: Vec<TopicPartition>,
    pub last_heard: Time,
    pub session_timeout: Millis,
    pub(super) rebalance_timeout: Millis,
    pub(super) assignors: Vec<Assignor>,
    pub subscription: Subscription,
    /// Its JoinGroup while the group prepares, or its SyncGroup while the group completes.
    pub(super) waiting: Option<Connection>,
}

impl Member {
    pub(super) fn new(id: Name, join: &JoinRequest) -> Member {
        Member {
            id,
            client_id: join.client_id.clone(),
            client_host: join.client_host.clone(),
            assignment: Vec::new(),
            last_heard: Time::default(),
            session_timeout: join.session_timeout,
            rebalance_timeout: join.rebalance_timeout,
            assignors: join.assignors.clone(),
            subscription: join.subscription.clone(),
            waiting: None,
        }
    }

    /// Whether the coordinator holds its JoinGroup or SyncGroup.
    pub fn is_waiting(&self) -> bool {
        self.waiting.is_some()
    }

    pub(super) fn keep_alive(&mut self, group: &Name, cx: &mut Context) {
        self.last_heard = cx.now();
        cx.after(
            self.session_timeout,
            Timer::MemberSession { group: group.clone(), member: self.id.clone() },
        );
    }

    pub(super) fn answer(&mut self, response: Response, cx: &mut Context) {
        if let Some(connection) = self.waiting.take() {
            cx.respond(connection, response);
        }
    }

    /// A member that timed out and asks again replaces its earlier request.
    pub(super) fn wait_on(&mut self, connection: Connection, cx: &mut Context) {
        self.answer(Response::Error(ErrorCode::RebalanceInProgress), cx);
        self.waiting = Some(connection);
    }
}

impl Group {
    pub(super) fn new(name: &Name) -> Group {
        Group {
            name: name.clone(),
            state: GroupState::Empty,
            generation: 0,
            members: Vec::new(),
            assignor: None,
            offsets: Map::new(),
            stored_at: None,
            pending_ids: Vec::new(),
            initial_delay: None,
            needs_storing: false,
        }
    }

    pub(super) fn is_subscribed_to(&self, topic: &Name) -> bool {
        self.members.iter().any(|member| member.subscription.topics.contains(topic))
    }

    pub(super) fn position_of(&self, member_id: &Name) -> Result<usize, ErrorCode> {
        self.members
            .iter()
            .position(|member| member.id == *member_id)
            .ok_or(ErrorCode::UnknownMemberId)
    }

    /// Any request from a member of this generation shows that it is alive.
    pub(super) fn hear_from(
        &mut self,
        membership: &Membership,
        cx: &mut Context,
    ) -> Result<usize, ErrorCode> {
        let position = self.position_of(&membership.member_id)?;
        if membership.generation != self.generation {
            return Err(ErrorCode::IllegalGeneration);
        }
        self.members[position].keep_alive(&self.name, cx);
        Ok(position)
    }

    /// The answer to a heartbeat is how members learn of a rebalance.
    pub(super) fn heartbeat(
        &mut self,
        membership: &Membership,
        cx: &mut Context,
    ) -> Result<(), ErrorCode> {
        self.hear_from(membership, cx)?;
        match self.state {
            GroupState::PreparingRebalance => Err(ErrorCode::RebalanceInProgress),
            GroupState::CompletingRebalance if cx.profile.groups.rejects_heartbeat_before_sync => {
                Err(ErrorCode::RebalanceInProgress)
            }
            _ => Ok(()),
        }
    }

    /// Members may commit while the group prepares, so that they can hand their partitions over.
    pub(super) fn check_commit(
        &mut self,
        membership: &Membership,
        cx: &mut Context,
    ) -> Result<(), ErrorCode> {
        match self.state {
            GroupState::Empty if membership.generation < 0 => Ok(()),
            _ if membership.generation < 0 => Err(ErrorCode::UnknownMemberId),
            GroupState::CompletingRebalance => Err(ErrorCode::RebalanceInProgress),
            _ => self.hear_from(membership, cx).map(drop),
        }
    }
}
