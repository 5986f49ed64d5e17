//! The partitions as ZooKeeper holds them, kept decoded so that looking is cheap.

use tideline_base::{Map, Name};
use tideline_protocol::{BrokerId, LeaderAndIsr, LeaderEpoch, TopicPartition, znodes};
use tideline_zookeeper::Tree;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionInfo {
    pub ar: Vec<BrokerId>,
    /// Without a state znode: no leader, epoch −1 and an empty ISR.
    pub state: LeaderAndIsr,
}

impl PartitionInfo {
    pub fn osr(&self) -> Vec<BrokerId> {
        self.ar.iter().copied().filter(|broker| !self.state.isr.contains(broker)).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PartitionDirectory(
    pub(crate) Map<TopicPartition, PartitionInfo>,
    pub(crate) Name,
);

impl PartitionDirectory {
    pub(crate) fn znode_changed(&mut self, path: &str, tree: &Tree) -> Option<()> {
        let names: Vec<&str> = path.strip_prefix(znodes::TOPICS)?.split('/').collect();
        let znode = tree.get(path)?;
        let data = znode.data.as_deref()?;
        match names[..] {
            ["", topic] => {
                let topic = Name::from(topic);
                for (index, ar) in (0..).zip(znodes::decode_topic(data)?.replicas) {
                    let state =
                        LeaderAndIsr { leader_epoch: LeaderEpoch(-1), ..LeaderAndIsr::default() };
                    let new = PartitionInfo { ar: Vec::new(), state };
                    self.0.entry(TopicPartition::new(&topic, index)).or_insert(new).ar = ar;
                }
            }
            ["", topic, "partitions", index, "state"] => {
                let partition =
                    TopicPartition { topic: topic.into(), partition: index.parse().ok()? };
                self.0.get_mut(&partition)?.state = znodes::decode_state(data, znode.stat.version)?;
            }
            _ => {}
        }
        Some(())
    }
}
