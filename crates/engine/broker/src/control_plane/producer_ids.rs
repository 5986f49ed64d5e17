//! Hands out producer ids from a block that the controller has reserved for this broker.

use std::ops::Range;

use tideline_base::Connection;
use tideline_protocol::{Failure, Request, Response};

use crate::context::Context;
use crate::timer::Peer;

#[derive(Clone, Debug, Default)]
pub(crate) struct ProducerIds {
    block: Range<i64>,
    waiting: Vec<Connection>,
}

impl ProducerIds {
    pub(crate) fn request(&mut self, connection: Connection, cx: &mut Context) {
        self.waiting.push(connection);
        self.serve(cx);
    }

    pub(crate) fn serve(&mut self, cx: &mut Context) {
        self.waiting.retain(|connection| {
            let id = self.block.next();
            id.inspect(|id| cx.respond(*connection, Response::InitProducerId(*id))).is_none()
        });
        if !self.waiting.is_empty() && cx.is_idle(Peer::ProducerIds) {
            cx.send_to_controller(
                Peer::ProducerIds,
                Request::AllocateProducerIds { broker: cx.id },
            );
        }
    }

    pub(crate) fn block_answered(&mut self, result: Result<Response, Failure>, cx: &mut Context) {
        match result {
            Ok(Response::AllocateProducerIds(block)) => self.block = block,
            _ => cx.back_off(Peer::ProducerIds),
        }
        self.serve(cx);
    }
}
