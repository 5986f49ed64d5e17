//! Consumer groups, as their coordinators or ZooKeeper have them.

use tideline_base::{Map, Name, Time};
use tideline_broker::{Group, groups_in};
use tideline_protocol::consumer_znodes::{self as paths, Registration};
use tideline_protocol::{
    Assignor, BrokerId, GroupState, Offset, TopicPartition, coordinator_partition,
};

use crate::World;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GroupInfo {
    pub name: Name,
    /// Absent for a group of old consumers, which has only its znodes.
    pub coordination: Option<Coordination>,
    /// With a coordinator, the first is the group's leader.
    pub members: Vec<MemberInfo>,
    pub committed: Map<TopicPartition, Offset>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Coordination {
    /// Absent while no broker is serving the group. It is then as the offsets log has it.
    pub coordinator: Option<BrokerId>,
    pub offsets_partition: TopicPartition,
    pub state: GroupState,
    pub generation: i32,
    pub assignor: Option<Assignor>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemberInfo {
    pub id: Name,
    /// The machine that it runs on.
    pub host: Name,
    pub topics: Vec<Name>,
    pub assignment: Vec<TopicPartition>,
    pub last_heard: Time,
    pub expires_at: Time,
    /// Whether the coordinator holds its JoinGroup or SyncGroup.
    pub is_waiting: bool,
}

impl GroupInfo {
    fn coordinated(
        name: &Name,
        group: &Group,
        coordinator: Option<BrokerId>,
        offsets_partition: &TopicPartition,
    ) -> GroupInfo {
        let members = group.members.iter().map(|member| MemberInfo {
            id: member.id.clone(),
            host: member.client_host.clone(),
            topics: member.subscription.topics.clone(),
            assignment: member.assignment.clone(),
            last_heard: member.last_heard,
            expires_at: member.last_heard + member.session_timeout,
            is_waiting: member.is_waiting(),
        });
        let offsets = group.offsets.iter().map(|(of, it)| (of.clone(), it.committed.offset));
        GroupInfo {
            name: name.clone(),
            coordination: Some(Coordination {
                coordinator,
                offsets_partition: offsets_partition.clone(),
                state: group.state,
                generation: group.generation,
                assignor: group.assignor,
            }),
            members: members.collect(),
            committed: Map::from_iter(offsets),
        }
    }

    fn reads(&self, topic: &Name) -> bool {
        let assigned = self.members.iter().flat_map(|member| &member.assignment);
        self.committed.keys().chain(assigned).any(|partition| partition.topic == *topic)
    }
}

impl World {
    /// The two kinds of group know nothing of each other. Where both have a name, the old
    /// consumers' group is listed as `NAME@zookeeper`.
    pub fn groups(&self) -> Map<Name, GroupInfo> {
        let mut groups = self.coordinated_groups();
        for name in self.kafka_children(paths::ROOT) {
            let is_taken = groups.contains_key(&name);
            let key = if is_taken { format!("{name}@zookeeper").into() } else { name.clone() };
            groups.insert(key, self.zookeeper_group(name));
        }
        groups
    }

    fn coordinated_groups(&self) -> Map<Name, GroupInfo> {
        let offsets_partitions = || self.partitions().iter().filter(|(name, _)| name.is_internal());
        let count = offsets_partitions().count() as u32;
        let mut groups = Map::new();
        for (partition, info) in offsets_partitions() {
            let holder = info.state.leader.iter().chain(&info.state.isr).chain(&info.ar).next();
            let Some(machine) = holder.and_then(|id| self.broker(*id)) else { continue };
            let Some(stored) = machine.replica(partition) else { continue };
            let mut add = |name: &Name, group: &Group, coordinator| {
                groups.insert(
                    name.clone(),
                    GroupInfo::coordinated(name, group, coordinator, partition),
                );
            };
            match machine.broker() {
                Some(broker) if stored.is_leader() => broker
                    .groups()
                    .filter(|(name, _)| coordinator_partition(name, count) == partition.partition)
                    .for_each(|(name, group)| add(name, group, machine.broker_id)),
                _ => groups_in(stored.replica, stored.disk)
                    .iter()
                    .for_each(|(name, group)| add(name, group, None)),
            }
        }
        groups
    }

    fn kafka_children(&self, path: &str) -> Vec<Name> {
        self.ensemble.tree().children(&format!("{}{path}", self.chroot()))
    }

    /// Each partition below a group's `owners` or `offsets`, with its znode's data.
    fn partition_znodes(&self, group: &str, folder: &str) -> Vec<(TopicPartition, Name)> {
        let (folder, mut found) = (format!("{}/{group}/{folder}", paths::ROOT), Vec::new());
        for topic in self.kafka_children(&folder) {
            for child in self.kafka_children(&format!("{folder}/{topic}")) {
                let znode = self.kafka_znode(&format!("{folder}/{topic}/{child}"));
                let partition = child.parse().ok().map(|index| TopicPartition::new(&topic, index));
                found.extend(partition.zip(znode.and_then(|znode| znode.data.clone())));
            }
        }
        found
    }

    fn zookeeper_group(&self, name: Name) -> GroupInfo {
        let owners = Map::from_iter(self.partition_znodes(&name, "owners"));
        let member = |id: Name| {
            let znode = self.kafka_znode(&paths::id(&name, &id))?;
            let session = self.ensemble.session(znode.stat.ephemeral_owner?)?;
            let topics = match znode.data.as_deref().and_then(Registration::decode)? {
                Registration::Static(topics) => topics,
                Registration::WhiteList(pattern) => vec![pattern],
                _ => Vec::new(),
            };
            let thread = format!("{id}-0");
            Some(MemberInfo {
                id,
                host: session.host.clone(),
                topics,
                assignment: owners.keys_where(|_, owner| **owner == thread),
                last_heard: session.last_heard,
                expires_at: session.expires_at(),
                is_waiting: false,
            })
        };
        let offsets = self.partition_znodes(&name, "offsets").into_iter();
        GroupInfo {
            coordination: None,
            members: self
                .kafka_children(&paths::ids(&name))
                .into_iter()
                .filter_map(member)
                .collect(),
            committed: Map::from_iter(
                offsets
                    .filter_map(|(partition, text)| Some((partition, Offset(text.parse().ok()?)))),
            ),
            name,
        }
    }

    /// How far the group's committed offset is behind the leader's HW, as Kafka's tool counts it.
    /// With nothing committed, the whole log is lag.
    pub fn lag(&self, group: &GroupInfo, partition: &TopicPartition) -> Option<i64> {
        let leader = self.leader_replica(partition)?;
        let committed = group.committed.get(partition).copied().unwrap_or(leader.start());
        Some(leader.hw().0.saturating_sub(committed.0.max(0)).max(0))
    }

    /// The partitions of every topic that the group is assigned or has committed to.
    pub fn partitions_read_by(&self, group: &GroupInfo) -> Vec<TopicPartition> {
        self.partitions().keys_where(|partition, _| group.reads(&partition.topic))
    }
}
