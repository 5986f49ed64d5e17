//! The producer: it takes records from its workload and queues each for its partition.

mod config;
mod partitioner;
mod queue;
mod sender;
mod workload;

use std::rc::Rc;

pub use config::ProducerConfig;
use partitioner::Partitioner;
use queue::{Batch, Queue};
use tideline_base::{Dice, Map, Name, Time};
use tideline_protocol::{ErrorCode, Record, Request, TopicPartition};
pub use workload::Workload;

use crate::cluster::Cluster;
use crate::timer::Timer;
use crate::{ClientEffects, ClientEvent, SendError};

#[derive(Clone, Debug)]
pub(crate) struct Producer {
    host: Name,
    topic: Name,
    config: ProducerConfig,
    workload: Workload,
    partitioner: Partitioner,
    /// A `send()` that is blocked until the topic's partitions are known, and since when.
    blocked: Option<(Record, Time)>,
    queues: Map<i32, Queue>,
    in_flight: Vec<(Rc<Request>, Vec<Batch>)>,
    producer_id: ProducerId,
    closing: bool,
    has_failed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ProducerId {
    NotNeeded,
    Missing,
    Requested,
    Known(i64),
}

impl Producer {
    pub(crate) fn new(
        host: Name,
        topic: Name,
        config: ProducerConfig,
        workload: Workload,
        dice: Dice,
    ) -> Producer {
        Producer {
            producer_id: if config.idempotent {
                ProducerId::Missing
            } else {
                ProducerId::NotNeeded
            },
            host,
            topic,
            config,
            workload,
            partitioner: Partitioner::new(dice),
            blocked: None,
            queues: Map::new(),
            in_flight: Vec::new(),
            closing: false,
            has_failed: false,
        }
    }

    pub(crate) fn close(&mut self) {
        self.closing = true;
    }

    pub(crate) fn poll(&mut self, cluster: &mut Cluster, fx: &mut ClientEffects) {
        loop {
            self.send_ready_batches(cluster, fx);
            if !self.accept_record(cluster, fx) {
                break;
            }
        }
        if self.closing && self.is_drained() {
            fx.exit(self.has_failed.into());
        }
    }

    fn is_drained(&self) -> bool {
        self.blocked.is_none() && self.queues.values().all(Queue::is_empty)
    }

    /// Says whether a record was queued or failed, after which another may be due.
    fn accept_record(&mut self, cluster: &mut Cluster, fx: &mut ClientEffects) -> bool {
        let Some((record, since)) =
            self.blocked.take().or_else(|| Some((self.next_record(fx)?, fx.now())))
        else {
            return false;
        };
        let wanted = self.workload.partition();
        let deadline = since + self.config.max_block;
        let error = if cluster.state(wanted.unwrap_or(0)).is_some() {
            let partition = wanted.unwrap_or_else(|| {
                self.partitioner.choose(&record, self.config.batch_size, cluster)
            });
            let record = Record { timestamp: fx.now().timestamp(), ..record };
            fx.emit(ClientEvent::Sent {
                partition: TopicPartition::new(&self.topic, partition),
                record: record.clone(),
            });
            let format = cluster.profile.record_format;
            self.queues.entry(partition).or_default().append(
                record,
                format,
                &self.config,
                fx.now(),
            );
            return true;
        } else if cluster.topic_error == Some(ErrorCode::InvalidTopicException) {
            SendError::Broker(ErrorCode::InvalidTopicException)
        } else if fx.now() >= deadline {
            SendError::NoMetadata(self.metadata_timeout(wanted, cluster))
        } else {
            cluster.mark_stale();
            fx.at(deadline, Timer::GiveUp);
            self.blocked = Some((record, since));
            return false;
        };
        self.give_up(vec![record], error, fx);
        true
    }

    fn next_record(&mut self, fx: &mut ClientEffects) -> Option<Record> {
        let gap = self.workload.gap();
        let is_due =
            if gap.is_some() { !Timer::NextRecord.is_running(fx) } else { self.is_drained() };
        if self.closing || !is_due {
            return None;
        }
        gap.into_iter().for_each(|gap| fx.after(gap, Timer::NextRecord));
        let record = self.workload.next_record(&self.host, fx.now());
        self.closing = record.is_none();
        record
    }

    fn metadata_timeout(&self, partition: Option<i32>, cluster: &Cluster) -> String {
        let (topic, waited, count) =
            (&self.topic, self.config.max_block.0, cluster.partitions.len());
        let missing = match partition.filter(|_| count > 0) {
            Some(partition) => {
                format!("Partition {partition} of topic {topic} with partition count {count} is")
            }
            None => format!("Topic {topic}"),
        };
        cluster.profile.dialect.pick(
            format!("Failed to update metadata after {waited} ms."),
            format!("{missing} not present in metadata after {waited} ms."),
        )
    }

    fn give_up(&mut self, records: Vec<Record>, error: SendError, fx: &mut ClientEffects) {
        self.has_failed = true;
        fx.emit(ClientEvent::SendFailed { topic: self.topic.clone(), records, error });
    }
}
