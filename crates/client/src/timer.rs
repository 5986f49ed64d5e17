use tideline_protocol::RequestTimeout;

use crate::ClientEffects;
use crate::cluster::Peer;

/// The name of one of a client's timers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClientTimer(pub(crate) Timer);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timer {
    RequestTimeout(Peer),
    Reconnect(Peer),
    MetadataBackoff,
    MetadataAge,
    NextRecord,
    /// The next batch to finish lingering, backing off or waiting for good.
    Batches,
    Heartbeat,
    AutoCommit,
    CoordinatorBackoff,
    FetchBackoff(Peer),
    GiveUp,
    ZooKeeper(tideline_zookeeper::ClientTimer),
}

impl Timer {
    pub(crate) fn is_running(self, fx: &ClientEffects) -> bool {
        fx.deadline(self).is_some()
    }
}

impl From<Timer> for ClientTimer {
    fn from(timer: Timer) -> ClientTimer {
        ClientTimer(timer)
    }
}

impl From<RequestTimeout<Peer>> for ClientTimer {
    fn from(RequestTimeout(peer): RequestTimeout<Peer>) -> ClientTimer {
        ClientTimer(Timer::RequestTimeout(peer))
    }
}

impl From<tideline_zookeeper::ClientTimer> for ClientTimer {
    fn from(timer: tideline_zookeeper::ClientTimer) -> ClientTimer {
        ClientTimer(Timer::ZooKeeper(timer))
    }
}
