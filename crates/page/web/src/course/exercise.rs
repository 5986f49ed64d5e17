//! An exercise: its task, its goals as they stand, hints and the solution.

use gloo::timers::callback::Timeout;
use serde::Serialize;
use tideline_course::{
    Examiner, ExerciseProgress, Fault, GoalResult, Grading, HandIn, Live, Verdict,
};
use tideline_playground::{Moment, Staging};
use yew::prelude::*;

use super::handing_in::HandingIn;
use super::parts::{self, Same};
use super::{Source, Stage, keeping, prose};
use crate::app::{Action, budget};
use crate::host;

const FOLLOW_EVERY_MS: u32 = 150;
const SLICE_MS: u64 = 10;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub(super) examiner: Same<Examiner>,
    pub(super) source: Source,
    pub(super) stage: Stage,
}

pub(super) enum Message {
    Follow,
    Check { hands_in: bool },
    Hint,
    ShowSolution,
    WatchSolution,
    WatchTrial,
    BackToWork,
    StartAgain,
}

/// The grading of the whole run, trial included. It stands until the run moves.
struct Check {
    at: Moment,
    run: String,
    grading: Grading,
    verdict: Option<Verdict>,
    hands_in: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Showing {
    Work,
    Solution,
    Trial,
}

pub(super) struct Solving {
    progress: ExerciseProgress,
    live: Live,
    verdict: Option<Verdict>,
    check: Option<Check>,
    showing: Showing,
    has_solution_open: bool,
    /// How many commands the run had when it was last kept.
    kept_commands: usize,
    reported: Option<(bool, Vec<bool>)>,
    timer: Option<Timeout>,
    body: NodeRef,
    scroll_to: Option<&'static str>,
}

#[derive(Serialize)]
struct Report<'a> {
    id: &'a str,
    title: &'a str,
    passed: bool,
    goals: Vec<GoalReport<'a>>,
}

#[derive(Serialize)]
struct GoalReport<'a> {
    text: &'a str,
    met: bool,
}

impl Solving {
    fn stage(&mut self, props: &Props, showing: Showing) {
        let (examiner, exercise) = (&props.examiner, props.examiner.exercise());
        let (bare, own) = (examiner.run_of(""), &self.progress.run);
        let has_work = showing != Showing::Solution && own.starts_with(&bare);
        let (caption, scene) = match showing {
            Showing::Work => (
                "The cluster is yours. Time passes while a command runs, or when you press Play.",
                "",
            ),
            Showing::Solution => {
                ("This is the solution. Your own work is kept.", exercise.solution())
            }
            Showing::Trial => {
                ("This is the trial, on the cluster as you left it.", exercise.trial())
            }
        };
        (self.showing, self.check) = (showing, None);
        props.stage.dispatch.emit(Action::Stage(Box::new(Staging {
            script: if has_work { own.clone() } else { bare },
            set_up: if showing == Showing::Work { examiner.set_up_commands() } else { usize::MAX },
            focus: exercise.focus(),
            caption: caption.into(),
            scene: scene.into(),
        })));
    }

    fn keep(&self, props: &Props) {
        if let Some(key) = props.source.progress_key(&props.examiner.exercise().id) {
            keeping::change(|progress| _ = progress.exercises.insert(key, self.progress.clone()));
        }
    }

    fn keep_run(&mut self, props: &Props) {
        let playground = props.stage.playground.borrow();
        let run = playground.run_as_script();
        if self.showing == Showing::Work && run.starts_with(&props.examiner.run_of("")) {
            (self.progress.run, self.kept_commands) = (run, playground.session().entries().len());
            self.keep(props);
        }
    }

    fn wake_in(&mut self, millis: u32, context: &Context<Solving>) {
        let link = context.link().clone();
        self.timer.get_or_insert_with(|| {
            Timeout::new(millis, move || link.send_message(Message::Follow))
        });
    }

    fn shown_verdict(&self) -> Option<&Verdict> {
        self.check.as_ref().and_then(|check| check.verdict.as_ref()).or(self.verdict.as_ref())
    }

    /// Gives nothing if there is more to do.
    fn follow(&mut self, props: &Props) -> Option<()> {
        let (playground, examiner) = (props.stage.playground.borrow(), &props.examiner);
        if playground.is_rushing() || self.showing == Showing::Trial {
            return Some(());
        }
        self.check.take_if(|check| check.at != playground.moment());
        if let Some(check) = self.check.as_mut().filter(|check| check.verdict.is_none()) {
            check.verdict = Some(examiner.go_on(&mut check.grading, &budget(3 * SLICE_MS))?);
            self.scroll_to = Some(".goals");
        }
        self.verdict = Some(self.live.follow(examiner, playground.session(), &budget(SLICE_MS))?);
        let verdict = self.shown_verdict().filter(|_| self.showing == Showing::Work).cloned();
        let Some(verdict) = verdict else { return Some(()) };
        let is_first_pass = verdict.has_passed() && !self.progress.passed;
        self.progress.passed |= is_first_pass;
        if is_first_pass || playground.session().entries().len() != self.kept_commands {
            self.keep_run(props);
        }
        self.report(&verdict, props);
        Some(())
    }

    fn report(&mut self, verdict: &Verdict, props: &Props) {
        let (exercise, passed) = (props.examiner.exercise(), verdict.has_passed());
        let met: Vec<bool> = verdict.goals.iter().map(|goal| *goal == GoalResult::Met).collect();
        if self.reported.replace((passed, met.clone())) != self.reported {
            let goals = exercise.goals.iter().zip(met);
            let goals = goals.map(|(goal, met)| GoalReport { text: &goal.text, met }).collect();
            host::report(
                "exercise",
                &Report { id: &exercise.id, title: &exercise.title, passed, goals },
            );
        }
    }

    fn standing(&self, context: &Context<Solving>) -> Html {
        let Some(verdict) = self.shown_verdict().filter(|_| self.showing == Showing::Work) else {
            return Html::default();
        };
        let press = |label, message: fn() -> Message| {
            parts::press("", label, context.link().callback(move |_| message()))
        };
        let undo = context.props().stage.dispatch.reform(|_| Action::Undo);
        match (&verdict.fault, &self.check) {
            (_, Some(Check { verdict: None, .. })) => {
                html! { <p class="remark">{ "Checking…" }</p> }
            }
            (Some(Fault::ChangedSetUp(_)), _) => html! {
                <>{ parts::remark(false, "This is not the exercise's cluster, or not all of its set-up.") }{ press("Back to my work", || Message::BackToWork) }</>
            },
            (Some(fault @ Fault::Forbidden(_)), _) => html! {
                <>{ parts::remark(false, &fault.to_string()) }{ parts::press("", "Undo the last command", undo) }</>
            },
            (Some(fault), _) => parts::remark(false, &fault.to_string()),
            _ if verdict.has_passed() => parts::remark(true, "Passed: every goal is met."),
            (_, Some(_)) => parts::remark(false, "Not yet. Under each open goal is what differs."),
            _ => Html::default(),
        }
    }

    fn help(&self, context: &Context<Solving>) -> Html {
        let (exercise, link) = (context.props().examiner.exercise(), context.link());
        let hints = exercise.hints.iter().take(self.progress.hints);
        html! {
            <>
                <div class="hints">{ hints.map(|hint| prose::view(hint)).collect::<Html>() }</div>
                if self.has_solution_open {
                    <h3 class="solution">{ "A solution" }</h3>
                    { parts::script(exercise.solution()) }
                    { prose::view(&exercise.explanation) }
                }
                <div class="choosers">
                    if self.progress.hints < exercise.hints.len() {
                        { parts::press("", "Show a hint", link.callback(|_| Message::Hint)) }
                    }
                    if self.has_solution_open {
                        { parts::press("", "Watch the solution", link.callback(|_| Message::WatchSolution)) }
                    } else if !exercise.solution().is_empty() {
                        { parts::press("", "Show the solution", link.callback(|_| Message::ShowSolution)) }
                    }
                    if !exercise.trial().is_empty() {
                        { parts::press("", "Watch the trial", link.callback(|_| Message::WatchTrial)) }
                    }
                </div>
            </>
        }
    }
}

impl Component for Solving {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Solving>) -> Solving {
        let props = context.props();
        let key = props.source.progress_key(&props.examiner.exercise().id);
        let mut solving = Solving {
            progress: key
                .and_then(|key| keeping::progress().exercises.remove(&key))
                .unwrap_or_default(),
            live: Live::new(&props.examiner),
            verdict: None,
            check: None,
            showing: Showing::Work,
            has_solution_open: false,
            kept_commands: 0,
            reported: None,
            timer: None,
            body: NodeRef::default(),
            scroll_to: None,
        };
        solving.stage(props, Showing::Work);
        solving
    }

    fn changed(&mut self, context: &Context<Solving>, old: &Props) -> bool {
        self.wake_in(FOLLOW_EVERY_MS, context);
        old.examiner != context.props().examiner
    }

    fn update(&mut self, context: &Context<Solving>, message: Message) -> bool {
        let props = context.props();
        match message {
            Message::Follow => {
                self.timer = None;
                if self.follow(props).is_none() {
                    self.wake_in(0, context);
                }
            }
            Message::Check { .. } if props.stage.playground.borrow().is_rushing() => {}
            Message::Check { hands_in } => {
                props.stage.dispatch.emit(Action::SetPlaying(false));
                self.keep_run(props);
                let playground = props.stage.playground.borrow();
                let (at, run) = (playground.moment(), playground.run_as_script());
                let grading = props.examiner.begin(&HandIn::parse(&run));
                self.check = Some(Check { at, run, grading, verdict: None, hands_in });
                self.wake_in(0, context);
            }
            Message::Hint => {
                self.progress.hints += 1;
                self.scroll_to = Some(".hints > :last-child");
                self.keep(props);
            }
            Message::ShowSolution => {
                (self.has_solution_open, self.scroll_to) = (true, Some(".solution"))
            }
            Message::WatchSolution | Message::WatchTrial => {
                self.keep_run(props);
                let is_trial = matches!(message, Message::WatchTrial);
                self.stage(props, if is_trial { Showing::Trial } else { Showing::Solution });
            }
            Message::BackToWork => self.stage(props, Showing::Work),
            Message::StartAgain => {
                self.progress.run.clear();
                self.keep(props);
                self.stage(props, Showing::Work);
            }
        }
        true
    }

    fn rendered(&mut self, _: &Context<Solving>, _: bool) {
        if let Some(selector) = self.scroll_to.take() {
            parts::scroll_to(&self.body, Some(selector));
        }
    }

    fn view(&self, context: &Context<Solving>) -> Html {
        let (exercise, link) = (context.props().examiner.exercise(), context.link());
        let handing_in = self.check.as_ref().filter(|check| check.hands_in).and_then(|check| {
            let has_passed = check.verdict.as_ref()?.has_passed();
            Some(html! { <HandingIn exercise={exercise.id.clone()} run={check.run.clone()} {has_passed} /> })
        });
        let class = classes!("lesson-body", self.check.is_some().then_some("checked"));
        html! {
            <>
                <div {class} ref={&self.body} tabindex="0">
                    <h2 translate="no">{ &exercise.title }</h2>
                    { prose::view(&exercise.task) }
                    <h3>{ "Goals" }</h3>
                    { parts::goals(exercise, self.shown_verdict()) }
                    if self.shown_verdict().is_some_and(Verdict::has_passed) && !self.has_solution_open {
                        { prose::view(&exercise.explanation) }
                    }
                    <h3>{ "Allowed commands" }</h3>
                    { parts::script(&exercise.allowed().join("\n")) }
                    <p class="muted">{ "Looking and waiting are always allowed." }</p>
                    { self.help(context) }
                </div>
                <div class="lesson-foot">
                    <div class="standing" aria-live="polite">{ self.standing(context) }</div>
                    { handing_in }
                    if self.showing == Showing::Work {
                        { parts::press("", "Start again", link.callback(|_| Message::StartAgain)) }
                        { parts::press("wide primary", "Check", link.callback(|_| Message::Check { hands_in: false })) }
                        { parts::press("", "Hand in", link.callback(|_| Message::Check { hands_in: true })) }
                    } else {
                        { parts::press("wide primary", "Back to my work", link.callback(|_| Message::BackToWork)) }
                    }
                </div>
            </>
        }
    }
}
