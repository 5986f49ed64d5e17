//! Why Kafka lost, repeated, reordered or skipped a record.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Cause {
    /// With acks=1 the answer came before the next leader had the record.
    AcknowledgedBeforeReplication,
    HighWatermarkTruncation,
    UncleanElection,
    /// A leader that writes the ISR itself missed the answer, and went on by its old ISR although
    /// the new member had been elected (KIP-497).
    StaleIsr,
    /// A power cut, a wipe or a corrupt file.
    DiskLoss,
    /// A broker was started with `log.dirs` that do not have the record.
    OtherLogDirectory,
    EditedZooKeeper,

    ProducerRetry,
    /// A leader that lacks a producer's earlier batches takes the retry of one for a gap.
    SequenceForgotten,
    /// Its batch failed, and a later one got through before the retry.
    RetryOvertaken,
    /// It was still on its way over a connection that the producer had given up.
    LateRequest,

    CommittedBeforeProcessing,
    ProcessedBeforeCommit,
    /// This and the next leave the position to `auto.offset.reset`.
    NoCommittedOffset,
    OffsetOutOfRange,
    /// By a tool, or in ZooKeeper.
    OffsetEdited,
    Seek,
    /// A consumer that chose the partition reads it as well as the group's own member.
    ReadBesideGroup,
    /// The log was cut back below the group's position, and grew again.
    LogRewritten,

    /// Nothing that Kafka permits explains it, so it is a violation too.
    Unexplained,
}
