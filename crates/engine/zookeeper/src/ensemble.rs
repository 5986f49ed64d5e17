//! The servers: sessions, their expiry, and the watches of each connection.

use tideline_base::{Connection, Effects, Input, Map, Millis, Name, Time};

use crate::watches::Watches;
use crate::{Change, ChangeKind, Error, Op, Packet, ServerState, SessionId, Tree, Watch, quorum};

const TICK: Millis = Millis::seconds(2);
const ELECTION_TIME: Millis = Millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EnsembleTimer {
    Election,
    SessionExpiry,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EnsembleEvent {
    QuorumFormed { leader: usize },
    QuorumLost,
    SessionExpired { host: Name, timeout: Millis },
    Changed(Change),
}

#[derive(Clone, Debug)]
pub struct Session {
    pub host: Name,
    pub timeout: Millis,
    pub last_heard: Time,
}

impl Session {
    /// Sessions expire in batches, on the first tick after their timeout.
    pub fn expires_at(&self) -> Time {
        Time(((self.last_heard + self.timeout).0 / TICK.0 + 1) * TICK.0)
    }
}

/// A client's connection. Watches live and die with it.
#[derive(Clone, Debug)]
struct Link {
    server: usize,
    session: SessionId,
    watches: Watches,
}

#[derive(Clone, Debug, Default)]
pub struct Ensemble {
    tree: Tree,
    reach: Vec<Vec<bool>>,
    leader: Option<usize>,
    sessions: Map<SessionId, Session>,
    sessions_opened: u64,
    links: Map<Connection, Link>,
}

type Fx<M> = Effects<M, EnsembleTimer, EnsembleEvent>;

impl Ensemble {
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.sessions.values()
    }

    pub fn session(&self, id: SessionId) -> Option<&Session> {
        self.sessions.get(&id)
    }

    /// Each watch that is set, and whose it is.
    pub fn watches(&self) -> impl Iterator<Item = (&Session, &Name, Watch)> {
        self.links.values().flat_map(|link| {
            let session = self.sessions.get(&link.session);
            link.watches
                .in_order()
                .into_iter()
                .filter_map(move |(path, watch)| Some((session?, path, *watch)))
        })
    }

    /// Empties every server's data directory. None may be running.
    pub fn wipe(&mut self) {
        (self.tree, self.sessions) = Default::default();
    }

    pub fn has_quorum(&self) -> bool {
        self.leader.is_some()
    }

    pub fn server_state(&self, server: usize) -> ServerState {
        quorum::state(&self.reach, self.leader, server)
    }

    /// `reach[a][b]` says that servers `a` and `b` both run and can talk.
    pub fn set_reach<M>(&mut self, reach: Vec<Vec<bool>>, fx: &mut Fx<M>) {
        self.reach = reach;
        let next = quorum::leader(&self.reach, self.leader);
        if next != self.leader {
            if next.is_none() {
                fx.emit(EnsembleEvent::QuorumLost);
            }
            self.leader = None;
            fx.cancel(EnsembleTimer::SessionExpiry);
            fx.after(ELECTION_TIME, EnsembleTimer::Election);
        }
        for connection in self.links.keys_where(|_, link| !self.server_state(link.server).serves())
        {
            let link = self.links.remove(&connection);
            if link.is_some_and(|link| self.server_state(link.server) == ServerState::Looking) {
                fx.close(connection);
            }
        }
    }

    /// Takes what arrived at `server`. Timers belong to the whole ensemble.
    pub fn handle<M: From<Packet>>(
        &mut self,
        server: usize,
        input: Input<Packet, EnsembleTimer>,
        fx: &mut Fx<M>,
    ) {
        match input {
            Input::Message(connection, _) if !self.server_state(server).serves() => {
                fx.close(connection)
            }
            Input::Message(connection, packet) => self.receive(server, connection, packet, fx),
            Input::Closed(connection) => drop(self.links.remove(&connection)),
            Input::Timer(EnsembleTimer::Election) => self.elect(fx),
            Input::Timer(EnsembleTimer::SessionExpiry) => self.expire_sessions(fx),
            Input::Connected(_) => {}
        }
        match self.sessions.values().map(Session::expires_at).min() {
            Some(deadline) if self.has_quorum() => fx.at(deadline, EnsembleTimer::SessionExpiry),
            _ => fx.cancel(EnsembleTimer::SessionExpiry),
        }
    }

    /// Answers requests as a hard quota would, without trying them.
    pub fn refuse<M: From<Packet>>(&self, connection: Connection, ops: &[Op], fx: &mut Fx<M>) {
        if !self.links.contains_key(&connection) {
            return fx.close(connection);
        }
        let outcomes = ops.iter().map(|_| Err(Error::QuotaExceeded)).collect();
        fx.send(connection, Packet::Replies { zxid: self.tree.zxid(), outcomes });
    }

    fn elect<M>(&mut self, fx: &mut Fx<M>) {
        self.leader = quorum::leader(&self.reach, None);
        let Some(leader) = self.leader else { return };
        if self.reach.len() > 1 {
            self.tree.begin_epoch();
        }
        // A new leader cannot know who was silent, so every session gets a fresh timeout.
        self.sessions.values_mut().for_each(|session| session.last_heard = fx.now());
        fx.emit(EnsembleEvent::QuorumFormed { leader });
    }

    fn receive<M: From<Packet>>(
        &mut self,
        server: usize,
        connection: Connection,
        packet: Packet,
        fx: &mut Fx<M>,
    ) {
        if let Packet::Connect { host, session, timeout, last_zxid, watches } = packet {
            let id = session.unwrap_or_else(|| self.open_session(server, host, timeout, fx.now()));
            let link = Link { server, session: id, watches: Watches::default() };
            return self.attach(connection, link, watches, last_zxid, fx);
        }
        let Some(id) = self.links.get(&connection).map(|link| link.session) else {
            return fx.close(connection);
        };
        if let Some(session) = self.sessions.get_mut(&id) {
            session.last_heard = fx.now();
        }
        match packet {
            Packet::Ping => fx.send(connection, Packet::Pong),
            Packet::Requests(ops) => self.serve(connection, id, &ops, fx),
            Packet::CloseSession => self.close_session(id, fx),
            _ => {}
        }
    }

    fn open_session(&mut self, server: usize, host: Name, timeout: Millis, now: Time) -> SessionId {
        // As in ZooKeeper: the server's id, 40 bits of its clock at start, then a counter.
        let clock_bits = (Time::default().timestamp() as u64) << 24 >> 8;
        let id = SessionId(((server as u64 + 1) << 56 | clock_bits) + self.sessions_opened);
        self.sessions_opened += 1;
        let timeout = timeout.clamp(TICK * 2, TICK * 20);
        self.sessions.insert(id, Session { host, timeout, last_heard: now });
        self.tree.open_session();
        id
    }

    fn attach<M: From<Packet>>(
        &mut self,
        connection: Connection,
        mut link: Link,
        watches: Vec<(Name, Watch)>,
        last_zxid: i64,
        fx: &mut Fx<M>,
    ) {
        self.disconnect(link.session, fx);
        let Some(session) = self.sessions.get_mut(&link.session) else {
            fx.send(connection, Packet::Expired);
            return fx.close(connection);
        };
        session.last_heard = fx.now();
        fx.send(connection, Packet::Accepted { session: link.session, timeout: session.timeout });
        for (path, watch) in watches {
            let missed = match (self.tree.get(&path), watch) {
                (None, Watch::Data | Watch::Children) => ChangeKind::Deleted,
                (Some(_), Watch::Creation) => ChangeKind::Created,
                (Some(node), Watch::Data) if node.stat.mzxid > last_zxid => ChangeKind::DataChanged,
                (Some(node), Watch::Children) if node.stat.pzxid > last_zxid => {
                    ChangeKind::ChildrenChanged
                }
                _ => {
                    link.watches.add((path, watch));
                    continue;
                }
            };
            fx.send(connection, Packet::WatchFired(Change { path, kind: missed }));
        }
        self.links.insert(connection, link);
    }

    fn serve<M: From<Packet>>(
        &mut self,
        connection: Connection,
        session: SessionId,
        ops: &[Op],
        fx: &mut Fx<M>,
    ) {
        let mut outcomes = Vec::new();
        for op in ops {
            let (outcome, changes) = self.tree.apply(session, fx.now().timestamp(), op);
            self.announce(changes, fx);
            if let (Some(watch), Some(link)) = (op.watch(&outcome), self.links.get_mut(&connection))
            {
                link.watches.add(watch);
            }
            outcomes.push(outcome);
        }
        fx.send(connection, Packet::Replies { zxid: self.tree.zxid(), outcomes });
    }

    fn announce<M: From<Packet>>(&mut self, changes: Vec<Change>, fx: &mut Fx<M>) {
        for change in changes {
            for (connection, link) in self.links.iter_mut() {
                if link.watches.fire(&change) {
                    fx.send(*connection, Packet::WatchFired(change.clone()));
                }
            }
            fx.emit(EnsembleEvent::Changed(change));
        }
    }

    fn expire_sessions<M: From<Packet>>(&mut self, fx: &mut Fx<M>) {
        let now = fx.now();
        for id in self.sessions.keys_where(|_, session| session.expires_at() <= now) {
            let Session { host, timeout, .. } = self.sessions[&id].clone();
            fx.emit(EnsembleEvent::SessionExpired { host, timeout });
            self.close_session(id, fx);
        }
    }

    fn close_session<M: From<Packet>>(&mut self, id: SessionId, fx: &mut Fx<M>) {
        self.sessions.remove(&id);
        self.disconnect(id, fx);
        let changes = self.tree.close_session(id);
        self.announce(changes, fx);
    }

    fn disconnect<M>(&mut self, session: SessionId, fx: &mut Fx<M>) {
        for connection in self.links.keys_where(|_, link| link.session == session) {
            self.links.remove(&connection);
            fx.close(connection);
        }
    }
}
