//! Where a leader writes its ISR to the partition's znode itself, and tells the controller later.

use tideline_base::{Millis, Time};
use tideline_protocol::{IsrProposal, IsrWriter, TopicPartition, znodes};
use tideline_zookeeper::{CreateMode, Op, Outcome};

use super::context::{Call, Context};
use super::controller::written_state;
use crate::BrokerEvent;
use crate::replicas::{IsrRoute, ReplicaManager};
use crate::timer::Timer;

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

pub(super) fn change_isr(proposal: IsrProposal, cx: &mut Context) -> IsrRoute {
    if cx.profile.replication.isr_writer == IsrWriter::Controller {
        return IsrRoute::AlterPartition;
    }
    let (partition, state) = &proposal;
    let path = znodes::state_path(partition);
    let write = Op::set(path.as_str(), znodes::encode_state(state), Some(state.zk_version));
    if !cx.zookeeper.is_connected() {
        cx.emit(BrokerEvent::IsrWriteBlocked { partition: partition.clone() });
    }
    cx.call(Call::WriteIsr(proposal), vec![write, Op::get(path)]);
    IsrRoute::DirectWrite
}

impl UnannouncedChanges {
    pub(super) fn start(&mut self, cx: &mut Context) {
        if cx.profile.replication.isr_writer == IsrWriter::Leader {
            self.last_announcement = cx.now();
            self.propagate(cx);
        }
    }

    pub(super) fn write_done(
        &mut self,
        (partition, wanted): IsrProposal,
        outcomes: &[Outcome],
        replicas: &mut ReplicaManager,
        cx: &mut Context,
    ) {
        let written = written_state(&wanted, outcomes);
        if written.is_some() {
            self.last_change = cx.now();
            if !self.partitions.contains(&partition) {
                self.partitions.push(partition.clone());
            }
        }
        replicas.isr_written(&partition, written, cx);
    }

    /// Announcements wait for a quiet spell, so that a burst of changes makes one znode.
    pub(super) fn propagate(&mut self, cx: &mut Context) {
        cx.after(PROPAGATION_CHECK, Timer::IsrChangePropagation);
        let now = cx.now();
        let is_due = now.since(self.last_change) > PROPAGATION_QUIET
            || now.since(self.last_announcement) > PROPAGATION_MAX_DELAY;
        if is_due && !self.partitions.is_empty() {
            self.last_announcement = now;
            let data = znodes::encode_partition_list(&std::mem::take(&mut self.partitions));
            let path = format!("{}/isr_change_", znodes::ISR_CHANGES);
            let create = Op::create(path, Some(data), CreateMode::PersistentSequential);
            cx.call(Call::Unheeded, vec![create]);
        }
    }
}
