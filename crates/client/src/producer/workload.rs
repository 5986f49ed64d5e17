//! The application behind a producer: what it sends, and when.

use std::collections::VecDeque;

use tideline_base::{Millis, Time};
use tideline_protocol::{Bytes, Record};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Workload {
    /// Each value waits for the answer to the one before.
    Values { values: VecDeque<String>, key: Option<String>, partition: Option<i32> },
    /// `HOST-N` for N from `next`, with the keys in turn.
    Steady { rate_per_1000s: u64, keys: Vec<String>, next: u64 },
}

impl Workload {
    pub(super) fn next_record(&mut self, host: &str, now: Time) -> Option<Record> {
        let (key, value) = match self {
            Workload::Values { values, key, .. } => (key.clone(), values.pop_front()?),
            Workload::Steady { keys, next, .. } => {
                let serial = std::mem::replace(next, *next + 1);
                let key =
                    serial.checked_rem(keys.len() as u64).map(|turn| keys[turn as usize].clone());
                (key, format!("{host}-{serial}"))
            }
        };
        let (key, value) = (key.map(Bytes::from), Some(value.into()));
        Some(Record { timestamp: now.timestamp(), key, value, ..Record::default() })
    }

    /// Gaps are whole milliseconds, and vary so that the rate comes out exact.
    pub(super) fn gap(&self) -> Option<Millis> {
        let Workload::Steady { rate_per_1000s, next, .. } = self else { return None };
        let due = |serial: u64| serial * 1_000_000 / rate_per_1000s;
        Some(Millis(due(next + 1) - due(*next)).max(Millis(1)))
    }

    pub(super) fn partition(&self) -> Option<i32> {
        match self {
            Workload::Values { partition, .. } => *partition,
            Workload::Steady { .. } => None,
        }
    }
}
