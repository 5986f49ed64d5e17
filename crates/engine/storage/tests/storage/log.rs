use tideline_base::{Millis, Time};
use tideline_records::RecordFormat::{BatchV2, MessageV1};
use tideline_records::{LeaderEpoch, Offset, Records};
use tideline_storage::{AppendError, LogConfig};

use crate::fixture::{FORMATS, Replica, UNCLEAN, letters, spell};

fn read(replica: &Replica, from: i64, below: i64, max_bytes: usize) -> String {
    spell(replica.log.read(&replica.disk, Offset(from), Offset(below), max_bytes).records())
}

#[test]
fn a_read_returns_whole_batches_below_the_bound() {
    let mut replica = Replica::new(LogConfig::new(BatchV2));
    assert_eq!(replica.produce("ab cd ef").offsets, Offset(4)..Offset(6));
    assert_eq!(read(&replica, 1, 5, 1000), "abcd");
    assert_eq!(read(&replica, 4, 5, 1000), "");
    assert_eq!(read(&replica, 6, 9, 1000), "");
    assert_eq!([0, 153, 154].map(|max| read(&replica, 0, 6, max)), ["ab", "ab", "abcd"]);
}

#[test]
fn a_read_stays_in_one_segment_and_inspection_does_not() {
    for format in FORMATS {
        let mut replica = Replica::with_segments_of(2, format);
        replica.produce("a b c d e");
        assert_eq!([1, 2, 4].map(|from| read(&replica, from, 5, 1000)), ["b", "cd", "e"]);
        let inspected = replica.log.records(&replica.disk, Offset(1)..Offset(4));
        assert_eq!(spell(inspected.into_iter().map(|(record, _)| record)), "bcd");
    }
}

#[test]
fn a_segment_rolls_when_the_next_append_would_overfill_it() {
    for format in FORMATS {
        let mut replica = Replica::with_segments_of(2, format);
        let rolled = ["a", "b", "c", "d", "e"].map(|word| replica.produce(word).rolled);
        assert_eq!(rolled, [false, false, true, false, true]);
        assert_eq!(
            (replica.files("log"), replica.log.recovery_point()),
            ("0 2 4".into(), Offset(4))
        );
        replica.disk.lose_power(None);
        replica.reopen(UNCLEAN);
        assert_eq!(replica.contents(), "abcd");
    }
}

#[test]
fn a_segment_ages_by_record_time_even_across_a_restart() {
    let mut replica = Replica::new(LogConfig { segment_ms: Millis(10), ..LogConfig::new(BatchV2) });
    replica.produce("a");
    replica.restart_cleanly();
    replica.disk.advance_to(Time(60_000));
    replica.now = Time(10);
    replica.produce("b c");
    assert_eq!(replica.files("log"), "0 2");
}

#[test]
fn a_full_index_rolls_the_segment() {
    let config = LogConfig::new(BatchV2);
    let mut replica =
        Replica::new(LogConfig { segment_index_bytes: 36, index_interval_bytes: 0, ..config });
    replica.produce("a b c d");
    assert_eq!(replica.files("log"), "0 3");
}

#[test]
fn a_follower_accepts_gaps_and_rolls_before_offsets_overflow() {
    let far = 1 << 32;
    for (format, base) in [(MessageV1, far - i64::from(i32::MAX)), (BatchV2, far)] {
        let mut replica = Replica::new(LogConfig::new(format));
        let mut append_at = |offset, word| {
            let records = Records::encode(format, &letters(word, Time(0)), None);
            let stamped = records.stamped(Offset(offset), LeaderEpoch(0));
            replica.log.append_as_follower(&mut replica.disk, &stamped).map(|it| it.rolled)
        };
        assert_eq!(append_at(3, "a"), Ok(false));
        assert_eq!(append_at(3, "x"), Err(AppendError::UnexpectedOffset));
        assert_eq!(append_at(far, "b"), Ok(true));
        assert_eq!(replica.files("log"), format!("0 {base}"));
        assert_eq!(read(&replica, 4, far + 1, 1000), "b");
    }
}

#[test]
fn a_refused_append_changes_nothing() {
    let good = Records::encode(BatchV2, &letters("a", Time(0)), None).as_bytes().to_vec();
    let check = |config, bytes: &[u8], expected| {
        let Replica { mut log, mut disk, .. } = Replica::new(config);
        let result = log.append_as_leader(&mut disk, &bytes.to_vec().into(), LeaderEpoch(0));
        assert_eq!((result, log.end_offset(), disk.stored_bytes()), (Err(expected), Offset(0), 0));
    };
    let config = || LogConfig::new(BatchV2);
    check(config(), &good[..68], AppendError::Corrupt);
    check(config(), &[&good[..67], b"z\0"].concat(), AppendError::Corrupt);
    check(config(), &good.repeat(2), AppendError::Corrupt);
    check(LogConfig { max_message_bytes: 68, ..config() }, &good, AppendError::RecordTooLarge);
    check(LogConfig { segment_bytes: 68, ..config() }, &good, AppendError::BatchLargerThanSegment);
}

#[test]
fn only_a_v1_follower_enforces_the_message_size() {
    for (format, expected) in [(MessageV1, Some(AppendError::RecordTooLarge)), (BatchV2, None)] {
        let mut replica =
            Replica::new(LogConfig { max_message_bytes: 30, ..LogConfig::new(format) });
        let records = Records::encode(format, &letters("a", Time(0)), None);
        assert_eq!(replica.log.append_as_follower(&mut replica.disk, &records).err(), expected);
    }
}

#[test]
fn a_leader_converts_records_to_its_own_format() {
    let Replica { mut log, mut disk, .. } = Replica::new(LogConfig::new(BatchV2));
    let old = Records::encode(MessageV1, &letters("ab", Time(0)), None);
    log.append_as_leader(&mut disk, &old, LeaderEpoch(3)).unwrap();
    let batch = log.read(&disk, Offset(0), Offset(2), 0).batches().next().unwrap();
    assert_eq!((spell(batch.records()), batch.leader_epoch()), ("ab".into(), Some(LeaderEpoch(3))));
}

#[test]
fn flush_messages_syncs_every_so_many_records() {
    let mut replica = Replica::new(LogConfig { flush_messages: 2, ..LogConfig::new(MessageV1) });
    replica.produce("a b c");
    assert_eq!(replica.log.recovery_point(), Offset(2));
    replica.disk.lose_power(None);
    replica.reopen(UNCLEAN);
    assert_eq!(replica.contents(), "ab");
}

#[test]
fn a_cut_inside_a_batch_removes_all_of_it() {
    for (format, kept) in [(MessageV1, "abc"), (BatchV2, "ab")] {
        let mut replica = Replica::new(LogConfig::new(format));
        replica.produce("ab cd e");
        replica.truncate(3);
        assert_eq!(replica.produce("x").offsets.start, Offset(kept.len() as i64));
        assert_eq!(replica.contents(), format!("{kept}x"));
    }
}

#[test]
fn truncation_deletes_later_segments_and_below_the_start_deletes_all() {
    for format in FORMATS {
        let mut replica = Replica::with_segments_of(2, format);
        replica.log.restart_at(&mut replica.disk, Offset(10));
        replica.produce("a b c d e");
        replica.truncate(12);
        assert_eq!((replica.files("index"), replica.contents()), ("10 12".into(), "ab".into()));
        assert_eq!(replica.log.recovery_point(), Offset(12));
        replica.truncate(7);
        assert_eq!((replica.files("log"), replica.files("snapshot")), ("7".into(), "".into()));
        assert_eq!((replica.log.start_offset(), replica.log.end_offset()), (Offset(7), Offset(7)));
    }
}
