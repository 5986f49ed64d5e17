//! How a start fails, whatever the control plane.

use tideline_base::Name;
use tideline_base::Release::V3_9;
use tideline_protocol::{BrokerId, Release};
use tideline_storage::Disk;

use crate::config::BrokerConfig;
use crate::context::Shared;
use crate::{Fatal, directory_checks, identity};

pub(crate) fn startup_failure(release: Release, id: BrokerId, cause: Fatal) -> Fatal {
    let prefix = release.choose(
        format!("FATAL [Kafka Server {id}],"),
        [(V3_9, format!("ERROR [KafkaServer id={id}]"))],
    );
    let log = format!(
        "{prefix} Fatal error during KafkaServer startup. Prepare to shutdown (kafka.server.KafkaServer)\n{}",
        cause.log
    );
    Fatal { log, hint: cause.hint }
}

/// How far a second process gets on a running broker's machine.
pub(crate) fn check_second_start(
    config: &BrokerConfig,
    cluster_id: &Name,
    disk: &Disk,
    running: &Shared,
) -> Result<(), Fatal> {
    let identified = match cluster_id.is_empty() {
        true => Ok(None),
        false => identity::resolve(config, cluster_id, disk, running),
    };
    let id = config.broker_id.unwrap_or(running.id);
    identified
        .and_then(|_| directory_checks::check_locks(&config.log_dirs, running))
        .map_err(|cause| startup_failure(running.profile.release, id, cause))
}
