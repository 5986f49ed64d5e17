//! Applies steps to Tideline's ZooKeeper through its packets, and words the results as
//! `java/Operations.java` does.

use std::collections::BTreeMap;

use tideline_base::{Action, Address, Connection, Effects, Input, Millis, Time, join};
use tideline_zookeeper::{
    Change, ChangeKind, Ensemble, EnsembleEvent, EnsembleTimer, PORT, Packet, Reply, SessionId,
    Stat,
};

use super::generate::{self, Step};
use crate::outcome::list;
use crate::real::NONE;

pub(super) struct Server {
    ensemble: Ensemble,
    effects: Effects<Packet, EnsembleTimer, EnsembleEvent>,
    connections: BTreeMap<&'static str, Connection>,
    owners: BTreeMap<SessionId, &'static str>,
}

impl Server {
    pub(super) fn new() -> Server {
        let (mut ensemble, mut effects) = (Ensemble::default(), Effects::new(0, Time::default()));
        ensemble.set_reach(vec![vec![true]], &mut effects);
        ensemble.handle(0, Input::Timer(EnsembleTimer::Election), &mut effects);
        let mut server =
            Server { ensemble, effects, connections: BTreeMap::new(), owners: BTreeMap::new() };
        // On the real server the harness's own session takes the first zxid.
        server.apply(&Step { session: "harness", action: generate::Action::Open });
        server
    }

    pub(super) fn apply(&mut self, step: &Step) -> Vec<String> {
        let packet = match &step.action {
            generate::Action::Open => self.connect(step.session),
            generate::Action::Close => Packet::CloseSession,
            generate::Action::Op(op) => Packet::Requests(vec![op.clone()]),
        };
        let input = Input::Message(self.connections[step.session], packet);
        self.ensemble.handle(0, input, &mut self.effects);

        let mut lines = vec!["ok".to_owned()];
        for action in self.effects.take_actions().collect::<Vec<_>>() {
            match action {
                Action::Send(_, Packet::Accepted { session, .. }) => {
                    self.owners.insert(session, step.session);
                }
                Action::Send(_, Packet::Replies { outcomes, .. }) => {
                    lines[0] = match &outcomes[0] {
                        Ok(reply) => self.reply(reply),
                        Err(error) => format!("{error:?}"),
                    };
                }
                Action::Send(to, Packet::WatchFired(change)) => {
                    let session = self.connections.iter().find(|(_, its)| **its == to);
                    lines.push(watch(session.map_or("nobody", |(name, _)| name), &change));
                }
                _ => {}
            }
        }
        lines
    }

    fn connect(&mut self, session: &'static str) -> Packet {
        let connection = self.effects.connect(Address { host: "zk0".into(), port: PORT });
        self.connections.insert(session, connection);
        Packet::Connect {
            host: session.into(),
            session: None,
            timeout: Millis::seconds(40),
            last_zxid: 0,
            watches: Vec::new(),
        }
    }

    fn reply(&self, reply: &Reply) -> String {
        match reply {
            Reply::Created(path, _) => path.to_string(),
            Reply::Done => "ok".to_owned(),
            Reply::Stat(stat) => self.stat(stat),
            Reply::Data(data, stat) => {
                format!("'{}' {}", data.as_deref().unwrap_or(NONE), self.stat(stat))
            }
            Reply::Children(names, stat) => format!("{} {}", list(names.iter()), self.stat(stat)),
            Reply::Multi(replies) => join(replies.iter().map(|reply| self.reply(reply)), "; "),
            Reply::RolledBack(position, error) => format!("rolled back at {position}: {error:?}"),
        }
    }

    fn stat(&self, stat: &Stat) -> String {
        let Stat { czxid, mzxid, pzxid, version, cversion, aversion, .. } = stat;
        let owner = stat.ephemeral_owner.map_or("none", |session| self.owners[&session]);
        format!(
            "zxids={czxid}/{mzxid}/{pzxid} versions={version}/{cversion}/{aversion} owner={owner} \
             length={} children={}",
            stat.data_length, stat.num_children
        )
    }
}

fn watch(session: &str, change: &Change) -> String {
    let kind = match change.kind {
        ChangeKind::Created => "NodeCreated",
        ChangeKind::Deleted => "NodeDeleted",
        ChangeKind::DataChanged => "NodeDataChanged",
        ChangeKind::ChildrenChanged => "NodeChildrenChanged",
    };
    format!("{session} {kind} {}", change.path)
}
