//! Creates one topic through the controller, and exits.

use tideline_base::Millis;
use tideline_protocol::{ErrorCode, Failure, NewTopic, Request, Response};

use tideline_client::cluster::{Cluster, DEFAULT_REQUEST_TIMEOUT};
use tideline_client::exit::{PATIENCE, fail};
use tideline_client::timer::Timer;
use tideline_client::{ClientEffects, ClientEvent};

/// A tool takes a moment to start, in which news of a broker that just started gets around.
pub(crate) const START_UP: Millis = Millis(20);

#[derive(Clone, Debug)]
pub(crate) struct CreateTopic {
    topic: NewTopic,
    has_asked: bool,
}

impl CreateTopic {
    pub(crate) fn new(topic: NewTopic, fx: &mut ClientEffects) -> CreateTopic {
        fx.after(START_UP, Timer::MetadataBackoff);
        fx.after(PATIENCE, Timer::GiveUp);
        CreateTopic { topic, has_asked: false }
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
