//! The consumer: it pulls committed records from leaders, for the partitions that its group
//! gave it.

mod assignor;
mod config;
mod fetcher;
mod membership;

pub use config::ConsumerConfig;
use fetcher::Cursor;
use membership::GroupLink;
use tideline_base::{Dice, Map, MapExt, Millis, Name};
use tideline_protocol::{Committed, Exchange, Offset, Request, TopicPartition};

use crate::ClientEffects;
use crate::cluster::{Cluster, Peer};
use crate::timer::Timer;

const CLOSE_TIMEOUT: Millis = Millis::seconds(30);

#[derive(Clone, Debug)]
pub struct Consumer {
    host: Name,
    topic: Name,
    config: ConsumerConfig,
    group: Option<GroupLink>,
    cursors: Map<i32, Cursor>,
    closing: bool,
}

impl Consumer {
    pub(crate) fn new(
        host: Name,
        topic: Name,
        config: ConsumerConfig,
        mut dice: Dice,
        fx: &mut ClientEffects,
    ) -> Consumer {
        let invented = || {
            config
                .partition
                .is_none()
                .then(|| format!("console-consumer-{}", dice.below(100_000)).into())
        };
        let group = config
            .group
            .clone()
            .or_else(invented)
            .map(|name| GroupLink::new(name, config.partition.is_none()));
        let mut consumer =
            Consumer { host, topic, group, cursors: Map::new(), closing: false, config };
        consumer.assign(consumer.config.partition, fx);
        consumer
    }

    pub fn group(&self) -> Option<&Name> {
        self.group.as_ref().map(GroupLink::name)
    }

    /// What it believes it owns, and the next offset of each once it knows.
    pub fn positions(&self) -> impl Iterator<Item = (TopicPartition, Option<Offset>)> {
        let position = |cursor: &Cursor| cursor.position().map(|position| position.offset);
        self.cursors.iter().map(move |(index, cursor)| {
            (TopicPartition::new(&self.topic, *index), position(cursor))
        })
    }

    fn assign(&mut self, partitions: impl IntoIterator<Item = i32>, fx: &mut ClientEffects) {
        let cursor = if self.group.is_some() { Cursor::NeedsCommitted } else { Cursor::NeedsReset };
        self.cursors = Map::from_pairs(partitions.into_iter().map(|partition| (partition, cursor)));
        self.schedule_auto_commit(fx);
    }

    fn schedule_auto_commit(&self, fx: &mut ClientEffects) {
        if let Some(interval) = self.config.auto_commit_interval {
            fx.after(interval, Timer::AutoCommit);
        }
    }

    /// Empty unless auto-commit is on.
    fn offsets_to_commit(&self) -> Vec<(TopicPartition, Committed)> {
        let entry = |(index, cursor): (&i32, &Cursor)| {
            Some((TopicPartition::new(&self.topic, *index), cursor.position()?))
        };
        self.cursors
            .iter()
            .filter(|_| self.config.auto_commit_interval.is_some())
            .filter_map(entry)
            .collect()
    }

    pub(crate) fn close(&mut self, fx: &mut ClientEffects) {
        if !std::mem::replace(&mut self.closing, true) {
            fx.after(CLOSE_TIMEOUT, Timer::GiveUp);
        }
    }

    pub(crate) fn poll(&mut self, cluster: &mut Cluster, fx: &mut ClientEffects) {
        if self.closing && !Timer::GiveUp.is_running(fx) {
            return fx.exit(0);
        }
        self.poll_group(cluster, fx);
        if self.may_read(cluster) {
            self.poll_leaders(cluster, fx);
        }
    }

    fn may_read(&self, cluster: &Cluster) -> bool {
        !self.closing
            && self.group.as_ref().is_none_or(|group| group.allows_reading(&cluster.profile))
    }

    pub(crate) fn answered(
        &mut self,
        exchange: Exchange<Peer>,
        cluster: &mut Cluster,
        fx: &mut ClientEffects,
    ) {
        match *exchange.request {
            Request::Fetch(_) | Request::ListOffsets { .. } | Request::OffsetForLeaderEpoch(_) => {
                self.leader_answered(exchange, cluster, fx)
            }
            _ => self.coordinator_answered(exchange, cluster, fx),
        }
    }
}
