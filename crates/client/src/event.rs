use tideline_base::Name;
use tideline_protocol::{Acks, BrokerId, ErrorCode, Offset, Record, TopicPartition};

use crate::ToolEvent;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The producer has chosen the record's partition and queued it.
    Sent {
        partition: TopicPartition,
        record: Record,
    },
    /// The records carry their offsets, which with acks=0 are −1.
    Delivered {
        partition: TopicPartition,
        records: Vec<Record>,
        acks: Acks,
        leader: BrokerId,
    },
    Retrying {
        partition: TopicPartition,
        error: ErrorCode,
    },
    /// The producer has given up. The records may be in the log all the same.
    SendFailed {
        topic: Name,
        records: Vec<Record>,
        error: SendError,
    },

    Received {
        partition: TopicPartition,
        records: Vec<Record>,
    },
    Positioned {
        partition: TopicPartition,
        offset: Offset,
        cause: PositionCause,
    },

    Tool(ToolEvent),
    TopicReady(Name),
    /// The controller's answer to CreateTopics. [`ClientEvent::Failed`] follows.
    TopicRefused {
        error: ErrorCode,
        message: String,
    },
    /// The program ends with this error.
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SendError {
    Broker(ErrorCode),
    /// `send()` gave up before the record had a partition. Kafka's own message.
    NoMetadata(String),
    /// The batch waited too long. Kafka's own message.
    Expired(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PositionCause {
    Committed,
    ResetToEarliest,
    ResetToLatest,
    /// The new leader's log diverges from what the consumer has read.
    LogTruncated,
}
