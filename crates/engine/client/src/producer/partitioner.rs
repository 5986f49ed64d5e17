//! Which partition a record goes to.

use tideline_base::{Dice, Map};
use tideline_protocol::{LeaderAndIsr, Record, key_partition};

use super::{ProducerConfig, Queue};

#[derive(Clone, Debug)]
pub(super) struct Partitioner {
    dice: Dice,
    is_sticky: bool,
    turn: u64,
    /// The sticky partition, and the bytes that it has had.
    pub(super) sticky: Option<(i32, usize)>,
}

impl Partitioner {
    pub(super) fn new(mut dice: Dice, is_sticky: bool) -> Partitioner {
        Partitioner { turn: dice.below(1 << 31), dice, is_sticky, sticky: None }
    }

    /// A key counts every partition, leaderless or not, so that it always lands in one place.
    pub(super) fn by_key(record: &Record, count: usize, config: &ProducerConfig) -> Option<i32> {
        let key = record.key.as_ref().filter(|_| !config.ignores_keys)?;
        Some(key_partition(key, count as u32))
    }

    pub(super) fn without_key(
        &mut self,
        partitions: &[LeaderAndIsr],
        queues: &Map<i32, Queue>,
        config: &ProducerConfig,
    ) -> i32 {
        let mut candidates: Vec<i32> = (0..partitions.len() as i32).collect();
        if partitions.iter().any(|state| state.leader.is_some()) {
            candidates.retain(|index| partitions[*index as usize].leader.is_some());
        }
        if !self.is_sticky {
            self.turn += 1;
            return candidates[(self.turn % candidates.len() as u64) as usize];
        }
        if let Some((partition, bytes)) = self.sticky {
            let is_filling = queues.get(&partition).is_some_and(Queue::has_open_batch);
            let limit = config.batch_size * if is_filling { 2 } else { 1 };
            // A topic that was deleted may have come back smaller.
            if bytes < limit && (partition as usize) < partitions.len() {
                return partition;
            }
        }
        // The shorter a partition's queue, the likelier it is.
        let queued = |index: &i32| {
            queues.get(index).filter(|_| config.is_adaptive).map_or(0, |it| it.waiting.len())
        };
        let longest = candidates.iter().map(queued).max().unwrap_or(0);
        let weight = |index: &i32| longest + 1 - queued(index);
        let mut ticket = self.dice.index(candidates.iter().map(weight).sum());
        let chosen = candidates
            .iter()
            .find(|index| ticket.checked_sub(weight(index)).map(|rest| ticket = rest).is_none());
        self.sticky.insert((chosen.copied().unwrap_or(0), 0)).0
    }

    pub(super) fn count_keyless(&mut self, appended: usize) {
        self.sticky.iter_mut().for_each(|(_, bytes)| *bytes += appended);
    }
}
