//! A broker's settings as the defaults of its topics.

use crate::{Pair, Scope, Settings};

/// Those that `broker` sets, under a topic's names and in a topic's units.
pub fn topic_defaults(broker: &Settings) -> Vec<Pair> {
    let in_topic_units = |name: &'static str| {
        let value = broker.given(name)?;
        let millis = match name.rsplit('.').next() {
            Some("hours") => broker.number(name) * 3_600_000,
            Some("minutes") => broker.number(name) * 60_000,
            _ if name == "log.retention.ms" => broker.number(name),
            _ => return Some(value.to_owned()),
        };
        // On a broker any negative retention is for ever.
        Some(if name.starts_with("log.retention.") { millis.max(-1) } else { millis }.to_string())
    };
    let keys = Scope::Topic.keys(broker.release).iter();
    keys.filter_map(|key| Some((key.name.into(), key.broker_names().find_map(in_topic_units)?)))
        .collect()
}
