//! Consumer groups: each as its coordinator has it, with the consumers that mean to be in it.

use tideline_base::{Millis, Name, join};
use tideline_broker::{Group, GroupState, Member};
use tideline_client::Program;
use tideline_shell::value_text;
use tideline_sim::{GroupInfo, Machine, NodeState, World};

use super::NodeRef;
use crate::countdowns::time_left;
use crate::playground::Watch;

const RECENT_VALUES: usize = 3;
/// Longer than the default gap between heartbeats.
const SUSPICIOUS_SILENCE: Millis = Millis::seconds(4);

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GroupCard {
    /// Absent for consumers that read one partition on their own.
    pub name: Option<Name>,
    pub topic: Name,
    pub state: String,
    pub is_stable: bool,
    pub lag: Option<i64>,
    pub consumers: Vec<ConsumerCard>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConsumerCard {
    pub node: NodeRef,
    /// Its partitions, or why it has none.
    pub reads: String,
    pub received: usize,
    pub recent: Vec<String>,
    pub countdown: Option<String>,
}

pub(super) fn cards(world: &World, watch: &Watch) -> Vec<GroupCard> {
    let known = world.groups();
    let mut cards: Vec<GroupCard> = Vec::new();
    for machine in world.machines() {
        let Some(Program::Consume { topic, config }) = machine.program() else { continue };
        let name =
            machine.consumer().and_then(|consumer| consumer.group()).or(config.group.as_ref());
        let info = name.and_then(|name| known.get(name));
        let consumer = consumer_card(machine, info.map(|info| &info.group), world, watch);
        match cards.iter_mut().find(|card| card.name.as_ref() == name) {
            Some(card) => card.consumers.push(consumer),
            None => cards.push(GroupCard {
                name: name.cloned(),
                topic: topic.clone(),
                state: name.map(|_| describe(info, world)).unwrap_or_default(),
                is_stable: info.is_some_and(|info| {
                    info.coordinator.is_some() && info.group.state == GroupState::Stable
                }),
                lag: info.and_then(|info| total_lag(&info.group, world)),
                consumers: vec![consumer],
            }),
        }
    }
    cards
}

fn describe(info: Option<&GroupInfo>, world: &World) -> String {
    let Some(GroupInfo { coordinator: Some(coordinator), group, .. }) = info else {
        return "no coordinator".into();
    };
    let state = match group.state {
        GroupState::Stable => "stable",
        GroupState::Empty => "empty",
        _ => "rebalancing",
    };
    format!("{state} · coordinator {}", world.broker_name(*coordinator))
}

fn total_lag(group: &Group, world: &World) -> Option<i64> {
    let partitions =
        Some(world.partitions_read_by(group)).filter(|partitions| !partitions.is_empty())?;
    partitions.iter().map(|partition| world.lag(group, partition)).sum()
}

fn consumer_card(
    machine: &Machine,
    group: Option<&Group>,
    world: &World,
    watch: &Watch,
) -> ConsumerCard {
    let member = group
        .and_then(|group| group.members.iter().rfind(|member| member.client_id == machine.name));
    let owned: Vec<_> = match machine.consumer() {
        Some(consumer) => consumer.positions().map(|(partition, _)| partition).collect(),
        None => member.map(|member| member.assignment.clone()).unwrap_or_default(),
    };
    let reads = match owned.first() {
        Some(first) => {
            format!("{}-{}", first.topic, join(owned.iter().map(|owned| owned.partition), ", "))
        }
        None if machine.state() == NodeState::Down => String::new(),
        None if member.is_some()
            && group.is_some_and(|group| group.state == GroupState::Stable) =>
        {
            "idle: no partition left".into()
        }
        None => "joining…".into(),
    };
    let is_at_risk = |member: &&Member| {
        let is_silent = world.now().since(member.last_heard) > SUSPICIOUS_SILENCE
            && group.is_some_and(|group| group.state == GroupState::Stable);
        let is_orphan = watch.has_restarted_since(&machine.name, member.last_heard);
        member.client_id == machine.name
            && (machine.state() != NodeState::Up || is_silent || is_orphan)
            && member.last_heard + member.session_timeout > world.now()
    };
    let received = world.received_by(&machine.name);
    let recent = &received[received.len().saturating_sub(RECENT_VALUES)..];
    ConsumerCard {
        node: machine.into(),
        reads,
        received: received.len(),
        recent: recent.iter().map(|record| value_text(record).chars().take(80).collect()).collect(),
        countdown: group.and_then(|group| group.members.iter().find(is_at_risk)).map(|member| {
            format!(
                "session expires in {}",
                time_left(member.last_heard + member.session_timeout, world.now())
            )
        }),
    }
}
