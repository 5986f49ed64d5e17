//! `--describe`, in its three views: offsets, members and state.

use tideline_base::Release::V3_9;
use tideline_base::{Name, join};
use tideline_protocol::{
    BrokerInfo, GroupDescription, GroupState, MemberDescription, Offset, OffsetSpec, TopicPartition,
};

use super::table::Width::{self, Fitted, Fixed};
use super::table::{self, MISSING, Row, cell};
use super::{chosen, print_error};
use crate::options::Options;
use crate::run::{Run, Step, complain, hint};

/// The last two are for groups that a broker coordinates.
pub(super) const OLD_COLUMNS: [(&str, Width); 8] = [
    ("TOPIC", Fixed(30)),
    ("PARTITION", Fixed(10)),
    ("CURRENT-OFFSET", Fixed(15)),
    ("LOG-END-OFFSET", Fixed(15)),
    ("LAG", Fixed(10)),
    ("CONSUMER-ID", Fixed(49)),
    ("HOST", Fixed(30)),
    ("CLIENT-ID", Fixed(0)),
];

const COLUMNS: [(&str, Width); 9] = [
    ("GROUP", Fitted),
    ("TOPIC", Fitted),
    ("PARTITION", Fixed(10)),
    ("CURRENT-OFFSET", Fixed(15)),
    ("LOG-END-OFFSET", Fixed(15)),
    ("LAG", Fixed(15)),
    ("CONSUMER-ID", Fitted),
    ("HOST", Fitted),
    ("CLIENT-ID", Fixed(0)),
];

pub(super) fn main(run: &mut Run, options: &Options) -> Step {
    for group in &chosen(run, options)? {
        let (coordinator, description) = run.describe_group(group)?;
        let gap = run.release.choose("", [(V3_9, "\n")]);
        match description.state {
            GroupState::Dead => {
                print_error(run, &format!("Consumer group '{group}' does not exist."));
                let known = run.groups()?;
                run.hint_no_group(group, known.keys());
                if !options.has("members") {
                    continue;
                }
            }
            GroupState::Empty => {
                complain!(run, "{gap}Consumer group '{group}' has no active members.")
            }
            GroupState::Stable => {}
            _ => complain!(run, "{gap}Warning: Consumer group '{group}' is rebalancing."),
        }
        match options.only_one("members state") {
            Some("members") => members(run, group, description, options.has("verbose")),
            Some(_) => state(run, group, coordinator, description),
            None => offsets(run, group, description)?,
        }
    }
    Ok(())
}

/// The cells from TOPIC to LAG.
pub(super) fn progress(
    name: Option<&TopicPartition>,
    current: Option<Offset>,
    end: Option<Offset>,
) -> Row {
    let lag = current.zip(end).map(|(current, end)| end - current);
    let (topic, number) = name.map(|name| (&name.topic, name.partition)).unzip();
    vec![cell(topic), cell(number), cell(current), cell(end), cell(lag)]
}

fn identity(member: &MemberDescription) -> [String; 3] {
    [member.id.to_string(), format!("/{}", member.client_host), member.client_id.to_string()]
}

fn offsets(run: &mut Run, group: &Name, description: &GroupDescription) -> Step {
    let (committed, is_old) = (run.committed(group)?, run.release < V3_9);
    let mut members: Vec<&MemberDescription> = Vec::new();
    // 0.10 shows no member until the group has committed something.
    for member in description.members.iter().filter(|_| !(is_old && committed.is_empty())) {
        let busier = members.partition_point(|it| it.assignment.len() >= member.assignment.len());
        members.insert(busier, member);
    }
    let mut partitions: Vec<_> =
        members.iter().flat_map(|member| member.assignment.clone()).collect();
    let unowned: Vec<_> = committed.keys().filter(|name| !partitions.contains(name)).collect();
    partitions.extend(unowned.iter().copied().cloned());
    let ends = run.positions(&partitions, OffsetSpec::Latest)?;
    let row = |name: Option<&TopicPartition>, member: Option<&MemberDescription>| {
        let [current, end] = [&committed, &ends].map(|all| all.get(name?).copied());
        let mut row = progress(name, current, end);
        row.extend(member.map_or([MISSING; 3].map(String::from), identity));
        row.splice(..0, (!is_old).then(|| group.to_string()));
        row
    };
    let mut rows = Vec::new();
    for member in members {
        rows.extend(member.assignment.iter().map(|name| row(Some(name), Some(member))));
        if is_old && member.assignment.is_empty() {
            rows.push(row(None, Some(member)));
        }
    }
    rows.extend(unowned.into_iter().map(|name| row(Some(name), None)));
    if is_old || !rows.is_empty() {
        table::print_apart(run, run.release.choose(&OLD_COLUMNS, [(V3_9, &COLUMNS)]), &rows);
    }
    if description.state == GroupState::Stable && committed.is_empty() {
        hint!(
            run,
            "{group} has committed no offset so far. A consumer that auto-commits does so every 5 s."
        );
    }
    Ok(())
}

fn members(run: &mut Run, group: &Name, description: &GroupDescription, is_verbose: bool) {
    let row = |member: &MemberDescription| {
        let topics = member.assignment.chunk_by(|one, next| one.topic == next.topic);
        let lists = topics.map(|of| format!("({})", join(of.iter().map(|it| it.partition), ",")));
        let assignment = cell(Some(join(lists, ", ")).filter(|lists| !lists.is_empty()));
        let mut row = vec![group.to_string()];
        row.extend(identity(member));
        row.push(member.assignment.len().to_string());
        row.push(if is_verbose { assignment } else { String::new() });
        row
    };
    let rows: Vec<Row> = description.members.iter().map(row).collect();
    let columns = [
        ("GROUP", Fitted),
        ("CONSUMER-ID", Fitted),
        ("HOST", Fitted),
        ("CLIENT-ID", Fitted),
        ("#PARTITIONS", Fixed(15)),
        (if is_verbose { "ASSIGNMENT" } else { "" }, Fixed(0)),
    ];
    table::print_apart(run, &columns, &rows);
}

fn state(run: &mut Run, group: &Name, coordinator: &BrokerInfo, description: &GroupDescription) {
    let coordinator = format!("{}  ({})", coordinator.address, coordinator.id);
    let columns = [
        ("GROUP", Fixed(coordinator.len().max(25))),
        ("COORDINATOR (ID)", Fixed(25)),
        ("ASSIGNMENT-STRATEGY", Fixed(20)),
        ("STATE", Fixed(15)),
        ("#MEMBERS", Fixed(0)),
    ];
    let row = vec![
        group.to_string(),
        coordinator,
        description.assignor.map_or("", |assignor| assignor.name()).into(),
        description.state.name(run.release).into(),
        description.members.len().to_string(),
    ];
    table::print_apart(run, &columns, &[row]);
}
