use tideline_base::{Address, Millis, Name};
use tideline_protocol::consumer_znodes::Registration;
use tideline_protocol::{Assignor, ConfigError, OffsetSpec, Profile, Settings};

const STRATEGY: &str = "partition.assignment.strategy";

#[derive(Clone, Debug)]
pub struct ConsumerConfig {
    /// The settings that it was read from. The last of a repeated key wins.
    pub given: Vec<(String, String)>,
    pub group: Option<Name>,
    /// A consumer that is given a partition joins no group, though it may commit to one.
    pub partition: Option<i32>,
    /// Present for the old consumer.
    pub zookeeper: Option<ZooKeeperConfig>,
    pub application: Application,
    /// In order of preference.
    pub assignors: Vec<Assignor>,
    pub auto_commit_interval: Option<Millis>,
    pub auto_offset_reset: Option<OffsetSpec>,
    pub session_timeout: Millis,
    pub max_poll_interval: Millis,
    pub max_poll_records: usize,
    /// It reads whichever topics match this.
    pub(crate) filter: Option<Registration>,
    pub(super) reads_internal_topics: bool,
    /// Its group is of no use to anybody after it.
    pub(crate) removes_its_znodes: bool,
    pub(super) client_id: Option<Name>,
    pub(super) heartbeat_interval: Millis,
    pub(super) request_timeout: Millis,
    pub(super) check_crcs: bool,
    pub(super) fetch_min_bytes: u64,
    pub(super) fetch_max_wait: Millis,
    pub(super) max_partition_fetch_bytes: u64,
    pub(crate) metadata_max_age: Millis,
}

#[derive(Clone, Debug)]
pub struct ZooKeeperConfig {
    pub(super) servers: Vec<Address>,
    pub(super) chroot: Name,
    pub(super) consumer_id: Option<Name>,
    pub(super) rebalance_attempts: u64,
    pub(super) rebalance_backoff: Millis,
}

/// The program around the consumer.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Application {
    /// Without it, processing takes no time.
    pub rate_per_1000s: Option<u64>,
    pub commits_before_processing: bool,
    pub commits_after_processing: bool,
    /// After this many it closes the consumer.
    pub(crate) most_records: Option<u64>,
    /// It does not step back over the rest of its last poll first, so that gets committed too.
    pub(crate) abandons_last_poll: bool,
}

impl ConsumerConfig {
    /// Also gives a hint for each key that has no effect.
    pub fn read(
        pairs: &[(String, String)],
        partition: Option<i32>,
        profile: &Profile,
    ) -> Result<(ConsumerConfig, Vec<String>), ConfigError> {
        let mut file = Settings::new(pairs);
        let resets = [
            ("latest", Some(OffsetSpec::Latest)),
            ("earliest", Some(OffsetSpec::Earliest)),
            ("none", None),
        ];
        let commit_interval = file.period("auto.commit.interval.ms", Millis::seconds(5));
        let defaults = &profile.defaults;
        let config = ConsumerConfig {
            given: pairs.to_vec(),
            group: group(&mut file),
            partition,
            zookeeper: None,
            application: Application::default(),
            assignors: assignors(&mut file, profile),
            auto_commit_interval: file
                .flag("enable.auto.commit")
                .unwrap_or(true)
                .then_some(commit_interval),
            auto_offset_reset: file.choice("auto.offset.reset", &resets).unwrap_or(resets[0].1),
            session_timeout: file.period("session.timeout.ms", defaults.consumer_session_timeout),
            max_poll_interval: file.period("max.poll.interval.ms", Millis::seconds(300)),
            max_poll_records: file.count("max.poll.records", 1, 500) as usize,
            filter: None,
            reads_internal_topics: file.flag("exclude.internal.topics") == Some(false),
            removes_its_znodes: false,
            client_id: file.text("client.id").map(Name::from),
            heartbeat_interval: file.period("heartbeat.interval.ms", Millis::seconds(3)),
            request_timeout: file.period("request.timeout.ms", defaults.consumer_request_timeout),
            check_crcs: file.flag("check.crcs").unwrap_or(true),
            fetch_min_bytes: file.count("fetch.min.bytes", 0, 1),
            fetch_max_wait: file.delay("fetch.max.wait.ms", Millis(500)),
            max_partition_fetch_bytes: file.count("max.partition.fetch.bytes", 0, 1 << 20),
            metadata_max_age: file.period("metadata.max.age.ms", crate::cluster::METADATA_MAX_AGE),
        };
        if config.heartbeat_interval >= config.session_timeout {
            file.fail("heartbeat.interval.ms must be lower than session.timeout.ms".into());
        }
        Ok((config, file.finish()?))
    }

    /// The old consumer has keys of its own, some of them a word away from the new one's.
    pub fn read_for_zookeeper(
        pairs: &[(String, String)],
        servers: Vec<Address>,
        chroot: Name,
        profile: &Profile,
    ) -> Result<(ConsumerConfig, Vec<String>), ConfigError> {
        let (defaults, _) = ConsumerConfig::read(&[], None, profile)?;
        let mut file = Settings::new(pairs);
        let resets = [("largest", OffsetSpec::Latest), ("smallest", OffsetSpec::Earliest)];
        let assignors = [Assignor::Range, Assignor::RoundRobin].map(|it| (it.name(), it));
        let commit_interval = file.period("auto.commit.interval.ms", Millis::seconds(60));
        let sync_time = file.period("zookeeper.sync.time.ms", Millis::seconds(2));
        if file.text("offsets.storage").is_some_and(|storage| storage != "zookeeper") {
            file.reject(
                "offsets.storage",
                "Tideline's old consumer keeps offsets in zookeeper only",
            );
        }
        for key in ["group.id", "consumer.id"] {
            let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
            if file
                .text(key)
                .is_some_and(|id| !id.bytes().all(is_legal) || matches!(id, "." | ".."))
            {
                file.reject(
                    key,
                    "It names a znode, and may hold only ASCII alphanumerics, '.', '_' and '-'",
                );
            }
        }
        let config = ConsumerConfig {
            given: pairs.to_vec(),
            group: group(&mut file),
            zookeeper: Some(ZooKeeperConfig {
                servers,
                chroot,
                consumer_id: file.text("consumer.id").map(Name::from),
                rebalance_attempts: file.count("rebalance.max.retries", 1, 4),
                rebalance_backoff: file.period("rebalance.backoff.ms", sync_time),
            }),
            assignors: vec![file.choice(STRATEGY, &assignors).unwrap_or(Assignor::Range)],
            auto_commit_interval: file
                .flag("auto.commit.enable")
                .unwrap_or(true)
                .then_some(commit_interval),
            auto_offset_reset: file.choice("auto.offset.reset", &resets).or(Some(resets[0].1)),
            session_timeout: file.period("zookeeper.session.timeout.ms", Millis::seconds(6)),
            // Its iterator hands out one message at a time.
            max_poll_records: 1,
            reads_internal_topics: file.flag("exclude.internal.topics") == Some(false),
            request_timeout: file.period("socket.timeout.ms", Millis::seconds(30)),
            fetch_min_bytes: file.count("fetch.min.bytes", 0, 1),
            fetch_max_wait: file.delay("fetch.wait.max.ms", Millis(100)),
            max_partition_fetch_bytes: file.count("fetch.message.max.bytes", 0, 1 << 20),
            ..defaults
        };
        Ok((config, file.finish()?))
    }

    /// Only then does it keep its partitions through a rebalance.
    pub(crate) fn is_cooperative(&self) -> bool {
        self.assignors.iter().all(|assignor| *assignor == Assignor::CooperativeSticky)
    }
}

fn group(file: &mut Settings) -> Option<Name> {
    let group = file.text("group.id")?;
    if !(1..=255).contains(&group.len()) {
        file.reject("group.id", "A group's name has 1 to 255 bytes");
    }
    Some(group.into())
}

/// Kafka takes class names; the assignors' own names do too.
fn assignors(file: &mut Settings, profile: &Profile) -> Vec<Assignor> {
    let available = &Assignor::ALL[..if profile.has_sticky_assignors { 4 } else { 2 }];
    let default = if profile.has_sticky_assignors { "range,cooperative-sticky" } else { "range" };
    let mut chosen = Vec::new();
    for typed in file.text(STRATEGY).unwrap_or(default).split(',') {
        let class = typed.trim().trim_start_matches("org.apache.kafka.clients.consumer.");
        let is_named = |it: &Assignor| class == it.name() || class == format!("{it:?}Assignor");
        match Assignor::ALL.into_iter().find(is_named) {
            Some(assignor) if available.contains(&assignor) => chosen.push(assignor),
            Some(_) => file.reject(STRATEGY, "Kafka 0.10 has only range and roundrobin"),
            None => file.reject(STRATEGY, &format!("Class {} could not be found.", typed.trim())),
        }
    }
    chosen
}
