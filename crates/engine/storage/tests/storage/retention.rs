use tideline_base::{Millis, Time};
use tideline_records::{LeaderEpoch, Offset, RecordFormat};
use tideline_storage::{Expired, LogConfig};

use crate::fixture::{FORMATS, Replica, UNCLEAN, path};

/// Segments `ab`, `cd` and `e`, whose records are stamped 0 to 4 ms.
fn five_letters(format: RecordFormat, configure: impl FnOnce(&mut LogConfig)) -> Replica {
    let mut replica = Replica::with_segments_of(2, format);
    configure(&mut replica.config);
    replica.log.set_config(replica.config.clone());
    replica.produce("a b c d e");
    replica
}

fn check(replica: &mut Replica, now: u64, hw: i64) -> Vec<(i64, i64, bool)> {
    let expired = replica.log.apply_retention(&mut replica.disk, Time(now), Offset(hw));
    expired
        .iter()
        .map(|Expired { offsets, by_size }| (offsets.start.0, offsets.end.0, *by_size))
        .collect()
}

#[test]
fn a_segment_expires_once_its_newest_record_is_older_than_the_limit() {
    for format in FORMATS {
        let mut replica = five_letters(format, |it| it.retention_ms = Some(Millis(100)));
        replica.restart_cleanly();
        assert_eq!(check(&mut replica, 101, 5), []);
        assert_eq!(check(&mut replica, 102, 5), [(0, 2, false)]);
        assert_eq!((replica.contents().as_str(), replica.log.start_offset()), ("cde", Offset(2)));
        assert_eq!(
            (replica.files("log"), replica.files("log.deleted")),
            ("2 4".into(), "0".into())
        );
    }
}

#[test]
fn an_expired_active_segment_is_rolled_first_so_offsets_go_on() {
    for format in FORMATS {
        let mut replica = five_letters(format, |it| it.retention_ms = Some(Millis(100)));
        assert_eq!(check(&mut replica, 999, 5), [(0, 2, false), (2, 4, false), (4, 5, false)]);
        assert_eq!(check(&mut replica, 99_999, 5), []);
        replica.disk.lose_power(None);
        replica.reopen(UNCLEAN);
        assert_eq!(replica.files("log"), "5");
        assert_eq!(replica.produce("f").offsets, Offset(5)..Offset(6));
    }
}

#[test]
fn retention_by_size_leaves_the_log_at_or_above_the_limit() {
    for format in FORMATS {
        let one = five_letters(format, |_| {}).size(&path(4, "log"));
        for (limit, left) in [(3 * one + 1, "abcde"), (3 * one, "cde"), (1, "e"), (0, "")] {
            let mut replica = five_letters(format, |it| it.retention_bytes = Some(limit));
            assert!(check(&mut replica, 5, 5).iter().all(|(_, _, by_size)| *by_size));
            assert_eq!(replica.contents(), left);
        }
    }
}

#[test]
fn the_formats_differ_in_order_and_in_sparing_uncommitted_records() {
    let expired = FORMATS.map(|format| {
        let mut replica = five_letters(format, |it| {
            (it.retention_ms, it.retention_bytes) = (Some(Millis(1)), Some(1));
        });
        check(&mut replica, 4, 3)
    });
    assert_eq!(expired, [vec![(0, 2, false), (2, 4, true)], vec![(0, 2, true)]]);
}

#[test]
fn a_log_that_only_compacts_or_has_no_limit_keeps_everything() {
    let changes: [fn(&mut LogConfig); 2] = [|it| it.deletes = false, |it| it.retention_ms = None];
    for change in changes {
        assert_eq!(check(&mut five_letters(RecordFormat::BatchV2, change), 1 << 40, 5), []);
    }
}

#[test]
fn epochs_and_snapshots_follow_the_log_start() {
    let mut replica = five_letters(RecordFormat::BatchV2, |it| it.retention_ms = Some(Millis(10)));
    replica.lead(3);
    replica.produce("f");
    check(&mut replica, 14, 6);
    assert_eq!(replica.log.epochs(), [(LeaderEpoch(0), Offset(4)), (LeaderEpoch(3), Offset(5))]);
    assert_eq!(replica.files("snapshot"), "4");
    assert_eq!(replica.files("snapshot.deleted"), "2");
}

#[test]
fn in_v2_the_segment_that_retention_rolls_gets_its_index_when_first_needed() {
    let [v1, mut appended] = FORMATS.map(|format| {
        let mut replica = five_letters(format, |it| it.retention_ms = Some(Millis(100)));
        check(&mut replica, 999, 5);
        replica
    });
    assert_eq!([v1.files("index"), appended.files("index")], ["5", ""]);
    let mut closed = appended.clone();
    closed.log.close(&mut closed.disk);
    appended.produce("f");
    assert_eq!([closed, appended].map(|it| it.size(&path(5, "index"))), [0, 10 << 20]);
}
