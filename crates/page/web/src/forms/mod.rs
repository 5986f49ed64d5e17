//! The forms. Each only writes a command, so a bad value gets the same message as in a script.

mod faults;
pub(crate) mod fields;

use std::rc::Rc;

use fields::{Values, checkbox, choice, field, folded, form};
use tideline_playground::quote;
use tideline_playground::view::Choices;
use yew::prelude::*;

use crate::app::{Action, Dispatch};
use crate::widgets::toggle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tab {
    Send,
    Topic,
    Consumer,
    Producer,
    Broker,
    Faults,
}

#[derive(Properties, PartialEq)]
pub(crate) struct Props {
    pub(crate) choices: Rc<Choices>,
    pub(crate) tab: Tab,
    pub(crate) selected_node: String,
    pub(crate) dispatch: Dispatch,
}

#[component]
pub(crate) fn Forms(Props { choices, tab, selected_node, dispatch }: &Props) -> Html {
    let panels = [
        (Tab::Send, "Send", send(choices, dispatch)),
        (Tab::Topic, "Topic", topic(dispatch)),
        (Tab::Consumer, "Consumer", consumer(choices, dispatch)),
        (Tab::Producer, "Producer", producer(choices, dispatch)),
        (Tab::Broker, "Broker", broker(choices, dispatch)),
        (Tab::Faults, "Faults", faults::view(choices, selected_node, dispatch)),
    ];
    let tabs: Html = panels
        .iter()
        .map(|(each, name, _)| {
            toggle((*name).into(), each == tab, Action::ShowTab(*each), dispatch)
        })
        .collect();
    // Hidden panels stay in the page, so that what was typed into them is kept.
    let panels = panels
        .into_iter()
        .map(|(each, _, panel)| html! { <div hidden={each != *tab}>{ panel }</div> });
    html! {
        <section class="forms" aria-label="Actions">
            <div class="segments" role="group" aria-label="Kind of action">{ tabs }</div>
            { panels.collect::<Html>() }
        </section>
    }
}

fn topics(choices: &Choices) -> Html {
    choice("Topic", choices.topics.iter().map(|topic| &**topic), &choices.focused_topic)
}

fn acks(default: &str) -> Html {
    choice("acks", ["0", "1", "all"].into_iter(), default)
}

fn send(choices: &Choices, dispatch: &Dispatch) -> Html {
    let command = |values: &Values| {
        let flags = format!("{}{}", values.flag("--key", "Key"), values.flag("--acks", "acks"));
        values.command("produce", &["Topic", "Value"], &flags)
    };
    let fields =
        [field("Value", "hello", ""), field("Key", "", "none"), topics(choices), acks("all")];
    form(&fields, "Send record", command, dispatch)
}

fn topic(dispatch: &Dispatch) -> Html {
    let command = |values: &Values| {
        let mut flags =
            values.flag("--partitions", "Partitions") + &values.flag("--replicas", "Replicas");
        let minimum = values.trimmed("Min ISR");
        if !minimum.is_empty() {
            flags += &format!(" --config min.insync.replicas={}", quote(&minimum));
        }
        values.command("topic", &["Name"], &flags)
    };
    let fields = [
        field("Name", "payments", ""),
        field("Partitions", "2", "1"),
        field("Replicas", "3", "1"),
        field("Min ISR", "", "1"),
    ];
    form(&fields, "Create topic", command, dispatch)
}

fn consumer(choices: &Choices, dispatch: &Dispatch) -> Html {
    let name = choices.free_consumer_name.clone();
    let command = move |values: &Values| {
        let mut flags =
            values.flag("--group", "Group") + &values.flag("--rate", "Records a second");
        for (flag, label, default) in
            [("--assignor", "Assignor", "range"), ("--commit", "Commits", "auto")]
        {
            flags.extend((values.trimmed(label) != default).then(|| values.flag(flag, label)));
        }
        flags.extend((values.trimmed("Offsets in") == "ZooKeeper").then_some(" --zookeeper"));
        flags.extend(
            (!values.trimmed("From the beginning").is_empty()).then_some(" --from-beginning"),
        );
        format!("consumer {name} --topic {}{flags}", quote(&values.trimmed("Topic")))
    };
    let assignors = ["range", "roundrobin", "sticky", "cooperative-sticky"];
    let more = [
        field("Records a second", "", "no limit"),
        choice("Commits", ["auto", "before", "after", "manual"].into_iter(), "auto"),
        choice("Assignor", assignors.into_iter(), "range"),
        choice("Offsets in", ["Kafka", "ZooKeeper"].into_iter(), "Kafka"),
    ];
    let fields = [
        topics(choices),
        field("Group", "g2", "its own"),
        folded(&more),
        checkbox("From the beginning"),
    ];
    form(&fields, "Add consumer", command, dispatch)
}

fn producer(choices: &Choices, dispatch: &Dispatch) -> Html {
    const SETTINGS: [&str; 3] = ["linger.ms", "batch.size", "retries"];
    let name = choices.free_producer_name.clone();
    let command = move |values: &Values| {
        let mut flags = [("--rate", "Records a second"), ("--keys", "Keys"), ("--acks", "acks")]
            .map(|(flag, label)| values.flag(flag, label))
            .concat();
        for key in SETTINGS.into_iter().filter(|key| !values.trimmed(key).is_empty()) {
            flags += &format!(" --set {key}={}", quote(&values.trimmed(key)));
        }
        format!("producer {name} --topic {}{flags}", quote(&values.trimmed("Topic")))
    };
    let fields = [
        topics(choices),
        field("Records a second", "1", "1"),
        field("Keys", "", "none, or a,b,c"),
        acks("all"),
        folded(&SETTINGS.map(|key| field(key, "", "default"))),
    ];
    form(&fields, "Add producer", command, dispatch)
}

fn broker(choices: &Choices, dispatch: &Dispatch) -> Html {
    let id = choices.free_broker_id;
    let command = move |values: &Values| {
        let mut command = format!("add-broker b{id}");
        if values.trimmed("Id") != "generated" {
            command += &format!(" --set broker.id={id}");
        }
        let rack = values.trimmed("Rack");
        if !rack.is_empty() {
            command += &format!(" --set broker.rack={}", quote(&rack));
        }
        command
    };
    let id = id.to_string();
    let fields =
        [choice("Id", [&id, "generated"].into_iter(), &id), field("Rack", "", "if all have one")];
    form(&fields, "Add broker", command, dispatch)
}
