//! The old consumer's dealings with ZooKeeper. It has no coordinator: each member watches the
//! others, works the assignment out alone, and claims its partitions with ephemeral znodes.

mod rebalance;

use tideline_base::{Dice, Input, Map, Millis, Name};
use tideline_protocol::consumer_znodes::{self as paths, Registration};
use tideline_protocol::{
    BrokerId, Committed, Message, Offset, Subscription, TopicPartition, znodes,
};
use tideline_zookeeper::{
    ChangeKind, Client, CreateMode, Error, Notice, Op, Outcome, children, data,
};

use super::{Consumer, Offsets, Stage};
use crate::cluster::Cluster;
use crate::timer::{Timer, for_zookeeper};
use crate::{ClientEffects, ClientEvent, ClientTimer, RebalanceTrigger};

const BROKER_LIST_BACKOFF: Millis = Millis::seconds(1);

#[derive(Clone, Debug)]
pub(super) struct ZooKeeperLink {
    pub(super) group: Name,
    pub(super) stage: Stage,
    id: Name,
    client: Client<Call>,
    is_busy: bool,
    trigger: Option<RebalanceTrigger>,
    failures: u64,
    /// A failure of the first rebalance ends the program; a later one is only logged.
    is_starting: bool,
    /// The partitions that it owns, each with the offset that it last read or wrote. Only a
    /// position that differs from that is committed.
    stored: Map<TopicPartition, Offset>,
}

/// The call that is under way, with what the next one needs.
#[derive(Clone, Debug)]
enum Call {
    ListBrokers {
        rebalances: bool,
    },
    /// With whether it is part of a rebalance.
    ReadBrokers(Vec<BrokerId>, bool),
    Release,
    /// Their ids, and the topics that exist.
    ReadMembers(Vec<Name>, Vec<Name>),
    ReadTopics(Vec<(Name, Subscription)>, Vec<Name>),
    ReadOffsets(Vec<TopicPartition>),
    Claim(Vec<(TopicPartition, Offset)>),
    Commit(Offsets),
    /// Only this and the next run beside another call.
    Rewatch,
    ListTopics,
    Other,
}

/// Each of the znode's parents, then the znode.
fn create_all(path: &str, data: String, mode: CreateMode, parent_data: Option<&str>) -> Vec<Op> {
    let parent =
        |(end, _)| Op::create(&path[..end], parent_data.map(str::to_owned), CreateMode::Persistent);
    let mut ops: Vec<Op> = path.match_indices('/').skip(2).map(parent).collect();
    ops.push(Op::create(path, Some(data), mode));
    ops
}

impl ZooKeeperLink {
    fn call(&mut self, call: Call, ops: Vec<Op>, fx: &mut ClientEffects) {
        self.is_busy = true;
        self.client.call(call, ops, fx);
    }

    fn list_brokers(&mut self, rebalances: bool, fx: &mut ClientEffects) {
        let list = Op::GetChildren { path: znodes::BROKER_IDS.into(), watch: false };
        self.call(Call::ListBrokers { rebalances }, vec![list], fx);
    }

    /// It runs one stream, whose thread is number 0.
    fn thread_id(&self) -> String {
        format!("{}-0", self.id)
    }

    /// Children go before their parents.
    fn remove_group(&mut self, fx: &mut ClientEffects) {
        let mut doomed = Map::new();
        let per_partition = self
            .stored
            .keys()
            .flat_map(|it| [paths::offset(&self.group, it), paths::owner(&self.group, it)]);
        for path in per_partition.chain([paths::id(&self.group, &self.id)]) {
            let ends = path.match_indices('/').skip(2).map(|(end, _)| end).chain([path.len()]);
            ends.for_each(|end| _ = doomed.insert(Name::from(&path[..end]), ()));
        }
        let ops = doomed.keys().rev().map(|path| Op::Delete { path: path.clone(), version: None });
        self.call(Call::Other, ops.collect(), fx);
    }

    fn disown<'a>(&self, partitions: impl Iterator<Item = &'a TopicPartition>) -> Vec<Op> {
        let path = |partition| paths::owner(&self.group, partition).into();
        partitions.map(|partition| Op::Delete { path: path(partition), version: None }).collect()
    }
}

impl Consumer {
    fn link(&mut self) -> &mut ZooKeeperLink {
        self.zookeeper.as_mut().expect("only the old consumer comes here")
    }

    pub(super) fn connect_to_zookeeper(
        &mut self,
        group: Name,
        mut dice: Dice,
        cluster: &mut Cluster,
        fx: &mut ClientEffects,
    ) {
        let Some(config) = &self.config.zookeeper else { return };
        // It learns of brokers from ZooKeeper alone.
        cluster.set_brokers(Vec::new());
        let random = format!("{:x}", u128::from_be_bytes(dice.uuid()));
        let generated = format!("{}-{}-{}", self.host, fx.now().timestamp(), &random[..8]);
        let id = format!("{group}_{}", config.consumer_id.as_deref().unwrap_or(&generated)).into();
        let (host, timeout) = (self.host.clone(), self.config.session_timeout);
        let mut client = Client::new(host, config.servers.clone(), timeout, dice);
        client.set_chroot(config.chroot.clone());
        client.connect(fx);
        self.zookeeper = Some(Box::new(ZooKeeperLink {
            group,
            stage: Stage::Joining,
            id,
            client,
            is_busy: false,
            trigger: None,
            failures: 0,
            is_starting: true,
            stored: Map::new(),
        }));
        self.register(RebalanceTrigger::Start, fx);
    }

    fn register(&mut self, trigger: RebalanceTrigger, fx: &mut ClientEffects) {
        let registration =
            self.config.filter.clone().unwrap_or(Registration::Static(self.topics.clone()));
        let link = self.link();
        (link.stage, link.trigger) = (Stage::Joining, Some(trigger));
        let (path, data) =
            (paths::id(&link.group, &link.id), registration.encode(fx.now().timestamp()));
        link.call(Call::Other, create_all(&path, data, CreateMode::Ephemeral, Some("")), fx);
    }

    /// It has no bootstrap servers to fall back on, so it asks ZooKeeper whom to ask.
    pub(super) fn look_for_brokers(&mut self, cluster: &Cluster, fx: &mut ClientEffects) {
        let is_lost = !self.closing && !self.cursors.is_empty() && cluster.is_stale();
        if is_lost && !self.link().is_busy && !Timer::BrokerList.is_running(fx) {
            fx.after(BROKER_LIST_BACKOFF, Timer::BrokerList);
            self.link().list_brokers(false, fx);
        }
    }

    /// Commits and rebalances run beside the application, however busy that is.
    pub(super) fn poll_zookeeper(&mut self, fx: &mut ClientEffects) {
        self.auto_commit_if_due(fx);
        if self.link().is_busy {
            return;
        }
        if let Some(offsets) = self.unsent_commit.take() {
            return self.commit_to_zookeeper(offsets, fx);
        }
        let (closing, has_filter) = (self.closing, self.config.filter.is_some());
        if closing && std::mem::take(&mut self.config.removes_its_znodes) {
            return self.link().remove_group(fx);
        }
        let link = self.link();
        if closing {
            link.is_busy = true;
            if !link.client.close(fx) {
                fx.exit(0);
            }
        } else if link.stage == Stage::Syncing {
            let mut ops = link.disown(link.stored.keys());
            link.stored.clear();
            ops.push(Op::GetChildren { path: znodes::TOPICS.into(), watch: has_filter });
            ops.push(Op::GetChildren { path: paths::ids(&link.group).into(), watch: true });
            link.call(Call::Release, ops, fx);
        } else if link.stage == Stage::BackingOff {
            if !Timer::CoordinatorBackoff.is_running(fx) {
                self.attempt_rebalance(fx);
            }
        } else if let Some(trigger) = link.trigger.take() {
            link.failures = 0;
            fx.emit(ClientEvent::RebalanceTriggered(trigger));
            self.attempt_rebalance(fx);
        }
    }

    fn commit_to_zookeeper(&mut self, mut offsets: Offsets, fx: &mut ClientEffects) {
        let link = self.link();
        offsets.retain(|(partition, position)| {
            link.stored.get(partition).is_some_and(|stored| *stored != position.offset)
        });
        if offsets.is_empty() {
            if self.work.awaits_commit {
                self.commit_ended(Ok(offsets), fx);
                // The application is free again.
                fx.at(fx.now(), Timer::Batches);
            }
            return self.poll_zookeeper(fx);
        }
        // Without a version, so whatever somebody else wrote there is overwritten.
        let set = |(partition, position): &(TopicPartition, Committed)| {
            Op::set(paths::offset(&link.group, partition), position.offset.to_string(), None)
        };
        let ops = offsets.iter().map(set).collect();
        link.call(Call::Commit(offsets), ops, fx);
    }

    pub(super) fn hear_zookeeper(
        &mut self,
        input: Input<Message, ClientTimer>,
        cluster: &mut Cluster,
        fx: &mut ClientEffects,
    ) -> Option<Input<Message, ClientTimer>> {
        let link = self.link();
        let input = match for_zookeeper(input, &link.client) {
            Ok(input) => input,
            Err(other) => return Some(*other),
        };
        match link.client.handle(input, fx)? {
            Notice::Done(call, outcomes) => {
                link.is_busy &= matches!(call, Call::Rewatch | Call::ListTopics);
                self.call_ended(call, &outcomes, cluster, fx);
            }
            Notice::Watch(change)
                if change.kind == ChangeKind::Deleted
                    && change.path.starts_with(znodes::TOPICS) =>
            {
                // Kafka only logs a warning, and goes on watching.
                link.client.call(
                    Call::Rewatch,
                    vec![Op::Exists { path: change.path, watch: true }],
                    fx,
                )
            }
            Notice::Watch(change) if *change.path == *znodes::TOPICS => link.client.call(
                Call::ListTopics,
                vec![Op::GetChildren { path: change.path, watch: true }],
                fx,
            ),
            Notice::Watch(change) => link.trigger = Some(RebalanceTrigger::Watch(change.path)),
            Notice::SessionExpired => {
                link.client.abandon(|_| true);
                link.stored.clear();
                self.cursors.clear();
                (self.unsent_commit, self.work.awaits_commit) = (None, false);
                self.register(RebalanceTrigger::NewSession, fx);
            }
            Notice::SessionClosed => fx.exit(0),
            Notice::SessionOpened => {}
        }
        None
    }

    fn call_ended(
        &mut self,
        call: Call,
        outcomes: &[Outcome],
        cluster: &mut Cluster,
        fx: &mut ClientEffects,
    ) {
        let last = outcomes.last().map_or(&[][..], children);
        let link = self.link();
        match call {
            Call::Rewatch | Call::Other => {}
            Call::ListTopics => {
                if self.resubscribe(last, fx) {
                    self.link().trigger = Some(RebalanceTrigger::Watch(znodes::TOPICS.into()));
                }
            }
            Call::ListBrokers { rebalances: false } if last.is_empty() => {}
            Call::ListBrokers { .. } if last.is_empty() => {
                (link.stage, link.is_starting) = (Stage::Stable, false);
                fx.emit(ClientEvent::FoundNoBrokers);
                // As in Kafka, a broker that registers before this watch is set goes unnoticed.
                let watch = |path: String| Op::GetChildren { path: path.into(), watch: true };
                let ops = vec![watch(znodes::BROKER_IDS.into()), watch(paths::ids(&link.group))];
                link.call(Call::Other, ops, fx);
            }
            Call::ListBrokers { rebalances } => {
                let ids: Vec<_> =
                    last.iter().filter_map(|id| id.parse().ok().map(BrokerId)).collect();
                let ops = ids.iter().map(|id| Op::get(znodes::broker_path(*id))).collect();
                link.call(Call::ReadBrokers(ids, rebalances), ops, fx);
            }
            Call::ReadBrokers(ids, rebalances) => {
                let decode = |(id, outcome)| znodes::decode_broker(id, data(outcome)?);
                cluster.set_brokers(ids.into_iter().zip(outcomes).filter_map(decode).collect());
                if !rebalances {
                    return;
                }
                link.stage = Stage::Syncing;
                if self.config.auto_commit_interval.is_some() {
                    self.queue_commit();
                }
                self.revoke(&[], fx);
            }
            Call::Release => {
                let ops = last.iter().map(|id| Op::get(paths::id(&link.group, id))).collect();
                let existing = children(&outcomes[outcomes.len() - 2]);
                link.call(Call::ReadMembers(last.to_vec(), existing.to_vec()), ops, fx);
                self.resubscribe(existing, fx);
            }
            Call::ReadMembers(ids, existing) => self.read_topics(ids, &existing, outcomes, fx),
            Call::ReadTopics(members, topics) => {
                self.work_out_share(&members, topics, outcomes, fx)
            }
            Call::ReadOffsets(partitions) => self.claim(partitions, outcomes, fx),
            Call::Claim(offsets) => self.claims_answered(offsets, outcomes, cluster, fx),
            Call::Commit(offsets) => {
                let mut ops = Vec::new();
                for ((partition, position), outcome) in offsets.iter().zip(outcomes) {
                    let unwritten = link.stored.insert(partition.clone(), position.offset);
                    if *outcome == Err(Error::NoNode) && unwritten != Some(position.offset) {
                        let (path, data) = (paths::offset(&link.group, partition), position.offset);
                        ops.extend(create_all(
                            &path,
                            data.to_string(),
                            CreateMode::Persistent,
                            None,
                        ));
                    }
                }
                match ops.is_empty() {
                    true => self.commit_ended(Ok(offsets), fx),
                    false => link.call(Call::Commit(offsets), ops, fx),
                }
            }
        }
    }
}
