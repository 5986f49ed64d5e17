//! Settings that a topic can override.

use tideline_base::{Millis, did_you_mean};
use tideline_protocol::{ConfigError, Dialect, Profile, Settings, znodes};
use tideline_storage::LogConfig;
use tideline_zookeeper::Outcome;

#[derive(Clone, Debug)]
pub(crate) struct TopicConfig {
    pub(crate) log: LogConfig,
    pub(crate) file_delete_delay: Millis,
    pub(crate) min_insync_replicas: u64,
    pub(crate) unclean_leader_election: bool,
}

/// Every topic setting of Kafka's; the last eight came after 0.10.
const KEYS: [&str; 32] = [
    "cleanup.policy",
    "compression.type",
    "delete.retention.ms",
    "file.delete.delay.ms",
    "flush.messages",
    "flush.ms",
    "follower.replication.throttled.replicas",
    "index.interval.bytes",
    "leader.replication.throttled.replicas",
    "max.message.bytes",
    "message.format.version",
    "message.timestamp.difference.max.ms",
    "message.timestamp.type",
    "min.cleanable.dirty.ratio",
    "min.compaction.lag.ms",
    "min.insync.replicas",
    "preallocate",
    "retention.bytes",
    "retention.ms",
    "segment.bytes",
    "segment.index.bytes",
    "segment.jitter.ms",
    "segment.ms",
    "unclean.leader.election.enable",
    "compression.gzip.level",
    "local.retention.bytes",
    "local.retention.ms",
    "max.compaction.lag.ms",
    "message.downconversion.enable",
    "message.timestamp.after.max.ms",
    "message.timestamp.before.max.ms",
    "remote.storage.enable",
];

impl TopicConfig {
    fn built_in(profile: &Profile) -> TopicConfig {
        TopicConfig {
            log: LogConfig::new(profile.record_format),
            file_delete_delay: Millis::seconds(60),
            min_insync_replicas: 1,
            unclean_leader_election: profile.defaults.unclean_leader_election,
        }
    }

    pub(super) fn broker_defaults(file: &mut Settings, profile: &Profile) -> TopicConfig {
        let mut config = TopicConfig::built_in(profile);
        if let Some(hours) = file.integer("log.roll.hours", 1) {
            config.log.segment_ms = Millis::seconds(3600) * hours.unsigned_abs();
        }
        config.read(file, |_, broker_key| broker_key);
        config
    }

    /// These defaults under the overrides in a topic's config znode.
    pub(crate) fn overridden_by(&self, znode: &Outcome) -> TopicConfig {
        let data = znode.as_ref().ok().and_then(|reply| reply.data());
        let overrides = data.and_then(znodes::decode_topic_config).unwrap_or_default();
        let mut config = self.clone();
        config.read(&mut Settings::new(&overrides), |topic_key, _| topic_key);
        config
    }

    /// `key` chooses between a setting's name on a topic and its name on a broker.
    fn read(&mut self, file: &mut Settings, key: fn(&'static str, &'static str) -> &'static str) {
        let mut count = |topic_key, broker_key, least, value: &mut u64| {
            *value = file.count(key(topic_key, broker_key), least, *value);
        };
        let log = &mut self.log;
        count("segment.bytes", "log.segment.bytes", 14, &mut log.segment_bytes);
        count("segment.ms", "log.roll.ms", 1, &mut log.segment_ms.0);
        count("segment.index.bytes", "log.index.size.max.bytes", 12, &mut log.segment_index_bytes);
        count("index.interval.bytes", "log.index.interval.bytes", 0, &mut log.index_interval_bytes);
        count("max.message.bytes", "message.max.bytes", 0, &mut log.max_message_bytes);
        count("flush.messages", "log.flush.interval.messages", 1, &mut log.flush_messages);
        count(
            "file.delete.delay.ms",
            "log.segment.delete.delay.ms",
            0,
            &mut self.file_delete_delay.0,
        );
        count("min.insync.replicas", "min.insync.replicas", 1, &mut self.min_insync_replicas);
        if let Some(enabled) = file.flag("unclean.leader.election.enable") {
            self.unclean_leader_election = enabled;
        }
    }
}

pub(crate) fn check_topic_keys(
    overrides: &[(String, String)],
    dialect: Dialect,
) -> Result<(), ConfigError> {
    let keys = &KEYS[..dialect.pick(KEYS.len() - 8, KEYS.len())];
    let Some((key, _)) = overrides.iter().find(|(key, _)| !keys.contains(&key.as_str())) else {
        return Ok(());
    };
    let nearest = did_you_mean(key, keys.iter().copied());
    let stop = if nearest.is_empty() { "" } else { "." };
    Err(ConfigError(dialect.pick(
        format!("Unknown Log configuration {key}.{nearest}"),
        format!("Unknown topic config name: {key}{stop}{nearest}"),
    )))
}

/// Kafka's error for a bad key or value; otherwise a hint for each real key without effect here.
pub fn check_topic_config(
    overrides: &[(String, String)],
    profile: &Profile,
) -> Result<Vec<String>, ConfigError> {
    check_topic_keys(overrides, profile.dialect)?;
    let mut file = Settings::new(overrides);
    TopicConfig::built_in(profile).read(&mut file, |topic_key, _| topic_key);
    file.finish()
}
