//! Holds a condition against the world.

use tideline_base::{Name, did_you_mean, join};
use tideline_protocol::{BrokerId, Record, TopicPartition};
use tideline_script::{Condition, PartitionName, Quantity, Test};
use tideline_sim::{
    Coordination, Finding, GroupInfo, Machine, PartitionInfo, ReplicaOnDisk, World,
};

use crate::findings::{cause_name, causes};
use crate::state::state_name;
use crate::{Refusal, Session, value_text};

enum Value {
    Number(i64),
    List(Vec<String>),
}

/// An error says what does not exist. A condition about that neither holds nor fails to, so
/// `not` cannot turn a typo into a pass.
type Found<T> = Result<T, String>;

pub(crate) fn holds(condition: &Condition, world: &World) -> bool {
    evaluate(condition, world, &mut |_, _| {}) == Ok(true)
}

/// The error says how things stand instead.
pub(crate) fn check(condition: &Condition, world: &World) -> Result<(), String> {
    let mut seen = Vec::new();
    let verdict = evaluate(condition, world, &mut |label, value| {
        seen.push(match value {
            Value::Number(number) => format!("{label} is {number}"),
            Value::List(items) if items.is_empty() => format!("{label} is empty"),
            Value::List(items) if items.len() > 20 => format!("{label} has {} items", items.len()),
            Value::List(items) => format!("{label} is {}", join(items, ",")),
        })
    });
    if verdict? { Ok(()) } else { Err(join(seen, " and ")) }
}

fn evaluate(
    condition: &Condition,
    world: &World,
    seen: &mut dyn FnMut(&str, &Value),
) -> Found<bool> {
    match condition {
        // Counting is far cheaper than listing, and `until` asks at every step.
        Condition::Check {
            quantity: Quantity::Received(node),
            test: Test::Number(comparison, wanted),
            label,
        } => {
            let count = world.received_by(node).len() as i64;
            seen(label, &Value::Number(count));
            Ok(comparison.holds(count, *wanted))
        }
        Condition::Check { quantity, test, label } => {
            let value = measure(quantity, world)?;
            seen(label, &value);
            Ok(passes(&value, test))
        }
        Condition::Not(inner) => evaluate(inner, world, seen).map(|holds| !holds),
        Condition::All(all) => {
            all.iter().try_fold(true, |so_far, one| Ok(evaluate(one, world, seen)? && so_far))
        }
        _ => Err("the simulator does not know this condition".into()),
    }
}

fn passes(value: &Value, test: &Test) -> bool {
    match (value, test) {
        (Value::Number(number), Test::Number(comparison, wanted)) => {
            comparison.holds(*number, *wanted)
        }
        (Value::List(items), Test::Number(comparison, wanted)) => {
            comparison.holds(items.len() as i64, *wanted)
        }
        (Value::List(items), Test::Sequence(wanted)) => items == wanted,
        (Value::List(items), Test::Set(wanted)) => {
            let copies =
                |list: &[String], item: &String| list.iter().filter(|other| *other == item).count();
            items.len() == wanted.len()
                && wanted.iter().all(|item| copies(items, item) == copies(wanted, item))
        }
        (Value::List(items), Test::Has(wanted)) => items.contains(wanted),
        _ => false,
    }
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> Value {
    Value::List(items.into_iter().map(|item| item.to_string()).collect())
}

fn values<'a>(records: impl IntoIterator<Item = &'a Record>) -> Value {
    list(records.into_iter().map(value_text))
}

fn measure(quantity: &Quantity, world: &World) -> Found<Value> {
    let id = |broker| Value::Number(BrokerId::or_minus_one(broker).into());
    let found = |findings: Vec<Finding>| values(findings.iter().map(|finding| &finding.record));
    Ok(match quantity {
        Quantity::Controller => id(world.controller()),
        Quantity::State(node) => list([state_name(machine(node, world)?.state())]),
        Quantity::Registered(node) => Value::Number(
            machine(node, world)?.broker_id.is_some_and(|id| world.is_registered(id)).into(),
        ),
        Quantity::Leader(name) => id(partition(name, world)?.state.leader),
        Quantity::Epoch(name) => Value::Number(partition(name, world)?.state.leader_epoch.0.into()),
        Quantity::Ar(name) => list(&partition(name, world)?.ar),
        Quantity::Isr(name) => list(&partition(name, world)?.state.isr),
        Quantity::Osr(name) => list(partition(name, world)?.osr()),
        Quantity::Leo(name, node) => Value::Number(replica(name, node, world)?.leo().0),
        Quantity::Hw(name, node) => Value::Number(replica(name, node, world)?.hw().0),
        Quantity::Checkpoint(name, node) => {
            Value::Number(replica(name, node, world)?.checkpointed_hw().0)
        }
        Quantity::Log(name, node) => list(
            replica(name, node, world)?
                .all_records()
                .map(|record| value_text(&record).into_owned()),
        ),
        Quantity::Truncated(node, name) => {
            name.iter().try_for_each(|name| partition(name, world).map(drop))?;
            let (broker, wanted) = (machine(node, world)?.broker_id, name.as_ref().map(key));
            let cuts = world.truncations().iter().filter(|cut| Some(cut.broker) == broker);
            Value::Number(
                cuts.filter(|cut| wanted.as_ref().is_none_or(|wanted| cut.partition == *wanted))
                    .count() as i64,
            )
        }
        Quantity::Acknowledged => Value::Number(world.acknowledged() as i64),
        Quantity::Lost => found(world.audit().lost),
        Quantity::Duplicated => found(world.audit().duplicated),
        Quantity::Diverged => Value::Number(world.audit().diverged.len() as i64),
        Quantity::Reordered => found(world.audit().reordered),
        Quantity::Skipped => found(world.audit().skipped),
        Quantity::Redelivered => found(world.audit().redelivered),
        Quantity::Causes => list(causes(&world.audit()).into_iter().map(cause_name)),
        Quantity::Delivered(node) => {
            Value::Number(world.sends_of(node).map_or(0, |sends| sends.delivered as i64))
        }
        Quantity::Latency(node) => {
            let mean = world.sends_of(node).and_then(|sends| sends.mean_latency());
            Value::Number(mean.ok_or_else(|| format!("{node} has had no answer yet"))?.0 as i64)
        }
        Quantity::GroupState(name) => list([format!("{:?}", coordination(name, world)?.state)]),
        Quantity::Generation(name) => Value::Number(coordination(name, world)?.generation.into()),
        Quantity::Coordinator(name) => id(coordination(name, world)?.coordinator),
        Quantity::Members(name) => {
            list(group(name, world)?.members.iter().map(|member| &member.host))
        }
        Quantity::Lag(name) => {
            let group = group(name, world)?;
            let partitions =
                Some(world.partitions_read_by(&group)).filter(|partitions| !partitions.is_empty());
            let lag_of = |partition: &TopicPartition| {
                world.lag(&group, partition).ok_or_else(|| format!("{partition} has no leader"))
            };
            Value::Number(
                partitions
                    .ok_or_else(|| format!("{name} has no partitions yet"))?
                    .iter()
                    .map(lag_of)
                    .sum::<Found<i64>>()?,
            )
        }
        Quantity::Committed(name, of) => {
            partition(of, world)?;
            Value::Number(group(name, world)?.committed.get(&key(of)).map_or(-1, |offset| offset.0))
        }
        Quantity::Assigned(node) => {
            // A partition counts once the consumer knows where it will read from.
            let positions = machine(node, world)?
                .consumer()
                .into_iter()
                .flat_map(|consumer| consumer.positions());
            list(positions.filter_map(|(partition, position)| position.and(Some(partition))))
        }
        Quantity::Position(node, of) => {
            partition(of, world)?;
            let mut positions =
                machine(node, world)?.consumer().into_iter().flat_map(|it| it.positions());
            let position =
                positions.find(|(partition, _)| *partition == key(of)).and_then(|(_, it)| it);
            Value::Number(position.map_or(-1, |offset| offset.0))
        }
        Quantity::Received(node) => values(world.received_by(node).iter().map(|it| &it.record)),
        _ => return Err("the simulator does not know this quantity".into()),
    })
}

fn key(name: &PartitionName) -> TopicPartition {
    TopicPartition::new(&name.topic, name.partition)
}

fn machine<'a>(name: &Name, world: &'a World) -> Found<&'a Machine> {
    world.find(name).ok_or_else(|| format!("`{name}` is not one node"))
}

fn partition<'a>(name: &PartitionName, world: &'a World) -> Found<&'a PartitionInfo> {
    world.partitions().get(&key(name)).ok_or_else(|| {
        let topics = world
            .partitions()
            .keys()
            .map(|known| &*known.topic)
            .filter(|topic| *topic != &*name.topic);
        let nearest = did_you_mean(&name.topic, topics);
        format!(
            "there is no partition {}{}",
            key(name),
            if nearest.is_empty() { nearest } else { format!(" ({})", nearest.trim()) }
        )
    })
}

fn replica<'a>(
    name: &PartitionName,
    node: &Option<Name>,
    world: &'a World,
) -> Found<ReplicaOnDisk<'a>> {
    partition(name, world)?;
    let name = key(name);
    match node {
        Some(node) => machine(node, world)?
            .replica(&name)
            .ok_or_else(|| format!("{node} has no replica of {name}")),
        None => world.leader_replica(&name).ok_or_else(|| format!("{name} has no leader")),
    }
}

fn group(name: &Name, world: &World) -> Found<GroupInfo> {
    world.groups().remove(name).ok_or_else(|| format!("there is no group {name}"))
}

fn coordination(name: &Name, world: &World) -> Found<Coordination> {
    let lacks =
        || format!("{name} lives in ZooKeeper, and has no coordinator, state or generation");
    group(name, world)?.coordination.ok_or_else(lacks)
}

impl Session {
    pub fn holds(&self, condition: &Condition) -> bool {
        holds(condition, &self.world)
    }

    /// How things stand instead, unless the condition holds. It leaves out the parts that do.
    pub fn difference(&self, condition: &Condition) -> Option<String> {
        let Condition::All(parts) = condition else { return check(condition, &self.world).err() };
        let mut differences: Vec<_> = parts.iter().filter_map(|it| self.difference(it)).collect();
        differences.dedup();
        (!differences.is_empty()).then(|| join(differences, " and "))
    }

    /// Partitions and groups may appear while a condition waits. Nodes cannot.
    pub(crate) fn check_names(&self, condition: &Condition) -> Result<(), Refusal> {
        use Quantity::*;
        match condition {
            Condition::Not(inner) => self.check_names(inner),
            Condition::All(all) => all.iter().try_for_each(|one| self.check_names(one)),
            Condition::Check { quantity, .. } => match quantity {
                Registered(node)
                | Truncated(node, _)
                | Leo(_, Some(node))
                | Hw(_, Some(node))
                | Checkpoint(_, Some(node))
                | Log(_, Some(node)) => self.broker_named(node).map(drop),
                State(node)
                | Latency(node)
                | Delivered(node)
                | Position(node, _)
                | Assigned(node)
                | Received(node) => self.nodes(node).map(drop),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }
}
