//! A Kafka broker as a state machine. It knows only its disk and what its messages tell it.

mod broker;
mod config;
mod context;
mod controller;
mod coordinator;
mod directory_checks;
mod event;
mod identity;
mod lifecycle;
mod metadata;
mod producer_ids;
mod replicas;
mod requests;
mod socket_server;
mod timer;
mod topics;

pub use broker::Broker;
pub use config::{CONFIG_PATH, ServerProperties};
pub use coordinator::{Group, Member, StoredOffset, groups_in};
pub use event::{BrokerEvent, Election, Fatal, RebalanceCause, TruncationCause};
pub use replicas::{
    FetchFailure, FetchSetback, FollowerProgress, Replica, TopicIdConflict,
    checkpointed_high_watermark, replicas_on_disk,
};
pub use timer::BrokerTimer;

pub type BrokerEffects =
    tideline_base::Effects<tideline_protocol::Message, BrokerTimer, BrokerEvent>;
