//! What the parts of this control plane share: the broker's context, and the session.

use std::ops::{Deref, DerefMut};

use tideline_protocol::IsrProposal;
use tideline_zookeeper::{Client, Op};

use super::{configs, controller, lifecycle, topics};
use crate::context::Context as BrokerContext;

/// Who is waiting for a ZooKeeper call, and what they need in order to go on.
#[derive(Clone, Debug)]
pub(super) enum Call {
    Lifecycle(lifecycle::Call),
    Election(controller::ElectionCall),
    Controller(controller::Call),
    WriteIsr(IsrProposal),
    Topics(topics::Call),
    Config(configs::Call),
    Unheeded,
}

pub(super) struct Context<'a> {
    pub(super) broker: BrokerContext<'a>,
    pub(super) zookeeper: &'a mut Client<Call>,
}

impl<'a> Deref for Context<'a> {
    type Target = BrokerContext<'a>;

    fn deref(&self) -> &BrokerContext<'a> {
        &self.broker
    }
}

impl DerefMut for Context<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.broker
    }
}

impl<'a> Context<'a> {
    pub(super) fn new(zookeeper: &'a mut Client<Call>, cx: &'a mut BrokerContext) -> Context<'a> {
        Context { broker: BrokerContext { shared: cx.shared, disk: cx.disk, fx: cx.fx }, zookeeper }
    }

    pub(super) fn call(&mut self, call: Call, ops: Vec<Op>) {
        self.zookeeper.call(call, ops, self.broker.fx);
    }
}
