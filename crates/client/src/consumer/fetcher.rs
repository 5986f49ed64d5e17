//! Finding where to read in each partition, and reading.

use tideline_base::MapExt;
use tideline_protocol::{
    BrokerId, Committed, Dialect, ErrorCode, Exchange, FetchPartition, FetchRequest, Fetched,
    LeaderEpoch, Offset, OffsetSpec, Request, Response, TopicPartition,
};

use super::Consumer;
use crate::admin::fail;
use crate::cluster::{Cluster, Peer, RETRY_BACKOFF};
use crate::timer::Timer;
use crate::{ClientEffects, ClientEvent, PositionCause};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cursor {
    NeedsCommitted,
    NeedsReset,
    /// `checked_in` is the leader epoch in which the position is known to lie on the leader's log.
    At {
        position: Committed,
        checked_in: Option<LeaderEpoch>,
    },
}

impl Cursor {
    pub(super) fn at(position: Committed) -> Cursor {
        Cursor::At { position, checked_in: None }
    }

    pub(super) fn position(&self) -> Option<Committed> {
        match self {
            Cursor::At { position, .. } => Some(*position),
            _ => None,
        }
    }
}

impl Consumer {
    pub(super) fn poll_leaders(&mut self, cluster: &mut Cluster, fx: &mut ClientEffects) {
        for partition in self.cursors.keys_where(|_, cursor| *cursor != Cursor::NeedsCommitted) {
            if self.cursors[&partition] == Cursor::NeedsReset
                && self.config.auto_offset_reset.is_none()
            {
                let message = format!(
                    "Undefined offset with no reset policy for partition: {}-{partition}",
                    self.topic
                );
                return fail(message, fx);
            }
            if let Some(leader) = cluster.leader(partition)
                && cluster.can_send(leader, 1, fx)
                && !Timer::FetchBackoff(Peer::Broker(leader)).is_running(fx)
            {
                cluster.send(
                    leader,
                    self.next_request(leader, cluster),
                    self.config.request_timeout,
                    fx,
                );
            }
        }
    }

    fn next_request(&self, leader: BrokerId, cluster: &Cluster) -> Request {
        let (mut resets, mut checks, mut partitions) = (Vec::new(), Vec::new(), Vec::new());
        for (index, cursor) in self.cursors.iter() {
            let Some(state) = cluster.state(*index).filter(|state| state.leader == Some(leader))
            else {
                continue;
            };
            let partition = TopicPartition::new(&self.topic, *index);
            let current_leader_epoch =
                cluster.profile.fences_by_leader_epoch.then_some(state.leader_epoch);
            match *cursor {
                Cursor::NeedsCommitted => {}
                Cursor::NeedsReset => {
                    resets.extend(self.config.auto_offset_reset.map(|spec| (partition, spec)))
                }
                Cursor::At {
                    position: Committed { leader_epoch: Some(epoch), .. },
                    checked_in,
                } if checked_in != current_leader_epoch => checks.push((partition, epoch)),
                Cursor::At { position: Committed { offset, .. }, .. } => {
                    partitions.push(FetchPartition {
                        partition,
                        offset,
                        current_leader_epoch,
                        last_fetched_epoch: None,
                    })
                }
            }
        }
        if !resets.is_empty() {
            return Request::ListOffsets { replica: None, partitions: resets };
        }
        if !checks.is_empty() {
            return Request::OffsetForLeaderEpoch(checks);
        }
        Request::Fetch(FetchRequest {
            replica: None,
            max_wait: self.config.fetch_max_wait,
            min_bytes: self.config.fetch_min_bytes,
            partition_max_bytes: self.config.max_partition_fetch_bytes,
            partitions,
        })
    }

    pub(super) fn leader_answered(
        &mut self,
        exchange: Exchange<Peer>,
        cluster: &mut Cluster,
        fx: &mut ClientEffects,
    ) {
        if !self.may_read(cluster) {
            return;
        }
        let mut has_failed = exchange.result.is_err();
        match (&*exchange.request, exchange.result) {
            (Request::Fetch(fetch), Ok(Response::Fetch(answers))) => {
                for (asked, (_, answer)) in fetch.partitions.iter().zip(answers) {
                    has_failed |=
                        self.take_records(asked, answer, cluster.profile.dialect, fx).is_err();
                }
            }
            (_, Ok(Response::ListOffsets(answers))) => {
                for (partition, answer) in answers {
                    has_failed |= answer.map(|offset| self.reset(partition, offset, fx)).is_err();
                }
            }
            (_, Ok(Response::OffsetForLeaderEpoch(answers))) => {
                for (partition, answer) in answers {
                    has_failed |=
                        answer.map(|end| self.check_position(partition, end, cluster, fx)).is_err();
                }
            }
            _ => {}
        }
        if has_failed {
            cluster.mark_stale();
            fx.after(RETRY_BACKOFF, Timer::FetchBackoff(exchange.peer));
        }
    }

    fn take_records(
        &mut self,
        asked: &FetchPartition,
        answer: Result<Fetched, ErrorCode>,
        dialect: Dialect,
        fx: &mut ClientEffects,
    ) -> Result<(), ErrorCode> {
        // The partition may have changed hands, or position, since the fetch was sent.
        let is_current = |cursor: &&mut Cursor| {
            cursor.position().is_some_and(|position| position.offset == asked.offset)
        };
        let Some(cursor) = self.cursors.get_mut(&asked.partition.partition).filter(is_current)
        else {
            return Ok(());
        };
        if matches!(answer, Err(ErrorCode::OffsetOutOfRange)) {
            *cursor = Cursor::NeedsReset;
            return Ok(());
        }
        let (mut records, mut damaged) = (Vec::new(), None);
        for batch in answer?.records.batches() {
            if self.config.check_crcs && !batch.checksum_matches() {
                damaged = Some(batch.base_offset());
                break;
            }
            records.extend(batch.records().filter(|record| record.offset >= asked.offset));
            let position =
                Committed { offset: batch.last_offset() + 1, leader_epoch: batch.leader_epoch() };
            *cursor = Cursor::At { position, checked_in: asked.current_leader_epoch };
        }
        if !records.is_empty() {
            fx.emit(ClientEvent::Received { partition: asked.partition.clone(), records });
        }
        // The exception ends the console consumer, whose position stays before the damage.
        if let Some(offset) = damaged {
            let (unit, partition) = (dialect.pick("Record", "Record batch"), &asked.partition);
            fail(
                format!(
                    "{unit} for partition {partition} at offset {offset} is invalid, cause: Record is corrupt"
                ),
                fx,
            );
        }
        Ok(())
    }

    fn reset(&mut self, partition: TopicPartition, offset: Offset, fx: &mut ClientEffects) {
        if let Some(cursor @ Cursor::NeedsReset) = self.cursors.get_mut(&partition.partition) {
            *cursor = Cursor::at(Committed { offset, leader_epoch: None });
            let cause = match self.config.auto_offset_reset {
                Some(OffsetSpec::Earliest) => PositionCause::ResetToEarliest,
                _ => PositionCause::ResetToLatest,
            };
            fx.emit(ClientEvent::Positioned { partition, offset, cause });
        }
    }

    /// If the epoch of its last record ends earlier on the new leader, it goes back to there.
    fn check_position(
        &mut self,
        partition: TopicPartition,
        end: Option<(LeaderEpoch, Offset)>,
        cluster: &Cluster,
        fx: &mut ClientEffects,
    ) {
        let Some(cursor) = self.cursors.get_mut(&partition.partition) else { return };
        let Cursor::At { position, checked_in } = cursor else { return };
        *checked_in = cluster.state(partition.partition).map(|state| state.leader_epoch);
        match end {
            Some((epoch, offset)) if offset < position.offset => {
                *position = Committed { offset, leader_epoch: Some(epoch) };
                fx.emit(ClientEvent::Positioned {
                    partition,
                    offset,
                    cause: PositionCause::LogTruncated,
                });
            }
            Some(_) => {}
            None => *cursor = Cursor::NeedsReset,
        }
    }
}
