//! The controller. It works through one task at a time, and a task that needs ZooKeeper goes on
//! when the answer comes. It shares nothing with the replicas on its own broker: they hear from
//! it by request, like everybody else.

mod channels;
mod cluster;
mod election;
mod requests;
mod rules;
mod transitions;

use std::collections::VecDeque;
use std::rc::Rc;

pub(crate) use election::{ControllerElection, ElectionCall};
use tideline_base::{Connection, Map, Name};
use tideline_protocol::{BrokerId, BrokerInfo, LeaderAndIsr, Request, TopicPartition, znodes};
use tideline_zookeeper::{Op, Outcome, Reply};

use crate::context::{self, Context};
use rules::Transition;
pub(crate) use transitions::written_state;

#[derive(Clone, Debug)]
pub(crate) struct Controller {
    epoch: i32,
    /// The version of `/controller_epoch` that it won with.
    epoch_version: i32,
    /// False while it is still reading the cluster's state.
    has_taken_over: bool,
    /// It has found that there is a newer controller.
    deposed: bool,
    brokers: Map<BrokerId, LiveBroker>,
    topics: Map<Name, Topic>,
    partitions: Map<TopicPartition, Partition>,
    tasks: VecDeque<Task>,
    awaits_zookeeper: bool,
}

/// "Live" means registered: a crashed broker counts until its session expires.
#[derive(Clone, Debug)]
struct LiveBroker {
    info: BrokerInfo,
    epoch: Option<i64>,
    shutting_down: bool,
    outbox: VecDeque<Rc<Request>>,
}

#[derive(Clone, Debug)]
struct Topic {
    id: Option<Name>,
    unclean_leader_election: bool,
}

#[derive(Clone, Debug)]
struct Partition {
    replicas: Vec<BrokerId>,
    /// Absent until its state znode exists. A leader's own ISR changes reach this cache late.
    state: Option<LeaderAndIsr>,
    needs_leader: bool,
}

#[derive(Clone, Debug)]
enum Task {
    ListBrokers,
    ListTopics,
    ListIsrChanges,
    TakeOver,
    BrokersUp(Vec<(BrokerId, LiveBroker)>),
    BrokersDown(Vec<BrokerId>),
    ElectMissingLeaders,
    RebalanceLeaders,
    Transition(Transition, Vec<TopicPartition>),
    Request(Connection, Rc<Request>),
    FinishControlledShutdown(Connection, BrokerId),
}

/// A task's next step, named after the answer that it waits for.
#[derive(Clone, Debug)]
pub(crate) struct Call(Step);

#[derive(Clone, Debug)]
enum Step {
    BrokerIds,
    Registrations(Vec<BrokerId>),
    TopicNames,
    Topics(Vec<Name>),
    IsrChangeNames,
    IsrChanges(Vec<Name>),
    CachedStates(Vec<TopicPartition>),
    StatesToChange(Transition, Vec<TopicPartition>),
    ChangesWritten(Transition, Vec<transitions::Change>),
    ProposalsWritten(Connection, tideline_protocol::PerPartition<LeaderAndIsr>),
    ProducerIdBlock(Connection, BrokerId),
    ProducerIdBlockWritten(Connection, std::ops::Range<i64>),
}

fn read_state(outcome: &Outcome) -> Option<LeaderAndIsr> {
    let reply = outcome.as_ref().ok()?;
    znodes::decode_state(reply.data()?, reply.stat()?.version)
}

fn data(outcome: &Outcome) -> Option<&str> {
    outcome.as_ref().ok()?.data()
}

fn children(outcome: &Outcome) -> &[Name] {
    outcome.as_ref().map_or(&[], Reply::children)
}

impl Controller {
    fn new(epoch: i32, epoch_version: i32) -> Controller {
        Controller {
            epoch,
            epoch_version,
            has_taken_over: false,
            deposed: false,
            brokers: Map::new(),
            topics: Map::new(),
            partitions: Map::new(),
            tasks: [Task::ListBrokers, Task::ListTopics, Task::TakeOver, Task::ListIsrChanges]
                .into(),
            awaits_zookeeper: false,
        }
    }

    fn is_idle(&self) -> bool {
        self.tasks.is_empty() && !self.awaits_zookeeper
    }

    fn watch_fired(&mut self, path: &str) {
        self.tasks.extend(match path {
            znodes::BROKER_IDS => Some(Task::ListBrokers),
            znodes::TOPICS => Some(Task::ListTopics),
            znodes::ISR_CHANGES => Some(Task::ListIsrChanges),
            _ => None,
        });
    }

    /// The rest of the current task, in order, before anything that is waiting.
    fn continue_with(&mut self, tasks: Vec<Task>) {
        tasks.into_iter().rev().for_each(|task| self.tasks.push_front(task));
    }

    fn run(&mut self, cx: &mut Context) {
        while !self.awaits_zookeeper && !self.deposed {
            let Some(task) = self.tasks.pop_front() else { return };
            let watch = |path: &str| vec![Op::GetChildren { path: path.into(), watch: true }];
            match task {
                Task::ListBrokers => self.call(Step::BrokerIds, watch(znodes::BROKER_IDS), cx),
                Task::ListTopics => self.call(Step::TopicNames, watch(znodes::TOPICS), cx),
                Task::ListIsrChanges => {
                    self.call(Step::IsrChangeNames, watch(znodes::ISR_CHANGES), cx)
                }
                Task::TakeOver => self.take_over(cx),
                Task::BrokersUp(brokers) => self.brokers_up(brokers, cx),
                Task::BrokersDown(brokers) => self.brokers_down(&brokers, cx),
                Task::ElectMissingLeaders => self.elect_missing_leaders(cx),
                Task::RebalanceLeaders => self.rebalance_leaders(cx),
                Task::Transition(transition, partitions) => {
                    self.begin_transition(transition, partitions, cx)
                }
                Task::Request(connection, request) => self.serve(connection, &request, cx),
                Task::FinishControlledShutdown(connection, broker) => {
                    self.finish_controlled_shutdown(connection, broker, cx)
                }
            }
        }
    }

    fn call(&mut self, step: Step, ops: Vec<Op>, cx: &mut Context) {
        if ops.is_empty() {
            return self.resume(Call(step), &[], cx);
        }
        self.awaits_zookeeper = true;
        cx.call(context::Call::Controller(Call(step)), ops);
    }

    fn resume(&mut self, Call(step): Call, outcomes: &[Outcome], cx: &mut Context) {
        self.awaits_zookeeper = false;
        self.deposed |=
            outcomes.iter().any(|outcome| matches!(outcome, Ok(Reply::RolledBack(0, _))));
        match step {
            Step::BrokerIds => self.read_registrations(children(&outcomes[0]), cx),
            Step::Registrations(ids) => self.compare_brokers(&ids, outcomes, cx),
            Step::TopicNames => self.read_new_topics(children(&outcomes[0]), cx),
            Step::Topics(names) => self.add_topics(names, outcomes, cx),
            Step::IsrChangeNames => self.read_isr_changes(children(&outcomes[0]), cx),
            Step::IsrChanges(paths) => self.apply_isr_changes(paths, outcomes, cx),
            Step::CachedStates(partitions) => self.cache_states(&partitions, outcomes, cx),
            Step::StatesToChange(transition, partitions) => {
                self.decide(transition, partitions, outcomes, cx)
            }
            Step::ChangesWritten(transition, changes) => {
                self.finish_transition(transition, changes, outcomes, cx)
            }
            Step::ProposalsWritten(connection, answers) => {
                self.answer_proposals(connection, answers, outcomes, cx)
            }
            Step::ProducerIdBlock(connection, broker) => {
                self.reserve_producer_ids(connection, broker, &outcomes[0], cx)
            }
            Step::ProducerIdBlockWritten(connection, block) => {
                self.grant_producer_ids(connection, block, &outcomes[0], cx)
            }
        }
    }

    /// Where the profile has it, a write succeeds only while this controller is the newest.
    fn fenced(&self, write: Op, cx: &Context) -> Op {
        if !cx.profile.fences_controller_writes {
            return write;
        }
        let check =
            Op::Check { path: znodes::CONTROLLER_EPOCH.into(), version: Some(self.epoch_version) };
        Op::Multi(vec![check, write])
    }

    fn can_lead(&self, broker: BrokerId) -> bool {
        self.brokers.get(&broker).is_some_and(|broker| !broker.shutting_down)
    }
}
