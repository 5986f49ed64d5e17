//! Requests that change topics. Each only writes znodes: the controller sees them and acts.

mod create;

pub(crate) use create::{Call, TopicCreator};
