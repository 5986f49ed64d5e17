//! Java properties files, and what Kafka's broker settings mean.

mod advice;
mod file;
mod keys;
mod syntax;

pub use advice::Advice;
pub use file::Properties;
pub use keys::{BrokerKey, Kind, UpdateMode, broker_key, broker_keys, is_open_ended_key};
