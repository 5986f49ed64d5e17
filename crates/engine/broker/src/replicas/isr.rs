//! A leader's changes to its ISR, which count only once ZooKeeper holds them.

use tideline_base::{Millis, Time};
use tideline_protocol::{
    BrokerId, ErrorCode, Failure, IsrProposal, IsrWriter, LeaderAndIsr, Request, Response,
    TopicPartition, znodes,
};
use tideline_zookeeper::{CreateMode, Op, Outcome};

use super::leader::Proposal;
use super::{Call, Replica, ReplicaManager, isr_order};
use crate::BrokerEvent;
use crate::context::{self, Context};
use crate::controller::{without, written_state};
use crate::timer::{Peer, Timer};

const PROPAGATION_CHECK: Millis = Millis(2500);
const PROPAGATION_QUIET: Millis = Millis::seconds(5);
const PROPAGATION_MAX_DELAY: Millis = Millis::seconds(60);

/// ISRs that this broker wrote itself and the controller has not been told of.
#[derive(Clone, Debug, Default)]
pub(super) struct UnannouncedChanges {
    partitions: Vec<TopicPartition>,
    last_change: Time,
    last_announcement: Time,
}

impl Replica {
    fn proposed_state(&self) -> Option<IsrProposal> {
        let leadership = self.leadership()?;
        let isr = leadership.proposal.as_ref().filter(|proposal| !proposal.refused)?.isr.clone();
        Some((self.partition.clone(), LeaderAndIsr { isr, ..leadership.state.clone() }))
    }
}

impl ReplicaManager {
    pub(super) fn start_isr_timers(&mut self, cx: &mut Context) {
        self.shrink_isrs(cx);
        if cx.profile.replication.isr_writer == IsrWriter::Leader {
            self.unannounced.last_announcement = cx.now();
            self.propagate_isr_changes(cx);
        }
    }

    pub(crate) fn shrink_isrs(&mut self, cx: &mut Context) {
        cx.after((cx.config.replica_lag_time_max / 2).max(Millis(1)), Timer::IsrShrink);
        let shrunk = |replica: &Replica| Some((replica.partition.clone(), replica.shrunk_isr(cx)?));
        let changes: Vec<_> = self.replicas.values().filter_map(shrunk).collect();
        self.propose_isrs(changes, cx);
    }

    pub(super) fn propose_isrs(
        &mut self,
        changes: Vec<(TopicPartition, Vec<BrokerId>)>,
        cx: &mut Context,
    ) {
        if changes.is_empty() {
            return;
        }
        for (partition, isr) in changes {
            let Some(replica) = self.replicas.get_mut(&partition) else { continue };
            if let Some(leadership) = replica.leadership_mut() {
                let isr =
                    isr_order::as_written(isr, leadership.state.isr.len(), cx.profile.release);
                leadership.proposal = Some(Proposal { isr, refused: false });
            }
            if let (IsrWriter::Leader, Some(proposal)) =
                (cx.profile.replication.isr_writer, replica.proposed_state())
            {
                let (path, state) = (znodes::state_path(&partition), &proposal.1);
                let write =
                    Op::set(path.as_str(), znodes::encode_state(state), Some(state.zk_version));
                if !cx.zookeeper.is_connected() {
                    cx.emit(BrokerEvent::IsrWriteBlocked { partition: partition.clone() });
                }
                self.locked.push(partition);
                cx.call(
                    context::Call::Replicas(Call::WriteIsr(proposal)),
                    vec![write, Op::get(path)],
                );
            }
        }
        self.send_isr_proposals(cx);
    }

    /// After a conflict the leader keeps its stale version, until a new LeaderAndIsr arrives.
    pub(super) fn isr_written(
        &mut self,
        (partition, wanted): IsrProposal,
        outcomes: &[Outcome],
        cx: &mut Context,
    ) {
        self.locked.retain(|locked| *locked != partition);
        let written = written_state(&wanted, outcomes);
        if written.is_some() {
            self.unannounced.last_change = cx.now();
            if !self.unannounced.partitions.contains(&partition) {
                self.unannounced.partitions.push(partition.clone());
            }
        }
        self.close_proposal(&partition, written, cx);
    }

    /// Announcements wait for a quiet spell, so that a burst of changes makes one znode.
    pub(crate) fn propagate_isr_changes(&mut self, cx: &mut Context) {
        cx.after(PROPAGATION_CHECK, Timer::IsrChangePropagation);
        let (changes, now) = (&mut self.unannounced, cx.now());
        let is_due = now.since(changes.last_change) > PROPAGATION_QUIET
            || now.since(changes.last_announcement) > PROPAGATION_MAX_DELAY;
        if is_due && !changes.partitions.is_empty() {
            changes.last_announcement = now;
            let data = znodes::encode_partition_list(&std::mem::take(&mut changes.partitions));
            let path = format!("{}/isr_change_", znodes::ISR_CHANGES);
            cx.call(
                context::Call::Unheeded,
                vec![Op::create(path, Some(data), CreateMode::PersistentSequential)],
            );
        }
    }

    pub(crate) fn send_isr_proposals(&mut self, cx: &mut Context) {
        if cx.profile.replication.isr_writer != IsrWriter::Controller
            || !cx.is_idle(Peer::AlterPartition)
        {
            return;
        }
        let proposals: Vec<_> =
            self.replicas.values().filter_map(Replica::proposed_state).collect();
        if !proposals.is_empty() {
            let id_of = |(partition, _): &IsrProposal| self.replicas[partition].topic_id.clone();
            let (broker, broker_epoch) = (cx.id, cx.broker_epoch);
            let topic_ids = proposals.iter().map(id_of).collect();
            let request = Request::AlterPartition { broker, broker_epoch, proposals, topic_ids };
            cx.send_to_controller(Peer::AlterPartition, request);
        }
    }

    pub(crate) fn alter_partition_answered(
        &mut self,
        request: &Request,
        result: Result<Response, Failure>,
        cx: &mut Context,
    ) {
        let (Request::AlterPartition { proposals, .. }, Ok(Response::AlterPartition(answers))) =
            (request, result)
        else {
            return cx.back_off(Peer::AlterPartition);
        };
        for (proposal, (partition, answer)) in proposals.iter().zip(answers) {
            let Some(replica) = self.replicas.get_mut(&partition) else { continue };
            if replica.proposed_state().as_ref() != Some(proposal) {
                continue;
            }
            match answer {
                Ok(state) => self.close_proposal(&partition, Some(state), cx),
                Err(ErrorCode::IneligibleReplica) => self.close_proposal(&partition, None, cx),
                Err(_) => {
                    let open = replica
                        .leadership_mut()
                        .and_then(|leadership| leadership.proposal.as_mut());
                    open.into_iter().for_each(|proposal| proposal.refused = true);
                    cx.emit(BrokerEvent::IsrChangeRefused { partition });
                }
            }
        }
        self.send_isr_proposals(cx);
    }

    fn close_proposal(
        &mut self,
        partition: &TopicPartition,
        accepted: Option<LeaderAndIsr>,
        cx: &mut Context,
    ) {
        let Some(replica) = self.replicas.get_mut(partition) else { return };
        let Some(leadership) = replica.leadership_mut() else { return };
        leadership.proposal = None;
        let partition = partition.clone();
        let Some(state) = accepted else {
            return cx.emit(BrokerEvent::IsrChangeRefused { partition });
        };
        let isr = state.isr.clone();
        let before = std::mem::replace(&mut leadership.state, state).isr;
        cx.emit(match without(&before, &isr) {
            removed if removed.is_empty() => {
                BrokerEvent::IsrExpanded { partition, added: without(&isr, &before), isr }
            }
            removed => BrokerEvent::IsrShrunk {
                partition,
                removed,
                isr,
                lag: cx.config.replica_lag_time_max,
            },
        });
        self.stirred |= replica.raise_high_watermark(cx);
    }
}
