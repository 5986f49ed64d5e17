//! Elections and reassignments that an administrator asks for.

use tideline_base::{Connection, Name};
use tideline_protocol::{
    AdminRequest, AdminResponse, ErrorCode, PerPartition, Response, TopicPartition, znodes,
};
use tideline_zookeeper::{Op, Outcome};

use super::{Controller, Step, Task, Transition, data};
use crate::control_plane::zookeeper::context::Context;

impl Controller {
    pub(super) fn serve_admin(
        &mut self,
        connection: Connection,
        request: &AdminRequest,
        cx: &mut Context,
    ) {
        let waiting = self.tasks.len();
        let response = match request {
            AdminRequest::ElectLeaders { unclean, partitions } => {
                return self.begin_elections(connection, *unclean, partitions.clone());
            }
            AdminRequest::AlterPartitionReassignments(wanted) => {
                AdminResponse::Partitions(self.alter_reassignments(wanted, cx))
            }
            _ => AdminResponse::ListPartitionReassignments(self.list_reassignments()),
        };
        // The answer follows the work that the request has started.
        let started = self.tasks.len() - waiting;
        self.tasks.insert(started, Task::Answer(connection, Response::Admin(response)));
    }

    /// Whether the partition is as the election would leave it.
    fn has_wanted_leader(&self, name: &TopicPartition, unclean: bool) -> Result<bool, ErrorCode> {
        let partition = self.partitions.get(name).ok_or(ErrorCode::UnknownTopicOrPartition)?;
        if self.topics[&name.topic].deletion.is_some() {
            return Err(ErrorCode::InvalidTopicException);
        }
        let leader = partition.leader().filter(|leader| self.brokers.contains_key(leader));
        Ok(if unclean { leader.is_some() } else { leader == partition.replicas.first().copied() })
    }

    fn begin_elections(
        &mut self,
        connection: Connection,
        unclean: bool,
        named: Option<Vec<TopicPartition>>,
    ) {
        let all = || {
            self.partitions.keys_where(|name, _| self.has_wanted_leader(name, unclean) == Ok(false))
        };
        let need = |name: TopicPartition| {
            let need = self
                .has_wanted_leader(&name, unclean)
                .and_then(|has| if has { Err(ErrorCode::ElectionNotNeeded) } else { Ok(()) });
            (name, need)
        };
        let answers: PerPartition<()> = named.unwrap_or_else(all).into_iter().map(need).collect();
        let needed =
            answers.iter().filter(|(_, need)| need.is_ok()).map(|(name, _)| name.clone()).collect();
        let transition =
            if unclean { Transition::ElectUnclean } else { Transition::ElectPreferred };
        self.continue_with(vec![
            Task::Transition(transition, needed),
            Task::FinishElections(connection, unclean, answers),
        ]);
    }

    pub(super) fn finish_elections(
        &self,
        connection: Connection,
        unclean: bool,
        mut answers: PerPartition<()>,
        cx: &mut Context,
    ) {
        let failure = if unclean {
            ErrorCode::EligibleLeadersNotAvailable
        } else {
            ErrorCode::PreferredLeaderNotAvailable
        };
        for (name, answer) in &mut answers {
            if answer.is_ok() && self.has_wanted_leader(name, unclean) != Ok(true) {
                *answer = Err(failure);
            }
        }
        cx.respond(connection, Response::Admin(AdminResponse::Partitions(answers)));
    }

    /// The znode goes whether or not any leader moves.
    pub(super) fn follow_election_znode(&mut self, znode: &Outcome) {
        if znode.is_ok() {
            let partitions =
                data(znode).and_then(znodes::decode_partition_list).unwrap_or_default();
            self.continue_with(vec![
                Task::Transition(Transition::ElectPreferred, partitions),
                Task::DeleteElectionZnode,
            ]);
        }
    }

    pub(super) fn delete_election_znode(&mut self, cx: &mut Context) {
        let delete = Op::Delete { path: znodes::PREFERRED_ELECTION.into(), version: None };
        self.call(Step::Written, vec![self.fenced(delete, cx)], cx);
    }

    /// An older controller waits for the next broker to come or go before it uses the permission.
    pub(crate) fn config_changed(
        &mut self,
        topic: Option<(&Name, &[(String, String)])>,
        cx: &Context,
    ) {
        if let Some((name, overrides)) = topic
            && let Some(topic) = self.topics.get_mut(name)
        {
            topic.overrides = overrides.to_vec();
        }
        if cx.profile.controller.elects_when_unclean_is_enabled {
            let may_elect = |name: &TopicPartition| self.allows_unclean_election(&name.topic, cx);
            let offline = self
                .partitions
                .keys_where(|name, partition| partition.needs_leader && may_elect(name));
            self.tasks.push_back(Task::Transition(Transition::ElectOffline, offline));
        }
    }

    pub(super) fn allows_unclean_election(&self, topic: &Name, cx: &Context) -> bool {
        let overrides = self.topics.get(topic).map_or(&[][..], |topic| &topic.overrides);
        let config = cx.config.topic_defaults.overridden_by(overrides);
        cx.profile.allows_unclean_election(config.unclean_leader_election)
    }
}
