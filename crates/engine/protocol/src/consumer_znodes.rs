//! What the old consumer keeps under `/consumers`.

use serde_json::Value;
use tideline_base::{Name, join};

use crate::TopicPartition;

pub const ROOT: &str = "/consumers";

pub fn ids(group: &str) -> String {
    format!("{ROOT}/{group}/ids")
}

pub fn id(group: &str, consumer: &str) -> String {
    format!("{}/{consumer}", ids(group))
}

pub fn owner(group: &str, partition: &TopicPartition) -> String {
    format!("{ROOT}/{group}/owners/{}/{}", partition.topic, partition.partition)
}

pub fn offset(group: &str, partition: &TopicPartition) -> String {
    format!("{ROOT}/{group}/offsets/{}/{}", partition.topic, partition.partition)
}

/// The group and partition of a znode below `folder`, which is `owners` or `offsets`.
pub fn parse_path<'a>(path: &'a str, folder: &str) -> Option<(&'a str, TopicPartition)> {
    let mut parts = path.strip_prefix(ROOT)?.strip_prefix('/')?.split('/');
    let (group, found, topic, index) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
    let partition = TopicPartition { topic: topic.into(), partition: index.parse().ok()? };
    (found == folder && parts.next().is_none()).then_some((group, partition))
}

/// What a consumer with one stream says that it reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Registration {
    Static(Vec<Name>),
    WhiteList(Name),
    BlackList(Name),
}

impl Registration {
    pub fn encode(&self, timestamp: i64) -> String {
        let (kind, keys) = match self {
            Registration::Static(topics) => ("static", &topics[..]),
            Registration::WhiteList(pattern) => ("white_list", std::slice::from_ref(pattern)),
            Registration::BlackList(pattern) => ("black_list", std::slice::from_ref(pattern)),
        };
        let streams = join(keys.iter().map(|key| format!("{}:1", Value::from(&**key))), ",");
        format!(
            r#"{{"version":1,"subscription":{{{streams}}},"pattern":"{kind}","timestamp":"{timestamp}"}}"#
        )
    }

    pub fn decode(data: &str) -> Option<Registration> {
        let json: Value = serde_json::from_str(data).ok()?;
        let mut keys = json["subscription"].as_object()?.keys().map(|key| Name::from(&**key));
        Some(match json["pattern"].as_str()? {
            "white_list" => Registration::WhiteList(keys.next()?),
            "black_list" => Registration::BlackList(keys.next()?),
            _ => Registration::Static(keys.collect()),
        })
    }
}
