//! The partitions as ZooKeeper holds them, kept decoded so that looking is cheap.

use tideline_base::{Map, Name};
use tideline_protocol::placement::MOST_REPLICAS;
use tideline_protocol::{BrokerId, LeaderAndIsr, LeaderEpoch, TopicPartition, znodes};
use tideline_zookeeper::{Change, ChangeKind, Op, Tree};

#[derive(Clone, Debug, PartialEq, Eq)]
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
pub(crate) struct PartitionDirectory {
    pub(crate) partitions: Map<TopicPartition, PartitionInfo>,
    pub(crate) replica_count: usize,
    /// Of the first cluster to appear in the tree. Others, under other chroots, are not followed.
    pub(crate) chroot: Option<Name>,
}

/// What the auditor must know as soon as ZooKeeper does.
pub(crate) enum News {
    Topic(Name),
    UncleanElection(TopicPartition),
}

fn no_state() -> LeaderAndIsr {
    LeaderAndIsr { leader_epoch: LeaderEpoch(-1), ..LeaderAndIsr::default() }
}

impl PartitionDirectory {
    /// Every topic and reassignment passes through ZooKeeper, whoever asked for it. A broker only
    /// rewrites a topic for a change that has been let through already.
    pub(crate) fn would_overflow(&self, op: &Op, is_from_broker: bool) -> bool {
        let added = match op {
            Op::Create { path, data: Some(data), .. } if is_from_broker => {
                self.added_by_topic(path, data)
            }
            _ if is_from_broker => None,
            Op::Create { path, data: Some(data), .. }
            | Op::SetData { path, data: Some(data), .. } => {
                match path.ends_with(znodes::REASSIGNMENT) {
                    true => self.added_by_plan(data),
                    false => self.added_by_topic(path, data),
                }
            }
            _ => None,
        };
        added.is_some_and(|added| added > 0 && self.replica_count + added > MOST_REPLICAS as usize)
    }

    pub(crate) fn of_topic(&self, topic: &str) -> &[(TopicPartition, PartitionInfo)] {
        let all = self.partitions.as_slice();
        let rest = &all[all.partition_point(|(name, _)| *name.topic < *topic)..];
        &rest[..rest.partition_point(|(name, _)| *name.topic == *topic)]
    }

    fn replicas_of(&self, topic: &str) -> usize {
        self.of_topic(topic).iter().map(|(_, info)| info.ar.len()).sum()
    }

    fn added_by_topic(&self, path: &str, data: &str) -> Option<usize> {
        let topic =
            path.split_once(znodes::TOPICS)?.1.strip_prefix('/').filter(|it| !it.contains('/'))?;
        let wanted: usize = znodes::decode_topic(data)?.replicas.iter().map(Vec::len).sum();
        wanted.checked_sub(self.replicas_of(topic))
    }

    fn added_by_plan(&self, data: &str) -> Option<usize> {
        let added = |(partition, target): &(TopicPartition, Vec<BrokerId>)| {
            let ar = &self.partitions.get(partition)?.ar;
            Some(target.iter().filter(|broker| !ar.contains(broker)).count())
        };
        Some(znodes::decode_reassignment(data)?.iter().filter_map(added).sum())
    }

    pub(crate) fn znode_changed(&mut self, change: &Change, tree: &Tree) -> Option<News> {
        let (chroot, below) = change.path.split_once(znodes::TOPICS)?;
        if **self.chroot.get_or_insert_with(|| chroot.into()) != *chroot {
            return None;
        }
        let znode = tree.get(&change.path);
        let data = znode.and_then(|znode| znode.data.as_deref()).unwrap_or_default();
        match below.split('/').collect::<Vec<_>>()[..] {
            ["", topic] if znode.is_none() => {
                self.replica_count -= self.replicas_of(topic);
                self.partitions.retain(|name, _| &*name.topic != topic)
            }
            ["", topic] if change.kind != ChangeKind::ChildrenChanged => {
                let topic = Name::from(topic);
                let replicas = znodes::decode_topic(data)?.replicas;
                self.replica_count -= self.replicas_of(&topic);
                self.replica_count += replicas.iter().map(Vec::len).sum::<usize>();
                // A controller that is moving replicas can overwrite partitions that were just added.
                if self.of_topic(&topic).len() > replicas.len() {
                    self.partitions.retain(|name, _| {
                        name.topic != topic || (name.partition as usize) < replicas.len()
                    });
                }
                for (index, ar) in (0..).zip(replicas) {
                    let new = PartitionInfo { ar: Vec::new(), state: no_state() };
                    self.partitions.entry(TopicPartition::new(&topic, index)).or_insert(new).ar =
                        ar;
                }
                return (change.kind == ChangeKind::Created).then_some(News::Topic(topic));
            }
            ["", topic, "partitions", index, "state"] => {
                let partition =
                    TopicPartition { topic: topic.into(), partition: index.parse().ok()? };
                let state = znode.and_then(|znode| znodes::decode_state(data, znode.stat.version));
                let info = self.partitions.get_mut(&partition)?;
                let before = std::mem::replace(&mut info.state, state.unwrap_or_else(no_state));
                let is_outsider =
                    info.state.leader.is_some_and(|leader| !before.isr.contains(&leader));
                return (is_outsider && before.leader_epoch.0 >= 0)
                    .then_some(News::UncleanElection(partition));
            }
            _ => {}
        }
        None
    }
}
