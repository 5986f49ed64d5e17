//! A virtual [`Disk`], and Kafka's [`Log`] on it in Kafka's own bytes. Nothing here knows about
//! replication.
//!
//! Not modelled: retention, compaction (a `.swap` file is left alone), transactions,
//! `segment.jitter.ms` and I/O errors.

mod checkpoint;
mod config;
mod disk;
mod epochs;
mod index;
mod layout;
mod log;
mod producers;
mod segment;

pub use checkpoint::{MalformedCheckpoint, read_checkpoint, write_checkpoint};
pub use config::LogConfig;
pub use disk::{Disk, FileInfo};
pub use log::{AppendError, Appended, Log, Recovery, Startup};
