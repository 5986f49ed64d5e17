//! A Kafka version as a preset of named behaviours. Code asks about a behaviour, never a version.

use crate::{Acks, RecordFormat};

/// How a follower finds out which of its records to drop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    HighWatermark,
    LeaderEpoch,
}

/// Who writes the state znode when a leader wants its ISR changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsrWriter {
    Leader,
    Controller,
}

/// One setting that holds everywhere, whatever any command or file says. A comparison runs the same
/// commands under each of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Imposed {
    Truncation(Truncation),
    Acks(Acks),
    UncleanElection(bool),
}

/// How a version spells things: messages, znodes and file formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    V0_10,
    V3_9,
}

impl Dialect {
    pub fn pick<T>(self, v0_10: T, v3_9: T) -> T {
        match self {
            Dialect::V0_10 => v0_10,
            Dialect::V3_9 => v3_9,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    pub name: &'static str,
    pub dialect: Dialect,
    pub record_format: RecordFormat,
    pub truncation: Truncation,
    /// A follower ahead of its leader halts the broker, unless unclean election is on.
    pub halts_when_ahead_of_leader: bool,
    /// LeaderAndIsr is answered only once fetches to former leaders have returned or timed out.
    pub waits_for_retired_fetchers: bool,
    /// A fetch answer leaves out a partition that has no records and the same HW as last time.
    pub has_fetch_sessions: bool,
    /// A follower takes its leader's log start offset.
    pub replicates_log_start: bool,
    pub isr_writer: IsrWriter,
    /// A silent follower that has every record is not lagging.
    pub idle_followers_stay_in_sync: bool,
    /// Requests carry the leader epoch, and a follower must reach its start to join the ISR.
    pub fences_by_leader_epoch: bool,
    /// The HW stands still while the ISR is below `min.insync.replicas`, capped at the AR's size.
    pub min_isr_holds_back_hw: bool,
    pub registers_before_controller_election: bool,
    pub checks_cluster_id: bool,
    /// Each registration has an epoch, so the controller notices a quick restart.
    pub has_broker_epochs: bool,
    /// The controller's writes check `/controller_epoch` in the same transaction.
    pub fences_controller_writes: bool,
    pub failover_drops_dead_replicas: bool,
    /// The last ISR member stays in it when it dies, even if unclean election is on.
    pub never_empties_isr: bool,
    pub has_topic_ids: bool,
    /// Any reassignment holds up every automatic preferred election.
    pub reassignment_blocks_rebalance: bool,
    /// A reassignment is written to the topic's znode even if it can finish at once.
    pub records_every_reassignment: bool,
    /// A commit is refused for a partition that does not exist, and not only for such a topic.
    pub checks_committed_partition: bool,
    /// A consumer that waits for such a commit sends it again until its time is up.
    pub retries_commit_of_unknown_topic: bool,
    pub has_idempotence: bool,
    /// Keyless records stay on one partition for a batch's worth of bytes.
    pub sticky_partitioning: bool,
    /// A batch expires `delivery.timeout.ms` after its creation, and retries back off further.
    pub has_delivery_timeout: bool,
    /// A new member is first given its id, and joins with its second request.
    pub issues_member_id_first: bool,
    /// A heartbeat between join and sync is answered with "rebalance in progress".
    pub rejects_heartbeat_before_sync: bool,
    /// `__consumer_offsets` is created with fewer replicas when there are too few brokers.
    pub caps_offsets_replication: bool,
    /// A consumer goes on reading while it looks for its coordinator.
    pub fetches_without_coordinator: bool,
    /// Allowing unclean election sets one off at once, for a partition that is offline.
    pub elects_when_unclean_is_enabled: bool,
    pub has_dynamic_broker_configs: bool,
    /// A broken connection fails its newest request first, so retries keep their order.
    pub fails_newest_request_first: bool,
    pub has_sticky_assignors: bool,
    pub has_zookeeper_consumer: bool,
    /// A group's offsets expire from when it became empty, and not each from its own commit.
    pub keeps_offsets_of_live_groups: bool,
    /// A partition that a follower cannot append to fails alone, and not with its fetcher's
    /// thread (KIP-461).
    pub isolates_failed_partitions: bool,
    pub imposed: Option<Imposed>,
    #[doc(hidden)]
    pub planted_bug: Option<crate::PlantedBug>,
}

impl Profile {
    pub const V0_10: Profile = Profile {
        name: "0.10",
        dialect: Dialect::V0_10,
        record_format: RecordFormat::MessageV1,
        truncation: Truncation::HighWatermark,
        halts_when_ahead_of_leader: true,
        waits_for_retired_fetchers: true,
        has_fetch_sessions: false,
        replicates_log_start: false,
        isr_writer: IsrWriter::Leader,
        idle_followers_stay_in_sync: false,
        fences_by_leader_epoch: false,
        min_isr_holds_back_hw: false,
        registers_before_controller_election: false,
        checks_cluster_id: false,
        has_broker_epochs: false,
        fences_controller_writes: false,
        failover_drops_dead_replicas: false,
        never_empties_isr: false,
        has_topic_ids: false,
        reassignment_blocks_rebalance: true,
        records_every_reassignment: false,
        checks_committed_partition: false,
        retries_commit_of_unknown_topic: false,
        has_idempotence: false,
        sticky_partitioning: false,
        has_delivery_timeout: false,
        issues_member_id_first: false,
        rejects_heartbeat_before_sync: true,
        caps_offsets_replication: true,
        fetches_without_coordinator: false,
        elects_when_unclean_is_enabled: false,
        has_dynamic_broker_configs: false,
        fails_newest_request_first: true,
        has_sticky_assignors: false,
        has_zookeeper_consumer: true,
        keeps_offsets_of_live_groups: false,
        isolates_failed_partitions: false,
        imposed: None,
        planted_bug: None,
    };

    pub const V3_9: Profile = Profile {
        name: "3.9",
        dialect: Dialect::V3_9,
        record_format: RecordFormat::BatchV2,
        truncation: Truncation::LeaderEpoch,
        halts_when_ahead_of_leader: false,
        waits_for_retired_fetchers: false,
        has_fetch_sessions: true,
        replicates_log_start: true,
        isr_writer: IsrWriter::Controller,
        idle_followers_stay_in_sync: true,
        fences_by_leader_epoch: true,
        min_isr_holds_back_hw: true,
        registers_before_controller_election: true,
        checks_cluster_id: true,
        has_broker_epochs: true,
        fences_controller_writes: true,
        failover_drops_dead_replicas: true,
        never_empties_isr: true,
        has_topic_ids: true,
        reassignment_blocks_rebalance: false,
        records_every_reassignment: true,
        checks_committed_partition: true,
        retries_commit_of_unknown_topic: true,
        has_idempotence: true,
        sticky_partitioning: true,
        has_delivery_timeout: true,
        issues_member_id_first: true,
        rejects_heartbeat_before_sync: false,
        caps_offsets_replication: false,
        fetches_without_coordinator: true,
        elects_when_unclean_is_enabled: true,
        has_dynamic_broker_configs: true,
        fails_newest_request_first: false,
        has_sticky_assignors: true,
        has_zookeeper_consumer: false,
        keeps_offsets_of_live_groups: true,
        isolates_failed_partitions: true,
        imposed: None,
        planted_bug: None,
    };

    pub fn impose(&mut self, imposed: Imposed) {
        self.imposed = Some(imposed);
        if let Imposed::Truncation(truncation) = imposed {
            self.truncation = truncation;
            // The epochs travel in the batches, so KIP-101 came with that format.
            if truncation == Truncation::LeaderEpoch {
                self.record_format = RecordFormat::BatchV2;
            }
        }
    }

    /// `configured` is the topic's `unclean.leader.election.enable`.
    pub fn allows_unclean_election(&self, configured: bool) -> bool {
        match self.imposed {
            Some(Imposed::UncleanElection(imposed)) => imposed,
            _ => configured,
        }
    }

    pub fn named(name: &str) -> Option<Profile> {
        [Profile::V0_10, Profile::V3_9].into_iter().find(|profile| profile.name == name)
    }
}
