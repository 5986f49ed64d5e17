//! Draws an author's Markdown. Every node becomes an element or a text, and never markup.

use tideline_course::markdown::{Node, Target};
use yew::prelude::*;
use yew::virtual_dom::VTag;

use super::parts;

pub(super) fn view(nodes: &[Node]) -> Html {
    html! { <div class="prose" translate="no">{ inline(nodes) }</div> }
}

pub(super) fn inline(nodes: &[Node]) -> Html {
    nodes.iter().map(node).collect()
}

pub(super) fn address(target: &Target) -> String {
    match target {
        Target::Lesson(id) => format!("#lesson={id}"),
        Target::Exercise(id) => format!("#exercise={id}"),
        Target::Web(url) => url.clone(),
    }
}

fn node(node: &Node) -> Html {
    match node {
        Node::Text(text) => text.into(),
        Node::Fence { text, .. } => parts::script(text),
        Node::Tick(is_ticked) => (if *is_ticked { "☑ " } else { "☐ " }).into(),
        Node::Link(target, children) => {
            let tab = matches!(target, Target::Web(_)).then_some("_blank");
            html! { <a href={address(target)} target={tab} rel="noopener noreferrer">{ inline(children) }</a> }
        }
        Node::Element(name, children) => {
            // The page and the panel have the higher headings.
            let is_heading = name.starts_with('h') && *name != "hr";
            let mut element = VTag::new(if is_heading { "h4" } else { *name });
            if !children.is_empty() {
                element.add_child(inline(children));
            }
            element.into()
        }
    }
}
