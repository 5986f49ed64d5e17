//! The consumer that a group's + button starts.

use tideline_base::{Map, Name, join};
use tideline_client::ConsumerConfig;
use tideline_protocol::OffsetSpec;
use tideline_script::{quote, rate_text};
use tideline_sim::{Machine, NodeState, World};

/// The group's name has a flag of its own, and the rest tell one member from another.
const NOT_INHERITED: [&str; 4] = ["group.id", "client.id", "consumer.id", "group.instance.id"];

/// The flags of `consumer` that give a new member the settings of one of these.
pub(super) fn join_flags<'a>(
    group: &Name,
    consumers: impl Iterator<Item = &'a Machine>,
    world: &World,
) -> Option<String> {
    let started = consumers.filter_map(|machine| {
        let (topics, config) = world.started_as(&machine.name)?;
        let topics = machine.consumer().map_or(topics, |consumer| consumer.topics().to_vec());
        (!topics.is_empty()).then_some((machine, topics, config))
    });
    // It has to agree with the members that it will meet, and one that chose its partition is none.
    let (_, topics, config) = started.min_by_key(|(machine, _, config)| {
        (config.partition.is_some(), machine.state() == NodeState::Down)
    })?;
    let topics = quote(&join(topics, ","));
    let flags = [format!("--topic {topics} --group {}", quote(group))];
    Some(join(flags.into_iter().chain(flags_for(config)), " "))
}

fn flags_for(config: &ConsumerConfig) -> Vec<String> {
    let mut settings: Map<&str, &str> =
        config.given.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
    settings.retain(|key, _| !NOT_INHERITED.contains(key));
    let (is_old, application) = (config.zookeeper.is_some(), config.application);
    let mut flags: Vec<String> = is_old.then(|| "--zookeeper".into()).into_iter().collect();
    if let Some(reset) = config.auto_offset_reset {
        settings.remove("auto.offset.reset");
        flags.extend((reset == OffsetSpec::Earliest).then(|| "--from-beginning".into()));
    }
    if let [assignor] = config.assignors[..]
        && settings.remove("partition.assignment.strategy").is_some()
    {
        flags.push(format!("--assignor {}", assignor.name()));
    }
    flags.extend(application.rate_per_1000s.map(|rate| format!("--rate {}", rate_text(rate))));
    if config.auto_commit_interval.is_none() {
        settings.remove(if is_old { "auto.commit.enable" } else { "enable.auto.commit" });
        flags.push(match application {
            it if it.commits_before_processing => "--commit before".into(),
            it if it.commits_after_processing => "--commit after".into(),
            _ => "--commit manual".into(),
        });
    }
    let set = |(key, value)| format!("--set {}", quote(&format!("{key}={value}")));
    flags.extend(settings.into_iter().map(set));
    flags
}
