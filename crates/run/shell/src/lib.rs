//! Runs commands on a simulated cluster, and puts its state and its events into words.

mod activity;
mod budget;
mod clients;
mod completion;
mod conditions;
mod consumers;
mod entry;
mod findings;
mod help;
mod kafka_tools;
mod limits;
mod machine_shell;
mod narration;
mod nodes;
mod races;
mod session;
mod state;
mod tools;

pub use budget::Budgets;
pub use conditions::Monitor;
pub use entry::{Entry, Stop, StopKind};
pub use findings::{counted_findings, describe_cause};
pub use limits::{END_OF_TIME, MOST_SCRIPT_BYTES};
pub use machine_shell::{Console, ShellDeed};
pub use narration::{
    Subject, Weight, explain_fetch_setback, explain_topic_id_conflict, is_tool, quoted, sentence,
    subject, value_text,
};
pub use session::Session;
pub use tools::describe_send_error;

/// Why a command was not run. Nothing has changed.
type Refusal = String;
