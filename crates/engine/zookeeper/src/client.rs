//! A client that keeps a session alive, moves between servers and repeats interrupted calls.
//!
//! A repeated write may already have happened, so callers must recognise their own.

use std::collections::VecDeque;

use tideline_base::{Address, Connection, Dice, Effects, Input, Millis, Name};

use crate::watches::Watches;
use crate::{Change, Op, Outcome, Packet, Reply, SessionId};

const RETRY_PAUSE: Millis = Millis::seconds(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClientTimer {
    Reconnect,
    Ping,
    ServerSilence,
}

#[derive(Clone, Debug)]
pub enum Notice<Tag> {
    SessionOpened,
    /// Its watches and ephemeral nodes are gone. The client is opening a new one.
    SessionExpired,
    SessionClosed,
    Watch(Change),
    Done(Tag, Vec<Outcome>),
}

#[derive(Clone, Debug)]
struct Call<Tag> {
    /// Absent once the caller has lost interest.
    tag: Option<Tag>,
    ops: Vec<Op>,
}

/// `Tag` tells the owner which of its calls has finished.
#[derive(Clone, Debug)]
pub struct Client<Tag> {
    host: Name,
    servers: Vec<Address>,
    chroot: Name,
    attempts: usize,
    failures_in_a_row: usize,
    timeout: Millis,
    session: Option<SessionId>,
    connection: Option<Connection>,
    accepted: bool,
    closing: bool,
    last_zxid: i64,
    watches: Watches,
    calls: VecDeque<Call<Tag>>,
    dice: Dice,
}

impl<Tag> Client<Tag> {
    pub fn new(host: Name, mut servers: Vec<Address>, timeout: Millis, mut dice: Dice) -> Self {
        assert!(!servers.is_empty(), "a client needs a server to call");
        dice.shuffle(&mut servers);
        Client {
            host,
            servers,
            chroot: Name::default(),
            attempts: 0,
            failures_in_a_row: 0,
            timeout,
            session: None,
            connection: None,
            accepted: false,
            closing: false,
            last_zxid: 0,
            watches: Watches::default(),
            calls: VecDeque::new(),
            dice,
        }
    }

    /// From now on every path is below this one, which must not end in `/`.
    pub fn set_chroot(&mut self, chroot: Name) {
        self.chroot = chroot;
    }

    pub fn session(&self) -> Option<SessionId> {
        self.session
    }

    pub fn is_connected(&self) -> bool {
        self.accepted
    }

    pub fn owns(&self, connection: Connection) -> bool {
        self.connection == Some(connection)
    }

    /// Drops interest in unfinished calls, and gives their tags back. One that was already sent
    /// may still take effect.
    pub fn abandon(&mut self, unwanted: impl Fn(&Tag) -> bool) -> Vec<Tag> {
        self.calls.iter_mut().filter_map(|call| call.tag.take_if(|tag| unwanted(tag))).collect()
    }

    pub fn connect<M, T: Ord + Clone + From<ClientTimer>, E>(&mut self, fx: &mut Effects<M, T, E>) {
        let server = self.servers[self.attempts % self.servers.len()].clone();
        self.attempts += 1;
        self.connection = Some(fx.connect(server));
        let share = self.timeout / self.servers.len() as u64;
        fx.after(share.max(Millis(1)), ClientTimer::ServerSilence);
    }

    pub fn call<M: From<Packet>, T: Ord + Clone + From<ClientTimer>, E>(
        &mut self,
        tag: Tag,
        mut ops: Vec<Op>,
        fx: &mut Effects<M, T, E>,
    ) {
        if !self.chroot.is_empty() {
            ops.iter_mut().for_each(|op| op.move_below(&self.chroot));
        }
        self.send(Packet::Requests(ops.clone()), fx);
        self.calls.push_back(Call { tag: Some(tag), ops });
    }

    /// Returns whether to wait for [`Notice::SessionClosed`]. With no server at hand the session
    /// is left to expire.
    pub fn close<M: From<Packet>, T: Ord + Clone + From<ClientTimer>, E>(
        &mut self,
        fx: &mut Effects<M, T, E>,
    ) -> bool {
        self.closing = true;
        self.send(Packet::CloseSession, fx);
        self.accepted
    }

    /// Closes the session if a server is at hand, and waits for nothing.
    pub fn leave<M: From<Packet>, T: Ord + Clone + From<ClientTimer>, E>(
        mut self,
        fx: &mut Effects<M, T, E>,
    ) {
        self.close(fx);
        self.hang_up(fx);
        fx.cancel(ClientTimer::Reconnect);
    }

    pub fn handle<M: From<Packet>, T: Ord + Clone + From<ClientTimer>, E>(
        &mut self,
        input: Input<Packet, ClientTimer>,
        fx: &mut Effects<M, T, E>,
    ) -> Option<Notice<Tag>> {
        match input {
            Input::Connected(connection) => {
                let hello = Packet::Connect {
                    host: self.host.clone(),
                    session: self.session,
                    timeout: self.timeout,
                    last_zxid: self.last_zxid,
                    watches: self.watches.in_order().into_iter().cloned().collect(),
                };
                fx.send(connection, hello);
            }
            Input::Message(_, packet) => return self.receive(packet, fx),
            Input::Closed(_) | Input::Timer(ClientTimer::ServerSilence) => {
                self.hang_up(fx);
                if self.closing {
                    return Some(Notice::SessionClosed);
                }
                // Jitter spreads clients out, and a full round of the list earns an extra pause.
                self.failures_in_a_row += 1;
                let round_done = self.failures_in_a_row.is_multiple_of(self.servers.len());
                let jitter = Millis(self.dice.below(RETRY_PAUSE.0));
                fx.after(jitter + RETRY_PAUSE * round_done.into(), ClientTimer::Reconnect);
            }
            Input::Timer(ClientTimer::Reconnect) => self.connect(fx),
            Input::Timer(ClientTimer::Ping) => self.send(Packet::Ping, fx),
        }
        None
    }

    fn receive<M: From<Packet>, T: Ord + Clone + From<ClientTimer>, E>(
        &mut self,
        packet: Packet,
        fx: &mut Effects<M, T, E>,
    ) -> Option<Notice<Tag>> {
        if let Packet::Accepted { timeout, .. } = packet {
            self.timeout = timeout;
        }
        fx.after(self.timeout * 2 / 3, ClientTimer::ServerSilence);
        match packet {
            Packet::Accepted { session, .. } => {
                (self.accepted, self.failures_in_a_row) = (true, 0);
                fx.after(self.timeout / 3, ClientTimer::Ping);
                self.calls.retain(|call| call.tag.is_some());
                for call in &self.calls {
                    self.send(Packet::Requests(call.ops.clone()), fx);
                }
                self.session.replace(session).is_none().then_some(Notice::SessionOpened)
            }
            Packet::Expired => {
                self.hang_up(fx);
                self.session = None;
                self.watches = Watches::default();
                self.connect(fx);
                Some(Notice::SessionExpired)
            }
            Packet::Replies { zxid, mut outcomes } => {
                self.last_zxid = zxid;
                let call = self.calls.pop_front()?;
                for watch in call.ops.iter().zip(&outcomes).filter_map(|(op, got)| op.watch(got)) {
                    self.watches.add(watch);
                }
                for outcome in &mut outcomes {
                    if let Ok(Reply::Created(path, _)) = outcome {
                        *path = self.without_chroot(path);
                    }
                }
                Some(Notice::Done(call.tag?, outcomes))
            }
            Packet::WatchFired(change) => {
                self.watches.fire(&change);
                Some(Notice::Watch(Change { path: self.without_chroot(&change.path), ..change }))
            }
            _ => None,
        }
    }

    fn send<M: From<Packet>, T: Ord + Clone + From<ClientTimer>, E>(
        &self,
        packet: Packet,
        fx: &mut Effects<M, T, E>,
    ) {
        if let Some(connection) = self.connection.filter(|_| self.accepted) {
            fx.send(connection, packet);
            fx.after(self.timeout / 3, ClientTimer::Ping);
        }
    }

    fn without_chroot(&self, path: &Name) -> Name {
        match path.strip_prefix(&*self.chroot) {
            Some("") => "/".into(),
            Some(inner) => inner.into(),
            None => path.clone(),
        }
    }

    fn hang_up<M, T: Ord + Clone + From<ClientTimer>, E>(&mut self, fx: &mut Effects<M, T, E>) {
        if let Some(connection) = self.connection.take() {
            fx.close(connection);
        }
        self.accepted = false;
        fx.cancel(ClientTimer::Ping);
        fx.cancel(ClientTimer::ServerSilence);
    }
}
