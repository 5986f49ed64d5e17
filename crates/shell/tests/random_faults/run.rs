//! A session that writes down its script, and turns a hang into a failure.

use std::collections::BTreeSet;

use tideline_base::{Name, Time};
use tideline_broker::BrokerEvent;
use tideline_protocol::BrokerId;
use tideline_shell::Session;
use tideline_sim::{Event, EventKind, NodeState, World};

pub(crate) type Outcome = Result<(), String>;

/// Far more than any healthy cluster does in one millisecond.
const MOST_STEPS_AT_ONCE: u32 = 100_000;

#[derive(Default)]
pub(crate) struct Run {
    pub(crate) session: Session,
    pub(crate) script: Vec<String>,
    /// Brokers that have exited because they were ahead of their leader.
    pub(crate) halted: Vec<Name>,
    /// Brokers that came back before any controller had seen them go.
    pub(crate) missed: Vec<Name>,
    /// Brokers with a log that ends inside a batch of its leader's.
    pub(crate) stuck: Vec<Name>,
    known: BTreeSet<BrokerId>,
}

impl Run {
    pub(crate) fn world(&self) -> &World {
        self.session.world()
    }

    pub(crate) fn state_of(&self, node: &str) -> NodeState {
        self.world().find(node).unwrap().state()
    }

    pub(crate) fn line(&mut self, text: impl Into<String>) -> Outcome {
        let text = text.into();
        let line = Session::read(&text).unwrap().remove(0);
        self.script.push(text);
        self.session.begin(&line).map_err(|stop| stop.cause)?;
        let (mut instant, mut steps) = (self.world().now(), 0);
        while self.session.running().is_some() {
            self.session.step(Time(u64::MAX));
            self.session.take_events().into_iter().for_each(|event| self.observe(event));
            steps = if self.world().now() == instant { steps + 1 } else { 0 };
            instant = self.world().now();
            if steps > MOST_STEPS_AT_ONCE {
                return Err(format!("time stands still at {instant}"));
            }
        }
        self.session.take_stop().map_or(Ok(()), |stop| Err(stop.cause))
    }

    fn observe(&mut self, event: Event) {
        let EventKind::Broker(happened) = event.kind else { return };
        match happened {
            BrokerEvent::Fatal(fatal) if fatal.log.contains("log truncation is not allowed") => {
                self.halted.push(event.node)
            }
            BrokerEvent::ReplicaFailed { .. } => self.stuck.push(event.node),
            BrokerEvent::Started { id } if !self.known.insert(id) => self.missed.push(event.node),
            BrokerEvent::NoticedBrokerGone { broker } => _ = self.known.remove(&broker),
            BrokerEvent::BecameController { .. } => self.missed.clear(),
            _ => {}
        }
    }

    /// Like `until`, but it looks only now and then, which is far cheaper.
    pub(crate) fn eventually(&mut self, condition: &str) -> Outcome {
        let expect = format!("expect {condition}");
        for seconds in [1, 2, 4, 8, 15, 30, 60, 120, 240, 240] {
            if self.session.clone().run(&expect).is_ok() {
                break;
            }
            self.line(format!("wait {seconds}s"))?;
        }
        self.line(expect)
    }

    pub(crate) fn audit(&self) -> Outcome {
        self.session.audit().violations.into_iter().next().map_or(Ok(()), Err)
    }
}
