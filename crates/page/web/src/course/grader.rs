//! Where a teacher drops hand-ins, and gets the same marks as from `tideline grade`.

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use tideline_course::{Examiner, Fault, Grading, HandIn, Mark, Material, Problem};
use tideline_playground::Staging;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::files::{self, File};
use super::{Stage, editor, parts};
use crate::app::{Action, budget};
use crate::widgets::{prose, text};

const SLICE_MS: u64 = 40;
/// About a minute of them, as `tideline grade` allows.
const MOST_SLICES: u32 = 1500;

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub(super) first: Option<Rc<str>>,
    pub(super) stage: Stage,
}

pub(super) enum Message {
    Add(Vec<File>),
    AddPasted,
    UseDraft,
    /// The site's own copy of the exercise that a hand-in names.
    Fetched(Result<String, String>),
    Work,
    Watch(Option<usize>),
    SaveCsv,
    Clear,
}

#[derive(Default)]
pub(super) struct Grader {
    examiner: Option<Examiner>,
    problem: Option<String>,
    hand_ins: Vec<(String, Result<HandIn, Problem>)>,
    /// For the first so many of them.
    marks: Vec<Mark>,
    /// The next one's replay, and how many slices it has had.
    current: Option<(Grading, u32)>,
    next_slice: Option<Timeout>,
    watched: Option<usize>,
    pasted: NodeRef,
}

impl Grader {
    fn take_exercise(&mut self, material: Result<Material, Problem>) {
        let examiner = material.and_then(|material| match material {
            Material::Exercise(exercise) => Examiner::new(exercise),
            Material::Lesson(_) => Err(Problem::new("This is a lesson, not an exercise.")),
        });
        self.problem = examiner.as_ref().err().map(Problem::to_string);
        if let Ok(examiner) = examiner {
            (self.examiner, self.marks, self.current) = (Some(examiner), Vec::new(), None);
        }
    }

    /// An exercise that comes among hand-ins may be a student's, so it never replaces one.
    fn add(&mut self, files: Vec<File>, context: &Context<Grader>) {
        let is_alone = files.len() == 1;
        let is_exercise = |file: &File| {
            file.1.as_ref().is_ok_and(|it| matches!(Material::open(it), Ok(Material::Exercise(_))))
        };
        let exercises = files.iter().filter(|file| is_exercise(file)).count();
        let may_take = exercises == 1 && (is_alone || self.examiner.is_none());
        for file in files {
            match file {
                (ref name, Ok(ref text))
                    if (may_take && is_exercise(&file)) || (is_alone && name.ends_with(".md")) =>
                {
                    self.take_exercise(Material::open(text))
                }
                (name, Ok(text)) => self.hand_ins.extend(HandIn::find(&name, &text)),
                (name, Err(cause)) => self.hand_ins.push((name, Err(Problem::new(cause)))),
            }
        }
        if let Some(id) = self.most_named().filter(|_| self.examiner.is_none()) {
            context
                .link()
                .send_future(async move { Message::Fetched(files::fetch("exercises", &id).await) });
        }
    }

    fn most_named(&self) -> Option<String> {
        let named =
            || self.hand_ins.iter().filter_map(|(_, it)| it.as_ref().ok()?.exercise.as_ref());
        named().max_by_key(|id| named().filter(|other| other == id).count()).cloned()
    }

    /// Gives nothing when every hand-in has its mark.
    fn work(&mut self) -> Option<()> {
        let (examiner, (source, hand_in)) =
            (self.examiner.as_ref()?, self.hand_ins.get(self.marks.len())?);
        let (grading, slices) = self.current.get_or_insert_with(|| (examiner.begin(hand_in), 0));
        *slices += 1;
        let verdict = examiner.go_on(grading, &budget(SLICE_MS));
        if let Some(verdict) =
            verdict.or((*slices > MOST_SLICES).then(|| examiner.reject(Fault::TooLong)))
        {
            self.marks.push(examiner.mark(source, hand_in, verdict));
            self.current = None;
        }
        Some(())
    }

    fn table(&self, context: &Context<Grader>) -> Html {
        let row = |(index, mark): (usize, &Mark)| {
            let Mark { name, source, verdict, reasons, .. } = mark;
            let can_be_watched =
                matches!(verdict.fault, None | Some(Fault::Trial(_) | Fault::Forbidden(_)));
            html! {
                <tr>
                    <th scope="row" translate="no">{ name }</th>
                    <td translate="no">{ source }</td>
                    <td><span class={classes!("tag", verdict.word())}>{ verdict.word() }</span></td>
                    <td>{ format!("{}/{}", verdict.goals_met(), verdict.goals.len()) }</td>
                    <td>{ prose(reasons) }</td>
                    <td>{ can_be_watched.then(|| parts::press("small", "Open the run", context.link().callback(move |_| Message::Watch(Some(index))))) }</td>
                </tr>
            }
        };
        let headings = ["Student", "Hand-in", "Result", "Goals", "Reason", "Replay"];
        html! {
            <div class="marks" tabindex="0">
                <table aria-label="Marks">
                    <thead><tr>{ Html::from_iter(headings.map(|it| html! { <th scope="col">{ it }</th> })) }</tr></thead>
                    <tbody>{ self.marks.iter().enumerate().map(row).collect::<Html>() }</tbody>
                </table>
            </div>
        }
    }

    fn summary(&self) -> String {
        let (all, passed) =
            (self.hand_ins.len(), self.marks.iter().filter(|it| it.verdict.has_passed()).count());
        match self.examiner {
            None => format!("Hand-ins that wait for the exercise: {all}"),
            Some(_) if self.marks.len() < all => {
                format!("Replaying {} of {all}…", self.marks.len() + 1)
            }
            Some(_) => format!("{passed} of {all} passed."),
        }
    }
}

impl Component for Grader {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Grader>) -> Grader {
        let first = context.props().first.iter().map(|text| ("link".into(), Ok(text.to_string())));
        context.link().send_message(Message::Add(first.collect()));
        Grader::default()
    }

    fn changed(&mut self, _: &Context<Grader>, _: &Props) -> bool {
        false
    }

    fn update(&mut self, context: &Context<Grader>, message: Message) -> bool {
        match message {
            Message::Add(files) => self.add(files, context),
            Message::AddPasted => {
                let field = self.pasted.cast::<HtmlTextAreaElement>();
                if let Some(field) = field.filter(|field| !field.value().trim().is_empty()) {
                    self.add(vec![("pasted".into(), Ok(field.value()))], context);
                    field.set_value("");
                }
            }
            Message::UseDraft => {
                self.take_exercise(Material::parse(&editor::draft().unwrap_or_default()))
            }
            Message::Fetched(Ok(text)) if self.examiner.is_none() => {
                self.take_exercise(Material::parse(&text))
            }
            Message::Fetched(_) | Message::Work => {}
            Message::Watch(index) => {
                self.watched = index;
                if let Some((_, Ok(hand_in))) = index.and_then(|index| self.hand_ins.get(index)) {
                    context.props().stage.dispatch.emit(Action::Stage(Box::new(Staging {
                        script: hand_in.text().to_owned(),
                        set_up: usize::MAX,
                        focus: self.examiner.as_ref().and_then(|it| it.exercise().focus()),
                        caption: "This is where the hand-in ends. Rewind to see how it got here."
                            .into(),
                        scene: String::new(),
                    })));
                }
            }
            Message::SaveCsv => self.examiner.iter().map(Examiner::exercise).for_each(|exercise| {
                let csv = tideline_course::csv(exercise, &self.marks);
                files::save(&format!("{}-marks.csv", exercise.id), &csv)
            }),
            Message::Clear => *self = Grader { pasted: self.pasted.clone(), ..Grader::default() },
        }
        let link = context.link().clone();
        self.next_slice =
            self.work().map(|()| Timeout::new(0, move || link.send_message(Message::Work)));
        true
    }

    fn view(&self, context: &Context<Grader>) -> Html {
        let link = context.link();
        let exercise = self.examiner.as_ref().map(Examiner::exercise);
        if let Some((mark, exercise)) = self.watched.and_then(|it| self.marks.get(it)).zip(exercise)
        {
            return html! {
                <>
                    <div class="lesson-body checked">
                        <h2 translate="no">{ &mark.name }</h2>
                        <h3 translate="no">{ &exercise.title }</h3>
                        { parts::goals(exercise, Some(&mark.verdict)) }
                        { mark.verdict.fault.as_ref().map(|fault| parts::problem(&fault.to_string())) }
                    </div>
                    <div class="lesson-foot">{ parts::press("wide primary", "Back to the marks", link.callback(|_| Message::Watch(None))) }</div>
                </>
            };
        }
        let is_done = !self.marks.is_empty() && self.marks.len() == self.hand_ins.len();
        html! {
            <div class="desk grading" ondragover={files::allow_drop} ondrop={files::on_drop(link.callback(Message::Add))}>
                <div class="intake">
                    <div>
                        <h2>{ "The exercise" }</h2>
                        if let Some(exercise) = exercise {
                            <p class="chosen" translate="no">{ &exercise.title }{ " " }{ text("code", &exercise.id) }</p>
                        } else {
                            <p class="muted">{ "Drop your own copy here. For an exercise of this site's, the hand-ins are enough." }</p>
                        }
                        <div class="choosers">
                            { files::picker("Choose the exercise", false, link.callback(Message::Add)) }
                            { editor::draft().map(|_| parts::press("", "Use my draft", link.callback(|_| Message::UseDraft))) }
                        </div>
                        { self.problem.as_deref().map(parts::problem) }
                    </div>
                    <div>
                        <h2>{ "The hand-ins" }</h2>
                        <textarea rows="2" aria-label="Hand-in links" placeholder="Drop the files here, or paste the links" ref={&self.pasted} />
                        <div class="choosers">
                            { files::picker("Choose hand-ins", true, link.callback(Message::Add)) }
                            { parts::press("", "Add the links", link.callback(|_| Message::AddPasted)) }
                        </div>
                    </div>
                </div>
                if !self.hand_ins.is_empty() {
                    <div class="choosers">
                        <p class="tally" aria-live="polite">{ self.summary() }</p>
                        { parts::press("", "Clear", link.callback(|_| Message::Clear)) }
                        <button type="button" class="primary" disabled={!is_done} onclick={link.callback(|_| Message::SaveCsv)}>{ "Save as CSV" }</button>
                    </div>
                    { self.table(context) }
                }
            </div>
        }
    }
}
