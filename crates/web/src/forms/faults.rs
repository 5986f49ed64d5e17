//! Everything that can be done to one node and its links.

use tideline_playground::view::{Choices, Status};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::fields::{Values, choice, form};
use crate::app::{Action, Dispatch};
use crate::widgets::{button, node_button, options, revive_button};

pub(super) fn view(choices: &Choices, selected: &str, dispatch: &Dispatch) -> Html {
    let names = || choices.nodes.iter().map(|node| &*node.name);
    let Some(node) =
        choices.nodes.iter().find(|node| &*node.name == selected).or(choices.nodes.first())
    else {
        return Html::default();
    };
    let name = &*node.name;
    let mut commands = match node.status {
        Status::Down | Status::PoweredOff => vec![],
        Status::Paused => vec![("Kill", "kill")],
        _ => vec![("Stop", "stop"), ("Kill", "kill"), ("Freeze", "pause")],
    };
    commands.extend((node.status != Status::PoweredOff).then_some(("Power off", "poweroff")));
    commands.push(("Isolate", "isolate"));
    let select = dispatch.reform(|event: Event| {
        Action::SelectNode(event.target_unchecked_into::<HtmlSelectElement>().value())
    });
    let one = name.to_owned();
    let link_command = move |values: &Values| {
        let other = values.trimmed("Link to");
        match values.trimmed("Change").as_str() {
            "slow" => format!("slow {one} {other} 200ms"),
            change => format!("{change} {one} {other}"),
        }
    };
    let others = || names().filter(|other| *other != name).chain(["zk"]);
    let link_fields = [
        choice("Link to", others(), others().next().unwrap_or_default()),
        choice("Change", ["cut", "slow", "heal"].into_iter(), "cut"),
    ];
    html! {
        <div class="faults">
            <div class="node-faults">
                <select key={name} aria-label="Node" onchange={select}>{ options(names(), name) }</select>
                { revive_button(node.status, name, dispatch) }
                { commands.into_iter().map(|(label, command)| node_button(label, command, name, dispatch)).collect::<Html>() }
            </div>
            { form(&link_fields, "Change link", link_command, dispatch) }
            if choices.has_link_faults {
                { button("go wide", "Heal every link".into(), "Heal every link", Action::Run("heal".into()), dispatch) }
            }
        </div>
    }
}
