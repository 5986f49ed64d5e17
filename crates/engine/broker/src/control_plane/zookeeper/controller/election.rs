//! The race for `/controller`. There is no vote: the first broker to create it wins.

use tideline_protocol::znodes;
use tideline_zookeeper::{CreateMode, Op, Outcome, Reply};

use super::{Call, Controller, data};
use crate::BrokerEvent;
use crate::control_plane::zookeeper::context::{self, Context};

#[derive(Clone, Debug)]
pub(crate) enum ElectionCall {
    Look,
    Claim,
    RaiseEpoch(i32),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ControllerElection {
    pub(crate) controller: Option<Controller>,
    in_progress: bool,
    /// `/controller` changed while a call was under way.
    must_look_again: bool,
}

impl ControllerElection {
    pub(crate) fn is_settled(&self) -> bool {
        !self.in_progress && self.controller.as_ref().is_none_or(Controller::is_idle)
    }

    pub(crate) fn stand(&mut self, cx: &mut Context) {
        self.must_look_again = self.in_progress;
        if !self.in_progress {
            let watch = Op::Exists { path: znodes::CONTROLLER.into(), watch: true };
            self.call(
                ElectionCall::Look,
                vec![watch, Op::get(znodes::CONTROLLER_EPOCH), Op::get(znodes::CONTROLLER)],
                cx,
            );
        }
    }

    pub(crate) fn watch_fired(&mut self, path: &str, cx: &mut Context) {
        if path == znodes::CONTROLLER {
            self.stand(cx);
        } else if let Some(controller) = &mut self.controller {
            controller.watch_fired(path);
        }
    }

    pub(crate) fn session_expired(&mut self, cx: &mut Context) {
        cx.zookeeper.abandon(|call| matches!(call, context::Call::Election(_)));
        self.in_progress = false;
        self.resign(cx);
    }

    pub(crate) fn controller_call_done(
        &mut self,
        call: Call,
        outcomes: &[Outcome],
        cx: &mut Context,
    ) {
        if let Some(controller) = &mut self.controller {
            controller.resume(call, outcomes, cx);
        }
    }

    pub(crate) fn run_controller(&mut self, cx: &mut Context) {
        let Some(controller) = &mut self.controller else { return };
        controller.run(cx);
        if controller.deposed {
            self.resign(cx);
        }
    }

    fn call(&mut self, call: ElectionCall, ops: Vec<Op>, cx: &mut Context) {
        self.in_progress = true;
        cx.call(context::Call::Election(call), ops);
    }

    pub(crate) fn call_done(&mut self, call: ElectionCall, outcomes: &[Outcome], cx: &mut Context) {
        self.in_progress = false;
        let stat = |index: usize| outcomes.get(index)?.as_ref().ok().and_then(Reply::stat);
        match call {
            ElectionCall::Look => {
                let epoch = data(&outcomes[1]).and_then(|text| text.parse().ok()).unwrap_or(0);
                let named = data(&outcomes[2]).and_then(znodes::decode_controller);
                let version = stat(1).map(|stat| stat.version);
                match stat(0) {
                    None => self.claim(epoch, version, cx),
                    Some(stat)
                        if stat.ephemeral_owner != cx.zookeeper.session()
                            || named != Some(cx.id) =>
                    {
                        self.resign(cx)
                    }
                    Some(_) if self.controller.is_some() => {}
                    Some(_) if cx.profile.controller.fences_controller_writes => {
                        self.win(epoch, version, cx)
                    }
                    Some(_) => self.call(
                        ElectionCall::RaiseEpoch(epoch.wrapping_add(1)),
                        vec![write_epoch(epoch.wrapping_add(1), version)],
                        cx,
                    ),
                }
            }
            // Whoever won, the next look shows it.
            ElectionCall::Claim => self.must_look_again = true,
            ElectionCall::RaiseEpoch(epoch) => match stat(0) {
                Some(stat) => self.win(epoch, Some(stat.version), cx),
                None => self.must_look_again = true,
            },
        }
        if self.must_look_again {
            self.stand(cx);
        }
    }

    /// A fencing controller raises the epoch in the same transaction; an older one, afterwards.
    fn claim(&mut self, epoch: i32, version: Option<i32>, cx: &mut Context) {
        self.resign(cx);
        let claim = znodes::encode_controller(cx.profile.release, cx.id, cx.now().timestamp());
        let create = Op::create(znodes::CONTROLLER, Some(claim), CreateMode::Ephemeral);
        let mut ops = Vec::new();
        if cx.profile.controller.fences_controller_writes {
            ops.extend(version.is_none().then(|| write_epoch(0, None)));
            ops.push(Op::Multi(vec![
                create,
                write_epoch(epoch.wrapping_add(1), version.or(Some(0))),
            ]));
        } else {
            ops.push(create);
        }
        self.call(ElectionCall::Claim, ops, cx);
    }

    fn win(&mut self, epoch: i32, version: Option<i32>, cx: &mut Context) {
        self.controller = Some(Controller::new(epoch, version.unwrap_or(0)));
        cx.emit(BrokerEvent::BecameController { epoch });
    }

    fn resign(&mut self, cx: &mut Context) {
        if let Some(controller) = self.controller.take() {
            controller.shut_down(cx);
            cx.emit(BrokerEvent::ResignedAsController);
        }
    }
}

/// Without a version, the znode does not exist yet.
fn write_epoch(epoch: i32, version: Option<i32>) -> Op {
    match version {
        Some(_) => Op::set(znodes::CONTROLLER_EPOCH, epoch.to_string(), version),
        None => {
            Op::create(znodes::CONTROLLER_EPOCH, Some(epoch.to_string()), CreateMode::Persistent)
        }
    }
}
