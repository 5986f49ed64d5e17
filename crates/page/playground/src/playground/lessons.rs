//! Sentences that no single event gives: they come from looking at the world.

use tideline_base::Millis;
use tideline_narration::{describe_cause, quoted};
use tideline_protocol::{Record, Truncation};
use tideline_script::TopicSpec;
use tideline_sim::{Cause, Findings, NodeState};

use super::Mode;
use crate::story::Told;
use crate::{Playground, Speed, countdowns};

/// A deposed leader loses every record that it takes, and only the first is worth stopping for.
const BETWEEN_LOSSES: Millis = Millis::seconds(30);

impl Playground {
    /// In the feed, and in the caption for as long as it takes to read.
    pub(super) fn teach(&mut self, text: &str) {
        let sentence = self.own_sentence(text);
        self.story.add(Told::Sentence(sentence.clone()));
        match self.mode {
            Mode::Rushing => {}
            _ if self.pacer.speed == Speed::Auto => self.story.dwell_on(sentence),
            _ => self.story.show(sentence),
        }
    }

    pub(super) fn pause_at_breakpoint(&mut self, condition: &str) {
        self.story.stop_dwelling();
        let notes = self.history.chronicle.until(self.moment()).iter().rev();
        let just_now = notes.take_while(|note| note.at.tick == self.tick);
        let cause =
            just_now.max_by_key(|note| (note.is_in_view(self.watch.focus.as_ref()), note.weight()));
        let cause = cause.map(|note| note.text(self.session.world())).unwrap_or_default();
        self.story.add(Told::Sentence(self.own_sentence(&format!("Paused at `{condition}`."))));
        self.story
            .dwell_on(self.own_sentence(format!("Paused at `{condition}`. {cause}").trim_end()));
        self.mode = Mode::Paused;
    }

    /// Brings the ledger up to date, and gives what it said before.
    pub(super) fn audit(&mut self) -> Findings {
        std::mem::replace(&mut self.watch.audit, self.session.world().findings().clone())
    }

    pub(super) fn tell_of_losses(&mut self) {
        // A scene shows the records go before it says that they are lost.
        if self.is_scene && self.watch.ghosts.is_empty() {
            return;
        }
        let before = self.audit();
        let world = self.session.world();
        let fresh: Vec<_> = self.watch.audit.lost.since(&before.lost).collect();
        let Some(first) = fresh.first() else { return };
        let records: Vec<Record> = fresh
            .iter()
            .filter(|lost| lost.cause == first.cause)
            .map(|lost| lost.record.clone())
            .collect();
        let moral = match (first.cause, world.profile().replication.truncation) {
            (Cause::AcknowledgedBeforeReplication, Truncation::LeaderEpoch) => {
                " Leader epochs keep replicas from diverging; only acks=all prevents this."
            }
            _ => "",
        };
        let text = format!(
            "Acknowledged, but lost: {}, because {}.{moral}",
            quoted(&records),
            describe_cause(first.cause)
        );
        let now = world.now();
        match self.watch.last_loss.replace(now) {
            Some(last) if now.since(last) < BETWEEN_LOSSES => {
                self.story.add(Told::Sentence(self.own_sentence(&text)))
            }
            _ => self.teach(&text),
        }
    }

    /// Once for each stall behind a cut link, when every other follower has caught up.
    pub(super) fn tell_of_stalled_hw(&mut self) -> Option<()> {
        let (world, partition) = (self.session.world(), self.watch.focus.as_ref()?);
        let Some(stragglers) = countdowns::stragglers(partition, world) else {
            self.watch.has_told_of_stall = false;
            return None;
        };
        let leader = world.leader_replica(partition)?;
        let isr = &world.partitions().get(partition)?.state.isr;
        let has_all =
            |id: &&_| world.replica(partition, **id).is_some_and(|own| own.leo() == leader.leo());
        let is_plain = isr.iter().filter(has_all).count() + stragglers.len() == isr.len()
            && stragglers.iter().all(|machine| machine.state() == NodeState::Up);
        if is_plain && !std::mem::replace(&mut self.watch.has_told_of_stall, true) {
            self.teach(&format!(
                "The HW stays at {}, waiting for {}: a follower stays in the ISR until it has been behind for `replica.lag.time.max.ms`.",
                leader.hw(),
                countdowns::names(&stragglers)
            ));
        }
        None
    }

    /// Kafka creates such a topic without a word.
    pub(super) fn warn_of_min_isr(&mut self, topic: &TopicSpec) {
        let replicas =
            topic.assignment.first().map_or(topic.replicas.unwrap_or(1) as usize, Vec::len);
        let minimum = topic.config.iter().rfind(|(key, _)| key == "min.insync.replicas");
        if let Some(minimum) = minimum
            .and_then(|(_, value)| value.parse::<usize>().ok())
            .filter(|minimum| *minimum > replicas)
        {
            self.teach(&format!(
                "{} asks for {minimum} in-sync replicas but has only {replicas}, so every write with acks=all will be refused.",
                topic.name
            ));
        }
    }
}
