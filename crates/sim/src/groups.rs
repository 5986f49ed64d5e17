//! Consumer groups as their coordinators have them.

use tideline_base::{Map, Name};
use tideline_broker::{Group, groups_in};
use tideline_protocol::{BrokerId, Offset, TopicPartition, coordinator_partition};

use crate::World;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GroupInfo {
    /// Absent while no broker is serving the group. It is then as the offsets log has it.
    pub coordinator: Option<BrokerId>,
    pub group: Group,
}

impl World {
    pub fn groups(&self) -> Map<Name, GroupInfo> {
        let offsets_partitions = || self.partitions().iter().filter(|(name, _)| name.is_internal());
        let count = offsets_partitions().count() as u32;
        let mut groups = Map::new();
        for (partition, info) in offsets_partitions() {
            let holder = info.state.leader.iter().chain(&info.state.isr).chain(&info.ar).next();
            let Some(machine) = holder.and_then(|id| self.broker(*id)) else { continue };
            let Some(stored) = machine.replica(partition) else { continue };
            let (coordinator, found): (_, Vec<(Name, Group)>) = match machine.broker() {
                Some(broker) if stored.is_leader() => {
                    let here = broker.groups().filter(|(name, _)| {
                        coordinator_partition(name, count) == partition.partition
                    });
                    (
                        machine.broker_id,
                        here.map(|(name, group)| (name.clone(), group.clone())).collect(),
                    )
                }
                _ => (None, groups_in(stored.replica, stored.disk).into_tuple_vec()),
            };
            for (name, group) in found {
                groups.insert(name, GroupInfo { coordinator, group });
            }
        }
        groups
    }

    /// How far the group's committed offset is behind the leader's HW, as Kafka's tool counts it.
    /// With nothing committed, the whole log is lag.
    pub fn lag(&self, group: &Group, partition: &TopicPartition) -> Option<i64> {
        let leader = self.leader_replica(partition)?;
        let committed: Offset =
            group.offsets.get(partition).map_or(leader.start(), |committed| committed.offset);
        Some((leader.hw() - committed).max(0))
    }

    /// The partitions of every topic that the group is assigned or has committed to.
    pub fn partitions_read_by(&self, group: &Group) -> Vec<TopicPartition> {
        let touched = || {
            group.offsets.keys().chain(group.members.iter().flat_map(|member| &member.assignment))
        };
        let is_read =
            |partition: &&TopicPartition| touched().any(|other| other.topic == partition.topic);
        self.partitions().keys().filter(is_read).cloned().collect()
    }
}
