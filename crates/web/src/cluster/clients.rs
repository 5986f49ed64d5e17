use tideline_playground::view::{ClusterView, ConsumerCard, GroupCard, NodeRef, ProducerCard};
use tideline_playground::{YOU, quote};
use yew::prelude::*;

use crate::app::{Action, Dispatch};
use crate::forms::Tab;
use crate::widgets::{
    button, countdown, icon, icons, node_name, revive_button, status_name, status_tag, term, text,
};

pub(super) fn view(cluster: &ClusterView, free_consumer_name: &str, dispatch: &Dispatch) -> Html {
    html! {
        <div class="clients">
            <div class="pool producers">
                <div class="pool-head"><h2>{ "Producers" }</h2></div>
                <div class="members">
                    <div class="client card you" data-node={YOU} data-tier="2">
                        { button("node-name", "You".into(), "Send a record", Action::ShowTab(Tab::Send), dispatch) }
                    </div>
                    { cluster.producers.iter().map(|card| producer(card, dispatch)).collect::<Html>() }
                </div>
            </div>
            { cluster.groups.iter().map(|card| group(card, free_consumer_name, dispatch)).collect::<Html>() }
        </div>
    }
}

fn client(kind: &str, node: &NodeRef, note: String, body: Html, dispatch: &Dispatch) -> Html {
    let name = &*node.name;
    let remove = || {
        button(
            "small bare",
            icon(icons::CROSS),
            &format!("Remove {name}"),
            Action::Run(format!("stop {name}")),
            dispatch,
        )
    };
    html! {
        <article key={name} class="client card" aria-label={format!("{kind} {name}")} data-node={name.to_owned()} data-tier="2" data-status={status_name(node.status)}>
            <div class="card-head">
                { node_name(name, dispatch) }
                { status_tag(node.status) }
                { text("note", note) }
                <span class="buttons">{ revive_button(node.status, name, dispatch).unwrap_or_else(remove) }</span>
            </div>
            <div class="card-foot">{ body }</div>
        </article>
    }
}

fn producer(card: &ProducerCard, dispatch: &Dispatch) -> Html {
    let body = text("muted", format!("{} · {} sent", card.settings, card.sent));
    client("Producer", &card.node, format!("to {}", card.topic), body, dispatch)
}

fn consumer(card: &ConsumerCard, dispatch: &Dispatch) -> Html {
    let received = || {
        html! {
            <>
                { text("muted", format!("{} read", card.received)) }
                <span class="recent">{ card.recent.iter().rev().map(|value| text("value", value)).collect::<Html>() }</span>
            </>
        }
    };
    client(
        "Consumer",
        &card.node,
        card.reads.clone(),
        countdown(&card.countdown).unwrap_or_else(received),
        dispatch,
    )
}

fn group(card: &GroupCard, free_name: &str, dispatch: &Dispatch) -> Html {
    let title = card.name.as_ref().map_or("No group".to_owned(), |name| format!("Group {name}"));
    let add = card.name.as_ref().map(|group| {
        let command =
            format!("consumer {free_name} --topic {} --group {}", quote(&card.topic), quote(group));
        button(
            "small bare",
            icon(icons::PLUS),
            &format!("Add a consumer to {group}"),
            Action::Run(command),
            dispatch,
        )
    });
    html! {
        <section class="pool" aria-label={title.clone()}>
            <div class="pool-head">
                <h2>{ title }</h2>
                { text(if card.is_stable { "muted" } else { "unsettled" }, &card.state) }
                if let Some(lag) = card.lag {
                    <span class="lag">{ term("lag") }{ format!(" {lag}") }</span>
                }
                <span class="buttons">{ add }</span>
            </div>
            <div class="members">{ card.consumers.iter().map(|card| consumer(card, dispatch)).collect::<Html>() }</div>
        </section>
    }
}
