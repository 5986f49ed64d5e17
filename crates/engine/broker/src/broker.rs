//! The broker's outside: it routes each input to the part that it belongs to.

use tideline_base::{Dice, Input, Name, Time};
use tideline_protocol::{
    BrokerId, Exchange, LeaderAndIsr, Message, NetworkClient, Profile, Response, TopicPartition,
    znodes,
};
use tideline_storage::Disk;
use tideline_zookeeper::{Client, ClientTimer, Notice, Packet};

use crate::config::BrokerConfig;
use crate::config::dynamic::{self, DynamicConfig};
use crate::context::{Call, Context, Shared};
use crate::controller::ControllerElection;
use crate::coordinator::Coordinator;
use crate::lifecycle::{Lifecycle, Phase};
use crate::producer_ids::ProducerIds;
use crate::replicas::ReplicaManager;
use crate::timer::{Peer, Timer};
use crate::topics::TopicAdmin;
use crate::{
    BrokerEffects, BrokerEvent, BrokerTimer, Fatal, Group, Replica, ServerProperties,
    TopicIdConflict,
};

#[derive(Clone, Debug)]
pub struct Broker {
    shared: Shared,
    parts: Parts,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Parts {
    pub(crate) lifecycle: Lifecycle,
    pub(crate) election: ControllerElection,
    pub(crate) replicas: ReplicaManager,
    pub(crate) coordinator: Coordinator,
    pub(crate) topics: TopicAdmin,
    pub(crate) producer_ids: ProducerIds,
    pub(crate) dynamic_config: DynamicConfig,
    /// The highest that any request has carried.
    pub(crate) controller_epoch: i32,
}

impl Broker {
    /// Reads `server.properties` and begins to start up.
    pub fn launch(
        host: Name,
        profile: Profile,
        dice: Dice,
        disk: &Disk,
        fx: &mut BrokerEffects,
    ) -> Result<Broker, Fatal> {
        let config = Broker::read_config(&ServerProperties::load(disk), &host, &profile)?;
        let mut zookeeper = Client::new(
            host.clone(),
            config.zookeeper_connect.clone(),
            config.zookeeper_session_timeout,
            dice.stream("zookeeper"),
        );
        zookeeper.connect(fx);
        fx.after(config.zookeeper_connection_timeout, Timer::ZooKeeperConnectTimeout);
        let shared = Shared {
            host,
            profile,
            config,
            id: BrokerId(-1),
            broker_epoch: None,
            shutting_down: false,
            halt: None,
            dice,
            metadata: Default::default(),
            server: Default::default(),
            network: NetworkClient::default(),
            zookeeper,
        };
        Ok(Broker { shared, parts: Parts::default() })
    }

    fn read_config(
        properties: &ServerProperties,
        host: &str,
        profile: &Profile,
    ) -> Result<BrokerConfig, Fatal> {
        properties.config(profile).map_err(|error| Fatal {
            log: error.thrown(),
            hint: format!("Correct it with `set {host} KEY=VALUE` or `unset {host} KEY`.")
                + &error.advice,
        })
    }

    /// Whether a second process could start on this one's machine, with these settings.
    pub fn check_second_start(&self, config: &ServerProperties, disk: &Disk) -> Result<(), Fatal> {
        let config = Broker::read_config(config, &self.shared.host, &self.shared.profile)?;
        self.parts.check_second_start(&config, disk, &self.shared)
    }

    pub fn handle(
        &mut self,
        input: Input<Message, BrokerTimer>,
        disk: &mut Disk,
        fx: &mut BrokerEffects,
    ) {
        let cx = &mut Context { shared: &mut self.shared, disk, fx };
        self.parts.route(input, cx);
        self.parts.settle(cx);
    }

    /// SIGTERM.
    pub fn terminate(&mut self, disk: &mut Disk, fx: &mut BrokerEffects) {
        self.parts.terminate(&mut Context { shared: &mut self.shared, disk, fx });
    }

    /// Absent until start-up has settled it.
    pub fn id(&self) -> Option<BrokerId> {
        Some(self.shared.id).filter(|id| id.0 >= 0)
    }

    pub fn is_listening(&self) -> bool {
        self.parts.is_serving()
    }

    pub fn is_starting(&self) -> bool {
        matches!(
            self.parts.lifecycle.phase,
            Phase::Connecting | Phase::Preparing | Phase::Electing | Phase::Registering
        )
    }

    pub fn is_stopping(&self) -> bool {
        !self.is_starting() && self.parts.lifecycle.phase != Phase::Running
    }

    /// Whether it believes so. A zombie controller does too.
    pub fn is_controller(&self) -> bool {
        self.parts.election.controller.is_some()
    }

    /// Whether, as controller, it has that broker down as being in a controlled shutdown.
    pub fn is_shutting_down(&self, broker: BrokerId) -> bool {
        self.parts.election.controller.as_ref().is_some_and(|it| it.is_shutting_down(broker))
    }

    /// Absent until its logs are loaded.
    pub fn replicas(&self) -> Option<&tideline_base::Map<TopicPartition, Replica>> {
        self.parts.replicas.loaded()
    }

    /// When this leader's shrink check can first drop the follower, if it is falling behind.
    pub fn lag_deadline(&self, partition: &TopicPartition, follower: BrokerId) -> Option<Time> {
        self.replicas()?.get(partition)?.lag_deadline(follower, &self.shared)
    }

    pub fn fetch_setbacks(&self) -> impl Iterator<Item = (&TopicPartition, crate::FetchSetback)> {
        self.parts.replicas.fetch_setbacks()
    }

    /// A partition that it keeps locked until it can reach ZooKeeper to change the ISR.
    pub fn blocked_isr_write(&self) -> Option<&TopicPartition> {
        self.parts.replicas.first_locked().filter(|_| !self.shared.zookeeper.is_connected())
    }

    pub fn topic_id_conflicts(&self) -> impl Iterator<Item = (&TopicPartition, &TopicIdConflict)> {
        self.parts.replicas.topic_id_conflicts()
    }

    pub fn groups(&self) -> impl Iterator<Item = (&Name, &Group)> {
        self.parts.coordinator.groups()
    }

    /// What it runs with, strongest first: its own dynamic settings, the cluster's, and its file as
    /// it was at the start.
    pub fn settings(&self) -> [&[(String, String)]; 3] {
        let dynamic = &self.parts.dynamic_config;
        [&dynamic.own, &dynamic.cluster_wide, &self.shared.config.file]
    }

    /// How many brokers must be alive before it can create `__consumer_offsets`.
    pub fn offsets_replicas_needed(&self) -> usize {
        let factor = self.shared.config.offsets_topic_replication_factor;
        if self.shared.profile.groups.caps_offsets_replication { 1 } else { factor as usize }
    }

    pub fn log_dirs(&self) -> &[String] {
        &self.shared.config.log_dirs
    }

    pub fn deletes_topics(&self) -> bool {
        self.shared.config.delete_topic_enable
    }

    pub fn known_brokers(&self) -> usize {
        self.shared.metadata.brokers.len()
    }

    /// Every partition, as this broker would describe it to a client.
    pub fn known_partitions(&self) -> impl Iterator<Item = (TopicPartition, LeaderAndIsr)> {
        let metadata = &self.shared.metadata;
        metadata.topic_names().flat_map(|topic| {
            let names = (0..).map(|index| TopicPartition::new(topic, index));
            names.zip(metadata.describe(topic, self.shared.profile.release).unwrap_or_default())
        })
    }

    /// The leader that this broker would name to a client.
    pub fn known_leader(&self, partition: &TopicPartition) -> Option<BrokerId> {
        self.shared.metadata.partition(partition)?.leadership.leader
    }
}

impl Parts {
    fn is_serving(&self) -> bool {
        !matches!(
            self.lifecycle.phase,
            Phase::Connecting | Phase::Preparing | Phase::ClosingSession { .. }
        )
    }

    fn route(&mut self, input: Input<Message, BrokerTimer>, cx: &mut Context) {
        let is_closing = matches!(self.lifecycle.phase, Phase::ClosingSession { .. });
        match input {
            Input::Timer(BrokerTimer(Timer::ZooKeeper(timer))) => {
                self.zookeeper(Input::Timer(timer), cx)
            }
            Input::Message(connection, Message::ZooKeeper(packet)) => {
                self.zookeeper(Input::Message(connection, packet), cx)
            }
            Input::Connected(connection) if cx.zookeeper.owns(connection) => {
                self.zookeeper(Input::Connected(connection), cx)
            }
            Input::Closed(connection) if cx.zookeeper.owns(connection) => {
                self.zookeeper(Input::Closed(connection), cx)
            }
            _ if is_closing => {}
            Input::Timer(BrokerTimer(Timer::RequestTimeout(peer))) => self.network(peer, input, cx),
            Input::Timer(BrokerTimer(timer)) => self.timer(timer, cx),
            Input::Message(connection, Message::Request(request)) => {
                cx.server.receive(connection, request)
            }
            Input::Connected(connection)
            | Input::Message(connection, _)
            | Input::Closed(connection) => match cx.network.peer_of(connection) {
                Some(peer) => self.network(peer, input, cx),
                None => cx.server.peer_closed(connection),
            },
        }
    }

    fn zookeeper(&mut self, input: Input<Packet, ClientTimer>, cx: &mut Context) {
        let Some(notice) = cx.shared.zookeeper.handle(input, cx.fx) else { return };
        if let Phase::ClosingSession { status } = self.lifecycle.phase {
            if matches!(notice, Notice::SessionClosed | Notice::SessionExpired) {
                cx.fx.exit(status);
            }
            return;
        }
        match notice {
            Notice::SessionOpened => self.session_opened(cx),
            // Its replicas keep their roles, which is how a leader becomes a zombie.
            Notice::SessionExpired => self.election.session_expired(cx),
            Notice::SessionClosed => {}
            Notice::Watch(change) if &*change.path == znodes::CONFIG_CHANGES => {
                dynamic::watch_notifications(cx)
            }
            Notice::Watch(change) => self.election.watch_fired(&change.path, cx),
            Notice::Done(call, outcomes) => match call {
                Call::Lifecycle(call) => self.lifecycle_call_done(call, &outcomes, cx),
                Call::Election(call) => self.election.call_done(call, &outcomes, cx),
                Call::Controller(call) => self.election.controller_call_done(call, &outcomes, cx),
                Call::Replicas(call) => self.replicas.call_done(call, &outcomes, cx),
                Call::Topics(call) => self.topics.call_done(call, &outcomes, cx),
                Call::Config(call) => self.config_call_done(call, &outcomes, cx),
                Call::Unheeded => {}
            },
        }
    }

    fn network(&mut self, peer: Peer, input: Input<Message, BrokerTimer>, cx: &mut Context) {
        for Exchange { request, result, .. } in cx.shared.network.handle(peer, input, cx.fx) {
            match peer {
                Peer::Fetcher(leader) => {
                    self.replicas.fetcher_answered(leader, &request, result, cx)
                }
                Peer::Controlled(broker) => {
                    if let Some(controller) = &mut self.election.controller {
                        controller.channel_answered(broker, result.ok(), cx);
                    }
                }
                Peer::AlterPartition => {
                    self.replicas.alter_partition_answered(&request, result, cx)
                }
                Peer::ProducerIds => self.producer_ids.block_answered(result, cx),
                Peer::ControlledShutdown => self.controlled_shutdown_answered(result, cx),
            }
        }
    }

    fn timer(&mut self, timer: Timer, cx: &mut Context) {
        let controller = self.election.controller.as_mut();
        match timer {
            Timer::ZooKeeper(_) | Timer::RequestTimeout(_) => {
                unreachable!("routed to their clients")
            }
            Timer::ZooKeeperConnectTimeout => self.zookeeper_connect_timed_out(cx),
            Timer::Retry(Peer::Fetcher(leader)) => self.replicas.fetch_from(leader, cx),
            Timer::Retry(Peer::AlterPartition) => self.replicas.send_isr_proposals(cx),
            Timer::Retry(Peer::ProducerIds) => self.producer_ids.serve(cx),
            Timer::Retry(Peer::ControlledShutdown) => self.attempt_controlled_shutdown(cx),
            Timer::Retry(Peer::Controlled(broker)) => {
                if let Some(controller) = controller {
                    controller.send_next(broker, cx);
                }
            }
            Timer::LeaderRebalance => {
                if let Some(controller) = controller {
                    controller.check_leader_balance(cx);
                }
            }
            Timer::ParkedFetches | Timer::ParkedProduces | Timer::ParkedDeletions => {
                self.replicas.recheck_parked()
            }
            Timer::IsrShrink => self.replicas.shrink_isrs(cx),
            Timer::IsrChangePropagation => self.replicas.propagate_isr_changes(cx),
            Timer::HighWatermarkCheckpoint => self.replicas.checkpoint_high_watermarks(cx),
            Timer::RecoveryPointCheckpoint => {
                self.replicas.checkpoint_recovery_points_periodically(cx)
            }
            Timer::RetiredFetcher(leader) => cx.emit(BrokerEvent::StuckOnFormerLeader { leader }),
            Timer::Retention => self.replicas.apply_retention(cx),
            Timer::Cleaner => self.replicas.clean_logs(cx),
            Timer::FileDeletion(path) => cx.disk.remove(&path),
            Timer::TopicChange(connection) => self.topics.time_out(connection, cx),
            Timer::OffsetExpiry => self.coordinator.expire_offsets(cx),
            Timer::Rebalance { group } => self.coordinator.rebalance_timed_out(&group, cx),
            Timer::MemberSession { group, member } => {
                self.coordinator.session_ended(&group, &member, cx)
            }
        }
    }

    /// One input can unblock a chain of work: an append completes a fetch, whose connection then
    /// serves its next request. This runs the chain to its end.
    fn settle(&mut self, cx: &mut Context) {
        while self.is_serving() && cx.halt.is_none() {
            if let Some((connection, moved)) = self.replicas.finished_role_change() {
                for partition in moved {
                    self.coordinator.leadership_changed(&partition, &self.replicas, cx);
                }
                cx.respond(connection, Response::Done);
            } else if let Some((write, records)) = self.coordinator.next_write() {
                self.replicas.append_for_coordinator(write, records, cx);
            } else if let Some(finished) = self.replicas.complete_parked(cx) {
                for (write, error) in finished {
                    self.coordinator.write_finished(write, error, cx);
                }
            } else if let Some((connection, request)) =
                cx.shared.server.next(|request| self.replicas.can_serve(request))
            {
                self.serve(connection, request, cx);
            } else {
                self.election.run_controller(cx);
                self.register_once_election_settles(cx);
                break;
            }
        }
        if let Some(fatal) = cx.halt.take() {
            cx.emit(BrokerEvent::Fatal(fatal));
            cx.fx.exit(1);
        }
    }
}
