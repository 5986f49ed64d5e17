//! What each group has processed, and where it went back or jumped ahead.

use std::ops::Range;
use std::rc::Rc;

use tideline_base::{Ledger, Map, Name, Time};
use tideline_client::{ClientEvent, Consumer, ConsumerConfig, PositionCause};
use tideline_protocol::{Offset, OffsetSpec, Record, TopicPartition};

use super::Cause;
use super::series::Series;
use crate::World;

/// Those who share the work of reading a partition once.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reader {
    Group(Name),
    ZooKeeperGroup(Name),
    /// A consumer without a group.
    Alone(Name),
}

impl Reader {
    pub fn name(&self) -> &Name {
        let (Reader::Group(name) | Reader::ZooKeeperGroup(name) | Reader::Alone(name)) = self;
        name
    }
}

/// A record that a consumer has processed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Receipt {
    pub partition: TopicPartition,
    pub record: Record,
    /// Why its group has had this record before, if it has.
    pub repeat: Option<Cause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LagSample {
    /// The HW less the committed offset.
    pub committed: Option<i64>,
    /// The HW less the next offset to process.
    pub processed: Option<i64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reads {
    pub(super) consumers: Map<Name, Consumption>,
    pub(super) progress: Map<(TopicPartition, Reader), Progress>,
    /// By topic. A pattern names none.
    subscriptions: Map<(Reader, Option<Name>), Subscription>,
}

#[derive(Clone, Copy, Debug)]
struct Subscription {
    /// The timestamp at which its first consumer started.
    since: i64,
    /// One of its members was told to read from the beginning.
    wants_all: bool,
}

/// Of all consumers that have had one name.
#[derive(Clone, Debug)]
pub(super) struct Consumption {
    pub(super) reader: Reader,
    topics: Vec<Name>,
    config: Rc<ConsumerConfig>,
    pub(super) receipts: Ledger<Receipt>,
    /// The next offset that it should process, and what to blame if that is a repeat.
    expected: Map<TopicPartition, (Offset, Cause)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Progress {
    /// Sorted. The timestamp tells a record from another that later took its offset.
    processed: Vec<(Offset, i64)>,
    /// The next offset to process.
    pub(super) frontier: Series,
    committed: Series,
    /// What somebody other than its consumers last committed.
    edited_to: Option<Offset>,
    has_had_member: bool,
    has_had_outsider: bool,
    pub(super) jumps: Vec<Jump>,
}

#[derive(Clone, Debug)]
pub(super) struct Jump {
    pub(super) over: Range<Offset>,
    /// Records from before this timestamp were never the group's to read.
    pub(super) since: i64,
    pub(super) cause: Cause,
    pub(super) consumer: Name,
    /// How many records that consumer had processed.
    pub(super) after: usize,
}

impl Progress {
    pub(super) fn bytes(&self) -> usize {
        let series = self.frontier.bytes() + self.committed.bytes();
        size_of::<Progress>() + series + size_of_val(&*self.processed) + size_of_val(&*self.jumps)
    }

    pub(super) fn has_processed(&self, record: &Record) -> bool {
        self.processed.binary_search(&(record.offset, record.timestamp)).is_ok()
    }

    pub(super) fn has_processed_offset(&self, offset: Offset) -> bool {
        self.processed.binary_search_by_key(&offset, |(offset, _)| *offset).is_ok()
    }

    /// What to blame if the new position makes it skip, and if it makes it repeat.
    fn blame(&self, offset: Offset, cause: PositionCause) -> (Cause, Cause) {
        let both = match cause {
            PositionCause::Committed if self.edited_to == Some(offset) => Cause::OffsetEdited,
            PositionCause::Committed => {
                return (Cause::CommittedBeforeProcessing, Cause::ProcessedBeforeCommit);
            }
            PositionCause::Seek => Cause::Seek,
            PositionCause::ResetToEarliest | PositionCause::ResetToLatest => {
                Cause::NoCommittedOffset
            }
            PositionCause::LogTruncated => Cause::LogRewritten,
            _ => Cause::OffsetOutOfRange,
        };
        (both, both)
    }
}

impl Reads {
    pub(super) fn start(&mut self, name: &Name, consumer: &Consumer, now: Time) {
        let (topics, config) = (consumer.topics().to_vec(), Rc::new(consumer.config().clone()));
        let reader = match consumer.group().cloned() {
            Some(group) if config.zookeeper.is_some() => Reader::ZooKeeperGroup(group),
            Some(group) => Reader::Group(group),
            None => Reader::Alone(name.clone()),
        };
        let wants_all =
            config.auto_offset_reset == Some(OffsetSpec::Earliest) && config.partition.is_none();
        for topic in topics.iter().cloned().map(Some).chain(topics.is_empty().then_some(None)) {
            let first = Subscription { since: now.timestamp(), wants_all };
            self.subscriptions.entry((reader.clone(), topic)).or_insert(first).wants_all |=
                wants_all;
        }
        let receipts = self.consumers.remove(name).map(|it| it.receipts).unwrap_or_default();
        let consumption = Consumption { reader, topics, config, receipts, expected: Map::new() };
        self.consumers.insert(name.clone(), consumption);
    }

    pub(super) fn observe(&mut self, name: &Name, event: &ClientEvent, now: Time) {
        match event {
            ClientEvent::Positioned { partition, offset, cause } => {
                self.position(name, partition, *offset, *cause, now)
            }
            ClientEvent::Received { partition, records } => {
                self.receive(name, partition, records, now)
            }
            ClientEvent::Committed { offsets, .. } => {
                // A consumer that chose its partition commits as a tool does.
                let Some(consumer) = self.consumers.get(name) else { return };
                for (partition, _) in offsets {
                    let key = (partition.clone(), consumer.reader.clone());
                    self.progress.entry(key).or_default().edited_to = None;
                }
            }
            _ => {}
        }
    }

    fn position(
        &mut self,
        name: &Name,
        partition: &TopicPartition,
        offset: Offset,
        cause: PositionCause,
        now: Time,
    ) {
        let Some(consumer) = self.consumers.get_mut(name) else { return };
        let progress =
            self.progress.entry((partition.clone(), consumer.reader.clone())).or_default();
        let (for_skips, for_repeats) = progress.blame(offset, cause);
        let subscription = [Some(partition.topic.clone()), None]
            .into_iter()
            .find_map(|topic| self.subscriptions.get(&(consumer.reader.clone(), topic)));
        let (from, since) = match (progress.frontier.latest(), subscription) {
            (Some(frontier), _) => (frontier, i64::MIN),
            (None, Some(it)) if it.wants_all && cause != PositionCause::ResetToEarliest => {
                (Offset::ZERO, i64::MIN)
            }
            (None, _) => (Offset::ZERO, subscription.map_or(now.timestamp(), |it| it.since)),
        };
        let is_pinned = consumer.config.partition.is_some();
        *(if is_pinned { &mut progress.has_had_outsider } else { &mut progress.has_had_member }) =
            true;
        if offset > from && !(is_pinned && progress.has_had_member) {
            let (consumer, after) = (name.clone(), consumer.receipts.len());
            progress.jumps.push(Jump {
                over: from..offset,
                since,
                cause: for_skips,
                consumer,
                after,
            });
        }
        progress.frontier.set(now, offset);
        consumer.expected.insert(partition.clone(), (offset, for_repeats));
    }

    fn receive(&mut self, name: &Name, partition: &TopicPartition, records: &[Record], now: Time) {
        let Some(consumer) = self.consumers.get_mut(name) else { return };
        let progress =
            self.progress.entry((partition.clone(), consumer.reader.clone())).or_default();
        let unplaced = (Offset::ZERO, Cause::Unexplained);
        let (expected, for_repeats) =
            consumer.expected.entry(partition.clone()).or_insert(unplaced);
        for record in records {
            if record.offset > *expected {
                // Compaction leaves such holes, and then no record is found in them.
                let (over, after) = (*expected..record.offset, consumer.receipts.len());
                let (since, cause, consumer) = (i64::MIN, Cause::Unexplained, name.clone());
                progress.jumps.push(Jump { over, since, cause, consumer, after });
            }
            *expected = record.offset + 1;
            let mark = (record.offset, record.timestamp);
            let found = progress.processed.binary_search(&mark);
            found.err().into_iter().for_each(|index| progress.processed.insert(index, mark));
            let is_shared = progress.has_had_member && progress.has_had_outsider;
            let repeat =
                found.ok().map(|_| if is_shared { Cause::ReadBesideGroup } else { *for_repeats });
            let (partition, record) = (partition.clone(), record.clone());
            consumer.receipts.push(Receipt { partition, record, repeat });
        }
        progress.frontier.set(now, *expected);
    }

    pub(super) fn commit(
        &mut self,
        partition: TopicPartition,
        reader: Reader,
        offset: Offset,
        now: Time,
    ) {
        self.progress.entry((partition, reader)).or_default().committed.set(now, offset);
    }

    /// `offset` is absent when one of the group's own consumers commits.
    pub(super) fn edit(
        &mut self,
        partition: TopicPartition,
        reader: Reader,
        offset: Option<Offset>,
    ) {
        self.progress.entry((partition, reader)).or_default().edited_to = offset;
    }

    pub(super) fn begin_topic(&mut self, topic: &Name) {
        self.progress.retain(|(partition, _), _| partition.topic != *topic);
    }
}

impl World {
    /// Everything that consumers of this name have ever processed.
    pub fn received_by(&self, consumer: &str) -> &Ledger<Receipt> {
        self.auditor
            .reads
            .consumers
            .get(consumer)
            .map_or(const { &Ledger::new() }, |it| &it.receipts)
    }

    /// Whom the last consumer of this name read for. That outlives the consumer.
    pub fn reader_of(&self, consumer: &str) -> Option<&Reader> {
        self.auditor.reads.consumers.get(consumer).map(|it| &it.reader)
    }

    /// The topics and settings of the last consumer of this name. They outlive the consumer.
    pub fn started_as(&self, consumer: &str) -> Option<(Vec<Name>, &ConsumerConfig)> {
        let consumer = self.auditor.reads.consumers.get(consumer)?;
        let mut topics = consumer.topics.clone();
        if topics.is_empty() {
            // Those that its pattern turned out to match.
            topics.extend(consumer.expected.keys().map(|partition| partition.topic.clone()));
            topics.dedup();
        }
        Some((topics, &consumer.config))
    }

    /// The last minute, every half second, and now.
    pub fn lag_history(&self, reader: &Reader, partition: &TopicPartition) -> Vec<LagSample> {
        let progress = self.auditor.reads.progress.get(&(partition.clone(), reader.clone()));
        let Some(progress) = progress else { return Vec::new() };
        let history = self.auditor.histories.get(partition);
        let sample = |at| {
            let hw = history.and_then(|history| history.hw.at(at)).unwrap_or_default();
            let behind = |series: &Series| series.at(at).map(|it| hw.0 - it.0.clamp(0, hw.0));
            LagSample {
                committed: behind(&progress.committed),
                processed: behind(&progress.frontier),
            }
        };
        let first = self.now.0.saturating_sub(Series::SPAN.0).next_multiple_of(Series::GRAIN.0);
        let moments = (first..self.now.0).step_by(Series::GRAIN.0 as usize);
        moments.map(Time).chain([self.now]).map(sample).collect()
    }
}
