//! A client's connections, and its picture of the cluster, which is only as new as its last look.

use std::rc::Rc;

use tideline_base::{Address, Dice, Map, MapExt, Millis, Name};
use tideline_protocol::{
    BrokerId, BrokerInfo, ErrorCode, Exchange, Failure, LeaderAndIsr, NetworkClient, Profile,
    Request, Response,
};

use crate::ClientEffects;
use crate::timer::Timer;

pub(crate) const RETRY_BACKOFF: Millis = Millis(100);
const RECONNECT_BACKOFF: Millis = Millis(50);
const METADATA_MAX_AGE: Millis = Millis::seconds(300);
pub(crate) const DEFAULT_REQUEST_TIMEOUT: Millis = Millis::seconds(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Peer {
    /// Bootstrap servers have negative ids.
    Broker(BrokerId),
    /// A connection of its own, so that a parked fetch cannot hold up a heartbeat.
    Coordinator,
}

#[derive(Clone, Debug)]
pub(crate) struct Cluster {
    pub(crate) profile: Profile,
    pub(crate) network: NetworkClient<Peer>,
    pub(crate) controller: Option<BrokerId>,
    /// Empty until the topic is known.
    pub(crate) partitions: Vec<LeaderAndIsr>,
    pub(crate) topic_error: Option<ErrorCode>,
    brokers: Vec<BrokerInfo>,
    topic: Option<Name>,
    topic_id: Option<Name>,
    /// Every topic that it asks about, and how many partitions it last heard each to have.
    partition_counts: Map<Name, Option<usize>>,
    is_stale: bool,
    is_refreshing: bool,
    dice: Dice,
}

impl Cluster {
    pub(crate) fn new(
        profile: Profile,
        bootstrap: Vec<Address>,
        topic: Option<Name>,
        dice: Dice,
    ) -> Cluster {
        let placeholder = |(index, address): (i32, Address)| BrokerInfo {
            id: BrokerId(-index),
            address,
            rack: None,
        };
        Cluster {
            profile,
            network: NetworkClient::default(),
            controller: None,
            partitions: Vec::new(),
            topic_error: None,
            brokers: (1..).zip(bootstrap).map(placeholder).collect(),
            partition_counts: Map::from_pairs(topic.iter().map(|topic| (topic.clone(), None))),
            topic,
            topic_id: None,
            is_stale: true,
            is_refreshing: false,
            dice,
        }
    }

    pub(crate) fn state(&self, partition: i32) -> Option<&LeaderAndIsr> {
        self.partitions.get(partition as usize)
    }

    /// Not knowing is a reason to look again.
    pub(crate) fn leader(&mut self, partition: i32) -> Option<BrokerId> {
        let leader = self.state(partition).and_then(|state| state.leader);
        self.is_stale |= leader.is_none();
        leader
    }

    /// A group's leader needs to know the topics of the other members too.
    pub(crate) fn look_up<'a>(&mut self, topics: impl Iterator<Item = &'a Name>) {
        for topic in topics {
            self.is_stale |= self.partition_counts.entry(topic.clone()).or_default().is_none();
        }
    }

    /// Zero for a topic that does not exist.
    pub(crate) fn partition_count(&self, topic: &Name) -> Option<usize> {
        *self.partition_counts.get(topic)?
    }

    pub(crate) fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// Nobody tells a client that a leader has failed. It finds out like this.
    pub(crate) fn connection_lost(&mut self, peer: Peer, fx: &mut ClientEffects) {
        self.is_stale = true;
        fx.after(RECONNECT_BACKOFF, Timer::Reconnect(peer));
    }

    pub(crate) fn in_flight(&self, broker: BrokerId) -> usize {
        self.network.in_flight(Peer::Broker(broker))
    }

    /// A connection that is still being made takes one request.
    pub(crate) fn can_send(
        &self,
        broker: BrokerId,
        max_in_flight: usize,
        fx: &ClientEffects,
    ) -> bool {
        let peer = Peer::Broker(broker);
        let limit = if self.network.is_connected(peer) { max_in_flight } else { 1 };
        self.in_flight(broker) < limit
            && !Timer::Reconnect(peer).is_running(fx)
            && self.brokers.iter().any(|known| known.id == broker)
    }

    /// A request that gets no response may end at once.
    pub(crate) fn send(
        &mut self,
        broker: BrokerId,
        request: impl Into<Rc<Request>>,
        timeout: Millis,
        fx: &mut ClientEffects,
    ) -> Option<Exchange<Peer>> {
        let address = &self.brokers.iter().find(|known| known.id == broker)?.address;
        self.network.send(Peer::Broker(broker), address, request, timeout, fx)
    }

    /// Any broker can answer for the cluster. An idle one is best, then a connected one.
    pub(crate) fn least_loaded(&mut self, fx: &ClientEffects) -> Option<BrokerId> {
        let mut ids: Vec<BrokerId> = self.brokers.iter().map(|broker| broker.id).collect();
        ids.retain(|id| self.can_send(*id, usize::MAX, fx));
        self.dice.shuffle(&mut ids);
        ids.into_iter()
            .min_by_key(|id| (self.in_flight(*id), !self.network.is_connected(Peer::Broker(*id))))
    }

    pub(crate) fn poll(&mut self, fx: &mut ClientEffects) {
        let is_due = self.is_stale || !Timer::MetadataAge.is_running(fx);
        if !is_due || self.is_refreshing || Timer::MetadataBackoff.is_running(fx) {
            return;
        }
        if let Some(broker) = self.least_loaded(fx) {
            let request = Request::Metadata {
                topics: self.partition_counts.keys().cloned().collect(),
                allow_auto_create: true,
            };
            self.send(broker, request, DEFAULT_REQUEST_TIMEOUT, fx);
            self.is_refreshing = true;
        }
    }

    pub(crate) fn metadata_answered(
        &mut self,
        result: Result<Response, Failure>,
        fx: &mut ClientEffects,
    ) {
        self.is_refreshing = false;
        fx.after(RETRY_BACKOFF, Timer::MetadataBackoff);
        let Ok(Response::Metadata(metadata)) = result else { return };
        if metadata.brokers.is_empty() {
            return;
        }
        fx.after(METADATA_MAX_AGE, Timer::MetadataAge);
        (self.brokers, self.controller) = (metadata.brokers, metadata.controller);
        for (topic, described) in metadata.topics {
            self.partition_counts
                .insert(topic.clone(), Some(described.as_ref().map_or(0, Vec::len)));
            if Some(&topic) == self.topic.as_ref() {
                let id = metadata.topic_ids.iter().find(|(name, _)| *name == topic);
                let id = id.map(|(_, id)| id.clone());
                // A topic that was deleted and made again has a new id, and new epochs.
                if described.is_err() || id != self.topic_id {
                    (self.topic_id, self.partitions) = (id, Vec::new());
                }
                self.topic_error = described.map(|partitions| self.learn(partitions)).err();
            }
        }
        self.is_stale = self.partition_counts.values().any(|count| count.unwrap_or(0) == 0);
    }

    /// Where there are epochs to compare, a broker that is behind cannot set the client back.
    fn learn(&mut self, mut partitions: Vec<LeaderAndIsr>) {
        for (new, old) in partitions.iter_mut().zip(&self.partitions) {
            if self.profile.fences_by_leader_epoch && new.leader_epoch < old.leader_epoch {
                *new = old.clone();
            }
        }
        for state in &mut partitions {
            state.leader =
                state.leader.filter(|id| self.brokers.iter().any(|broker| broker.id == *id));
        }
        self.partitions = partitions;
    }
}
