//! The run as the viewer drives it: commands wait in a queue, and time passes frame by frame.

mod black_box;
mod branches;
mod chaos;
mod commands;
mod lessons;
mod run_file;
mod saving;
mod sharing;
mod staging;
mod tasks;
mod travel;
mod watch;

use std::collections::VecDeque;

pub use black_box::BlackBox;
pub(crate) use branches::Branch;
use branches::Run;
pub use branches::RunId;
pub use run_file::own_lines;
pub use saving::OPENED;
pub use staging::Staging;
use tasks::Task;
use tideline_base::{Millis, Time};
use tideline_narration::Weight;
use tideline_protocol::TopicPartition;
use tideline_script::Line;
use tideline_session::{Entry, Session, Stop};
pub use travel::Destination;
pub(crate) use watch::Watch;

use crate::flights::Flights;
use crate::history::{self, History};
use crate::pacer::{Attention, Pacer};
use crate::server_log::ServerLogs;
use crate::story::{Sentence, Story, Told};
use crate::znodes::Changes;
use crate::{Flight, Pace, RealMs, Speed, scenes, view};

const LONGEST_QUIET_STEP: Millis = Millis::seconds(60);
/// Asking the page for the time costs more than a step does.
const STEPS_BETWEEN_CLOCK_READS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Playing,
    Paused,
    /// Paused, but playing out the commands that were given.
    Finishing,
    /// On tasks.
    Rushing,
}

#[derive(Clone, Debug)]
pub struct Playground {
    pub(crate) session: Session,
    /// With the session's clock, where the viewer is in the history.
    pub(crate) tick: u64,
    pub(crate) history: History,
    /// Changes whenever the history does other than by growing.
    pub(crate) edition: u64,
    /// How many markers fit across the timeline.
    pub(crate) marker_slots: usize,
    pub(crate) run: Run,
    runs_begun: u64,
    /// The runs that this one took the place of, the oldest first.
    pub(crate) set_aside: Vec<(Run, Branch)>,
    left_runs: Vec<(RunId, String)>,
    tasks: VecDeque<Task>,
    black_box: BlackBox,
    pub(crate) mode: Mode,
    pub(crate) pacer: Pacer,
    pub(crate) story: Story,
    pub(crate) watch: Watch,
    pub(crate) changes: Changes,
    pub(crate) server_logs: ServerLogs,
    pub(crate) is_scene: bool,
    pub(crate) chaos: Option<chaos::Chaos>,
    /// The scene is a staging's.
    is_guided: bool,
    /// What went wrong with the last thing that the viewer did.
    pub(crate) problem: Option<String>,
    /// Each line, and whether it is the first of its script.
    pub(crate) queue: VecDeque<(Line, bool)>,
    /// The entry whose outcome has yet to be looked at.
    unchecked: Option<usize>,
    /// Commands that have ended, kept only once somebody has asked for them.
    ended: Option<Vec<Entry>>,
    stop: Option<Stop>,
    pub(crate) flights: Flights,
    /// As of the start of this frame.
    has_countdown: bool,
}

impl Default for Playground {
    /// A running cluster with a topic, a producer and a group of two.
    fn default() -> Playground {
        let mut playground = Playground::empty();
        playground.open("0.10");
        playground
    }
}

impl Playground {
    /// With no cluster yet.
    pub(crate) fn empty() -> Playground {
        Playground {
            session: Session::default(),
            tick: 0,
            history: History::default(),
            edition: 0,
            marker_slots: 24,
            run: Run::default(),
            runs_begun: 0,
            set_aside: Vec::new(),
            left_runs: Vec::new(),
            tasks: VecDeque::new(),
            black_box: BlackBox::default(),
            mode: Mode::Paused,
            pacer: Pacer::default(),
            story: Story::default(),
            watch: Watch::default(),
            changes: Changes::default(),
            server_logs: ServerLogs::default(),
            is_scene: false,
            chaos: None,
            is_guided: false,
            problem: None,
            queue: VecDeque::new(),
            unchecked: None,
            ended: None,
            stop: None,
            flights: Flights::default(),
            has_countdown: false,
        }
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Starts over with the opening cluster in this profile.
    pub fn open(&mut self, profile: &str) {
        self.set_up(&scenes::opening(profile));
        self.say("This is a live cluster: p1 writes, and c1 and c2 read. Press Watch a leader fail, or kill a broker yourself.");
        self.mode = Mode::Playing;
    }

    pub fn play_leader_failure(&mut self) {
        let (set_up, played) =
            scenes::leader_failure(self.session.world().profile().release.name());
        self.set_up(&set_up);
        self.enqueue(Session::read(played).unwrap_or_default());
        (self.is_scene, self.mode, self.pacer.speed) = (true, Mode::Finishing, Speed::Auto);
        self.story.dwell_on(self.own_sentence(scenes::LEADER_FAILURE_INTRO));
    }

    fn set_up(&mut self, script: &str) {
        self.is_guided = false;
        self.begin_rush(script);
        self.rush(&|| false).expect("nothing interrupts it").expect("the page's own scripts run");
        (self.history.set_up, self.run.is_own) = (self.session.entries().len(), false);
        self.black_box.keep(&self.session, self.history.set_up, None);
        // How the stage was set is not part of the story.
        self.story.feed.retain(|(_, told)| matches!(told, Told::Command(_)));
    }

    fn own_sentence(&self, text: &str) -> Sentence {
        Sentence { at: self.session.world().now(), text: text.to_owned(), weight: Weight::Key }
    }

    fn say(&mut self, text: &str) {
        self.story.show(self.own_sentence(text));
    }

    pub fn set_playing(&mut self, is_playing: bool) {
        self.mode = match self.mode {
            Mode::Rushing if !is_playing => {
                self.cancel_tasks();
                Mode::Rushing
            }
            Mode::Rushing => Mode::Rushing,
            _ if is_playing && self.is_scene => Mode::Finishing,
            _ if is_playing => Mode::Playing,
            _ => Mode::Paused,
        };
    }

    pub fn set_speed(&mut self, speed: Speed) {
        self.pacer.speed = speed;
        self.story.stop_dwelling();
    }

    pub fn set_marker_slots(&mut self, slots: usize) {
        self.marker_slots = slots.max(1);
    }

    pub fn focus_on(&mut self, partition: &str) {
        self.watch.pin(TopicPartition::parse(partition));
    }

    /// Pauses at the next sentence.
    pub fn step(&mut self) {
        if self.is_rushing() {
            return;
        }
        self.mode = Mode::Paused;
        let limit = self.session.world().now() + LONGEST_QUIET_STEP;
        self.watch.is_stepping = true;
        self.story.show_next();
        while !self.story.is_dwelling() {
            self.begin_commands();
            if !self.story.is_dwelling() && !self.step_world(limit) && !self.may_go_on(limit) {
                self.say(
                    "Nothing more happens to this partition or to the cluster for a whole minute.",
                );
                break;
            }
        }
        self.watch.is_stepping = false;
        self.end_frame(0);
    }

    /// Whether the world stopped short of `limit` only because a command ended there.
    fn may_go_on(&self, limit: Time) -> bool {
        self.session.world().now() < limit && self.problem.is_none()
    }

    /// Whether the page needs another frame.
    pub fn is_moving(&self) -> bool {
        matches!(self.mode, Mode::Playing | Mode::Finishing) || self.flights.are_catching_up()
    }

    pub fn flights(&self) -> impl Iterator<Item = &Flight> {
        self.flights.iter()
    }

    pub fn tick(&mut self, elapsed: RealMs, is_out_of_time: &dyn Fn() -> bool) {
        if matches!(self.mode, Mode::Playing | Mode::Finishing) {
            self.story.advance(elapsed);
            self.changes.played += elapsed;
            if self.chaos.is_some() {
                self.give_chaos_its_turn();
            }
            self.play(elapsed, is_out_of_time);
        }
        self.end_frame(elapsed);
    }

    fn play(&mut self, elapsed: RealMs, is_out_of_time: &dyn Fn() -> bool) {
        if self.begin_commands_until(is_out_of_time).is_none() {
            return;
        }
        self.has_countdown = view::has_countdown(self.session.world(), &self.watch);
        let target_us = self.pacer.target(elapsed, &self.attention(), self.session.world());
        for steps in 1u32.. {
            if self.story.is_dwelling() || self.mode == Mode::Paused {
                return self.pacer.dwell();
            }
            if self.mode == Mode::Finishing && !self.is_busy() && !self.is_in_past() {
                return self.finish();
            }
            let was_busy = self.session.running().is_some();
            if !self.step_world(Time(target_us / 1000)) {
                break;
            }
            let must_slow = self.pacer.pace != Pace::SlowMotion
                && self.pacer.featured_hop(&self.attention(), self.session.world()).is_some();
            // The next command must begin at the very instant that this one ends.
            let has_ended = was_busy && self.session.running().is_none();
            if must_slow
                || has_ended
                || (steps.is_multiple_of(STEPS_BETWEEN_CLOCK_READS) && is_out_of_time())
            {
                return;
            }
        }
        self.pacer.now_us = target_us;
    }

    /// A scene ends in free play, so that the viewer can carry on from it.
    fn finish(&mut self) {
        self.mode = Mode::Paused;
        if std::mem::take(&mut self.is_scene) && !self.end_guided_scene() {
            self.mode = Mode::Playing;
            self.say(scenes::LEADER_FAILURE_OUTRO);
        }
    }

    fn step_world(&mut self, limit: Time) -> bool {
        self.flights.note_arrival(self.watch.focus.as_ref(), self.session.world(), limit);
        self.advance(limit)
    }

    /// Does the next thing that is due by `limit`, which in the past may be one of the viewer's acts.
    /// Says whether there may be more to do by then.
    fn advance(&mut self, limit: Time) -> bool {
        let act = self.history.next_act(self.tick).filter(|act| act.at.time <= limit);
        let act_due = act.map(|act| act.at.time);
        if let Some(act) = act.filter(|act| act.at == self.moment()) {
            self.replay(&act.intervention.clone());
            return true;
        }
        let has_stepped =
            history::step(&mut self.session, &mut self.tick, act_due.unwrap_or(limit));
        self.absorb_events();
        has_stepped || act_due.is_some()
    }

    fn end_frame(&mut self, elapsed: RealMs) {
        self.tell_of_losses();
        self.tell_of_stalled_hw();
        let world = self.session.world();
        self.pacer.catch_up(world.now());
        self.black_box.note_time(world.now());
        self.watch.choose_focus(world);
        self.flights.advance(elapsed, self.pacer.now_us, self.watch.focus.as_ref(), world);
    }

    fn is_busy(&self) -> bool {
        self.session.running().is_some() || !self.queue.is_empty()
    }

    fn attention(&self) -> Attention {
        Attention {
            focus: self.watch.focus.clone(),
            follows_records: self.follows_records(),
            is_waiting: self.is_busy() || self.has_countdown,
        }
    }

    fn follows_records(&self) -> bool {
        self.is_scene || self.watch.follows_a_record(self.session.world().now())
    }
}
