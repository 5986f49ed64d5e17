use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use tideline_base::Time;
use tideline_records::{Offset, RecordFormat};
use tideline_storage::{Log, LogConfig};

use crate::fixture::{DIR, FORMATS, Replica, UNCLEAN, path};

fn indexed(format: RecordFormat) -> Replica {
    let config = LogConfig::new(format);
    Replica::new(LogConfig { segment_bytes: 700, index_interval_bytes: 100, ..config })
}

#[test]
fn a_lookup_reports_the_entries_it_used() {
    let mut replica = indexed(RecordFormat::BatchV2);
    replica.produce("a b c d e f g");
    let [step] = &replica.log.look_up_offset(&replica.disk, Offset(5))[..] else { panic!() };
    assert_eq!((step.index_entry, step.skipped), (Some((Offset(4), 4 * 69)), 1));
    assert_eq!(step.found.unwrap().0, 5 * 69);

    let (step, record) = replica.log.look_up_time(&replica.disk, Time(3).timestamp()).unwrap();
    assert_eq!(step.time_entry, Some((Time(2).timestamp(), Offset(2))));
    assert_eq!((step.index_entry, step.skipped), (Some((Offset(2), 2 * 69)), 1));
    assert_eq!(record.unwrap().offset, Offset(3));
}

#[test]
fn a_corrupt_tail_outlasts_a_power_cut_and_only_recovery_notices() {
    for format in FORMATS {
        let mut replica = indexed(format);
        assert_eq!(replica.log.corrupt_tail(&mut replica.disk), None);
        replica.produce("a b c");
        replica.log.flush(&mut replica.disk);
        for _ in 0..2 {
            let damaged = replica.log.corrupt_tail(&mut replica.disk);
            assert_eq!(damaged.as_deref(), Some(path(0, "log").as_str()));
        }
        replica.restart_cleanly();
        assert_eq!(replica.contents(), "abC");
        assert!(replica.reopen(UNCLEAN).discarded_bytes > 0);
        assert_eq!(replica.contents(), "ab");
    }
}

#[test]
fn a_renamed_directory_keeps_its_files_and_their_unflushed_tails() {
    let mut replica = indexed(RecordFormat::MessageV1);
    replica.produce("a");
    replica.disk.write(&format!("{DIR}0/neighbour"), b"x");
    replica.disk.rename_directory(DIR, "/moved");
    assert!(!replica.disk.exists(DIR) && replica.disk.exists(&format!("{DIR}0/neighbour")));
    let end =
        |disk: &_| Log::inspect(disk, "/moved", RecordFormat::MessageV1).unwrap().end_offset();
    assert_eq!(end(&replica.disk), Offset(1));
    replica.disk.lose_power(None);
    assert_eq!(end(&replica.disk), Offset(0));
}

proptest! {
    #[test]
    fn a_search_by_time_agrees_with_reading_every_record(
        format in select(&FORMATS),
        batches in vec((0..60u64, "[a-z]{1,3}"), 1..40),
        restart in any::<bool>(),
    ) {
        let mut replica = indexed(format);
        for (stamp, word) in batches {
            replica.now = Time(stamp);
            replica.produce(&word);
        }
        if restart {
            replica.reopen(UNCLEAN);
        }
        let inspected = Log::inspect(&replica.disk, DIR, format).unwrap();
        let all = replica.log.records(&replica.disk, Offset::ZERO..replica.log.end_offset());
        for target in (0..62).map(|at| Time(at).timestamp()) {
            let first = all.iter().find(|(record, _)| record.timestamp >= target);
            for log in [&replica.log, &inspected] {
                let found = log.offset_for_timestamp(&replica.disk, target);
                prop_assert_eq!(found, first.map(|(record, _)| record.offset));
            }
        }
    }
}
