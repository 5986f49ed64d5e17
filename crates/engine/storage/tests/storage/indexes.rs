use bytes::Buf;
use tideline_base::Time;
use tideline_records::Offset;
use tideline_records::RecordFormat::{self, BatchV2, MessageV1};
use tideline_storage::{LogConfig, Startup};

use crate::fixture::{FORMATS, Replica, UNCLEAN, path, spell};

fn indexed_every(bytes: u64, format: RecordFormat) -> Replica {
    Replica::new(LogConfig { index_interval_bytes: bytes, ..LogConfig::new(format) })
}

/// Pairs of offset and position.
fn offset_index(replica: &Replica) -> Vec<(i32, i32)> {
    let bytes = replica.disk.read_stored(&path(0, "index")).unwrap();
    bytes.chunks(8).map(|mut entry| (entry.get_i32(), entry.get_i32())).collect()
}

/// Pairs of virtual time and offset.
fn time_index(replica: &Replica) -> Vec<(i64, i32)> {
    let bytes = replica.disk.read_stored(&path(0, "timeindex")).unwrap();
    let start = Time(0).timestamp();
    bytes.chunks(12).map(|mut entry| (entry.get_i64() - start, entry.get_i32())).collect()
}

#[test]
fn an_entry_needs_strictly_more_bytes_than_the_interval() {
    let mut replica = indexed_every(70, MessageV1);
    replica.produce("a b c d e f g");
    assert_eq!(offset_index(&replica), [(3, 105), (6, 210)]);
}

#[test]
fn an_entry_names_the_first_offset_in_v1_and_the_last_in_v2() {
    for (format, offsets, times) in [(MessageV1, (1, 35), (1, 1)), (BatchV2, (3, 69), (1, 3))] {
        let mut replica = indexed_every(0, format);
        replica.produce("a bcd");
        assert_eq!((offset_index(&replica), time_index(&replica)), (vec![offsets], vec![times]));
    }
}

#[test]
fn a_follower_indexes_whole_fetches_until_recovery_indexes_batches() {
    let (mut leader, mut follower) = (indexed_every(0, BatchV2), indexed_every(0, BatchV2));
    for words in ["a b", "c d"] {
        leader.produce(words);
        follower.fetch_from(&leader);
    }
    assert_eq!(follower.disk.read(&path(0, "log")), leader.disk.read(&path(0, "log")));
    assert_eq!(offset_index(&follower), [(3, 138)]);
    follower.reopen(UNCLEAN);
    assert_eq!(offset_index(&follower), [(1, 69), (2, 138), (3, 207)]);
}

#[test]
fn the_time_index_takes_only_later_timestamps() {
    let mut replica = indexed_every(0, MessageV1);
    for now in [5, 9, 7, 9, 10] {
        replica.now = Time(now);
        replica.produce("a");
    }
    assert_eq!(time_index(&replica), [(9, 1), (10, 4)]);
}

#[test]
fn indexes_are_preallocated_while_active_and_trimmed_after() {
    let sizes = |replica: &Replica| ["index", "timeindex"].map(|it| replica.size(&path(0, it)));
    for format in FORMATS {
        let mut replica = Replica::with_segments_of(2, format);
        replica.produce("a b");
        assert_eq!(sizes(&replica), [10_485_760, 10_485_756]);
        replica.produce("c");
        assert_eq!(sizes(&replica), [0, 12]);
        replica.truncate(1);
        assert_eq!(sizes(&replica), [10_485_760, 10_485_756]);
        replica.log.close(&mut replica.disk);
        assert_eq!((sizes(&replica), time_index(&replica)), ([0, 12], vec![(0, 0)]));
    }
}

#[test]
fn truncation_drops_entries_and_restarts_the_byte_count() {
    let mut replica = indexed_every(0, MessageV1);
    replica.produce("a b c d");
    replica.truncate(2);
    replica.produce("x y");
    assert_eq!(offset_index(&replica), [(1, 35), (3, 105)]);
    assert_eq!(time_index(&replica), [(1, 1), (5, 3)]);
}

#[test]
fn reads_go_through_the_index() {
    let mut replica = indexed_every(0, MessageV1);
    replica.produce("a b c d e");
    replica.edit_file(&path(0, "log"), |bytes| bytes[..35].fill(0));
    let records = replica.log.read(&replica.disk, Offset(2), Offset(5), usize::MAX);
    assert_eq!(spell(records.records()), "cde");
}

#[test]
fn a_missing_index_is_rebuilt_but_only_v1_checks_one_that_is_there() {
    for (format, rebuilt, after_zeroing) in
        [(MessageV1, (1, 35), (1, 35)), (BatchV2, (1, 69), (0, 0))]
    {
        let mut replica = indexed_every(0, format);
        replica.produce("a b");
        replica.log.close(&mut replica.disk);
        replica.disk.remove(&path(0, "index"));
        replica.reopen(Startup::Clean);
        assert_eq!(offset_index(&replica), [rebuilt]);
        replica.disk.write(&path(0, "index"), &[0; 8]);
        replica.reopen(Startup::Clean);
        assert_eq!(
            (offset_index(&replica), replica.contents()),
            (vec![after_zeroing], "ab".into())
        );
    }
}
