//! The root component: it owns the playground and the frame loop.

use std::cell::RefCell;
use std::rc::Rc;

use gloo::events::EventListener;
use gloo::render::{AnimationFrame, request_animation_frame};
use gloo::timers::callback::Timeout;
use tideline_playground::clients::Subject;
use tideline_playground::view::View;
use tideline_playground::{Playground, Speed, Stop};
use yew::prelude::*;

use crate::api::{self, Job};
use crate::cluster::Cluster;
use crate::forms::{Forms, Tab};
use crate::inspector::{ACT, Inspector, Shared};
use crate::log_view::{self, Log};
use crate::overlay::Overlay;
use crate::terminal::Terminal;
use crate::widgets::prose;
use crate::{deferred, header, transport};

const FRAME_BUDGET_MS: u64 = 5;
const RUSH_BUDGET_MS: u64 = 40;
/// A tab that was hidden must not catch up in one leap.
const LONGEST_FRAME_MS: u64 = 100;

/// Everything that a viewer can do.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    Run(String),
    Open(String),
    PlayLeaderFailure,
    SetPlaying(bool),
    Step,
    SetSpeed(Speed),
    Focus(String),
    ShowTab(Tab),
    SelectNode(String),
    ShowPanel(&'static str),
    ChooseBroker(String),
    InspectClient(Subject),
}

pub(crate) type Dispatch = Callback<Action>;

pub(crate) enum Message {
    Act(Action),
    Frame,
    Resized,
    Script(Job),
    Rush,
    InspectorRested,
    DeferredLoaded { ok: bool },
}

pub(crate) struct App {
    playground: Shared,
    view: View,
    dispatch: Dispatch,
    tab: Tab,
    selected_node: String,
    inspector: Inspector,
    log_columns: usize,
    /// Whether an inspector was open when the log view was measured.
    measured_beside: Option<bool>,
    overlay: Overlay,
    /// When the last frame began. Absent while nothing moves, when there are no frames.
    last_frame: Option<u64>,
    frame: Option<AnimationFrame>,
    /// The first is running.
    jobs: Vec<Job>,
    rush: Option<Timeout>,
    is_downloading: bool,
    /// What waits for the rest of the code, in order.
    held: Vec<Message>,
    deferred_failed: bool,
    _resize: EventListener,
}

fn clock() -> u64 {
    gloo::utils::window().performance().map_or(0, |performance| performance.now() as u64)
}

fn budget(millis: u64) -> impl Fn() -> bool {
    let deadline = clock() + millis;
    move || clock() >= deadline
}

impl Component for App {
    type Message = Message;
    type Properties = ();

    fn create(context: &Context<App>) -> App {
        let playground = Playground::default();
        let link = context.link().clone();
        let log_columns = log_view::columns_that_fit();
        App {
            view: playground.view(log_columns),
            playground: Shared(Rc::new(RefCell::new(playground))),
            dispatch: link.callback(Message::Act),
            tab: Tab::Send,
            selected_node: String::new(),
            inspector: Inspector::default(),
            log_columns,
            measured_beside: None,
            overlay: Overlay::default(),
            last_frame: None,
            frame: None,
            jobs: Vec::new(),
            rush: None,
            is_downloading: false,
            held: Vec::new(),
            deferred_failed: false,
            _resize: EventListener::new(&gloo::utils::window(), "resize", move |_| {
                link.send_message(Message::Resized)
            }),
        }
    }

    fn update(&mut self, context: &Context<App>, message: Message) -> bool {
        let Some(message) = self.hold_for_deferred(message, context) else { return false };
        match message {
            Message::DeferredLoaded { ok } => self.release_held(ok, context),
            Message::Act(action) => self.act(action),
            Message::Resized => self.log_columns = log_view::columns_that_fit(),
            Message::Frame => {
                let now = clock();
                let elapsed = self
                    .last_frame
                    .replace(now)
                    .map_or(0, |last| (now - last).min(LONGEST_FRAME_MS));
                self.frame = None;
                self.playground.borrow_mut().tick(elapsed, &budget(FRAME_BUDGET_MS));
            }
            Message::Script(job) => {
                self.jobs.push(job);
                if self.jobs.len() == 1 {
                    self.playground.borrow_mut().begin_rush(&self.jobs[0].script);
                    self.rush(context);
                }
            }
            Message::Rush => self.rush(context),
            Message::InspectorRested if self.inspector.end_rest() => {}
            Message::InspectorRested => return false,
        }
        let link = context.link().clone();
        self.inspector.revise(move || link.send_message(Message::InspectorRested));
        self.view = self.playground.borrow().view(self.log_columns);
        true
    }

    fn view(&self, _: &Context<App>) -> Html {
        let (view, dispatch) = (&self.view, &self.dispatch);
        html! {
            <>
                { header::view(view.profile, dispatch) }
                <main class={self.inspector.is_open().then_some("inspecting")}>
                    <div class="stage">
                        <Cluster cluster={view.cluster.clone()} free_consumer_name={view.choices.free_consumer_name.clone()} {dispatch} />
                        <Log log={view.log.clone()} columns={self.log_columns} {dispatch} />
                        <div class="controls">
                            { transport::caption(&view.caption) }
                            { transport::bar(&view.transport, dispatch) }
                        </div>
                    </div>
                    <aside>
                        { self.inspector.tabs(dispatch) }
                        <Forms
                            choices={view.choices.clone()}
                            tab={self.tab}
                            selected_node={self.selected_node.clone()}
                            {dispatch}
                        />
                        { self.inspector.view(&self.playground, &view.choices, dispatch) }
                        if let Some(problem) = self.deferred_failed.then_some(deferred::FAILURE).or(view.problem.as_deref()) {
                            <p class="problem" role="alert">{ prose(problem) }</p>
                        }
                        <Terminal feed={view.feed.clone()} is_zk_cli_open={view.is_zk_cli_open} {dispatch} />
                    </aside>
                </main>
            </>
        }
    }

    fn rendered(&mut self, context: &Context<App>, is_first: bool) {
        if is_first {
            api::install(self.playground.clone(), context.link().callback(Message::Script));
            self.download(context);
        }
        let is_open = self.inspector.is_open();
        if self.measured_beside.replace(is_open) != Some(is_open) {
            context.link().send_message(Message::Resized);
        }
        let playground = self.playground.borrow();
        self.overlay.draw(&self.view.cluster.wires, playground.flights());
        if !deferred::is_loaded() || !playground.is_moving() {
            self.last_frame = None;
        } else if self.frame.is_none() {
            let link = context.link().clone();
            self.frame = Some(request_animation_frame(move |_| link.send_message(Message::Frame)));
        }
    }
}

impl App {
    fn download(&mut self, context: &Context<App>) {
        if !deferred::is_loaded() && !std::mem::replace(&mut self.is_downloading, true) {
            let done = async { Message::DeferredLoaded { ok: deferred::load().await.is_ok() } };
            context.link().send_future(done);
        }
    }

    /// Gives the message back if it can be handled now. Commands keep their order.
    fn hold_for_deferred(&mut self, message: Message, context: &Context<App>) -> Option<Message> {
        let is_ready = deferred::is_loaded() && !self.is_downloading;
        if is_ready || !matches!(message, Message::Act(_) | Message::Script(_)) {
            return Some(message);
        }
        self.download(context);
        self.held.push(message);
        None
    }

    /// After a failure, the next action tries again.
    fn release_held(&mut self, has_loaded: bool, context: &Context<App>) {
        self.is_downloading = false;
        self.deferred_failed = !has_loaded;
        for message in std::mem::take(&mut self.held) {
            match message {
                _ if has_loaded => context.link().send_message(message),
                Message::Script(job) => job.finish(Err(Stop::refusal(deferred::FAILURE.into()))),
                _ => {}
            }
        }
    }

    fn act(&mut self, action: Action) {
        self.deferred_failed = false;
        let mut playground = self.playground.borrow_mut();
        match action {
            Action::Run(script) => {
                if playground.submit(&script) && script.starts_with("produce ") {
                    log_view::bring_into_sight();
                }
            }
            // A script of the API's owns the run until it ends or is paused.
            Action::Open(_) | Action::PlayLeaderFailure if playground.is_rushing() => {}
            Action::Open(profile) => playground.open(&profile),
            Action::PlayLeaderFailure => playground.play_leader_failure(),
            Action::SetPlaying(is_playing) => playground.set_playing(is_playing),
            Action::Step => playground.step(),
            Action::SetSpeed(speed) => playground.set_speed(speed),
            Action::Focus(partition) => playground.focus_on(&partition),
            Action::ShowTab(tab) => {
                self.tab = tab;
                self.inspector.show(ACT);
            }
            Action::SelectNode(node) => {
                (self.selected_node, self.tab) = (node, Tab::Faults);
                self.inspector.show(ACT);
            }
            Action::ShowPanel(name) => self.inspector.show(name),
            Action::InspectClient(subject) => self.inspector.show_client(subject),
            Action::ChooseBroker(broker) => self.inspector.choose_broker(broker),
        }
        playground.tick(0, &|| true);
    }

    /// In slices, so that the tab stays alive and Pause can cancel.
    fn rush(&mut self, context: &Context<App>) {
        let mut playground = self.playground.borrow_mut();
        if let Some(outcome) = playground.rush(&budget(RUSH_BUDGET_MS)) {
            self.jobs.remove(0).finish(outcome);
            let Some(next) = self.jobs.first() else { return };
            playground.begin_rush(&next.script);
        }
        let link = context.link().clone();
        self.rush = Some(Timeout::new(0, move || link.send_message(Message::Rush)));
    }
}
