//! What a packet is, as far as a viewer cares.

use tideline_narration::quoted;
use tideline_protocol::{
    ErrorCode, FetchPartition, Fetched, Message, Records, Request, Response, TopicPartition, znodes,
};
use tideline_sim::{Packet, World};
use tideline_zookeeper::{Op, Packet as ZooKeeperPacket};

use crate::view::abbreviated;
use crate::znodes::rooted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// Empty fetches, heartbeats, pings and metadata.
    Chatter,
    Records,
    /// A produce response, or the fetch that tells a leader how far its follower has got.
    Acknowledgement,
    Control,
}

/// Its payload, and a label if it concerns the focused partition or the whole cluster.
pub(crate) fn classify(
    packet: &Packet,
    focus: Option<&TopicPartition>,
    world: &World,
) -> (Payload, Option<String>) {
    let is_focus = |partition: &TopicPartition| Some(partition) == focus;
    let control = |label: &str| (Payload::Control, Some(label.to_owned()));
    let values = |records: &Records| match focus.is_some_and(TopicPartition::is_internal) {
        true => "records".to_owned(),
        false => quoted(&records.records().collect::<Vec<_>>()),
    };
    let chatter = (Payload::Chatter, None);
    match packet.message {
        Message::Request(request) => match &**request {
            Request::Produce { partitions, .. } => {
                let focused = partitions.iter().find(|(partition, _)| is_focus(partition));
                (
                    Payload::Records,
                    focused.map(|(_, records)| format!("Produce {}", values(records))),
                )
            }
            Request::Fetch(fetch) if fetch.replica.is_some() => {
                let asked = fetch.partitions.iter().find(|asked| is_focus(&asked.partition));
                let has_news = |asked: &&FetchPartition| {
                    let leader = world
                        .machine(packet.to)
                        .and_then(|machine| machine.replica(&asked.partition));
                    leader.is_some_and(|leader| {
                        asked.offset > leader.hw() || asked.offset < leader.leo()
                    })
                };
                asked.filter(has_news).map_or(chatter, |asked| {
                    (Payload::Acknowledgement, Some(format!("Fetch from {}", asked.offset)))
                })
            }
            Request::LeaderAndIsr { partitions, .. }
                if partitions.iter().any(|(partition, _)| is_focus(partition)) =>
            {
                control("LeaderAndIsr")
            }
            Request::AlterPartition { proposals, .. }
                if proposals.iter().any(|(partition, _)| is_focus(partition)) =>
            {
                control("AlterPartition")
            }
            Request::ControlledShutdown { .. } => control("ControlledShutdown"),
            Request::CreateTopics { .. } => control("CreateTopics"),
            Request::JoinGroup(_) => control("JoinGroup"),
            Request::SyncGroup { .. } => control("SyncGroup"),
            Request::LeaveGroup(_) => control("LeaveGroup"),
            _ => chatter,
        },
        Message::Response(Response::JoinGroup(joined)) => {
            control(&format!("Generation {}", joined.generation))
        }
        Message::Response(Response::SyncGroup(share)) => match share.len() {
            0 => control("No partitions"),
            1..=3 => control(&abbreviated(share)),
            count => control(&format!("{count} partitions")),
        },
        Message::Response(Response::Error(error @ ErrorCode::RebalanceInProgress)) => {
            control(&error.name(world.profile().release))
        }
        Message::Response(Response::Produce(answers)) => {
            let label =
                answers.iter().find(|(partition, _)| is_focus(partition)).map(|(_, answer)| {
                    match answer {
                        Ok(offset) => format!("OK, offset {offset}"),
                        Err(error) => error.name(world.profile().release),
                    }
                });
            (Payload::Acknowledgement, label)
        }
        Message::Response(Response::Fetch(answers)) => {
            let fetched = || {
                answers
                    .iter()
                    .filter_map(|(partition, answer)| Some((partition, answer.as_ref().ok()?)))
            };
            match fetched().find(|(partition, _)| is_focus(partition)) {
                Some((_, Fetched { diverging_epoch: Some((epoch, end)), .. })) => {
                    control(&format!("Epoch {epoch} ends at {end}"))
                }
                Some((_, Fetched { records, high_watermark, .. })) if !records.is_empty() => {
                    (Payload::Records, Some(format!("{}, HW {high_watermark}", values(records))))
                }
                Some((partition, Fetched { high_watermark, .. }))
                    if world
                        .machine(packet.to)
                        .and_then(|machine| machine.replica(partition))
                        .is_some_and(|own| own.hw() < own.leo().min(*high_watermark)) =>
                {
                    (Payload::Acknowledgement, Some(format!("HW {high_watermark}")))
                }
                _ if fetched().any(|(partition, fetched)| {
                    !partition.is_internal() && !fetched.records.is_empty()
                }) =>
                {
                    (Payload::Records, None)
                }
                _ => chatter,
            }
        }
        Message::ZooKeeper(ZooKeeperPacket::WatchFired(change))
            if [znodes::BROKER_IDS, znodes::CONTROLLER]
                .iter()
                .any(|path| *change.path == rooted(path, world)) =>
        {
            control(&format!("Watch on {}", change.path))
        }
        Message::ZooKeeper(ZooKeeperPacket::Requests(ops))
            if focus
                .is_some_and(|focus| writes(ops, &rooted(&znodes::state_path(focus), world))) =>
        {
            control("Write leader and ISR")
        }
        _ => chatter,
    }
}

fn writes(ops: &[Op], znode: &str) -> bool {
    ops.iter().any(|op| match op {
        Op::SetData { path, .. } => &**path == znode,
        Op::Multi(ops) => writes(ops, znode),
        _ => false,
    })
}
