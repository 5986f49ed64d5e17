//! `meta.properties`, which ties a log directory to one broker id and one cluster.

use tideline_base::Name;
use tideline_protocol::{BrokerId, Dialect};

use crate::Fatal;
use crate::config::parse_properties;
use crate::context::Context;

fn path(cx: &Context) -> String {
    format!("{}/meta.properties", cx.config.log_dir)
}

/// The configured id, else the stored one. `None` means that one must be generated.
pub(crate) fn resolve(cx: &Context, cluster_id: &Name) -> Result<Option<BrokerId>, Fatal> {
    let path = path(cx);
    let file = parse_properties(&cx.disk.read(&path).unwrap_or_default());
    let stored =
        |key: &str| file.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str());
    if let Some(stored) = stored("cluster.id")
        && cx.profile.checks_cluster_id
        && stored != &**cluster_id
    {
        return Err(Fatal {
            log: format!(
                "java.lang.RuntimeException: Invalid cluster.id in: {path}. Expected {cluster_id}, but read {stored}"
            ),
            hint: format!("This disk belongs to another cluster. `wipe {}` empties it.", cx.host),
        });
    }
    let stored = stored("broker.id").and_then(|id| id.parse().ok()).map(BrokerId);
    match (cx.config.broker_id, stored) {
        (Some(configured), Some(stored)) if configured != stored => Err(Fatal {
            log: match cx.profile.dialect {
                Dialect::V0_10 => format!(
                    "kafka.common.InconsistentBrokerIdException: Configured broker.id {configured} doesn't match stored broker.id {stored} in meta.properties. If you moved your data, make sure your configured broker.id matches. If you intend to create a new broker, you should remove all data in your data directories (log.dirs)."
                ),
                Dialect::V3_9 => format!(
                    "java.lang.RuntimeException: Stored node id {stored} doesn't match previous node id {configured} in {path}. If you moved your data, make sure your configured node id matches. If you intend to create a new node, you should remove all data in your data directories."
                ),
            },
            hint: format!(
                "The log directory belongs to broker {stored}. Restore the id with `set {host} broker.id={stored}`, or empty the directory with `wipe {host}`.",
                host = cx.host
            ),
        }),
        (configured, stored) => Ok(configured.or(stored)),
    }
}

pub(crate) fn store(cx: &mut Context, cluster_id: &Name) {
    let path = path(cx);
    if cx.disk.exists(&path) {
        return;
    }
    let id = cx.id;
    let entries = match cx.profile.checks_cluster_id {
        true => format!("cluster.id={cluster_id}\nversion=0\nbroker.id={id}"),
        false => format!("version=0\nbroker.id={id}"),
    };
    cx.disk.write(&path, format!("#\n#{}\n{entries}\n", java_date(cx.now().0)).as_bytes());
}

/// The world begins on Friday 14 July 2017 at 02:40, and lasts less than seven weeks.
fn java_date(elapsed_ms: u64) -> String {
    let seconds = 2 * 3600 + 40 * 60 + elapsed_ms / 1000;
    let days = seconds / 86_400;
    let weekday = ["Fri", "Sat", "Sun", "Mon", "Tue", "Wed", "Thu"][(days % 7) as usize];
    let (month, day) = if days < 18 { ("Jul", 14 + days) } else { ("Aug", days - 17) };
    let (hour, minute, second) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    format!("{weekday} {month} {day:02} {hour:02}:{minute:02}:{second:02} UTC 2017")
}

#[cfg(test)]
mod tests {
    #[test]
    fn dates_follow_the_calendar() {
        assert_eq!(super::java_date(1000), "Fri Jul 14 02:40:01 UTC 2017");
        assert_eq!(super::java_date(18 * 86_400_000), "Tue Aug 01 02:40:00 UTC 2017");
    }
}
