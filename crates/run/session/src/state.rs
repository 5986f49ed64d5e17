//! The state as JSON, which is a public format, and its digest.

use serde_json::{Map, Value, json};
use tideline_base::Name;
use tideline_narration::value_text;
use tideline_narration::{by_kind, cause_name};
use tideline_protocol::{BrokerId, Record, TopicPartition};
use tideline_sim::{Finding, GroupInfo, Machine, NodeState, PartitionInfo, Report, Sends, World};
use tideline_tools::Program;

use crate::Session;

const STATE_VERSION: u32 = 1;
static DIGEST: crc::Crc<u64> = crc::Crc::<u64>::new(&crc::CRC_64_XZ);

pub(crate) fn state_name(state: NodeState) -> &'static str {
    match state {
        NodeState::Up => "up",
        NodeState::Down => "down",
        NodeState::Paused => "paused",
    }
}

fn object<K: ToString>(entries: impl IntoIterator<Item = (K, Value)>) -> Value {
    let mut map = Map::new();
    entries.into_iter().for_each(|(key, value)| drop(map.insert(key.to_string(), value)));
    Value::Object(map)
}

fn ids(brokers: &[BrokerId]) -> Value {
    brokers.iter().map(|broker| broker.0).collect()
}

fn value(record: &Record) -> Value {
    record.value.as_ref().map(|_| value_text(record).into_owned()).into()
}

impl Session {
    pub fn state(&self) -> Value {
        let mut state = self.outcome();
        state["digest"] = digest(&state, &self.world).into();
        state["version"] = STATE_VERSION.into();
        let commands = self.entries.iter();
        state["commands"] = commands.map(|entry| json!({"line": entry.line, "ok": entry.ok, "output": entry.output, "hints": entry.hints})).collect();
        state
    }

    /// The auditor's report, with the violations of every world that this session has had.
    pub fn audit(&self) -> Report {
        let mut report = self.world.audit();
        report.violations.splice(0..0, self.earlier_violations.iter().cloned());
        report
    }

    fn outcome(&self) -> Value {
        let world = &self.world;
        let standing = || world.machines().filter(|machine| !machine.is_transient());
        let is_consumer = |machine: &&Machine| {
            world.reader_of(&machine.name).is_some()
                && !matches!(machine.program(), None | Some(Program::Produce { .. }))
        };
        let producers = standing()
            .filter_map(|machine| Some((&machine.name, producer(world.sends_of(&machine.name)?))));
        let truncations = world.truncations().iter().map(|cut| {
            json!({"broker": cut.broker.0, "partition": cut.partition.to_string(), "from": cut.removed.end.0, "to": cut.removed.start.0})
        });
        json!({
            "profile": world.profile().release.name(),
            "time_ms": world.now().0,
            "controller": BrokerId::or_minus_one(world.controller()),
            "nodes": object(standing().map(|machine| (&machine.name, node(machine)))),
            "partitions": object(world.partitions().iter().map(|(name, info)| (name, partition(name, info, world)))),
            "groups": object(world.groups().iter().map(|(name, info)| (name, group(info)))),
            "consumers": object(standing().filter(is_consumer).map(|machine| (&machine.name, consumer(machine, world)))),
            "producers": object(producers),
            "truncations": truncations.collect::<Value>(),
            "audit": audit(&self.audit(), world),
        })
    }
}

fn node(machine: &Machine) -> Value {
    let mut node = json!({"state": state_name(machine.state())});
    if machine.is_broker() {
        node["broker_id"] = machine.broker_id.map(|id| id.0).into();
    }
    node
}

fn partition(name: &TopicPartition, info: &PartitionInfo, world: &World) -> Value {
    let replicas = info.ar.iter().filter_map(|id| {
        let replica = world.replica(name, *id)?;
        let values: Value = replica.all_records().map(|record| value(&record)).collect();
        Some((id, json!({"start": replica.start().0, "leo": replica.leo().0, "hw": replica.hw().0, "values": values})))
    });
    json!({
        "leader": BrokerId::or_minus_one(info.state.leader),
        "leader_epoch": info.state.leader_epoch.0,
        "ar": ids(&info.ar),
        "isr": ids(&info.state.isr),
        "replicas": object(replicas),
    })
}

/// A consumer that crashed and came back is two members for a while, under one name.
fn group(info: &GroupInfo) -> Value {
    let owned_by = |host: &Name| -> Value {
        let members = info.members.iter().filter(|member| member.host == *host);
        members.flat_map(|member| &member.assignment).map(ToString::to_string).collect()
    };
    let mut group = json!({
        "kind": if info.coordination.is_some() { "coordinator" } else { "zookeeper" },
        "members": object(info.members.iter().map(|member| (&member.host, owned_by(&member.host)))),
        "committed": object(info.committed.iter().map(|(partition, offset)| (partition, offset.0.into()))),
    });
    if let Some(coordination) = &info.coordination {
        group["coordinator"] = BrokerId::or_minus_one(coordination.coordinator).into();
        group["state"] = format!("{:?}", coordination.state).into();
        group["generation"] = coordination.generation.into();
        group["assignor"] = coordination.assignor.map(|assignor| assignor.name()).into();
    }
    group
}

fn consumer(machine: &Machine, world: &World) -> Value {
    let positions = machine.consumer().into_iter().flat_map(|consumer| consumer.positions());
    json!({
        "received": world.received_by(&machine.name).iter().map(|it| value(&it.record)).collect::<Value>(),
        "positions": object(positions.filter_map(|(partition, position)| Some((partition, position?.0.into())))),
    })
}

fn producer(sends: &Sends) -> Value {
    json!({
        "sent": sends.taken,
        "delivered": sends.delivered,
        "failed": sends.failed,
        "retries": sends.retries,
        "mean_latency_ms": sends.mean_latency().map(|latency| latency.0),
    })
}

fn audit(report: &Report, world: &World) -> Value {
    let values = |findings: &[Finding]| {
        findings.iter().map(|finding| value(&finding.record)).collect::<Value>()
    };
    let findings = by_kind(report).map(|(kind, Finding { partition, record, cause, reader, .. })| {
        let mut finding = json!({"kind": kind, "partition": partition.to_string(), "offset": record.offset.0, "value": value(record), "cause": cause_name(*cause)});
        reader.iter().for_each(|reader| finding["reader"] = (**reader).into());
        finding
    });
    let diverged = report.diverged.iter().map(|found| {
        let values = object(found.records.iter().map(|(broker, record)| (broker, value(record))));
        json!({"partition": found.partition.to_string(), "offset": found.offset.0, "values": values, "cause": cause_name(found.cause)})
    });
    json!({
        "acknowledged": world.acknowledged() as u64,
        "lost": values(&report.lost),
        "duplicated": values(&report.duplicated),
        "reordered": values(&report.reordered),
        "skipped": values(&report.skipped),
        "redelivered": values(&report.redelivered),
        "diverged": diverged.collect::<Value>(),
        "findings": findings.collect::<Value>(),
        "violations": report.violations,
    })
}

/// Covers the outcome, every byte on every disk and every znode, but not the commands: two
/// scripts that lead to the same place have the same digest.
fn digest(outcome: &Value, world: &World) -> String {
    let mut hash = DIGEST.digest();
    hash.update(outcome.to_string().as_bytes());
    for disk in world.machines().map(Machine::disk) {
        for file in disk.files() {
            hash.update(format!("{} {}\n", file.path, file.size).as_bytes());
            hash.update(&disk.read_stored(&file.path).unwrap_or_default());
        }
    }
    for (path, znode) in world.zookeeper().tree().znodes() {
        let data = znode.data.as_deref().unwrap_or_default();
        hash.update(format!("{path} {} {data}\n", znode.stat.mzxid).as_bytes());
    }
    format!("{:016x}", hash.finalize())
}
