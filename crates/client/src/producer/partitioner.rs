//! Which partition a record goes to.

use tideline_base::Dice;
use tideline_protocol::{Record, key_partition};

use crate::cluster::Cluster;

#[derive(Clone, Debug)]
pub(super) struct Partitioner {
    dice: Dice,
    turn: u64,
    /// The sticky partition, and the bytes that it has had.
    sticky: Option<(i32, usize)>,
}

impl Partitioner {
    pub(super) fn new(mut dice: Dice) -> Partitioner {
        Partitioner { turn: dice.below(1 << 31), dice, sticky: None }
    }

    /// A key counts every partition, leaderless or not, so that it always lands in one place.
    pub(super) fn choose(&mut self, record: &Record, batch_size: usize, cluster: &Cluster) -> i32 {
        let count = cluster.partitions.len() as u32;
        if let Some(key) = &record.key {
            return key_partition(key, count);
        }
        let mut candidates: Vec<i32> = (0..count as i32).collect();
        if cluster.partitions.iter().any(|state| state.leader.is_some()) {
            candidates.retain(|index| cluster.partitions[*index as usize].leader.is_some());
        }
        if !cluster.profile.sticky_partitioning {
            self.turn += 1;
            return candidates[(self.turn % candidates.len() as u64) as usize];
        }
        // A topic that was deleted may have come back smaller.
        let sticky = self.sticky.filter(|(partition, _)| *partition < count as i32);
        let (partition, bytes) =
            sticky.unwrap_or_else(|| (candidates[self.dice.index(candidates.len())], 0));
        let format = cluster.profile.record_format;
        let bytes = bytes + format.batch_overhead() + record.size_in(format, record.timestamp, 0);
        self.sticky = (bytes < batch_size).then_some((partition, bytes));
        partition
    }
}
