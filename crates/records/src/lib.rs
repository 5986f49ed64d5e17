//! Kafka's record formats, byte for byte.

mod offset;

pub use bytes::Bytes;
pub use offset::{LeaderEpoch, Offset};
