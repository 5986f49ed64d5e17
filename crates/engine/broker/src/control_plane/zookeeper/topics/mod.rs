//! Requests that change topics. Each only writes znodes: the controller sees them and acts.

mod alter;
mod create;

pub(crate) use alter::Growth;
use create::Creation;
use tideline_base::{Connection, Name, Time};
use tideline_protocol::{ErrorCode, Response};
use tideline_zookeeper::Outcome;

use crate::control_plane::zookeeper::context::Context;
use crate::timer::Timer;

type Refusal = (ErrorCode, String);

#[derive(Clone, Debug)]
pub(crate) enum Call {
    ListTopics(Creation),
    Write(Creation),
    ReadAssignment(Growth),
}

/// A request that is answered once this broker's metadata shows its effect.
#[derive(Clone, Debug)]
struct Awaited {
    connection: Connection,
    topic: Name,
    /// Absent if the topic is to be gone.
    led_partitions: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TopicAdmin {
    awaited: Vec<Awaited>,
    auto_creating: Vec<Name>,
    /// No topic is created on first use before this.
    rests_until: Time,
}

impl TopicAdmin {
    pub(crate) fn call_done(&mut self, call: Call, outcomes: &[Outcome], cx: &mut Context) {
        match call {
            Call::ListTopics(creation) => self.write_if_unique(creation, &outcomes[0], cx),
            Call::Write(creation) => self.written(creation, outcomes, cx),
            Call::ReadAssignment(growth) => self.write_growth(growth, &outcomes[0], cx),
        }
    }

    pub(crate) fn metadata_changed(&mut self, cx: &mut Context) {
        self.awaited.retain(|awaited| {
            let states = cx.metadata.topic(&awaited.topic);
            let led = states.map(|states| {
                states.iter().filter(|state| state.leadership.leader.is_some()).count()
            });
            let is_ready = led == awaited.led_partitions;
            if is_ready {
                answer(awaited.connection, Response::Done, cx);
            }
            !is_ready
        });
    }

    pub(crate) fn time_out(&mut self, connection: Connection, cx: &mut Context) {
        self.awaited.retain(|awaited| awaited.connection != connection);
        cx.respond(connection, Response::Error(ErrorCode::RequestTimedOut));
    }
}

/// A request that has timed out has had its answer.
fn answer(connection: Connection, response: Response, cx: &mut Context) {
    if cx.fx.deadline(Timer::TopicChange(connection)).is_some() {
        cx.fx.cancel(Timer::TopicChange(connection));
        cx.respond(connection, response);
    }
}
