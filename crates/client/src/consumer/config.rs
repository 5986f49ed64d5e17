use tideline_base::{Millis, Name};
use tideline_protocol::{ConfigError, OffsetSpec, Profile, Settings};

#[derive(Clone, Debug)]
pub struct ConsumerConfig {
    pub group: Option<Name>,
    /// A consumer that is given a partition joins no group, though it may commit to one.
    pub partition: Option<i32>,
    pub(super) session_timeout: Millis,
    pub(super) heartbeat_interval: Millis,
    pub(super) rebalance_timeout: Millis,
    pub(super) request_timeout: Millis,
    pub(super) auto_commit_interval: Option<Millis>,
    pub(super) auto_offset_reset: Option<OffsetSpec>,
    pub(super) check_crcs: bool,
    pub(super) fetch_min_bytes: u64,
    pub(super) fetch_max_wait: Millis,
    pub(super) max_partition_fetch_bytes: u64,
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
        let config = ConsumerConfig {
            group: file.text("group.id").map(Name::from),
            partition,
            session_timeout: file
                .period("session.timeout.ms", profile.defaults.consumer_session_timeout),
            heartbeat_interval: file.period("heartbeat.interval.ms", Millis::seconds(3)),
            rebalance_timeout: file.period("max.poll.interval.ms", Millis::seconds(300)),
            request_timeout: file
                .period("request.timeout.ms", profile.defaults.consumer_request_timeout),
            auto_commit_interval: file
                .flag("enable.auto.commit")
                .unwrap_or(true)
                .then_some(commit_interval),
            auto_offset_reset: file.choice("auto.offset.reset", &resets).unwrap_or(resets[0].1),
            check_crcs: file.flag("check.crcs").unwrap_or(true),
            fetch_min_bytes: file.count("fetch.min.bytes", 0, 1),
            fetch_max_wait: file.delay("fetch.max.wait.ms", Millis(500)),
            max_partition_fetch_bytes: file.count("max.partition.fetch.bytes", 0, 1 << 20),
        };
        if config.heartbeat_interval >= config.session_timeout {
            file.fail("heartbeat.interval.ms must be lower than session.timeout.ms".into());
        }
        if config.group.as_ref().is_some_and(|group| !(1..=255).contains(&group.len())) {
            file.reject("group.id", "A group's name has 1 to 255 bytes");
        }
        Ok((config, file.finish()?))
    }
}
