//! The list of lessons and exercises, with what has been done.

use tideline_course::Progress;
use tideline_course::markdown::{self, Node, Target};
use yew::prelude::*;

use super::files::{self, File};
use super::{Go, Message as Up, Screen, Source, keeping, parts, prose};
use crate::widgets::{icon, icons, text};

#[derive(Properties, PartialEq)]
pub(super) struct Props {
    pub(super) go: Go,
}

pub(super) enum Message {
    Index(Result<String, String>),
    Export,
    Open(Vec<File>),
}

#[derive(Default)]
pub(super) struct Library {
    index: Option<Result<Vec<Node>, String>>,
    imported: Option<Result<(), String>>,
}

fn entry(target: &Target, title: &[Node], progress: &Progress) -> Html {
    let (is_done, note) = match target {
        Target::Lesson(id) => match progress.lessons.get(id) {
            Some(it) if !it.finished && it.step > 1 => (false, Some(format!("Step {}", it.step))),
            seen => (seen.is_some_and(|it| it.finished), None),
        },
        Target::Exercise(id) => {
            (progress.exercises.get(id).is_some_and(|it| it.passed), Some("Exercise".into()))
        }
        Target::Web(_) => (false, None),
    };
    let kind = matches!(target, Target::Exercise(_)).then_some("task");
    html! {
        <li class={classes!(kind, is_done.then_some("met"))}>
            <span class="tick" role="img" aria-label={if is_done { "Done" } else { "Not done" }}>{ is_done.then(|| icon(icons::CHECK)) }</span>
            <a href={prose::address(target)} translate="no">{ prose::inline(title) }</a>
            { note.map(|note| text("tag", note)) }
        </li>
    }
}

fn block(node: &Node, progress: &Progress) -> Html {
    let item = |item: &Node| match item.children() {
        [Node::Link(target, title)] => entry(target, title, progress),
        other => html! { <li translate="no">{ prose::inline(other) }</li> },
    };
    match node {
        Node::Element("h2", title) => html! { <h3 translate="no">{ prose::inline(title) }</h3> },
        Node::Element("ul", items) => {
            html! { <ul class="entries">{ items.iter().map(item).collect::<Html>() }</ul> }
        }
        _ => prose::view(std::slice::from_ref(node)),
    }
}

impl Component for Library {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Library>) -> Library {
        context
            .link()
            .send_future(async { Message::Index(files::fetch("lessons", "index").await) });
        Library::default()
    }

    fn update(&mut self, context: &Context<Library>, message: Message) -> bool {
        match message {
            Message::Index(text) => self.index = Some(text.map(|text| markdown::parse(&text))),
            Message::Export => files::save("tideline-progress.json", &keeping::progress().write()),
            Message::Open(files) => match files.into_iter().next() {
                None => {}
                Some((_, Err(cause))) => self.imported = Some(Err(cause)),
                Some((name, Ok(text))) if name.ends_with(".md") || text.starts_with("---") => {
                    let text: std::rc::Rc<str> = text.into();
                    context.props().go.emit(Up::Open(text.clone(), Source::Shared(text)))
                }
                Some((_, Ok(text))) => {
                    let merge = |other| keeping::change(|progress| progress.merge(other));
                    self.imported =
                        Some(Progress::parse(&text).map(merge).map_err(|it| it.to_string()));
                }
            },
        }
        true
    }

    fn view(&self, context: &Context<Library>) -> Html {
        let (link, go, progress) = (context.link(), &context.props().go, keeping::progress());
        let index = self.index.as_ref().map(|index| match index {
            Ok(nodes) => nodes.iter().map(|node| block(node, &progress)).collect(),
            Err(cause) => parts::problem(cause),
        });
        let imported = self.imported.as_ref().map(|imported| match imported {
            Ok(()) => parts::remark(true, "The progress in the file has been added to yours."),
            Err(cause) => parts::problem(cause),
        });
        html! {
            <>
                <div class="lesson-body library" ondragover={files::allow_drop} ondrop={files::on_drop(link.callback(Message::Open))}>
                    { index }
                    <h3>{ "Your progress" }</h3>
                    <p class="muted">{ match keeping::is_stored() {
                        true => "It is kept in this browser only.",
                        false => "This browser cannot store it. Export it before you leave.",
                    } }</p>
                    <div class="choosers">
                        { parts::press("", "Export", link.callback(|_| Message::Export)) }
                        { files::picker("Import", false, link.callback(Message::Open)) }
                    </div>
                    <h3>{ "From your teacher" }</h3>
                    <div class="choosers">{ files::picker("Open a lesson or exercise", false, link.callback(Message::Open)) }</div>
                </div>
                <div class="lesson-foot">
                    { imported }
                    { text("muted", "For teachers:") }
                    { parts::press("", "Write", go.reform(|_| Up::Show(Screen::Editor(None)))) }
                    { parts::press("", "Grade", go.reform(|_| Up::Show(Screen::Grader(None)))) }
                </div>
            </>
        }
    }
}
