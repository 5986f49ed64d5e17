//! A broker's settings, with Kafka's built-in defaults.

pub(crate) mod dynamic;
mod properties;
mod topic;

pub use properties::{CONFIG_PATH, ServerProperties};
use tideline_base::{Address, Millis, Name};
use tideline_protocol::{BrokerId, ConfigError, Dialect, Profile, Settings};
pub use topic::check_topic_config;
pub(crate) use topic::{TopicConfig, check_topic_keys, overrides_in};

pub(crate) type Pairs = Vec<(String, String)>;

#[derive(Clone, Debug)]
pub(crate) struct BrokerConfig {
    /// What all of this was read from.
    pub(crate) file: Pairs,
    pub(crate) broker_id: Option<BrokerId>,
    pub(crate) reserved_broker_max_id: i32,
    pub(crate) rack: Option<Name>,
    pub(crate) log_dirs: Vec<String>,
    pub(crate) chroot: Name,
    pub(crate) zookeeper_connect: Vec<Address>,
    pub(crate) zookeeper_session_timeout: Millis,
    pub(crate) zookeeper_connection_timeout: Millis,
    pub(crate) auto_create_topics: bool,
    pub(crate) delete_topic_enable: bool,
    pub(crate) retention_check_interval: Millis,
    pub(crate) cleaner_enable: bool,
    pub(crate) cleaner_backoff: Millis,
    pub(crate) num_partitions: u32,
    pub(crate) default_replication_factor: u32,
    pub(crate) topic_defaults: TopicConfig,
    pub(crate) replica_lag_time_max: Millis,
    pub(crate) replica_fetch_wait_max: Millis,
    pub(crate) replica_fetch_min_bytes: u64,
    pub(crate) replica_fetch_max_bytes: u64,
    pub(crate) replica_fetch_backoff: Millis,
    pub(crate) replica_socket_timeout: Millis,
    pub(crate) high_watermark_checkpoint_interval: Millis,
    pub(crate) recovery_point_checkpoint_interval: Millis,
    pub(crate) controller_socket_timeout: Millis,
    pub(crate) auto_leader_rebalance: bool,
    pub(crate) leader_imbalance_check_interval: Millis,
    pub(crate) leader_imbalance_percentage: u64,
    pub(crate) controlled_shutdown: bool,
    pub(crate) controlled_shutdown_max_retries: u64,
    pub(crate) controlled_shutdown_retry_backoff: Millis,
    pub(crate) offsets_topic_partitions: u32,
    pub(crate) offsets_topic_replication_factor: u32,
    pub(crate) offsets_commit_timeout: Millis,
    pub(crate) offsets_retention: Millis,
    pub(crate) offsets_retention_check_interval: Millis,
    pub(crate) group_min_session_timeout: Millis,
    pub(crate) group_max_session_timeout: Millis,
    pub(crate) group_initial_rebalance_delay: Millis,
}

impl BrokerConfig {
    pub(crate) fn read(
        pairs: &[(String, String)],
        profile: &Profile,
    ) -> Result<BrokerConfig, ConfigError> {
        let mut file = Settings::new(pairs);
        let config =
            BrokerConfig { file: pairs.to_vec(), ..BrokerConfig::read_from(&mut file, profile) };
        file.finish().map(|_| config)
    }

    fn read_from(file: &mut Settings, profile: &Profile) -> BrokerConfig {
        let defaults = &profile.defaults;
        let seconds = Millis::seconds;
        let (zookeeper_connect, chroot) = zookeeper_connect(file);
        let session_timeout =
            file.period("zookeeper.session.timeout.ms", defaults.zookeeper_session_timeout);
        let reserved_broker_max_id = file.count("reserved.broker.max.id", 0, 1000) as i32;
        let config = BrokerConfig {
            broker_id: broker_id(file, reserved_broker_max_id, profile.dialect),
            reserved_broker_max_id,
            rack: file.text("broker.rack").map(Name::from),
            file: Vec::new(),
            log_dirs: log_dirs(file),
            zookeeper_connect,
            chroot,
            delete_topic_enable: file
                .flag("delete.topic.enable")
                .unwrap_or(defaults.delete_topic_enable),
            retention_check_interval: file.period("log.retention.check.interval.ms", seconds(300)),
            cleaner_enable: file.flag("log.cleaner.enable").unwrap_or(true),
            cleaner_backoff: file.period("log.cleaner.backoff.ms", seconds(15)),
            zookeeper_session_timeout: session_timeout,
            zookeeper_connection_timeout: file
                .period("zookeeper.connection.timeout.ms", session_timeout),
            auto_create_topics: file.flag("auto.create.topics.enable").unwrap_or(true),
            num_partitions: file.count("num.partitions", 1, 1) as u32,
            default_replication_factor: file.count("default.replication.factor", 1, 1) as u32,
            topic_defaults: TopicConfig::broker_defaults(file, profile),
            replica_lag_time_max: file
                .period("replica.lag.time.max.ms", defaults.replica_lag_time_max),
            replica_fetch_wait_max: file.delay("replica.fetch.wait.max.ms", Millis(500)),
            replica_fetch_min_bytes: file.count("replica.fetch.min.bytes", 0, 1),
            replica_fetch_max_bytes: file.count("replica.fetch.max.bytes", 0, 1 << 20),
            replica_fetch_backoff: file.delay("replica.fetch.backoff.ms", seconds(1)),
            replica_socket_timeout: file.period("replica.socket.timeout.ms", seconds(30)),
            high_watermark_checkpoint_interval: file
                .period("replica.high.watermark.checkpoint.interval.ms", seconds(5)),
            recovery_point_checkpoint_interval: file
                .period("log.flush.offset.checkpoint.interval.ms", seconds(60)),
            controller_socket_timeout: file.period("controller.socket.timeout.ms", seconds(30)),
            auto_leader_rebalance: file.flag("auto.leader.rebalance.enable").unwrap_or(true),
            leader_imbalance_check_interval: seconds(file.count(
                "leader.imbalance.check.interval.seconds",
                1,
                300,
            )),
            leader_imbalance_percentage: file.count(
                "leader.imbalance.per.broker.percentage",
                0,
                10,
            ),
            controlled_shutdown: file.flag("controlled.shutdown.enable").unwrap_or(true),
            controlled_shutdown_max_retries: file.count("controlled.shutdown.max.retries", 0, 3),
            controlled_shutdown_retry_backoff: file
                .period("controlled.shutdown.retry.backoff.ms", seconds(5)),
            offsets_topic_partitions: file.count("offsets.topic.num.partitions", 1, 50) as u32,
            offsets_topic_replication_factor: file.count("offsets.topic.replication.factor", 1, 3)
                as u32,
            offsets_commit_timeout: file.period("offsets.commit.timeout.ms", seconds(5)),
            offsets_retention: seconds(60)
                * file.count("offsets.retention.minutes", 1, defaults.offsets_retention_minutes),
            offsets_retention_check_interval: file
                .period("offsets.retention.check.interval.ms", seconds(600)),
            group_min_session_timeout: file.delay("group.min.session.timeout.ms", seconds(6)),
            group_max_session_timeout: file
                .delay("group.max.session.timeout.ms", defaults.group_max_session_timeout),
            group_initial_rebalance_delay: defaults
                .group_initial_rebalance_delay
                .map_or(Millis::ZERO, |delay| {
                    file.delay("group.initial.rebalance.delay.ms", delay)
                }),
        };
        if config.replica_fetch_wait_max > config.replica_socket_timeout {
            file.fail("requirement failed: replica.socket.timeout.ms should always be at least replica.fetch.wait.max.ms to prevent unnecessary socket timeouts".into());
        }
        if config.replica_fetch_wait_max > config.replica_lag_time_max {
            file.fail("requirement failed: replica.fetch.wait.max.ms should always be less than or equal to replica.lag.time.max.ms to prevent frequent changes in ISR".into());
        }
        config
    }
}

fn broker_id(file: &mut Settings, reserved_max: i32, dialect: Dialect) -> Option<BrokerId> {
    let id = file.integer("broker.id", i64::MIN).unwrap_or(-1) as i32;
    let generates = file.flag("broker.id.generation.enable").unwrap_or(true);
    let at_least = dialect.pick("equal or greater than", "greater than or equal to");
    if generates && !(-1..=reserved_max).contains(&id) {
        file.fail(format!("requirement failed: broker.id must be {at_least} -1 and not greater than reserved.broker.max.id"));
    } else if !generates && id < 0 {
        file.fail(format!("requirement failed: broker.id must be {at_least} 0"));
    }
    (id >= 0).then_some(BrokerId(id))
}

/// Both keys take a list. A relative path is relative to `/`, where the broker is started.
fn log_dirs(file: &mut Settings) -> Vec<String> {
    let (singular, plural) = (file.text("log.dir"), file.text("log.dirs"));
    let list = plural.or(singular).unwrap_or("/tmp/kafka-logs").split(',').map(str::trim);
    let absolute = |dir: &str| -> String {
        let mut names = Vec::new();
        for name in dir.split(['/', '\\']).filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." { _ = names.pop() } else { names.push(name) }
        }
        names.iter().flat_map(|name| ["/", name]).collect()
    };
    let dirs: Vec<String> = list.filter(|dir| !dir.is_empty()).map(absolute).collect();
    let key = if plural.is_some() { "log.dirs" } else { "log.dir" };
    if dirs.is_empty() {
        file.fail("requirement failed: At least one log directory must be defined via log.dirs or log.dir.".into());
    } else if dirs.iter().any(|dir| dir.is_empty() || CONFIG_PATH.starts_with(&format!("{dir}/"))) {
        file.reject(key, "A log directory cannot be the one that holds server.properties");
    }
    dirs
}

/// Everything from the first `/` is the chroot.
fn zookeeper_connect(file: &mut Settings) -> (Vec<Address>, Name) {
    const KEY: &str = "zookeeper.connect";
    let Some(text) = file.text(KEY) else {
        file.fail(format!("Missing required configuration \"{KEY}\" which has no default value."));
        return Default::default();
    };
    let (list, chroot) = text.split_at(text.find('/').unwrap_or(text.len()));
    let chroot = if chroot == "/" { "" } else { chroot };
    let address = |entry: &str| match entry.trim().split_once(':') {
        Some((host, port)) => Some(Address { host: host.into(), port: port.parse().ok()? }),
        None => Some(Address { host: entry.trim().into(), port: tideline_zookeeper::PORT }),
    };
    let servers: Option<Vec<Address>> = list.split(',').map(address).collect();
    if servers.is_none() {
        file.reject(KEY, "Expected a list of host:port");
    } else if chroot
        .split('/')
        .skip(1)
        .any(|name| matches!(name, "" | "." | "..") || name.contains(char::is_control))
    {
        file.reject(KEY, "The chroot is not a valid znode path");
    }
    (servers.unwrap_or_default(), chroot.into())
}

#[cfg(test)]
mod tests {
    use tideline_properties::broker_keys;

    use super::*;

    #[test]
    fn the_catalogue_marks_exactly_the_keys_that_a_broker_reads() {
        for profile in [Profile::V0_10, Profile::V3_9] {
            let mut file = Settings::new(&[]);
            BrokerConfig::read_from(&mut file, &profile);
            let mut read = file.known_keys().to_vec();
            read.sort_unstable();
            read.dedup();
            let marked = broker_keys(profile.dialect).filter(|key| key.is_modelled);
            let mut marked: Vec<String> = marked.map(|key| key.name.to_string()).collect();
            marked.sort_unstable();
            assert_eq!(read, marked, "in {}", profile.name);
        }
    }
}
