//! An in-memory ZooKeeper: one tree, the ensemble that serves it, and a client.
//!
//! Not modelled: the ZAB protocol (servers share the tree, and know at once whether they have a
//! quorum), ACLs, container and TTL nodes, and znode data that is not text.

mod client;
mod ensemble;
mod quorum;
mod tree;
mod watches;
mod wire;

pub use client::{Client, ClientTimer, Notice};
pub use ensemble::{Ensemble, EnsembleEvent, EnsembleTimer, Session};
pub use quorum::ServerState;
pub use tree::{Tree, Znode};
pub use wire::{
    Change, ChangeKind, CreateMode, Error, Op, Outcome, Packet, Reply, SessionId, Stat, Watch,
    children, data,
};

pub const PORT: u16 = 2181;
