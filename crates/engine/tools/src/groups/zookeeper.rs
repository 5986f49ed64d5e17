//! 0.10's `--zookeeper` form, for the old consumer's groups under `/consumers`.

use tideline_base::Name;
use tideline_protocol::consumer_znodes::{self, ROOT};
use tideline_protocol::{Offset, OffsetSpec, placement};
use tideline_zookeeper::{Op, children};

use super::describe::{OLD_COLUMNS, progress};
use super::print_error;
use super::table::{self, Width::Fixed, cell};
use crate::leaders::leader;
use crate::options::Options;
use crate::run::{Run, Step, hint, say, throw};
use crate::zk_tree;

pub(super) fn main(run: &mut Run, options: &Options, action: &str) -> Step {
    let groups = run.children(ROOT)?;
    match action {
        "list" if groups.is_empty() => {
            hint!(
                run,
                "ZooKeeper holds no group. Those of the Java consumer need --bootstrap-server in place of --zookeeper."
            )
        }
        "list" => groups.iter().for_each(|name| say!(run, "{name}")),
        "describe" => match Name::from(options.required("group")?) {
            group if groups.contains(&group) => describe(run, &group)?,
            group => {
                print_error(run, &format!("The consumer group '{group}' does not exist."));
                run.hint_no_group(&group, groups.iter());
            }
        },
        _ => delete(run, options, groups)?,
    }
    Ok(())
}

/// `None` if the group has no `ids` znode.
fn members<'a>(run: &mut Run<'a>, group: &str) -> Step<Option<&'a [Name]>> {
    let outcome =
        run.op(Op::GetChildren { path: consumer_znodes::ids(group).into(), watch: false })?;
    Ok(outcome.is_ok().then(|| children(outcome)))
}

fn describe(run: &mut Run, group: &Name) -> Step {
    let Some(members) = members(run, group)? else {
        let path = consumer_znodes::ids(group);
        throw!(
            "org.apache.zookeeper.KeeperException$NoNodeException: KeeperErrorCode = NoNode for {path}"
        );
    };
    let topics = run.children(&format!("{ROOT}/{group}/owners"))?;
    let partitions: Vec<_> = run.replicas(topics)?.keys().cloned().collect();
    let owners =
        run.read(&mut partitions.iter().map(|name| consumer_znodes::owner(group, name)))?;
    let stored =
        run.read(&mut partitions.iter().map(|name| consumer_znodes::offset(group, name)))?;
    // An owner is a consumer's id and the number of its thread.
    let owners: Vec<_> = owners.iter().map(|owner| Some(owner.rsplit_once('-')?.0)).collect();
    let mut rows = Vec::new();
    if !partitions.is_empty() {
        run.servers.addresses = run.brokers()?.into_iter().map(|broker| broker.address).collect();
        // The old consumer can commit to a coordinator too, and those offsets come first.
        let (committed, described) = (run.committed(group)?, run.metadata("describeTopics")?.1);
        let mut led = partitions.clone();
        led.retain(|name| leader(described, name).is_some());
        let ends = run.positions(&led, OffsetSpec::Latest)?;
        for ((name, owner), stored) in partitions.iter().zip(&owners).zip(stored) {
            let current = committed.get(name).copied().or(stored.parse().ok().map(Offset));
            if current.is_none() {
                let label = format!("[{},{}]", name.topic, name.partition);
                print_error(
                    run,
                    &format!(
                        "Could not fetch offset from zookeeper for group '{group}' partition '{label}' due to missing offset data in zookeeper."
                    ),
                );
            }
            rows.push(
                [progress(Some(name), current, ends.get(name).copied()), vec![cell(*owner)]]
                    .concat(),
            );
        }
    }
    let idle = members.iter().filter(|id| !owners.contains(&Some(&***id)));
    rows.extend(idle.map(|id| [progress(None, None, None), vec![id.to_string()]].concat()));
    table::print_apart(run, &[&OLD_COLUMNS[..5], &[("CONSUMER-ID", Fixed(50))]].concat(), &rows);
    Ok(())
}

fn delete(run: &mut Run, options: &Options, all: &[Name]) -> Step {
    let topic = options.value("topic");
    topic.map(|topic| placement::check_name(topic, run.release)).transpose()?;
    if let Some(topic) = topic.filter(|_| !options.has("group")) {
        for group in all {
            if run.children(&format!("{ROOT}/{group}/offsets"))?.contains(&topic.into()) {
                let _is_still_active = delete_if_idle(run, group, Some(topic))?;
            }
        }
        say!(
            run,
            "Deleted consumer group information for all inactive consumer groups for topic '{topic}' in zookeeper."
        );
    }
    for group in options.values("group") {
        let (all, part) =
            topic.map_or(("all ", String::new()), |topic| ("", format!(" topic '{topic}'")));
        match delete_if_idle(run, group, topic)? {
            Ok(()) => say!(
                run,
                "Deleted {all}consumer group information for group '{group}'{part} in zookeeper."
            ),
            Err(reason) => print_error(
                run,
                &format!("Delete for group '{group}'{part} failed because {reason}."),
            ),
        }
    }
    Ok(())
}

/// Gives the reason if it does not. A group goes as a whole with its only topic.
fn delete_if_idle(
    run: &mut Run,
    group: &str,
    topic: Option<&str>,
) -> Step<Result<(), &'static str>> {
    match members(run, group)? {
        None => return Ok(Err("group does not exist")),
        Some([_, ..]) => return Ok(Err("its consumers are still active")),
        Some([]) => {}
    }
    let home = format!("{ROOT}/{group}");
    let owned = run.children(&format!("{home}/owners"))?;
    let roots = match topic.filter(|topic| *owned != [Name::from(*topic)]) {
        Some(topic) => vec![format!("{home}/owners/{topic}"), format!("{home}/offsets/{topic}")],
        None => vec![home],
    };
    roots.into_iter().try_for_each(|root| zk_tree::delete_subtree(run, root)).map(Ok)
}
