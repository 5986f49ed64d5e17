use tideline_base::Millis;
use tideline_protocol::{Acks, ConfigError, Profile, Settings};

use crate::cluster::{DEFAULT_REQUEST_TIMEOUT, METADATA_MAX_AGE, RETRY_BACKOFF};

#[derive(Clone, Debug)]
pub struct ProducerConfig {
    pub acks: Acks,
    pub retries: u64,
    pub idempotent: bool,
    pub batch_size: usize,
    pub linger: Millis,
    pub max_in_flight: usize,
    pub ignores_keys: bool,
    pub(super) is_adaptive: bool,
    pub(super) max_request_size: usize,
    pub(super) metadata_max_age: Millis,
    pub(super) request_timeout: Millis,
    pub(super) delivery_timeout: Option<Millis>,
    pub(super) max_block: Millis,
    pub(super) retry_backoff: Millis,
    /// Without it the backoff does not grow.
    pub(super) retry_backoff_max: Option<Millis>,
}

impl ProducerConfig {
    /// Also gives a hint for each key that has no effect.
    pub fn read(
        pairs: &[(String, String)],
        profile: &Profile,
    ) -> Result<(ProducerConfig, Vec<String>), ConfigError> {
        let mut file = Settings::new(pairs);
        let acks = [("all", Acks::All), ("-1", Acks::All), ("0", Acks::None), ("1", Acks::Leader)];
        let mut config = ProducerConfig {
            acks: file.choice("acks", &acks).unwrap_or(profile.defaults.acks),
            retries: file.count("retries", 0, profile.defaults.retries),
            idempotent: false,
            ignores_keys: false,
            is_adaptive: false,
            max_request_size: file.count("max.request.size", 0, 1 << 20) as usize,
            metadata_max_age: file.period("metadata.max.age.ms", METADATA_MAX_AGE),
            batch_size: file.count("batch.size", 0, 16_384) as usize,
            linger: file.delay("linger.ms", Millis::ZERO),
            max_in_flight: file.count("max.in.flight.requests.per.connection", 1, 5) as usize,
            request_timeout: file.period("request.timeout.ms", DEFAULT_REQUEST_TIMEOUT),
            delivery_timeout: None,
            retry_backoff_max: None,
            max_block: file.delay("max.block.ms", Millis::seconds(60)),
            retry_backoff: file.delay("retry.backoff.ms", RETRY_BACKOFF),
        };
        if profile.has_delivery_timeout {
            let least = config.linger + config.request_timeout;
            let timeout = file.period("delivery.timeout.ms", least.max(Millis::seconds(120)));
            if timeout < least {
                file.fail("delivery.timeout.ms should be equal to or larger than linger.ms + request.timeout.ms".into());
            }
            config.delivery_timeout = Some(timeout);
            config.retry_backoff_max = Some(file.delay("retry.backoff.max.ms", Millis::seconds(1)));
        }
        if profile.sticky_partitioning {
            config.ignores_keys = file.flag("partitioner.ignore.keys").unwrap_or(false);
            config.is_adaptive =
                file.flag("partitioner.adaptive.partitioning.enable").unwrap_or(true);
        }
        if profile.has_idempotence {
            // A conflicting setting turns idempotence off, unless it was asked for by name.
            let is_possible =
                config.acks == Acks::All && config.retries > 0 && config.max_in_flight <= 5;
            config.idempotent = file.flag("enable.idempotence").unwrap_or(is_possible);
            if config.idempotent && !is_possible {
                file.fail("The idempotent producer needs acks=all, retries above 0 and at most 5 requests in flight".into());
            }
        }
        Ok((config, file.finish()?))
    }
}
