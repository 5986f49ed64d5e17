//! Creates one topic through the controller, and exits.

use tideline_base::Millis;
use tideline_protocol::{ErrorCode, Failure, NewTopic, Request, Response};

use crate::cluster::{Cluster, DEFAULT_REQUEST_TIMEOUT};
use crate::timer::Timer;
use crate::{ClientEffects, ClientEvent};

/// A tool takes a moment to start, in which news of a broker that just started gets around.
pub(crate) const START_UP: Millis = Millis(20);
pub(crate) const PATIENCE: Millis = Millis::seconds(60);

#[derive(Clone, Debug)]
pub(crate) struct Admin {
    topic: NewTopic,
    has_asked: bool,
}

impl Admin {
    pub(crate) fn new(topic: NewTopic, fx: &mut ClientEffects) -> Admin {
        fx.after(START_UP, Timer::MetadataBackoff);
        fx.after(PATIENCE, Timer::GiveUp);
        Admin { topic, has_asked: false }
    }

    pub(crate) fn poll(&mut self, cluster: &mut Cluster, fx: &mut ClientEffects) {
        if !Timer::GiveUp.is_running(fx) {
            return fail(format!("Timed out after {PATIENCE}: no controller answered."), fx);
        }
        match cluster.controller {
            _ if self.has_asked => {}
            Some(controller) if cluster.can_send(controller, 1, fx) => {
                let request = Request::CreateTopics {
                    topic: self.topic.clone(),
                    timeout: DEFAULT_REQUEST_TIMEOUT,
                };
                cluster.send(controller, request, PATIENCE, fx);
                self.has_asked = true;
            }
            _ => cluster.mark_stale(),
        }
    }

    pub(crate) fn answered(
        &mut self,
        result: Result<Response, Failure>,
        cluster: &mut Cluster,
        fx: &mut ClientEffects,
    ) {
        match result {
            Ok(Response::Done) => {
                fx.emit(ClientEvent::TopicReady(self.topic.name.clone()));
                fx.exit(0);
            }
            Ok(Response::TopicRefused(error, message)) => {
                fx.emit(ClientEvent::TopicRefused { error, message: message.clone() });
                fail(message, fx)
            }
            Ok(Response::Error(ErrorCode::RequestTimedOut)) => {
                fail("Timed out waiting for every partition to have a leader.".into(), fx)
            }
            _ => (self.has_asked, cluster.controller) = (false, None),
        }
    }
}

pub(crate) fn fail(message: String, fx: &mut ClientEffects) {
    fx.emit(ClientEvent::Failed(message));
    fx.exit(1);
}
