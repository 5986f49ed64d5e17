//! ZooKeeper, the brokers, the producers and the wires between them.

use tideline_base::{Millis, Name, Time, join};
use tideline_client::{Program, Workload};
use tideline_protocol::{BrokerId, TopicPartition, znodes};
use tideline_sim::{Link, Machine, NodeId, NodeKind, NodeState, PartitionInfo, World};
use tideline_zookeeper::{ServerState, Session};

use super::{GroupCard, groups, time_left};
use crate::flights::drawn_name;

const MOST_CHIPS: usize = 9;
/// Beyond this, open connections are a thicket that says nothing, and only faults are drawn.
const MOST_OPEN_WIRES: usize = 32;
/// A healthy client pings every third of its session timeout.
const PING_SLACK: Millis = Millis(500);

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClusterView {
    /// Each server, and whether it leads the ensemble.
    pub zookeepers: Vec<(NodeRef, bool)>,
    pub has_quorum: bool,
    pub controller: Option<Name>,
    /// The children of `/brokers/ids`.
    pub registered: String,
    pub brokers: Vec<BrokerCard>,
    pub producers: Vec<ProducerCard>,
    pub groups: Vec<GroupCard>,
    pub wires: Vec<Wire>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeRef {
    pub name: Name,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    Up,
    Starting,
    Stopping,
    Paused,
    Down,
    PoweredOff,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BrokerCard {
    pub node: NodeRef,
    /// Whether it believes so. A zombie controller does too.
    pub is_controller: bool,
    pub is_zombie_controller: bool,
    pub is_isolated: bool,
    pub replicas: Vec<ReplicaChip>,
    /// Replicas beyond those listed, `__consumer_offsets` aside.
    pub more_replicas: usize,
    pub offsets_replicas: usize,
    pub countdown: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReplicaChip {
    pub partition: String,
    pub role: Role,
    pub leo: i64,
    pub is_focused: bool,
}

/// As ZooKeeper has it, except for a zombie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    Leader,
    InSync,
    OutOfSync,
    /// It believes that it leads, and ZooKeeper says otherwise.
    Zombie,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProducerCard {
    pub node: NodeRef,
    pub topic: Name,
    pub settings: String,
    pub sent: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wire {
    pub ends: [Name; 2],
    pub state: WireState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WireState {
    Open,
    Cut,
    /// With its delay.
    Slow(String),
}

impl From<&Machine> for NodeRef {
    fn from(machine: &Machine) -> NodeRef {
        let status = match (machine.state(), machine.broker()) {
            (NodeState::Paused, _) => Status::Paused,
            (NodeState::Down, _) if machine.has_power() => Status::Down,
            (NodeState::Down, _) => Status::PoweredOff,
            (NodeState::Up, Some(broker)) if broker.is_starting() => Status::Starting,
            (NodeState::Up, Some(broker)) if broker.is_stopping() => Status::Stopping,
            (NodeState::Up, _) => Status::Up,
        };
        NodeRef { name: machine.name.clone(), status }
    }
}

pub(super) fn role(broker: BrokerId, info: &PartitionInfo, believes_it_leads: bool) -> Role {
    match info.state.leader {
        Some(leader) if leader == broker => Role::Leader,
        _ if info.state.isr.contains(&broker) => Role::InSync,
        _ if believes_it_leads => Role::Zombie,
        _ => Role::OutOfSync,
    }
}

fn is_expiring(session: &Session, world: &World) -> bool {
    let is_up = world.find(&session.host).is_some_and(|machine| machine.state() == NodeState::Up);
    let is_silent = world.now().since(session.last_heard) > session.timeout / 3 + PING_SLACK;
    world.zookeeper().has_quorum() && (!is_up || is_silent)
}

/// Whether a broker's session is running out.
pub(crate) fn has_countdown(world: &World) -> bool {
    world.zookeeper().sessions().any(|session| is_expiring(session, world))
}

pub(super) fn view(world: &World, focus: Option<&TopicPartition>) -> ClusterView {
    let server = |machine: &Machine| match machine.kind {
        NodeKind::ZooKeeper { server } => {
            Some((machine.into(), world.zookeeper().server_state(server) == ServerState::Leading))
        }
        _ => None,
    };
    let brokers = || world.machines().filter(|machine| machine.is_broker());
    ClusterView {
        zookeepers: world.machines().filter_map(server).collect(),
        has_quorum: world.zookeeper().has_quorum(),
        controller: world.controller().map(|id| world.broker_name(id)),
        registered: join(world.zookeeper().tree().children(znodes::BROKER_IDS), " "),
        brokers: brokers().map(|machine| broker_card(machine, world, focus)).collect(),
        producers: world.machines().filter_map(|machine| producer_card(machine, world)).collect(),
        groups: groups::cards(world),
        wires: wires(world),
    }
}

fn broker_card(machine: &Machine, world: &World, focus: Option<&TopicPartition>) -> BrokerCard {
    let is_controller = machine.broker().is_some_and(|broker| broker.is_controller());
    let is_starting = machine.broker().is_some_and(|broker| broker.is_starting());
    let mut card = BrokerCard {
        node: machine.into(),
        is_controller,
        is_zombie_controller: is_controller
            && !is_starting
            && world.controller() != machine.broker_id,
        is_isolated: world.is_isolated(machine.id),
        replicas: Vec::new(),
        more_replicas: 0,
        offsets_replicas: 0,
        countdown: countdown(machine, world, focus),
    };
    let Some(id) = machine.broker_id else { return card };
    for (name, info) in world.partitions().iter().filter(|(_, info)| info.ar.contains(&id)) {
        let is_focused = Some(name) == focus;
        if name.is_internal() {
            card.offsets_replicas += 1;
        } else if card.replicas.len() >= MOST_CHIPS && !is_focused {
            card.more_replicas += 1;
        } else {
            let replica = machine.replica(name);
            let role = role(id, info, replica.is_some_and(|replica| replica.is_leader()));
            let leo = replica.map_or(0, |replica| replica.leo().0);
            card.replicas.push(ReplicaChip { partition: name.to_string(), role, leo, is_focused });
        }
    }
    card
}

fn countdown(machine: &Machine, world: &World, focus: Option<&TopicPartition>) -> Option<String> {
    let own = world
        .zookeeper()
        .sessions()
        .filter(|session| session.host == machine.name && is_expiring(session, world));
    if let Some(expiry) = own.map(Session::expires_at).min() {
        return Some(format!("session expires in {}", time_left(expiry, world.now())));
    }
    Some(match lag_deadline(machine, world, focus?)? {
        deadline if deadline > world.now() => {
            format!("counts as lagging in {}", time_left(deadline, world.now()))
        }
        _ => "leaves the ISR at the next check".to_owned(),
    })
}

/// Only for a follower that something keeps from its leader; a healthy one resets it constantly.
fn lag_deadline(follower: &Machine, world: &World, partition: &TopicPartition) -> Option<Time> {
    let leader = world.broker(world.partitions().get(partition)?.state.leader?)?;
    let is_hindered =
        follower.state() != NodeState::Up || world.link(leader.id, follower.id).is_cut;
    leader
        .broker()
        .filter(|_| is_hindered && leader.state() == NodeState::Up)?
        .lag_deadline(partition, follower.broker_id?)
}

fn producer_card(machine: &Machine, world: &World) -> Option<ProducerCard> {
    let Program::Produce { topic, config, workload: Workload::Steady { rate_per_1000s, .. } } =
        machine.program()?
    else {
        return None;
    };
    let rate = format!("{}.{:03}", rate_per_1000s / 1000, rate_per_1000s % 1000);
    let settings =
        format!("{}/s · acks={}", rate.trim_end_matches('0').trim_end_matches('.'), config.acks);
    Some(ProducerCard {
        node: machine.into(),
        topic: topic.clone(),
        settings,
        sent: world.sent_by(&machine.name),
    })
}

fn wires(world: &World) -> Vec<Wire> {
    let mut pairs: Vec<(NodeId, NodeId)> = Vec::new();
    for (one, other) in world.faulty_links().map(|(pair, _)| pair).chain(world.connected_pairs()) {
        let pair = (one.min(other), one.max(other));
        if one != other && !pairs.contains(&pair) {
            pairs.push(pair);
        }
    }
    let wire = |(one, other)| {
        let state = match world.link(one, other) {
            Link::HEALTHY => WireState::Open,
            link if link.is_cut => WireState::Cut,
            link => WireState::Slow(link.latency.to_string()),
        };
        Wire { ends: [drawn_name(one, world), drawn_name(other, world)], state }
    };
    let is_thicket = pairs.len() > MOST_OPEN_WIRES;
    pairs
        .into_iter()
        .map(wire)
        .filter(|wire| !is_thicket || wire.state != WireState::Open)
        .collect()
}
