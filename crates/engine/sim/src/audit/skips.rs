//! The records that a group has passed by without processing them.

use tideline_base::Name;
use tideline_protocol::{Offset, Record, TopicPartition};

use super::reads::{Jump, Progress};
use super::{Cause, Finding, Report};
use crate::World;

/// Records that a consumer jumped over, and that nobody in its group has processed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gap {
    /// How many records the consumer had processed by then.
    pub after: usize,
    pub partition: TopicPartition,
    pub records: Vec<Record>,
    pub cause: Cause,
}

impl World {
    pub fn gaps_of(&self, consumer: &Name) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for ((partition, _), progress) in self.auditor.reads.progress.iter() {
            for jump in progress.jumps.iter().filter(|jump| jump.consumer == *consumer) {
                let records = self.missed(partition, progress, jump);
                let Jump { after, cause, .. } = *jump;
                if !records.is_empty() {
                    gaps.push(Gap { after, partition: partition.clone(), records, cause });
                }
            }
        }
        gaps
    }

    /// A group that has gone back since may yet process what lies beyond its frontier.
    fn missed(&self, partition: &TopicPartition, progress: &Progress, jump: &Jump) -> Vec<Record> {
        let (Some(history), Some(leader)) =
            (self.auditor.histories.get(partition), self.leader_replica(partition))
        else {
            return Vec::new();
        };
        let mut over =
            jump.over.start..jump.over.end.min(progress.frontier.latest().unwrap_or_default());
        if jump.cause == Cause::Unexplained {
            over.start = over.start.max(history.tidied_below);
        }
        if over.is_empty() {
            return Vec::new();
        }
        let acknowledged = history.acknowledged.iter().map(|ack| &ack.record);
        let deleted = over.start..over.end.min(leader.start());
        let mut records: Vec<Record> = match deleted.is_empty() {
            true => Vec::new(),
            false => acknowledged.filter(|it| deleted.contains(&it.offset)).cloned().collect(),
        };
        records.extend(leader.records(over).into_iter().map(|(record, _)| record));
        records.retain(|record| record.timestamp >= jump.since && !progress.has_processed(record));
        records
    }

    pub(super) fn find_skipped_and_redelivered(&self, report: &mut Report) {
        for ((partition, reader), progress) in self.auditor.reads.progress.iter() {
            let mut found: Vec<(Record, Cause)> = Vec::new();
            for jump in &progress.jumps {
                let missed = self.missed(partition, progress, jump);
                let earlier = found.len();
                for record in missed {
                    if !found[..earlier].iter().any(|(other, _)| other.offset == record.offset) {
                        found.push((record, jump.cause));
                    }
                }
            }
            found.extend(self.rewritten(partition, progress).map(|it| (it, Cause::LogRewritten)));
            report.skipped.extend(found.into_iter().map(|(record, cause)| Finding {
                partition: partition.clone(),
                record,
                cause,
                reader: Some(reader.name().clone()),
            }));
        }
        for (name, consumer) in self.auditor.reads.consumers.iter() {
            for receipt in consumer.receipts.iter() {
                report.redelivered.extend(receipt.repeat.map(|cause| Finding {
                    partition: receipt.partition.clone(),
                    record: receipt.record.clone(),
                    cause,
                    reader: Some(name.clone()),
                }));
            }
        }
    }

    /// Records at offsets where the group had read others, before the log was cut back.
    fn rewritten(
        &self,
        partition: &TopicPartition,
        progress: &Progress,
    ) -> impl Iterator<Item = Record> {
        let has_changed_hands =
            self.auditor.histories.get(partition).is_some_and(|it| it.leaders.len() > 1);
        let leader = self.leader_replica(partition).filter(|_| has_changed_hands);
        let passed = Offset::ZERO..progress.frontier.latest().unwrap_or_default();
        let records = leader.map(|leader| leader.records(passed)).unwrap_or_default();
        let is_jumped = |offset| progress.jumps.iter().any(|jump| jump.over.contains(&offset));
        records.into_iter().map(|(record, _)| record).filter(move |record| {
            progress.has_processed_offset(record.offset)
                && !progress.has_processed(record)
                && !is_jumped(record.offset)
        })
    }
}
