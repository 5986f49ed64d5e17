//! The calling side of Kafka's protocol: one connection a peer, answers in order, timeouts.

use std::collections::VecDeque;
use std::rc::Rc;

use tideline_base::{Address, Connection, Effects, Input, Map, Millis, Time};

use crate::{Message, Request, Response};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestTimeout<Peer>(pub Peer);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// No connection could be made, so the request never left.
    Unreachable,
    Disconnected,
    TimedOut,
}

/// A request and how it ended.
#[derive(Clone, Debug)]
pub struct Exchange<Peer> {
    pub peer: Peer,
    pub request: Rc<Request>,
    pub result: Result<Response, Failure>,
}

#[derive(Clone, Debug)]
struct Channel {
    connection: Connection,
    established: bool,
    unanswered: VecDeque<(Rc<Request>, Time)>,
}

/// `Peer` names a connection by its purpose, such as "the fetcher for broker 2".
#[derive(Clone, Debug)]
pub struct NetworkClient<Peer> {
    channels: Map<Peer, Channel>,
}

impl<Peer> Default for NetworkClient<Peer> {
    fn default() -> Self {
        NetworkClient { channels: Map::new() }
    }
}

impl<Peer: Copy + Ord> NetworkClient<Peer> {
    pub fn peer_of(&self, connection: Connection) -> Option<Peer> {
        let owner = self.channels.iter().find(|(_, channel)| channel.connection == connection);
        owner.map(|(peer, _)| *peer)
    }

    pub fn in_flight(&self, peer: Peer) -> usize {
        self.channels.get(&peer).map_or(0, |channel| channel.unanswered.len())
    }

    pub fn is_connected(&self, peer: Peer) -> bool {
        self.channels.get(&peer).is_some_and(|channel| channel.established)
    }

    /// Connects first if need be. A request that gets no response ends as soon as it is written,
    /// which may be at once.
    pub fn send<T: Ord + Clone + From<RequestTimeout<Peer>>, E>(
        &mut self,
        peer: Peer,
        address: &Address,
        request: impl Into<Rc<Request>>,
        timeout: Millis,
        fx: &mut Effects<Message, T, E>,
    ) -> Option<Exchange<Peer>> {
        let request = request.into();
        let channel = self.channels.entry(peer).or_insert_with(|| Channel {
            connection: fx.connect(address.clone()),
            established: false,
            unanswered: VecDeque::new(),
        });
        if channel.established {
            fx.send(channel.connection, Message::Request(request.clone()));
            if !request.expects_response() {
                return Some(Exchange { peer, request, result: Ok(Response::Done) });
            }
        }
        channel.unanswered.push_back((request, fx.now() + timeout));
        channel.watch_oldest(peer, fx);
        None
    }

    /// Closes the connection and forgets its requests.
    pub fn disconnect<T: Ord + Clone + From<RequestTimeout<Peer>>, E>(
        &mut self,
        peer: Peer,
        fx: &mut Effects<Message, T, E>,
    ) {
        self.fail(peer, Failure::Disconnected, fx);
    }

    /// Takes an input that belongs to `peer`; any timer is its [`RequestTimeout`].
    pub fn handle<T: Ord + Clone + From<RequestTimeout<Peer>>, E>(
        &mut self,
        peer: Peer,
        input: Input<Message, T>,
        fx: &mut Effects<Message, T, E>,
    ) -> Vec<Exchange<Peer>> {
        let Some(channel) = self.channels.get_mut(&peer) else { return Vec::new() };
        let mut ended = Vec::new();
        match input {
            Input::Connected(connection) => {
                channel.established = true;
                channel.unanswered.retain(|(request, _)| {
                    fx.send(connection, Message::Request(request.clone()));
                    if !request.expects_response() {
                        let (request, result) = (request.clone(), Ok(Response::Done));
                        ended.push(Exchange { peer, request, result });
                    }
                    request.expects_response()
                });
            }
            Input::Message(_, Message::Response(response)) => {
                let oldest = channel.unanswered.pop_front();
                ended.extend(oldest.map(|(request, _)| Exchange {
                    peer,
                    request,
                    result: Ok(response),
                }));
            }
            Input::Message(..) | Input::Closed(_) => {
                return self.fail(peer, Failure::Disconnected, fx);
            }
            Input::Timer(_) => return self.fail(peer, Failure::TimedOut, fx),
        }
        channel.watch_oldest(peer, fx);
        ended
    }

    fn fail<T: Ord + Clone + From<RequestTimeout<Peer>>, E>(
        &mut self,
        peer: Peer,
        failure: Failure,
        fx: &mut Effects<Message, T, E>,
    ) -> Vec<Exchange<Peer>> {
        let Some(channel) = self.channels.remove(&peer) else { return Vec::new() };
        fx.close(channel.connection);
        fx.cancel(RequestTimeout(peer));
        let failure = if channel.established { failure } else { Failure::Unreachable };
        let ended = |(request, _)| Exchange { peer, request, result: Err(failure) };
        channel.unanswered.into_iter().map(ended).collect()
    }
}

impl Channel {
    fn watch_oldest<Peer, T: Ord + Clone + From<RequestTimeout<Peer>>, E>(
        &self,
        peer: Peer,
        fx: &mut Effects<Message, T, E>,
    ) {
        match self.unanswered.front() {
            Some((_, deadline)) => fx.at(*deadline, RequestTimeout(peer)),
            None => fx.cancel(RequestTimeout(peer)),
        }
    }
}
