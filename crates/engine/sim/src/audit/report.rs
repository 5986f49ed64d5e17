//! The audit: the history held against what the disks hold now.

use std::collections::BTreeMap;

use tideline_base::{Map, Name, Time};
use tideline_broker::TruncationCause;
use tideline_protocol::{
    Acks, BrokerId, Bytes, IsrWriter, Offset, Record, TopicPartition, Truncation,
};

use super::{Acknowledgement, Cause, History, Launch};
use crate::{PartitionInfo, ReplicaOnDisk, World};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Acknowledged records that the leader lacks; with no leader, that every replica lacks.
    /// Retention, compaction and deleting the topic lose nothing.
    pub lost: Vec<Finding>,
    /// Extra copies in the leader's log.
    pub duplicated: Vec<Finding>,
    /// Records that the leader's log has behind one that their producer sent later.
    pub reordered: Vec<Finding>,
    /// Records that a group has passed without processing them.
    pub skipped: Vec<Finding>,
    /// Each time that a group processed a record again.
    pub redelivered: Vec<Finding>,
    /// Offsets at which two ISR members hold different records, and both count them committed.
    pub diverged: Vec<Divergence>,
    pub violations: Vec<String>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    pub partition: TopicPartition,
    pub record: Record,
    pub cause: Cause,
    /// The group that skipped it, or the consumer that had it again.
    pub reader: Option<Name>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Divergence {
    pub partition: TopicPartition,
    pub offset: Offset,
    pub records: Vec<(BrokerId, Record)>,
    pub cause: Cause,
}

/// Records carry no ids, so equal ones sent in the same millisecond are told apart by count.
type Identity = (i64, Option<Bytes>, Option<Bytes>);

fn identity(record: &Record) -> Identity {
    (record.timestamp, record.key.clone(), record.value.clone())
}

fn tally(records: impl Iterator<Item = Identity>) -> BTreeMap<Identity, u32> {
    let mut counts = BTreeMap::new();
    records.for_each(|record| *counts.entry(record).or_default() += 1);
    counts
}

/// Takes one copy out of the tally, if there is one.
fn take(counts: &mut BTreeMap<Identity, u32>, record: &Record) -> bool {
    counts.get_mut(&identity(record)).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

impl World {
    /// Reads every log that has been written to.
    pub fn audit(&self) -> Report {
        let mut report =
            Report { violations: self.auditor.violations.clone(), ..Report::default() };
        for (partition, info) in self.partitions().iter() {
            let replicas: Vec<_> = info
                .ar
                .iter()
                .filter_map(|id| Some((*id, self.replica(partition, *id)?)))
                .collect();
            for (id, replica) in replicas.iter().filter(|(_, replica)| replica.hw() > replica.leo())
            {
                let (hw, leo) = (replica.hw(), replica.leo());
                report
                    .violations
                    .push(format!("broker {id} has HW {hw} above LEO {leo} in {partition}"));
            }
            if let Some(history) =
                self.auditor.histories.get(partition).filter(|history| !history.sent.is_empty())
            {
                let audit = PartitionAudit { world: self, partition, info, history, replicas };
                audit.compare_with_what_was_sent(&mut report);
                audit.find_diverged(&mut report);
            }
        }
        self.find_skipped_and_redelivered(&mut report);
        let kinds = [("lost", &report.lost), ("skipped", &report.skipped)];
        let lost = kinds.into_iter().flat_map(|(what, findings)| {
            findings
                .iter()
                .map(move |found| (what, &found.partition, found.record.offset, found.cause))
        });
        let diverged = report
            .diverged
            .iter()
            .map(|found| ("diverged", &found.partition, found.offset, found.cause));
        for (what, partition, offset, _) in
            lost.chain(diverged).filter(|(.., cause)| *cause == Cause::Unexplained)
        {
            report.violations.push(format!(
                "offset {offset} of {partition} is {what} for no reason that Kafka permits"
            ));
        }
        report
    }
}

struct PartitionAudit<'a> {
    world: &'a World,
    partition: &'a TopicPartition,
    info: &'a PartitionInfo,
    history: &'a History,
    replicas: Vec<(BrokerId, ReplicaOnDisk<'a>)>,
}

impl PartitionAudit<'_> {
    fn compare_with_what_was_sent(&self, report: &mut Report) {
        let leader = self.info.state.leader;
        let holders =
            self.replicas.iter().filter(|(id, _)| leader.is_none_or(|leader| leader == *id));
        let stored: Vec<Record> = holders.flat_map(|(_, replica)| replica.all_records()).collect();
        let finding = |record: &Record, cause| Finding {
            partition: self.partition.clone(),
            record: record.clone(),
            cause,
            reader: None,
        };
        let mut held = tally(stored.iter().map(identity));
        let missing = self.history.acknowledged.iter().filter(|ack| {
            !take(&mut held, &ack.record)
                && ack.record.offset >= self.history.tidied_below
                && ack.record.timestamp >= self.history.created
        });
        report.lost.extend(missing.map(|ack| finding(&ack.record, self.why_lost(ack))));
        if leader.is_some() {
            let mut turns: BTreeMap<Identity, Vec<usize>> = BTreeMap::new();
            for (turn, (record, _)) in self.history.sent.iter().enumerate().rev() {
                turns.entry(identity(record)).or_default().push(turn);
            }
            let mut latest: Map<Launch, usize> = Map::new();
            for record in &stored {
                let Some(turn) = turns.get_mut(&identity(record)).and_then(Vec::pop) else {
                    let cause = if self.was_out_of_sequence(record) {
                        Cause::SequenceForgotten
                    } else {
                        Cause::ProducerRetry
                    };
                    report.duplicated.push(finding(record, cause));
                    continue;
                };
                let latest = latest.entry(self.history.sent[turn].1).or_default();
                if turn < *latest {
                    let was_retried = self.history.retried.contains_key(&record.timestamp);
                    let cause = match was_retried {
                        true if self.was_out_of_sequence(record) => Cause::SequenceForgotten,
                        true => Cause::RetryOvertaken,
                        false => Cause::LateRequest,
                    };
                    report.reordered.push(finding(record, cause));
                }
                *latest = turn.max(*latest);
            }
        }
    }

    fn was_out_of_sequence(&self, record: &Record) -> bool {
        self.history.out_of_sequence.iter().any(|span| span.contains(&record.timestamp))
    }

    fn why_lost(&self, ack: &Acknowledgement) -> Cause {
        let since = Time(ack.record.timestamp.abs_diff(Time::default().timestamp()));
        let cut_to_hw = |since: Time, wanted: &dyn Fn(BrokerId) -> bool| {
            self.world.truncations().iter().any(|cut| {
                matches!(cut.cause, TruncationCause::LeaderChanged | TruncationCause::Restarted)
                    && (cut.partition == *self.partition && cut.at >= since && wanted(cut.broker))
                    && cut.removed.contains(&ack.record.offset)
            })
        };
        let is_leader = |broker| self.info.state.leader.is_none_or(|leader| leader == broker);
        if self.lost_disk(since, &is_leader) {
            Cause::DiskLoss
        } else if cut_to_hw(since, &is_leader) {
            Cause::HighWatermarkTruncation
        } else if self.history.had_unclean_election {
            Cause::UncleanElection
        } else if ack.acks == Acks::Leader {
            Cause::AcknowledgedBeforeReplication
        } else if self.lost_disk(since, &|_| true) {
            Cause::DiskLoss
        } else if cut_to_hw(since, &|_| true)
            || (self.is_displaced(&ack.record) && cut_to_hw(Time::default(), &|_| true))
        {
            Cause::HighWatermarkTruncation
        } else if self.has_committed_by_stale_isr(since, ack.record.offset) {
            Cause::StaleIsr
        } else if self.lost_disk(Time::default(), &|_| true) {
            // After an earlier loss, a replica that kept other records here came to lead.
            self.why_diverged()
        } else {
            self.last_resort()
        }
    }

    /// Whether the leader has an older record at its offset, which it should have given up.
    fn is_displaced(&self, record: &Record) -> bool {
        let leader = self.replicas.iter().find(|(id, _)| Some(*id) == self.info.state.leader);
        leader.is_some_and(|(_, replica)| {
            let there = replica.records(record.offset..record.offset + 1);
            there.iter().any(|(other, _)| other.timestamp < record.timestamp)
        })
    }

    /// Where the controller writes the ISR, a proposed member counts at once, so this is no excuse.
    fn has_committed_by_stale_isr(&self, since: Time, offset: Offset) -> bool {
        self.world.profile.isr_writer == IsrWriter::Leader
            && self.history.stale_hws.iter().any(|(at, hw)| *at >= since && *hw > offset)
    }

    fn last_resort(&self) -> Cause {
        if self.world.auditor.was_edited_by_hand {
            Cause::EditedZooKeeper
        } else {
            Cause::Unexplained
        }
    }

    fn lost_disk(&self, since: Time, wanted: &dyn Fn(BrokerId) -> bool) -> bool {
        let mut losses = self.world.auditor.disk_losses.iter();
        losses.any(|(at, broker)| {
            *at >= since && self.history.holders.contains_key(broker) && wanted(*broker)
        })
    }

    fn find_diverged(&self, report: &mut Report) {
        let in_sync = self.replicas.iter().filter(|(id, _)| self.info.state.isr.contains(id));
        let committed = |(id, replica): &(BrokerId, ReplicaOnDisk)| {
            (*id, replica.records(replica.start()..replica.hw()))
        };
        let logs: Vec<_> = in_sync.map(committed).collect();
        // A damaged or misnamed segment can leave a gap of any size, so gaps are not walked.
        let first_after = |last: Offset| {
            let firsts = logs.iter().filter_map(|(_, records)| {
                records.get(records.partition_point(|(record, _)| record.offset <= last))
            });
            firsts.map(|(record, _)| record.offset).filter(|offset| *offset > last).min()
        };
        let mut offset = Offset(-1);
        while let Some(next) = first_after(offset) {
            offset = next;
            // Compaction leaves gaps, and each replica has its own.
            let held = || {
                logs.iter().filter_map(|(id, records)| {
                    let index =
                        records.binary_search_by_key(&offset, |(record, _)| record.offset).ok()?;
                    Some((*id, &records[index].0))
                })
            };
            if held().zip(held().skip(1)).any(|((_, one), (_, next))| one != next) {
                let records = held().map(|(id, record)| (id, record.clone())).collect();
                report.diverged.push(Divergence {
                    partition: self.partition.clone(),
                    offset,
                    records,
                    cause: self.why_diverged(),
                });
            }
        }
    }

    fn why_diverged(&self) -> Cause {
        if self.world.profile.truncation == Truncation::HighWatermark {
            Cause::HighWatermarkTruncation
        } else if self.lost_disk(Time::default(), &|_| true) {
            Cause::DiskLoss
        } else if self.history.had_unclean_election {
            Cause::UncleanElection
        } else {
            self.last_resort()
        }
    }
}
