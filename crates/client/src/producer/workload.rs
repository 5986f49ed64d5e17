//! The application behind a producer: what it sends, and when.

use std::collections::VecDeque;

use tideline_base::{Millis, Time};
use tideline_protocol::{Bytes, Record};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Workload {
    /// Each value waits for the answer to the one before. One that equals `null_marker` is sent as
    /// null.
    Values {
        values: VecDeque<String>,
        key: Option<String>,
        null_marker: Option<String>,
        partition: Option<i32>,
    },
    /// `HOST-N` for N from `next`, with the keys in turn.
    Steady { rate_per_1000s: u64, keys: Vec<String>, next: u64 },
}

impl Workload {
    pub(super) fn next_record(&mut self, host: &str, now: Time) -> Option<Record> {
        let (key, value) = match self {
            Workload::Values { values, key, null_marker, .. } => (
                key.clone(),
                Some(values.pop_front()?).filter(|value| Some(value) != null_marker.as_ref()),
            ),
            Workload::Steady { keys, next, .. } => {
                let serial = std::mem::replace(next, *next + 1);
                let key =
                    serial.checked_rem(keys.len() as u64).map(|turn| keys[turn as usize].clone());
                (key, Some(format!("{host}-{serial}")))
            }
        };
        let (key, value) = (key.map(Bytes::from), value.map(Bytes::from));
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
