//! Kafka serves one request at a time on each connection, so a parked request holds up the rest.

use std::collections::VecDeque;
use std::rc::Rc;

use tideline_base::{Connection, Map};
use tideline_protocol::{Request, Response};

use crate::BrokerEffects;

#[derive(Clone, Debug, Default)]
struct Channel {
    waiting: VecDeque<Rc<Request>>,
    busy: bool,
    peer_closed: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SocketServer {
    /// Only connections that have a request waiting or in progress.
    channels: Map<Connection, Channel>,
}

impl SocketServer {
    pub(crate) fn receive(&mut self, connection: Connection, request: Rc<Request>) {
        self.channels.entry(connection).or_default().waiting.push_back(request);
    }

    /// What has already arrived is still served, which is how a timed-out write can land.
    pub(crate) fn peer_closed(&mut self, connection: Connection) {
        if let Some(channel) = self.channels.get_mut(&connection) {
            channel.peer_closed = true;
        }
    }

    pub(crate) fn next(
        &mut self,
        can_start: impl Fn(&Request) -> bool,
    ) -> Option<(Connection, Rc<Request>)> {
        self.channels.iter_mut().find_map(|(connection, channel)| {
            let is_ready =
                !channel.busy && channel.waiting.front().is_some_and(|next| can_start(next));
            channel.busy |= is_ready;
            is_ready.then(|| channel.waiting.pop_front()).flatten().map(|next| (*connection, next))
        })
    }

    pub(crate) fn finish(
        &mut self,
        connection: Connection,
        response: Option<Response>,
        fx: &mut BrokerEffects,
    ) {
        let Some(channel) = self.channels.get_mut(&connection) else { return };
        channel.busy = false;
        if let Some(response) = response.filter(|_| !channel.peer_closed) {
            fx.send(connection, response);
        }
        if channel.waiting.is_empty() {
            self.channels.remove(&connection);
        }
    }

    /// Puts the request in progress back at the head of its queue, to be served afresh.
    pub(crate) fn serve_again(&mut self, connection: Connection, request: Rc<Request>) {
        let channel = self.channels.entry(connection).or_default();
        channel.busy = false;
        channel.waiting.push_front(request);
    }

    pub(crate) fn close(&mut self, connection: Connection, fx: &mut BrokerEffects) {
        self.channels.remove(&connection);
        fx.close(connection);
    }
}
