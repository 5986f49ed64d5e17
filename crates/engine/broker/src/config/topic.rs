//! Settings that a topic can override.

use tideline_base::{Millis, did_you_mean};
use tideline_protocol::{ConfigError, Dialect, Profile, Settings, znodes};
use tideline_storage::LogConfig;
use tideline_zookeeper::{Outcome, data};

#[derive(Clone, Debug)]
pub(crate) struct TopicConfig {
    pub(crate) log: LogConfig,
    pub(crate) file_delete_delay: Millis,
    pub(crate) min_insync_replicas: u64,
    pub(crate) unclean_leader_election: bool,
}

/// Every topic setting of Kafka's; the last twelve came after 0.10.
const KEYS: [&str; 36] = [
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
    "compression.lz4.level",
    "compression.zstd.level",
    "local.retention.bytes",
    "local.retention.ms",
    "max.compaction.lag.ms",
    "message.downconversion.enable",
    "message.timestamp.after.max.ms",
    "message.timestamp.before.max.ms",
    "remote.log.copy.disable",
    "remote.log.delete.on.disable",
    "remote.storage.enable",
];

/// Each modelled topic setting, and the broker setting that is its default.
pub(super) const BROKER_NAMES: [(&str, &str); 15] = [
    ("cleanup.policy", "log.cleanup.policy"),
    ("delete.retention.ms", "log.cleaner.delete.retention.ms"),
    ("file.delete.delay.ms", "log.segment.delete.delay.ms"),
    ("flush.messages", "log.flush.interval.messages"),
    ("index.interval.bytes", "log.index.interval.bytes"),
    ("max.message.bytes", "message.max.bytes"),
    ("min.cleanable.dirty.ratio", "log.cleaner.min.cleanable.ratio"),
    ("min.compaction.lag.ms", "log.cleaner.min.compaction.lag.ms"),
    ("min.insync.replicas", "min.insync.replicas"),
    ("retention.bytes", "log.retention.bytes"),
    ("retention.ms", "log.retention.ms"),
    ("segment.bytes", "log.segment.bytes"),
    ("segment.index.bytes", "log.index.size.max.bytes"),
    ("segment.ms", "log.roll.ms"),
    ("unclean.leader.election.enable", "unclean.leader.election.enable"),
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
        let hour = Millis::seconds(3600);
        if let Some(hours) = file.integer("log.roll.hours", 1) {
            config.log.segment_ms = hour * hours.unsigned_abs();
        }
        // The finer unit wins, and milliseconds are read last of all.
        for (key, unit) in [("log.retention.hours", hour), ("log.retention.minutes", hour / 60)] {
            if let Some(count) = file.integer(key, i64::MIN) {
                config.log.retention_ms = u64::try_from(count).ok().map(|count| unit * count);
            }
        }
        config.read(file, broker_name);
        config
    }

    pub(crate) fn overridden_by(&self, overrides: &[(String, String)]) -> TopicConfig {
        let mut config = self.clone();
        if !overrides.is_empty() {
            config.read(&mut Settings::new(overrides), |key| key);
        }
        config
    }

    /// `name` turns a topic's key into the one that the file uses.
    fn read(&mut self, file: &mut Settings, name: fn(&'static str) -> &'static str) {
        let log = &mut self.log;
        for (key, least, value) in [
            ("segment.bytes", 14, &mut log.segment_bytes),
            ("segment.ms", 1, &mut log.segment_ms.0),
            ("segment.index.bytes", 12, &mut log.segment_index_bytes),
            ("index.interval.bytes", 0, &mut log.index_interval_bytes),
            ("max.message.bytes", 0, &mut log.max_message_bytes),
            ("flush.messages", 1, &mut log.flush_messages),
            ("delete.retention.ms", 0, &mut log.delete_retention_ms.0),
            ("min.compaction.lag.ms", 0, &mut log.min_compaction_lag_ms.0),
            ("file.delete.delay.ms", 0, &mut self.file_delete_delay.0),
            ("min.insync.replicas", 1, &mut self.min_insync_replicas),
        ] {
            *value = file.count(name(key), least, *value);
        }
        // A negative limit is no limit.
        let mut limit =
            |key| file.integer(name(key), i64::MIN).map(|limit| u64::try_from(limit).ok());
        log.retention_ms =
            limit("retention.ms").map_or(log.retention_ms, |limit| limit.map(Millis));
        log.retention_bytes = limit("retention.bytes").unwrap_or(log.retention_bytes);
        if let Some(permille) = file.permille(name("min.cleanable.dirty.ratio")) {
            log.min_cleanable_dirty_permille = permille;
        }
        if let Some(list) = file.text(name("cleanup.policy")) {
            let policies = || list.split(',').map(str::trim);
            [log.deletes, log.compacts] =
                ["delete", "compact"].map(|wanted| policies().any(|policy| policy == wanted));
            if policies().any(|policy| !matches!(policy, "delete" | "compact")) {
                file.reject(name("cleanup.policy"), "String must be one of: compact, delete");
            }
        }
        if let Some(enabled) = file.flag("unclean.leader.election.enable") {
            self.unclean_leader_election = enabled;
        }
    }
}

pub(super) fn broker_name(key: &str) -> &str {
    BROKER_NAMES.iter().find(|(topic_key, _)| *topic_key == key).map_or(key, |(_, name)| name)
}

/// What a config znode holds. One that is missing or unreadable holds nothing.
pub(crate) fn overrides_in(znode: &Outcome) -> Vec<(String, String)> {
    data(znode).and_then(znodes::decode_topic_config).unwrap_or_default()
}

pub(crate) fn check_topic_keys(
    overrides: &[(String, String)],
    dialect: Dialect,
) -> Result<(), ConfigError> {
    let keys = &KEYS[..dialect.pick(KEYS.len() - 12, KEYS.len())];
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
    TopicConfig::built_in(profile).read(&mut file, |key| key);
    file.finish()
}
