//! How a broker joins its cluster, learns its part in it, and asks for changes.
//!
//! In come metadata, roles and topics' configs, which a control plane applies to the [`DataPlane`].
//! Out go changes of an ISR, admin requests, and the wishes for producer ids and to shut down.

mod producer_ids;
mod zookeeper;

use std::rc::Rc;

use tideline_base::{Connection, Dice, Input, Name};
use tideline_protocol::{
    BrokerId, Control, ErrorCode, Failure, IsrProposal, Message, Request, Response,
};
use zookeeper::ZooKeeperPlane;

use crate::config::BrokerConfig;
use crate::context::Context;
use crate::data_plane::DataPlane;
use crate::replicas::{IsrAuthority, IsrRoute};
use crate::timer::{Peer, Timer};
use crate::{BrokerEffects, BrokerTimer};

pub(crate) type BrokerInput = Input<Message, BrokerTimer>;

#[derive(Clone, Debug)]
pub(crate) enum ControlPlane {
    ZooKeeper(ZooKeeperPlane),
}

/// Where a broker is between its launch and its exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// It has yet to open its logs.
    Preparing,
    /// It listens, but is not yet registered.
    Joining,
    Running,
    /// In a controlled shutdown.
    HandingOver,
    /// Its logs are closed.
    Closing,
}

impl Stage {
    pub(crate) fn is_listening(self) -> bool {
        match self {
            Stage::Joining | Stage::Running | Stage::HandingOver => true,
            Stage::Preparing | Stage::Closing => false,
        }
    }
}

impl ControlPlane {
    pub(crate) fn connect(
        host: &Name,
        config: &BrokerConfig,
        dice: &Dice,
        fx: &mut BrokerEffects,
    ) -> ControlPlane {
        ControlPlane::ZooKeeper(ZooKeeperPlane::connect(host, config, dice, fx))
    }

    pub(crate) fn stage(&self) -> Stage {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.stage(),
        }
    }

    /// Empty until start-up has learnt it.
    pub(crate) fn cluster_id(&self) -> &Name {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.cluster_id(),
        }
    }

    pub(crate) fn is_connected(&self) -> bool {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.is_connected(),
        }
    }

    pub(crate) fn is_controller(&self) -> bool {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.is_controller(),
        }
    }

    pub(crate) fn is_shutting_down(&self, broker: BrokerId) -> bool {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.is_shutting_down(broker),
        }
    }

    /// Takes an input that belongs to its own session, and gives any other back.
    pub(crate) fn intercept(
        &mut self,
        input: BrokerInput,
        data: &mut DataPlane,
        cx: &mut Context,
    ) -> Option<BrokerInput> {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.intercept(input, data, cx),
        }
    }

    /// One of the timers that it set.
    pub(crate) fn timer(&mut self, timer: Timer, data: &mut DataPlane, cx: &mut Context) {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.timer(timer, data, cx),
        }
    }

    /// The end of a request that it sent.
    pub(crate) fn answered(
        &mut self,
        peer: Peer,
        result: Result<Response, Failure>,
        data: &mut DataPlane,
        cx: &mut Context,
    ) {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.answered(peer, result, data, cx),
        }
    }

    /// Its turn, once the broker has nothing else to do.
    pub(crate) fn run(&mut self, cx: &mut Context) {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.run(cx),
        }
    }

    /// A change of metadata or roles, on the controller's word.
    pub(crate) fn obey(
        &mut self,
        connection: Connection,
        control: &Control,
        request: &Rc<Request>,
        data: &mut DataPlane,
        cx: &mut Context,
    ) {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.obey(connection, control, request, data, cx),
        }
    }

    /// Another broker's request to the controller, which this one may not be.
    pub(crate) fn serve_as_controller(
        &mut self,
        connection: Connection,
        request: Rc<Request>,
        cx: &mut Context,
    ) {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.serve_as_controller(connection, request, cx),
        }
    }

    pub(crate) fn serve_admin(
        &mut self,
        connection: Connection,
        request: Rc<Request>,
        cx: &mut Context,
    ) {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.serve_admin(connection, request, cx),
        }
    }

    /// Begins to create a topic on its first use. Gives the error to answer with meanwhile.
    pub(crate) fn auto_create(&mut self, topic: &Name, cx: &mut Context) -> ErrorCode {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.auto_create(topic, cx),
        }
    }

    pub(crate) fn grant_producer_id(&mut self, connection: Connection, cx: &mut Context) {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.grant_producer_id(connection, cx),
        }
    }

    /// Hands over what the broker leads, if it may, then closes the logs and exits.
    pub(crate) fn shut_down(&mut self, data: &mut DataPlane, cx: &mut Context) {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.shut_down(data, cx),
        }
    }
}

impl IsrAuthority for ControlPlane {
    fn change_isr(&mut self, proposal: IsrProposal, cx: &mut Context) -> IsrRoute {
        match self {
            ControlPlane::ZooKeeper(plane) => plane.change_isr(proposal, cx),
        }
    }
}
