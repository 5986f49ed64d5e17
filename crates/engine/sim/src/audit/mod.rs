//! The auditor watches from outside and keeps its own history. It separates what Kafka permits,
//! which is the lesson, from violations, which are Tideline's bugs.

mod cause;
mod memory;
mod reads;
mod report;
mod sends;
mod series;
mod skips;

use std::ops::{Range, RangeInclusive};

pub use cause::Cause;
use reads::Reads;
pub use reads::{LagSample, Reader, Receipt};
pub use report::{Divergence, Finding, Report};
pub use sends::{Outcome, Send, Sends};
use series::Series;
pub use skips::Gap;
use tideline_base::{Ledger, Map, Name, Time};
use tideline_broker::{BrokerEvent, TruncationCause};
use tideline_client::ClientEvent;
use tideline_protocol::{
    Acks, BrokerId, ErrorCode, LeaderEpoch, Offset, Record, TopicPartition, consumer_znodes, znodes,
};
use tideline_zookeeper::{Change, Op, Tree};

use crate::{Event, EventKind, Fault, World};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Truncation {
    pub at: Time,
    pub broker: BrokerId,
    pub partition: TopicPartition,
    pub removed: Range<Offset>,
    pub cause: TruncationCause,
}

/// Counts the processes that have been started.
type Launch = u32;

#[derive(Clone, Debug)]
struct Acknowledgement {
    record: Record,
    acks: Acks,
}

#[derive(Clone, Debug, Default)]
struct History {
    /// Each with its producer's process.
    sent: Ledger<(Record, Launch)>,
    /// The timestamps of records whose batch had to be sent again.
    retried: Map<i64, ()>,
    /// What a producer had under way when a leader refused its sequence number, by timestamp.
    out_of_sequence: Vec<RangeInclusive<i64>>,
    hw: Series,
    acknowledged: Ledger<Acknowledgement>,
    leaders: Map<LeaderEpoch, Name>,
    /// Every broker that has written to a replica, in its AR now or not.
    holders: Map<BrokerId, ()>,
    highest_hw: Offset,
    had_unclean_election: bool,
    /// Leaders whose change to the ISR was refused, until their role next changes.
    stale_leaders: Map<Name, ()>,
    /// Each HW that one of those set, and when.
    stale_hws: Vec<(Time, Offset)>,
    /// Retention or compaction may have taken any record below this.
    tidied_below: Offset,
    /// An answer for a record from before this timestamp may be about an earlier topic.
    created: i64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Auditor {
    histories: Map<TopicPartition, History>,
    truncations: Vec<Truncation>,
    /// Power cuts, wipes and corruption.
    disk_losses: Vec<(Time, BrokerId)>,
    sends: Map<Name, Sends>,
    launches: Launch,
    running: Map<Name, Launch>,
    reads: Reads,
    violations: Vec<String>,
    acknowledged: usize,
    remembered_bytes: u64,
    was_edited_by_hand: bool,
}

impl Auditor {
    fn observe(&mut self, event: &Event, broker: Option<BrokerId>) {
        match &event.kind {
            EventKind::Broker(happened) => self.observe_broker(event, happened, broker),
            EventKind::Client(happened) => self.observe_client(event, happened),
            EventKind::Launched => {
                self.launches += 1;
                self.running.insert(event.node.clone(), self.launches);
            }
            EventKind::Exited { .. } => _ = self.running.remove(&event.node),
            EventKind::Fault(
                Fault::PoweredOff
                | Fault::Wiped
                | Fault::Corrupted { .. }
                | Fault::FileChanged { .. },
            ) => self.disk_losses.extend(broker.map(|broker| (event.at, broker))),
            _ => {}
        }
        if let (EventKind::Fault(Fault::Killed | Fault::PoweredOff), Some(sends)) =
            (&event.kind, self.sends.get_mut(&event.node))
        {
            sends.abandon();
        }
    }

    /// A topic owes nothing to an earlier one of the same name.
    pub(crate) fn begin_topic(&mut self, topic: &Name, now: Time) {
        self.reads.begin_topic(topic);
        for (_, history) in self.histories.iter_mut().filter(|(name, _)| name.topic == *topic) {
            // What was sent may still be on its way, and what was read may be too.
            let (sent, highest_hw) = (std::mem::take(&mut history.sent), history.highest_hw);
            *history = History { sent, highest_hw, created: now.timestamp(), ..History::default() };
        }
    }

    /// Kafka promises nothing once somebody else has rewritten the controller's own records.
    pub(crate) fn observe_client_ops(&mut self, ops: &[Op], is_consumer: bool) {
        self.was_edited_by_hand |= ops.iter().any(tampers);
        for op in ops {
            if let Op::SetData { path, data, .. } | Op::Create { path, data, .. } = op
                && let Some((partition, reader, offset)) = stored_offset(path, data.as_deref())
            {
                self.reads.edit(partition, reader, Some(offset).filter(|_| !is_consumer));
            }
        }
    }

    pub(crate) fn observe_znode(&mut self, change: &Change, tree: &Tree, now: Time) {
        let data = tree.get(&change.path).and_then(|znode| znode.data.as_deref());
        if let Some((partition, reader, offset)) = stored_offset(&change.path, data) {
            self.reads.commit(partition, reader, offset, now);
        }
    }

    pub(crate) fn note_unclean_election(&mut self, partition: &TopicPartition) {
        self.history(partition).had_unclean_election = true;
    }

    fn history(&mut self, partition: &TopicPartition) -> &mut History {
        self.histories.entry(partition.clone()).or_default()
    }

    fn observe_broker(&mut self, event: &Event, happened: &BrokerEvent, broker: Option<BrokerId>) {
        match happened {
            BrokerEvent::BecameLeader { partition, epoch, hw, .. } => {
                let history = self.history(partition);
                history.hw.set(event.at, *hw);
                history.stale_leaders.remove(&event.node);
                let other = history.leaders.insert(*epoch, event.node.clone());
                if let Some(other) =
                    other.filter(|other| *other != event.node && !self.was_edited_by_hand)
                {
                    self.violations.push(format!(
                        "{other} and {} both led {partition} in epoch {epoch}",
                        event.node
                    ));
                }
            }

            BrokerEvent::IsrChangeRefused { partition } => {
                self.history(partition).stale_leaders.insert(event.node.clone(), ());
            }
            BrokerEvent::BecameFollower { partition, .. } => {
                self.history(partition).stale_leaders.remove(&event.node);
            }
            BrokerEvent::Appended { partition, .. } => {
                broker.into_iter().for_each(|id| _ = self.history(partition).holders.insert(id, ()))
            }
            BrokerEvent::HighWatermarkRaised { partition, to, .. } => {
                let history = self.history(partition);
                history.highest_hw = history.highest_hw.max(*to);
                history.hw.set(event.at, *to);
                if history.stale_leaders.contains_key(&event.node) {
                    history.stale_hws.push((event.at, *to));
                }
            }
            BrokerEvent::GroupStable { group, generation, assignments, .. } => {
                let mut owners = Map::new();
                for (member, partition) in assignments
                    .iter()
                    .flat_map(|(member, all)| all.iter().map(move |it| (member, it)))
                {
                    self.violations.extend(owners.insert(partition, member).map(|other| format!("{other} and {member} both own {partition} in generation {generation} of {group}")));
                }
            }
            BrokerEvent::OffsetsCommitted { group, offsets, is_by_member } => {
                for (partition, committed) in offsets {
                    let (reader, offset) = (Reader::Group(group.clone()), committed.offset);
                    self.reads.commit(partition.clone(), reader.clone(), offset, event.at);
                    self.reads.edit(
                        partition.clone(),
                        reader,
                        Some(offset).filter(|_| !is_by_member),
                    );
                }
            }
            BrokerEvent::SegmentsExpired {
                partition, offsets: Range { end: below, .. }, ..
            }
            | BrokerEvent::LogStartRaised { partition, to: below, .. }
            | BrokerEvent::LogCleaned { partition, below, .. } => {
                let history = self.history(partition);
                history.tidied_below = history.tidied_below.max(*below);
            }
            BrokerEvent::TopicDeletionBegan { topic, .. } => {
                let doomed = self.histories.iter_mut().filter(|(name, _)| name.topic == *topic);
                doomed.for_each(|(_, history)| history.tidied_below = Offset(i64::MAX));
            }
            BrokerEvent::Truncated { partition, removed, cause, .. } => {
                let (partition, removed) = (partition.clone(), removed.clone());
                let truncation =
                    |broker| Truncation { at: event.at, broker, partition, removed, cause: *cause };
                self.truncations.extend(broker.map(truncation));
            }
            _ => {}
        }
    }

    fn observe_client(&mut self, event: &Event, happened: &ClientEvent) {
        use ClientEvent::{Delivered, Retrying, SendFailed, Sent};
        if let Sent { .. } | Delivered { .. } | Retrying { .. } | SendFailed { .. } = happened {
            let name =
                if event.node.contains('#') { World::YOU.into() } else { event.node.clone() };
            self.sends.entry(name).or_default().observe(happened, event.at);
        }
        self.reads.observe(&event.node, happened, event.at);
        match happened {
            ClientEvent::Sent { partition, record } => {
                let process = self.running.get(&event.node).copied().unwrap_or_default();
                self.remembered_bytes += memory::bytes_to_remember(record);
                self.history(partition).sent.push((record.clone(), process))
            }
            ClientEvent::Retrying { partition, records, error, .. } => {
                let history = self.history(partition);
                records.iter().for_each(|record| _ = history.retried.insert(record.timestamp, ()));
                let refused =
                    records.first().filter(|_| *error == ErrorCode::OutOfOrderSequenceNumber);
                history
                    .out_of_sequence
                    .extend(refused.map(|first| first.timestamp..=event.at.timestamp()));
            }
            ClientEvent::Delivered { partition, records, acks, .. } if *acks != Acks::None => {
                let acknowledge =
                    |record: &Record| Acknowledgement { record: record.clone(), acks: *acks };
                self.acknowledged += records.len();
                let history = self.history(partition);
                records.iter().for_each(|record| history.acknowledged.push(acknowledge(record)));
            }
            ClientEvent::Received { partition, records } => {
                self.remembered_bytes += records.iter().map(memory::bytes_to_remember).sum::<u64>();
                let highest_hw = self.history(partition).highest_hw;
                if let Some(early) = records
                    .iter()
                    .find(|record| record.offset >= highest_hw && !self.was_edited_by_hand)
                {
                    let (consumer, offset) = (&event.node, early.offset);
                    self.violations.push(format!(
                        "{consumer} read offset {offset} of {partition}, which was never committed"
                    ));
                }
            }
            _ => {}
        }
    }

    /// After any event that moved a replica's HW or LEO.
    pub(crate) fn observe_replica(
        &mut self,
        node: &Name,
        partition: &TopicPartition,
        hw: Offset,
        leo: Offset,
    ) {
        if hw > leo {
            self.violations.push(format!("{node} had HW {hw} above LEO {leo} in {partition}"));
        }
    }

    pub(crate) fn records_taken_by(&self, producer: &Name) -> u64 {
        self.sends.get(producer).map_or(0, |sends| sends.taken)
    }
}

/// What a znode says, if it is an old consumer's offset.
fn stored_offset(path: &str, data: Option<&str>) -> Option<(TopicPartition, Reader, Offset)> {
    let below_chroot = &path[path.find(consumer_znodes::ROOT)?..];
    let (group, partition) = consumer_znodes::parse_path(below_chroot, "offsets")?;
    Some((partition, Reader::ZooKeeperGroup(group.into()), Offset(data?.parse().ok()?)))
}

fn tampers(op: &Op) -> bool {
    match op {
        Op::Multi(ops) => ops.iter().any(tampers),
        Op::Delete { path, .. } => {
            path.contains(znodes::TOPICS) || path.ends_with(znodes::CONTROLLER_EPOCH)
        }
        Op::SetData { path, .. } => {
            path.ends_with("/state") || path.ends_with(znodes::CONTROLLER_EPOCH)
        }
        _ => false,
    }
}

impl World {
    /// `broker` is the id of the machine that the event happened on.
    pub(crate) fn audit_event(&mut self, event: &Event, broker: Option<BrokerId>) {
        if let EventKind::Client(ClientEvent::ConsumerStarted { .. }) = event.kind
            && let Some(consumer) = self.find(&event.node).and_then(|it| it.consumer()).cloned()
        {
            self.auditor.reads.start(&event.node, &consumer, event.at);
        }
        self.auditor.observe(event, broker);
    }

    pub fn truncations(&self) -> &[Truncation] {
        &self.auditor.truncations
    }

    /// How many records producers of this name have tried to send.
    pub fn sent_by(&self, producer: &Name) -> u64 {
        self.auditor.records_taken_by(producer)
    }

    /// Successes with acks=1 or acks=all. With acks=0 nobody acknowledges anything.
    pub fn acknowledged(&self) -> usize {
        self.auditor.acknowledged
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn violations(events: Vec<(&str, EventKind)>) -> Vec<String> {
        let mut auditor = Auditor::default();
        for (node, kind) in events {
            auditor.observe(&Event { at: Time(0), node: node.into(), kind }, None);
        }
        auditor.violations
    }

    fn partition() -> TopicPartition {
        TopicPartition::new(&"t".into(), 0)
    }

    #[test]
    fn two_leaders_in_one_epoch_are_a_violation() {
        let leads = |epoch| {
            let (epoch, leo, hw) = (LeaderEpoch(epoch), Offset(0), Offset(0));
            EventKind::Broker(BrokerEvent::BecameLeader { partition: partition(), epoch, leo, hw })
        };
        let found = violations(vec![("b0", leads(0)), ("b1", leads(1)), ("b2", leads(1))]);
        assert_eq!(found, ["b1 and b2 both led t-0 in epoch 1"]);
    }

    #[test]
    fn reading_at_the_high_watermark_is_a_violation() {
        let raised = BrokerEvent::HighWatermarkRaised {
            partition: partition(),
            to: Offset(1),
            isr: Vec::new(),
        };
        let records =
            [0, 1].map(|offset| Record { offset: Offset(offset), ..Record::default() }).to_vec();
        let read = ClientEvent::Received { partition: partition(), records };
        let found =
            violations(vec![("b0", EventKind::Broker(raised)), ("c1", EventKind::Client(read))]);
        assert_eq!(found, ["c1 read offset 1 of t-0, which was never committed"]);
    }
}
