//! What a client keeps running into. Kafka's clients retry in silence, or log at levels that are
//! off, so this is kept for those who look on.

use tideline_base::Time;
use tideline_protocol::{BrokerId, ErrorCode, Failure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setback {
    pub obstacle: Obstacle,
    /// The first failure after its last progress.
    pub since: Time,
    pub latest: Time,
}

/// `api` is the request's name in Kafka's protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Refused {
        api: &'static str,
        error: ErrorCode,
    },
    /// `broker` is absent for the coordinator, and negative for a bootstrap server.
    Unanswered {
        api: &'static str,
        broker: Option<BrokerId>,
        failure: Failure,
    },
    /// This many polls in a row took longer than `max.poll.interval.ms`.
    PollsOverdue(u32),
}

impl Setback {
    pub(crate) fn note(slot: &mut Option<Setback>, obstacle: Obstacle, now: Time) {
        let since = slot.map_or(now, |earlier| earlier.since);
        *slot = Some(Setback { obstacle, since, latest: now });
    }
}
