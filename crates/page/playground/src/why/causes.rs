//! What led to an event. Each kind of event names the earlier ones that can have caused it.

use tideline_base::Name;
use tideline_broker::{BrokerEvent, Election, RebalanceCause, TruncationCause};
use tideline_client::ClientEvent;
use tideline_protocol::{BrokerId, LeaderAndIsr, TopicPartition};
use tideline_sim::{EventKind, Fault, Hold};
use tideline_zookeeper::EnsembleEvent;

use super::{Inquiry, Link};
use crate::history::Note;

/// The state that the controller wrote, if that is what happened.
fn controllers_state(note: &Note) -> Option<&LeaderAndIsr> {
    match note.broker_event()? {
        BrokerEvent::LeaderElected { state, .. } | BrokerEvent::DroppedFromIsr { state, .. } => {
            Some(state)
        }
        _ => None,
    }
}

pub(super) fn is_election(note: &Note) -> bool {
    matches!(
        note.broker_event(),
        Some(BrokerEvent::LeaderElected { .. } | BrokerEvent::NoLeaderAvailable { .. })
    )
}

/// The ISR that this event left behind, if it can have changed it.
pub(super) fn isr_after(note: &Note) -> Option<&[BrokerId]> {
    match note.broker_event()? {
        BrokerEvent::IsrShrunk { isr, .. } | BrokerEvent::IsrExpanded { isr, .. } => Some(isr),
        _ => controllers_state(note).map(|state| &state.isr[..]),
    }
}

/// Whether it is a fault that bears on the way between these two, or on either itself.
fn is_between(note: &Note, one: &str, other: &str) -> bool {
    let EventKind::Fault(fault) = &note.event.kind else { return false };
    let is = |end: &str, name: &str| {
        end == name || end == Hold::ANY || (name == "zk" && end.starts_with("zk"))
    };
    let node = &*note.event.node;
    match fault {
        Fault::Cut { from: end }
        | Fault::Slowed { to: end, .. }
        | Fault::Held { to: end, .. }
        | Fault::Released { to: end } => {
            (is(node, one) && is(end, other)) || (is(node, other) && is(end, one))
        }
        Fault::Synced => false,
        Fault::Healed => node.is_empty() || node == one || node == other,
        _ => node == one,
    }
}

fn is_repair(note: &Note) -> bool {
    matches!(
        note.event.kind,
        EventKind::Fault(Fault::Healed | Fault::Resumed | Fault::Released { .. })
    )
}

impl Inquiry<'_> {
    /// The index of the last note before `end` that is wanted.
    pub(super) fn last(&self, end: usize, wanted: &dyn Fn(&Note) -> bool) -> Option<usize> {
        self.notes[..end].iter().rposition(|note| wanted(note))
    }

    pub(super) fn latest(
        &self,
        partition: &TopicPartition,
        wanted: &dyn Fn(&Note) -> bool,
    ) -> Option<usize> {
        self.last(self.notes.len(), &|note| wanted(note) && note.partition() == Some(partition))
    }

    /// What last kept `node` from talking to `peer`.
    pub(super) fn hindrance(&self, end: usize, node: &str, peer: &str) -> Option<usize> {
        self.last(end, &|note| is_between(note, node, peer) && !is_repair(note))
    }

    /// These events and all that led to them, oldest first.
    pub(super) fn chain(&self, effects: impl IntoIterator<Item = Option<usize>>) -> Vec<Link> {
        let mut found: Vec<usize> = Vec::new();
        let mut open: Vec<Option<usize>> = effects.into_iter().collect();
        while let Some(next) = open.pop() {
            if let Some((index, Err(place))) =
                next.map(|index| (index, found.binary_search(&index)))
            {
                found.insert(place, index);
                open.extend(self.causes(index));
            }
        }
        let link =
            |index: usize| self.link(&self.notes[index], None, self.notes[index].text(self.world));
        found.into_iter().map(link).collect()
    }

    fn causes(&self, index: usize) -> Vec<Option<usize>> {
        let effect = &self.notes[index];
        let node = &effect.event.node;
        match &effect.event.kind {
            EventKind::ZooKeeper(EnsembleEvent::SessionExpired { host, .. }) => {
                vec![self.hindrance(index, host, "zk")]
            }
            EventKind::Client(ClientEvent::Claimed(_)) => vec![self.last(index, &|note| {
                note.event.node == *node
                    && matches!(
                        note.event.kind,
                        EventKind::Client(ClientEvent::RebalanceTriggered(_))
                    )
            })],
            EventKind::Broker(event) => self.causes_on_broker(index, node, event),
            _ => Vec::new(),
        }
    }

    fn causes_on_broker(
        &self,
        index: usize,
        node: &Name,
        event: &BrokerEvent,
    ) -> Vec<Option<usize>> {
        use BrokerEvent::*;
        let name = |id: &BrokerId| self.world.broker_name(*id);
        let effect = &self.notes[index];
        // Within one tick, an effect may be reported before its cause.
        let tick_ends = self.notes.partition_point(|note| note.at.tick <= effect.at.tick);
        let here = |end: usize, wanted: &dyn Fn(&Note, &BrokerEvent) -> bool| {
            self.last(end, &|note| {
                note.partition() == effect.partition()
                    && note.broker_event().is_some_and(|event| wanted(note, event))
            })
        };
        let election = || here(index, &|note, _| is_election(note));
        match event {
            Truncated { cause, .. } => vec![
                here(tick_ends, &|note, event| note.event.node == *node && matches!(event, BecameFollower { .. })),
                self.start(index, node).filter(|start| *cause == TruncationCause::Restarted || Some(*start) > election()),
            ],
            BecameFollower { .. } | BecameLeader { .. } => vec![election()],
            Started { .. } => vec![self.hindrance(index, node, "")],
            LeaderElected { election: Election::NewPartition, .. } => Vec::new(),
            LeaderElected { election: Election::Reassignment, .. } => vec![here(index, &|_, event| matches!(event, ReassignmentBegan { .. }))],
            LeaderElected { election: Election::Preferred, state, .. } => vec![here(index, &|_, event| {
                matches!(event, IsrExpanded { added, .. } if added.iter().any(|id| Some(*id) == state.leader))
            })],
            LeaderElected { .. } | NoLeaderAvailable { .. } => {
                let before = here(index, &|note, _| controllers_state(note).is_some_and(|state| state.leader.is_some()));
                let former = before.and_then(|before| controllers_state(&self.notes[before])?.leader);
                let mut causes = former.map(|former| self.departure(index, &name(&former))).unwrap_or_default();
                let was_offline = election().is_some_and(|earlier| controllers_state(&self.notes[earlier]).is_none());
if let LeaderElected { state: LeaderAndIsr { leader: Some(leader), .. }, election, .. } = event {
                    causes.push(self.start(index, &name(leader)).filter(|_| was_offline));
                    causes.push(self.removal(index, effect.partition(), *leader).filter(|_| *election == Election::Unclean));
                }
                causes
            }
            DroppedFromIsr { broker, .. } => self.departure(index, &name(broker)),
            IsrShrunk { removed, .. } => removed.iter().map(|id| self.hindrance(index, &name(id), node)).collect(),
            IsrExpanded { added, .. } => {
                let comeback = |id| {
                    let repair = self.last(index, &|note| is_repair(note) && is_between(note, &name(id), node));
                    repair.max(self.start(index, &name(id)))
                };
                added.iter().map(comeback).collect()
            }
            HighWatermarkLearned { to, leader, .. } => vec![here(index, &|note, event| {
                note.event.node == name(leader) && matches!(event, HighWatermarkRaised { to: raised, .. } if raised >= to)
            })],
            HighWatermarkRaised { to, isr, .. } => {
                let holds_it = |id| here(tick_ends, &|note, event| {
                    note.event.node == name(id) && matches!(event, Appended { offsets, .. } if offsets.start < *to && *to <= offsets.end)
                });
                let mut causes: Vec<_> = isr.iter().map(holds_it).collect();
                let appended = causes.iter().flatten().min().copied();
                causes.push(here(tick_ends, &|note, _| isr_after(note).is_some()).filter(|change| Some(*change) > appended));
                causes
            }
            Appended { copied_from: None, .. } => vec![self.last(index, &|note| {
                matches!(&note.event.kind, EventKind::Client(ClientEvent::Sent { record, .. })
                    if effect.appended.last().is_some_and(|last| super::record::is_same(last, record)))
            })],
            GroupStable { group, .. } => vec![self.last(index, &|note| matches!(note.broker_event(), Some(JoinCompleted { group: other, .. }) if other == group))],
JoinCompleted { group, .. } => vec![self.last(index, &|note| {
                matches!(note.broker_event(), Some(RebalanceBegan { group: other, .. }) if other == group)
            })],
            RebalanceBegan { cause: RebalanceCause::Left(member) | RebalanceCause::SessionExpired(member), .. } => vec![self.hindrance(index, member, node)],
            _ => Vec::new(),
        }
    }

    fn start(&self, end: usize, node: &Name) -> Option<usize> {
        self.last(end, &|note| {
            note.event.node == *node
                && matches!(note.broker_event(), Some(BrokerEvent::Started { .. }))
        })
    }

    /// How the controller came to count this broker as gone, and who took over if it was itself
    /// the controller.
    fn departure(&self, end: usize, node: &Name) -> Vec<Option<usize>> {
        let gone = self.last(end, &|note| match &note.event.kind {
            EventKind::ZooKeeper(EnsembleEvent::SessionExpired { host, .. }) => host == node,
            EventKind::Fault(Fault::Terminated) => note.event.node == *node,
            _ => false,
        });
        let successor = self.last(end, &|note| {
            matches!(note.broker_event(), Some(BrokerEvent::BecameController { .. }))
        });
        vec![gone, successor.filter(|_| gone.is_some() && successor > gone)]
    }

    /// The event that last took this broker out of the ISR.
    pub(super) fn removal(
        &self,
        end: usize,
        partition: Option<&TopicPartition>,
        broker: BrokerId,
    ) -> Option<usize> {
        let holds = |note: &Note| {
            isr_after(note)
                .filter(|_| note.partition() == partition)
                .map(|isr| isr.contains(&broker))
        };
        let last_in = self.last(end, &|note| holds(note) == Some(true))?;
        (last_in..end).find(|index| holds(&self.notes[*index]) == Some(false))
    }
}
