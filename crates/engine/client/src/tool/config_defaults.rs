//! What `kafka-configs.sh --describe --all` shows for settings that the entity does not set.

use tideline_base::Map;
use tideline_properties::{Kind, broker_key, broker_keys};
use tideline_protocol::{ConfigEntry, ConfigResource, Dialect};

use super::configs::{entry_line, line};
use super::dynamic_config::from_broker;
use super::run::{Run, Step};

/// Each topic setting, then `>` and the broker setting behind it or `=` and a default of its own.
/// Alone, it has the same name on a broker.
const TOPIC_KEYS: &str = "cleanup.policy>log.cleanup.policy compression.gzip.level compression.lz4.level compression.type compression.zstd.level delete.retention.ms>log.cleaner.delete.retention.ms file.delete.delay.ms>log.segment.delete.delay.ms flush.messages>log.flush.interval.messages flush.ms=9223372036854775807 follower.replication.throttled.replicas= index.interval.bytes>log.index.interval.bytes leader.replication.throttled.replicas= local.retention.bytes>log.local.retention.bytes local.retention.ms>log.local.retention.ms max.compaction.lag.ms>log.cleaner.max.compaction.lag.ms max.message.bytes>message.max.bytes message.downconversion.enable>log.message.downconversion.enable message.format.version>log.message.format.version message.timestamp.after.max.ms>log.message.timestamp.after.max.ms message.timestamp.before.max.ms>log.message.timestamp.before.max.ms message.timestamp.difference.max.ms>log.message.timestamp.difference.max.ms message.timestamp.type>log.message.timestamp.type min.cleanable.dirty.ratio>log.cleaner.min.cleanable.ratio min.compaction.lag.ms>log.cleaner.min.compaction.lag.ms min.insync.replicas preallocate>log.preallocate remote.log.copy.disable=false remote.log.delete.on.disable=false remote.storage.enable=false retention.bytes>log.retention.bytes retention.ms=604800000 segment.bytes>log.segment.bytes segment.index.bytes>log.index.size.max.bytes segment.jitter.ms=0 segment.ms=604800000 unclean.leader.election.enable";

/// Broker settings in coarser units, the finer first, with their milliseconds. Kafka names no
/// synonym for a value that comes from one.
const COARSE: [(&str, &str, i64); 4] = [
    ("retention.ms", "log.retention.minutes", 60_000),
    ("retention.ms", "log.retention.hours", 3_600_000),
    ("segment.ms", "log.roll.hours", 3_600_000),
    ("segment.jitter.ms", "log.roll.jitter.hours", 3_600_000),
];

fn built_in(key: &str, broker_name: &str, dialect: Dialect) -> String {
    match broker_key(broker_name, dialect).map(|known| (known.kind, known.default)) {
        Some((Kind::Password, _)) => format!("  {key}=null sensitive=true synonyms={{}}"),
        Some((_, Some(value))) => {
            line(key, value, &format!("DEFAULT_CONFIG:{broker_name}={value}"))
        }
        _ => line(key, "null", ""),
    }
}

fn for_topic(
    word: &'static str,
    broker: &[&ConfigEntry],
    dialect: Dialect,
) -> (&'static str, String) {
    let (key, rest) = word.split_once(['>', '=']).unwrap_or((word, word));
    let set = |name: &str| broker.iter().find(|entry| entry.key == name);
    if !word.contains('=') {
        return (
            key,
            set(rest).map_or_else(|| built_in(key, rest, dialect), |it| entry_line(key, it)),
        );
    }
    let converted = COARSE.iter().filter(|(fine, ..)| *fine == key).find_map(|(_, name, unit)| {
        Some(set(name)?.synonyms[0].2.trim().parse::<i64>().ok()?.saturating_mul(*unit).max(-1))
    });
    (key, line(key, &converted.map_or(rest.into(), |millis| millis.to_string()), ""))
}

/// By key.
pub(super) fn lines(run: &mut Run, resource: &ConfigResource) -> Step<Map<String, String>> {
    let (mut lines, dialect) = (Map::new(), run.dialect);
    match resource {
        ConfigResource::Topic(_) => {
            let broker = ConfigResource::Broker(run.brokers()?.first().map(|broker| broker.id));
            let broker = from_broker(run, &[broker])?.concat();
            for (key, text) in TOPIC_KEYS.split(' ').map(|word| for_topic(word, &broker, dialect)) {
                lines.insert(key.to_owned(), text);
            }
        }
        ConfigResource::Broker(Some(_)) => {
            for key in broker_keys(dialect) {
                lines.insert(key.name.to_owned(), built_in(key.name, key.name, dialect));
            }
        }
        _ => {}
    }
    Ok(lines)
}
