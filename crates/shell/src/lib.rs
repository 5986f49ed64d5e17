//! Runs commands on a simulated cluster, and puts its state and its events into words.

mod activity;
mod clients;
mod conditions;
mod kafka_tools;
mod limits;
mod narration;
mod nodes;
mod session;
mod state;
mod tools;

pub use limits::MOST_SCRIPT_BYTES;
pub use narration::{
    Subject, Weight, describe_cause, is_tool, quoted, sentence, subject, value_text,
};
pub use session::{Entry, Session, Stop, StopKind};

/// Why a command was not run. Nothing has changed.
type Refusal = String;
