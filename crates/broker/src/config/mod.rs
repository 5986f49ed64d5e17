//! A broker's settings, with Kafka's built-in defaults.

mod properties;
mod topic;

pub(crate) use properties::parse_properties;
pub use properties::{CONFIG_PATH, ServerProperties};
use tideline_base::{Address, Millis, Name};
use tideline_protocol::{BrokerId, ConfigError, Dialect, Profile, Settings};
pub use topic::check_topic_config;
pub(crate) use topic::{TopicConfig, check_topic_keys};

#[derive(Clone, Debug)]
pub(crate) struct BrokerConfig {
    pub(crate) broker_id: Option<BrokerId>,
    pub(crate) reserved_broker_max_id: i32,
    pub(crate) rack: Option<Name>,
    pub(crate) log_dir: String,
    pub(crate) zookeeper_connect: Vec<Address>,
    pub(crate) zookeeper_session_timeout: Millis,
    pub(crate) zookeeper_connection_timeout: Millis,
    pub(crate) auto_create_topics: bool,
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
    pub(crate) group_min_session_timeout: Millis,
    pub(crate) group_max_session_timeout: Millis,
    pub(crate) group_initial_rebalance_delay: Millis,
}

impl BrokerConfig {
    /// Also gives a hint for each key that has no effect.
    pub(crate) fn read(
        pairs: &[(String, String)],
        profile: &Profile,
    ) -> Result<(BrokerConfig, Vec<String>), ConfigError> {
        let defaults = &profile.defaults;
        let seconds = Millis::seconds;
        let mut file = Settings::new(pairs);
        let session_timeout =
            file.period("zookeeper.session.timeout.ms", defaults.zookeeper_session_timeout);
        let reserved_broker_max_id = file.count("reserved.broker.max.id", 0, 1000) as i32;
        let config = BrokerConfig {
            broker_id: broker_id(&mut file, reserved_broker_max_id, profile.dialect),
            reserved_broker_max_id,
            rack: file.text("broker.rack").map(Name::from),
            log_dir: log_dir(&mut file),
            zookeeper_connect: zookeeper_connect(&mut file),
            zookeeper_session_timeout: session_timeout,
            zookeeper_connection_timeout: file
                .period("zookeeper.connection.timeout.ms", session_timeout),
            auto_create_topics: file.flag("auto.create.topics.enable").unwrap_or(true),
            num_partitions: file.count("num.partitions", 1, 1) as u32,
            default_replication_factor: file.count("default.replication.factor", 1, 1) as u32,
            topic_defaults: TopicConfig::broker_defaults(&mut file, profile),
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
        Ok((config, file.finish()?))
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

fn log_dir(file: &mut Settings) -> String {
    let (singular, plural) = (file.text("log.dir"), file.text("log.dirs"));
    let dir = plural.or(singular).unwrap_or("/tmp/kafka-logs").trim_end_matches('/');
    let is_plain = |name: &str| !matches!(name, "" | "." | "..") && !name.contains([',', '\\']);
    if !dir.strip_prefix('/').is_some_and(|names| names.split('/').all(is_plain)) {
        let key = if plural.is_some() { "log.dirs" } else { "log.dir" };
        file.reject(key, "Tideline models one log directory, given as an absolute path");
    }
    dir.to_owned()
}

fn zookeeper_connect(file: &mut Settings) -> Vec<Address> {
    const KEY: &str = "zookeeper.connect";
    let Some(list) = file.text(KEY) else {
        file.fail(format!("Missing required configuration \"{KEY}\" which has no default value."));
        return Vec::new();
    };
    let address = |entry: &str| match entry.trim().split_once(':') {
        Some((host, port)) => Some(Address { host: host.into(), port: port.parse().ok()? }),
        None => Some(Address { host: entry.trim().into(), port: tideline_zookeeper::PORT }),
    };
    let servers: Option<Vec<Address>> = list.split(',').map(address).collect();
    if list.contains('/') {
        file.reject(KEY, "Tideline does not model a chroot");
    } else if servers.is_none() {
        file.reject(KEY, "Expected a list of host:port");
    }
    servers.unwrap_or_default()
}
