//! The same commands under two settings, side by side on one clock.

mod contrast;

use std::rc::Rc;

use tideline_base::{Millis, Time};
use tideline_broker::BrokerEvent;
use tideline_client::ClientEvent;
use tideline_script::{Line, lines};
use tideline_sim::EventKind;

use crate::history::Note;
use crate::view::{Caption, Ledger, LogView, Pin};
use crate::{Destination, Playground, RealMs};
pub use contrast::Contrast;

const DWELL: RealMs = 3500;
/// What follows a turning point within this is shown as one more step.
const AFTERMATH: Millis = Millis(50);

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    pub time_ms: u64,
    pub clock: String,
    /// What each side does there.
    pub sentences: [String; 2],
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Side {
    pub name: &'static str,
    pub log: Option<Rc<LogView>>,
    pub ledger: Ledger,
    pub caption: Option<Caption>,
    pub pins: Vec<Pin>,
    pub script: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComparisonView {
    pub premise: &'static str,
    pub sides: [Side; 2],
    pub difference: Option<Difference>,
    pub now_ms: u64,
    pub end_ms: u64,
    pub clock: String,
    pub is_playing: bool,
}

#[derive(Debug)]
pub struct Comparison {
    contrast: Contrast,
    premise: &'static str,
    sides: [Playground; 2],
    scripts: [String; 2],
    /// Where playing and stepping pause, in order. Empty until both sides have run.
    stops: Vec<Time>,
    difference: Option<Difference>,
    now: Time,
    /// How much longer this stop is shown, while playing.
    dwell: Option<RealMs>,
}

/// Whether a difference in it is one that a user of Kafka would notice.
fn is_outcome(note: &Note) -> bool {
    use BrokerEvent::*;
    match &note.event.kind {
        EventKind::Broker(event) => matches!(
            event,
            LeaderElected { .. }
                | NoLeaderAvailable { .. }
                | Truncated { .. }
                | IsrShrunk { .. }
                | IsrExpanded { .. }
                | Fatal(_)
        ),
        EventKind::Client(event) => {
            matches!(event, ClientEvent::Delivered { .. } | ClientEvent::SendFailed { .. })
        }
        _ => false,
    }
}

/// What the other side does instead.
fn absence(note: &Note) -> String {
    match note.broker_event() {
        Some(BrokerEvent::Truncated { .. }) => {
            format!("{} keeps its log as it is.", note.event.node)
        }
        Some(BrokerEvent::LeaderElected { .. }) => "Nobody is elected.".into(),
        Some(BrokerEvent::IsrShrunk { .. } | BrokerEvent::IsrExpanded { .. }) => {
            "The ISR stays as it is.".into()
        }
        Some(_) => "That does not happen.".into(),
        None => "The producer has no such answer yet.".into(),
    }
}

impl Comparison {
    /// Of the viewer's own run, or else of the contrast's example. [`Comparison::work`] runs it.
    pub fn new(contrast: Contrast, own: Option<&Playground>) -> Comparison {
        let example = contrast.example();
        let script = own.map_or_else(|| example.to_owned(), |own| own.script().join("\n"));
        let rewritten = [0, 1].map(|side| {
            let mut lines: Vec<Line> = lines(&script);
            lines.iter_mut().for_each(|line| line.text = contrast.rewrite(side, &line.text));
            lines
        });
        let premise = example.lines().next().and_then(|line| line.strip_prefix("# "));
        Comparison {
            contrast,
            premise: premise
                .filter(|_| own.is_none())
                .unwrap_or("The commands of your own run, under each setting."),
            scripts: rewritten
                .each_ref()
                .map(|lines| tideline_base::join(lines.iter().map(|line| &line.text), "\n")),
            sides: rewritten.map(|lines| {
                let mut side = Playground::empty();
                side.begin_lines(lines);
                side
            }),
            stops: Vec::new(),
            difference: None,
            now: Time::default(),
            dwell: None,
        }
    }

    /// Runs or seeks both sides until time is up. Says whether they are ready to be seen.
    pub fn work(&mut self, is_out_of_time: &dyn Fn() -> bool) -> bool {
        if !self
            .sides
            .iter_mut()
            .all(|side| !side.is_rushing() || side.rush(is_out_of_time).is_some())
        {
            return false;
        }
        if self.stops.is_empty() {
            self.survey();
            self.seek(self.stops[0].0);
            return self.work(is_out_of_time);
        }
        true
    }

    fn survey(&mut self) {
        let outcomes = self.sides.each_ref().map(|side| {
            let notes = side.history.chronicle.notes().iter().filter(|note| is_outcome(note));
            notes.map(|note| (note.clone(), note.text(side.session.world()))).collect::<Vec<_>>()
        });
        let agreed = outcomes[0]
            .iter()
            .zip(&outcomes[1])
            .take_while(|(one, other)| one.1 == other.1)
            .count();
        let next = outcomes.each_ref().map(|outcomes| outcomes.get(agreed));
        if let Some((first, _)) = next.iter().flatten().min_by_key(|(note, _)| note.at.time) {
            let time = first.at.time;
            let sentences = next.map(|next| match next {
                Some((note, text)) if note.at.time.since(time) <= AFTERMATH => text.clone(),
                _ => absence(first),
            });
            self.difference =
                Some(Difference { time_ms: time.0, clock: time.to_string(), sentences });
        }
        let differing = next.iter().flatten().find_map(|(note, _)| note.partition());
        let focus = differing.or(self.sides[0].watch.focus.as_ref()).map(ToString::to_string);
        self.focus_on(&focus.unwrap_or_default());

        let mut times =
            vec![self.sides.iter().map(|side| side.history.end.time).max().unwrap_or_default()];
        times.extend(self.difference.as_ref().map(|difference| Time(difference.time_ms)));
        for side in &self.sides {
            let markers = side.history.chronicle.markers.iter();
            times.extend(markers.map(|marker| marker.note(side.watch.focus.as_ref()).at.time));
        }
        for time in times {
            if let Err(place) = self.stops.binary_search(&time) {
                self.stops.insert(place, time);
            }
        }
    }

    pub fn focus_on(&mut self, partition: &str) {
        self.sides.iter_mut().for_each(|side| side.focus_on(partition));
    }

    pub fn seek(&mut self, ms: u64) {
        let Some(end) = self.stops.last() else { return };
        self.now = Time(ms).min(*end);
        self.sides
            .iter_mut()
            .for_each(|side| side.begin_seek(Destination::Millisecond(self.now.0)));
    }

    /// To the next or the previous turning point of either side.
    pub fn step(&mut self, is_forward: bool) {
        let stop = match is_forward {
            true => self.stops.iter().find(|stop| **stop > self.now),
            false => self.stops.iter().rfind(|stop| **stop < self.now),
        };
        self.seek(stop.unwrap_or(&self.now).0);
    }

    pub fn set_playing(&mut self, is_playing: bool) {
        self.dwell = is_playing.then_some(DWELL);
        if is_playing && self.stops.last() == Some(&self.now) {
            self.seek(self.stops[0].0);
        }
    }

    pub fn is_playing(&self) -> bool {
        self.dwell.is_some()
    }

    pub fn tick(&mut self, elapsed: RealMs) {
        self.dwell = self.dwell.map(|left| left.saturating_sub(elapsed));
        if self.dwell == Some(0) {
            self.step(true);
            self.dwell = (self.stops.last() != Some(&self.now)).then_some(DWELL);
        }
    }

    pub fn sides(&self) -> &[Playground; 2] {
        &self.sides
    }

    /// Nothing until both sides have run.
    pub fn view(&self, log_columns: usize, marker_slots: usize) -> Option<ComparisonView> {
        let end = *self.stops.last()?;
        let side = |index: usize| {
            let (playground, view) = (&self.sides[index], self.sides[index].view(log_columns));
            let (name, script) = (self.contrast.sides()[index], self.scripts[index].clone());
            Side {
                name,
                log: view.log,
                ledger: view.ledger,
                caption: view.caption,
                pins: playground.pins(end, marker_slots.max(1)),
                script,
            }
        };
        Some(ComparisonView {
            premise: self.premise,
            sides: [0, 1].map(side),
            difference: self.difference.clone(),
            now_ms: self.now.0,
            end_ms: end.0,
            clock: self.now.to_string(),
            is_playing: self.is_playing(),
        })
    }
}
