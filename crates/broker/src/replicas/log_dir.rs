//! The log directory: loading every log from its files, the checkpoints, and a clean close.

use std::rc::Rc;

use tideline_base::{Connection, Map, MapExt, Millis, Name};
use tideline_protocol::{
    Dialect, Offset, PartitionState, Profile, Request, TopicPartition, znodes,
};
use tideline_storage::{Disk, Log, Startup, read_checkpoint, write_checkpoint};
use tideline_zookeeper::Op;

use super::replica::Role;
use super::{Call, Replica, ReplicaManager};
use crate::config::TopicConfig;
use crate::context::{self, Context};
use crate::timer::Timer;
use crate::{BrokerEvent, ServerProperties};

const HIGH_WATERMARKS: &str = "replication-offset-checkpoint";
const RECOVERY_POINTS: &str = "recovery-point-offset-checkpoint";
const LOG_START_OFFSETS: &str = "log-start-offset-checkpoint";
const CLEANER_OFFSETS: &str = "cleaner-offset-checkpoint";
const CLEAN_SHUTDOWN_MARKER: &str = ".kafka_cleanshutdown";
const LOCK: &str = ".lock";
const FIRST_RECOVERY_POINT_CHECKPOINT: Millis = Millis::seconds(30);

/// What a broker would find if it started on this disk now, and the disk after that recovery.
pub fn replicas_on_disk(disk: &Disk, profile: &Profile) -> (Map<TopicPartition, Replica>, Disk) {
    let mut disk = disk.clone();
    let Ok(config) = ServerProperties::load(&disk).config(profile) else {
        return (Map::new(), disk);
    };
    let replicas =
        open_logs(&mut disk, &config.log_dir, &|_| config.topic_defaults.clone(), &mut |_| {});
    (replicas, disk)
}

/// The HW that this replica would restart with, before it is capped at the LEO.
pub fn checkpointed_high_watermark(disk: &Disk, replica: &Replica) -> Offset {
    let (dir, _) = replica.log.dir().rsplit_once('/').unwrap_or_default();
    offsets_in(disk, dir, HIGH_WATERMARKS).get(&replica.partition).copied().unwrap_or_default()
}

/// An unreadable checkpoint counts as empty, which is always safe to recover from.
fn offsets_in(disk: &Disk, dir: &str, file: &str) -> Map<TopicPartition, Offset> {
    let entries = read_checkpoint(disk, &format!("{dir}/{file}")).unwrap_or_default();
    let entry = |(topic, partition, offset): (String, i32, Offset)| {
        (TopicPartition { topic: topic.into(), partition }, offset)
    };
    Map::from_pairs(entries.into_iter().map(entry))
}

fn stored_partitions(disk: &Disk, dir: &str) -> Vec<TopicPartition> {
    disk.subdirectories(dir).iter().filter_map(|name| TopicPartition::parse(name)).collect()
}

/// Recovery drops only corrupt tails. It does not cut back to the HW; becoming a follower may.
fn open_logs(
    disk: &mut Disk,
    dir: &str,
    config_of: &dyn Fn(&Name) -> TopicConfig,
    report: &mut dyn FnMut(BrokerEvent),
) -> Map<TopicPartition, Replica> {
    let was_clean = disk.exists(&format!("{dir}/{CLEAN_SHUTDOWN_MARKER}"));
    let recovery_points = offsets_in(disk, dir, RECOVERY_POINTS);
    let high_watermarks = offsets_in(disk, dir, HIGH_WATERMARKS);
    let mut replicas = Map::new();
    for partition in stored_partitions(disk, dir) {
        let stored = |offsets: &Map<TopicPartition, Offset>| {
            offsets.get(&partition).copied().unwrap_or_default()
        };
        let startup = match was_clean {
            true => Startup::Clean,
            false => Startup::Unclean { recovery_point: stored(&recovery_points) },
        };
        let config = config_of(&partition.topic);
        let (log, recovery) =
            Log::open(disk, &format!("{dir}/{partition}"), config.log.clone(), startup);
        let (bytes, leo) = (recovery.discarded_bytes, log.end_offset());
        if bytes > 0 {
            report(BrokerEvent::TornTailDiscarded { partition: partition.clone(), bytes, leo });
        }
        let high_watermark = stored(&high_watermarks).min(leo);
        replicas.insert(
            partition.clone(),
            Replica { high_watermark, ..Replica::new(partition, log, config) },
        );
    }
    replicas
}

impl Replica {
    fn new(partition: TopicPartition, log: Log, config: TopicConfig) -> Replica {
        Replica {
            partition,
            log,
            config,
            high_watermark: Offset::ZERO,
            unheeded_high_watermark: None,
            leader_epoch: None,
            role: Role::Unassigned,
        }
    }
}

fn path(file: &str, cx: &Context) -> String {
    format!("{}/{file}", cx.config.log_dir)
}

impl ReplicaManager {
    pub(crate) fn fetch_configs_of_stored_topics(&mut self, cx: &mut Context) {
        let partitions = stored_partitions(cx.disk, &cx.config.log_dir);
        if !partitions.is_empty() {
            self.fetch_configs(
                partitions.into_iter().map(|partition| partition.topic).collect(),
                None,
                cx,
            );
        }
    }

    pub(super) fn fetch_configs(
        &mut self,
        mut topics: Vec<Name>,
        waiting: Option<(Connection, Rc<Request>)>,
        cx: &mut Context,
    ) {
        topics.dedup();
        let ops = topics.iter().map(|topic| Op::get(znodes::topic_config_path(topic))).collect();
        cx.call(context::Call::Replicas(Call::TopicConfigs(topics, waiting)), ops);
    }

    fn config_of(&self, topic: &Name, defaults: &TopicConfig) -> TopicConfig {
        self.topic_configs.get(topic).unwrap_or(defaults).clone()
    }

    pub(crate) fn load(&mut self, cx: &mut Context) {
        let later_files = cx.profile.dialect.pick(None, Some(LOG_START_OFFSETS));
        for file in
            [LOCK, HIGH_WATERMARKS, RECOVERY_POINTS, CLEANER_OFFSETS].into_iter().chain(later_files)
        {
            let path = path(file, cx);
            if !cx.disk.exists(&path) {
                cx.disk.write(&path, &[]);
            }
        }
        let config = &cx.shared.config;
        let config_of = |topic: &Name| self.config_of(topic, &config.topic_defaults);
        self.replicas =
            open_logs(cx.disk, &config.log_dir, &config_of, &mut |event| cx.fx.emit(event));
        cx.disk.remove(&path(CLEAN_SHUTDOWN_MARKER, cx));
        self.logs_open = true;
        cx.after(FIRST_RECOVERY_POINT_CHECKPOINT, Timer::RecoveryPointCheckpoint);
        self.start_isr_timers(cx);
    }

    pub(super) fn get_or_create(
        &mut self,
        partition: &TopicPartition,
        state: &PartitionState,
        cx: &mut Context,
    ) -> &mut Replica {
        let config = self.config_of(&partition.topic, &cx.config.topic_defaults);
        self.replicas.entry(partition.clone()).or_insert_with(|| {
            let dir = path(&partition.to_string(), cx);
            let (log, _) = Log::open(cx.disk, &dir, config.log.clone(), Startup::Clean);
            if let Some(id) = &state.topic_id {
                let text = format!("version: 0\ntopic_id: {id}");
                cx.disk.write(&format!("{dir}/partition.metadata"), text.as_bytes());
            }
            Replica::new(partition.clone(), log, config)
        })
    }

    pub(crate) fn checkpoint_high_watermarks(&self, cx: &mut Context) {
        cx.after(cx.config.high_watermark_checkpoint_interval, Timer::HighWatermarkCheckpoint);
        self.checkpoint(HIGH_WATERMARKS, Replica::high_watermark, cx);
    }

    pub(crate) fn checkpoint_recovery_points_periodically(&self, cx: &mut Context) {
        cx.after(cx.config.recovery_point_checkpoint_interval, Timer::RecoveryPointCheckpoint);
        self.checkpoint_recovery_points(cx);
        if cx.profile.dialect == Dialect::V3_9 {
            // It lists only logs that start inside a segment, and none does.
            write_checkpoint(cx.disk, &path(LOG_START_OFFSETS, cx), &[]);
        }
    }

    pub(super) fn checkpoint_recovery_points(&self, cx: &mut Context) {
        self.checkpoint(RECOVERY_POINTS, |replica| replica.log.recovery_point(), cx);
        if self.replicas.is_empty() && cx.profile.dialect == Dialect::V3_9 {
            write_checkpoint(cx.disk, &path(RECOVERY_POINTS, cx), &[]);
        }
    }

    fn checkpoint(&self, file: &str, offset_of: fn(&Replica) -> Offset, cx: &mut Context) {
        let entries: Vec<(&str, i32, Offset)> = self
            .replicas
            .iter()
            .map(|(name, replica)| (&*name.topic, name.partition, offset_of(replica)))
            .collect();
        if !entries.is_empty() {
            write_checkpoint(cx.disk, &path(file, cx), &entries);
        }
    }

    pub(crate) fn close(&mut self, cx: &mut Context) {
        if !std::mem::take(&mut self.logs_open) {
            return;
        }
        self.checkpoint_high_watermarks(cx);
        self.replicas.values_mut().for_each(|replica| replica.log.close(cx.disk));
        self.checkpoint_recovery_points_periodically(cx);
        let marker = cx.profile.dialect.pick("", r#"{"version":0,"brokerEpoch":-1}"#);
        cx.disk.write(&path(CLEAN_SHUTDOWN_MARKER, cx), marker.as_bytes());
        if cx.profile.dialect == Dialect::V3_9 {
            cx.disk.remove(&path(LOCK, cx));
        }
    }
}
