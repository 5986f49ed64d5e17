//! Plays a lesson, a step at a time.

use std::rc::Rc;

use tideline_course::{Lesson, Step};
use tideline_link::{Kind, Link};
use tideline_playground::Staging;
use yew::prelude::*;

use super::{Source, Stage, files, keeping, parts, prose};
use crate::app::Action;
use crate::host;
use crate::widgets::text;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub(super) lesson: Rc<Lesson>,
    pub(super) source: Source,
    /// Counted from 1. With none, where the learner left off.
    pub(super) step: Option<usize>,
    pub(super) stage: Stage,
}

pub(super) enum Message {
    Go(usize),
    Choose(usize),
    Run,
    Skip,
    CopyLink,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Ready,
    Playing,
    Done,
    /// The script did not run to its end as it is written.
    Interrupted,
}

pub(super) struct Player {
    index: usize,
    phase: Phase,
    chosen: Option<usize>,
    copied: Option<Result<String, String>>,
    body: NodeRef,
    must_scroll: bool,
}

impl Player {
    fn step<'a>(&self, props: &'a Props) -> &'a Step {
        &props.lesson.steps[self.index.min(props.lesson.steps.len() - 1)]
    }

    fn fragment(&self, Props { lesson, source, .. }: &Props) -> Option<Result<String, String>> {
        let number = self.index + 1;
        match source {
            Source::Library => Some(Ok(format!("lesson={}&step={number}", lesson.id))),
            Source::Shared(text) => {
                let mut link = Link::new(Kind::Lesson, &**text);
                link.view.push(("step".into(), number.to_string()));
                Some(link.fragment().map_err(|error| error.to_string()))
            }
            Source::Preview => None,
        }
    }

    /// Every step begins from a new run, so whatever the learner has done meanwhile cannot spoil it.
    fn stage(&self, props: &Props, rushed: &str, scene: &str) {
        let step = self.step(props);
        let caption = match self.phase {
            Phase::Ready => "The stage is set. Read the step, and run it when you are ready.",
            _ if scene.is_empty() => "This is where the step ends.",
            _ => "The step is running. Give a command of your own at any time to take over.",
        };
        props.stage.dispatch.emit(Action::Stage(Box::new(Staging {
            script: props.lesson.lead_in(self.index) + rushed,
            set_up: usize::MAX,
            focus: step.focus.clone(),
            caption: caption.into(),
            scene: scene.into(),
        })));
    }

    fn enter(&mut self, index: usize, props: &Props) {
        (self.index, self.phase) = (index.min(props.lesson.steps.len() - 1), Phase::Ready);
        (self.chosen, self.copied, self.must_scroll) = (None, None, true);
        self.stage(props, "", "");
        if self.step(props).script().is_empty() {
            self.phase = Phase::Done;
        }
        if let Some(Ok(fragment)) = self.fragment(props) {
            files::show_in_address(&fragment);
        }
        self.keep(props);
    }

    fn keep(&self, props: &Props) {
        let Some(key) = props.source.progress_key(&props.lesson.id) else { return };
        keeping::change(|progress| {
            let seen = progress.lessons.entry(key).or_default();
            seen.step = self.index + 1;
            seen.finished |= self.phase == Phase::Done && seen.step == props.lesson.steps.len();
        });
    }

    fn prediction(&self, context: &Context<Player>) -> Html {
        let choices = &self.step(context.props()).choices;
        let choice = |(index, choice): (usize, &tideline_course::Choice)| {
            let (is_chosen, is_shown) = (self.chosen == Some(index), self.phase == Phase::Done);
            let is_right = is_shown && choice.is_right;
            let class = classes!(
                is_right.then_some("right"),
                (is_shown && is_chosen && !is_right).then_some("wrong")
            );
            html! {
                <label {class}>
                    <input type="radio" name="prediction" checked={is_chosen} disabled={self.phase != Phase::Ready}
                        onchange={context.link().callback(move |_| Message::Choose(index))} />
                    <span translate="no">{ prose::inline(&choice.text) }</span>
                    { is_right.then(|| text("tag", "Answer")) }
                </label>
            }
        };
        html! {
            if !choices.is_empty() {
                <div class="prediction" role="radiogroup" aria-label="Your prediction">
                    { choices.iter().enumerate().map(choice).collect::<Html>() }
                </div>
            }
        }
    }

    fn outcome(&self, step: &Step) -> Html {
        let chosen = self.chosen.and_then(|index| step.choices.get(index));
        match self.phase {
            Phase::Ready | Phase::Playing => Html::default(),
            Phase::Interrupted => html! {
                <p class="remark">{ "The step did not run to its end, and the cluster is yours to try things on. Run it again, or go on: each step sets its own stage." }</p>
            },
            Phase::Done => html! {
                <>
                    { chosen.map(|it| parts::remark(it.is_right, if it.is_right { "You predicted it." } else { "Not what you predicted." })) }
                    { prose::view(&step.after) }
                </>
            },
        }
    }

    fn controls(&self, context: &Context<Player>) -> Html {
        let (link, props, index) = (context.link(), context.props(), self.index);
        let (step, is_last) = (self.step(props), index + 1 == props.lesson.steps.len());
        let press = |class, label, message: fn() -> Message| {
            parts::press(class, label, link.callback(move |_| message()))
        };
        let main = match self.phase {
            Phase::Ready if !step.choices.is_empty() && self.chosen.is_none() => {
                press("wide", "Just run it", || Message::Run)
            }
            Phase::Ready => press("wide primary", "Run", || Message::Run),
            Phase::Playing => press("wide", "Skip to the end", || Message::Skip),
            _ if step.script().is_empty() => html! { <span class="wide" /> },
            _ => press("wide", "Run again", || Message::Run),
        };
        let next = (self.phase == Phase::Done && !is_last).then_some("primary");
        html! {
            <div class="lesson-foot">
                <button type="button" disabled={index == 0} onclick={link.callback(move |_| Message::Go(index.saturating_sub(1)))}>{ "Back" }</button>
                { main }
                <button type="button" class={classes!(next)} disabled={is_last} onclick={link.callback(move |_| Message::Go(index + 1))}>{ "Continue" }</button>
            </div>
        }
    }
}

impl Component for Player {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Player>) -> Player {
        let props = context.props();
        let key = props.source.progress_key(&props.lesson.id);
        let seen = key.and_then(|key| keeping::progress().lessons.remove(&key));
        let number = props.step.or(seen.filter(|seen| !seen.finished).map(|seen| seen.step));
        let mut player = Player {
            index: 0,
            phase: Phase::Ready,
            chosen: None,
            copied: None,
            body: NodeRef::default(),
            must_scroll: false,
        };
        player.enter(number.unwrap_or(1).saturating_sub(1), props);
        player
    }

    fn update(&mut self, context: &Context<Player>, message: Message) -> bool {
        let props = context.props();
        let script = self.step(props).script();
        match message {
            Message::Go(index) => self.enter(index, props),
            Message::Choose(index) => self.chosen = Some(index),
            Message::Run => {
                self.phase = Phase::Playing;
                self.stage(props, "", script);
            }
            Message::Skip => self.stage(props, script, ""),
            Message::CopyLink => {
                self.copied = self.fragment(props).map(|it| it.map(|it| host::url(&it)));
                self.copied.iter().flatten().for_each(|url| host::copy(url));
            }
        }
        true
    }

    fn changed(&mut self, context: &Context<Player>, old: &Props) -> bool {
        let props = context.props();
        let playground = props.stage.playground.borrow();
        if self.phase != Phase::Playing || playground.is_staging() {
            return !Rc::ptr_eq(&old.lesson, &props.lesson);
        }
        let has_run = self.step(props).has_run(playground.session());
        self.phase = if has_run { Phase::Done } else { Phase::Interrupted };
        self.must_scroll = true;
        self.keep(props);
        true
    }

    fn rendered(&mut self, context: &Context<Player>, _: bool) {
        if std::mem::take(&mut self.must_scroll) {
            let has_run =
                self.phase != Phase::Ready && !self.step(context.props()).script().is_empty();
            parts::scroll_to(&self.body, has_run.then_some(".prediction, .outcome"));
        }
    }

    fn view(&self, context: &Context<Player>) -> Html {
        let (props, link) = (context.props(), context.link());
        let (lesson, step) = (&props.lesson, self.step(props));
        let pip = |(index, step): (usize, &Step)| {
            html! {
                <button type="button" aria-current={(index == self.index).then_some("step")} translate="no"
                    title={step.title.clone()} onclick={link.callback(move |_| Message::Go(index))}>{ index + 1 }</button>
            }
        };
        // A check would give the answer away.
        let shown = if self.phase == Phase::Done { step.script().to_owned() } else { step.deeds() };
        html! {
            <>
                <div class={classes!("lesson-body", (self.phase == Phase::Playing).then_some("playing"))} ref={&self.body} tabindex="0">
                    <h2 translate="no">{ &lesson.title }</h2>
                    { (self.index == 0).then(|| prose::view(&lesson.introduction)) }
                    <nav class="pips" aria-label="Steps">
                        { lesson.steps.iter().enumerate().map(pip).collect::<Html>() }
                        if props.source != Source::Preview {
                            { parts::press("quiet link", "Link to this step", link.callback(|_| Message::CopyLink)) }
                        }
                    </nav>
                    { self.copied.as_ref().map(|url| parts::copied_link("Link to this step", url)) }
                    <h3 translate="no">{ &step.title }</h3>
                    { prose::view(&step.before) }
                    { self.prediction(context) }
                    { (self.phase != Phase::Done && !shown.is_empty()).then(|| parts::script(&shown)) }
                    <div class="outcome" aria-live="polite">{ self.outcome(step) }</div>
                    if self.phase == Phase::Done && !shown.is_empty() {
                        <details><summary>{ "The script and its checks" }</summary>{ parts::script(&shown) }</details>
                    }
                </div>
                { self.controls(context) }
            </>
        }
    }
}
