use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tideline_records::Offset;
use tideline_records::RecordFormat::{BatchV2, MessageV1};
use tideline_storage::{LogConfig, Startup};

use crate::fixture::{FORMATS, Replica, UNCLEAN, path};

#[test]
fn a_torn_v2_batch_is_lost_whole_and_earlier_v1_messages_survive() {
    for (format, kept, discarded) in [(MessageV1, "abc", 34), (BatchV2, "a", 84)] {
        let mut replica = Replica::new(LogConfig::new(format));
        replica.produce("a bcd");
        replica.edit_file(&path(0, "log"), |bytes| bytes.truncate(bytes.len() - 1));
        assert_eq!(replica.reopen(UNCLEAN).discarded_bytes, discarded);
        assert_eq!(replica.contents(), kept);
    }
}

#[test]
fn damage_is_found_only_from_the_recovery_points_segment_on() {
    let mut damaged = Replica::with_segments_of(2, MessageV1);
    damaged.produce("a b c d e f g");
    damaged.log.close(&mut damaged.disk);
    damaged.edit_file(&path(2, "log"), |bytes| bytes[34] = b'X');
    let check = |startup, contents: &str, segments: &str, discarded| {
        let mut replica = damaged.clone();
        assert_eq!(replica.reopen(startup).discarded_bytes, discarded);
        assert_eq!((replica.contents(), replica.files("log")), (contents.into(), segments.into()));
        assert!(replica.log.recovery_point() <= replica.log.end_offset());
    };
    check(Startup::Clean, "abXdefg", "0 2 4 6", 0);
    check(Startup::Unclean { recovery_point: Offset(4) }, "abXdefg", "0 2 4 6", 0);
    check(Startup::Unclean { recovery_point: Offset(3) }, "ab", "0 2", 5 * 35);
}

#[test]
fn a_killed_brokers_copied_directory_loads() {
    for format in FORMATS {
        let mut replica = Replica::with_segments_of(2, format);
        replica.produce("a b c");
        // A copy has real zeros where the original had holes.
        replica.edit_file(&path(2, "index"), |_| ());
        for stray in [path(0, "log.deleted"), path(0, "log.cleaned"), path(9, "index")] {
            replica.disk.write(&stray, b"stale");
        }
        replica.reopen(Startup::Unclean { recovery_point: Offset(2) });
        assert!(!replica.produce("d").rolled);
        assert_eq!((replica.contents(), replica.files("index")), ("abcd".into(), "0 2".into()));
        assert_eq!(replica.files("log.deleted") + &replica.files("log.cleaned"), "");
        assert!(replica.disk.stored_bytes() < 1000);
    }
}

fn any_log() -> impl Strategy<Value = (Replica, Vec<String>)> {
    (select(&FORMATS[..]), vec("[a-z]{1,4}", 1..25), 0..300u64).prop_map(
        |(format, words, interval)| {
            let config = LogConfig::new(format);
            let mut replica = Replica::new(LogConfig {
                segment_bytes: 600,
                index_interval_bytes: interval,
                ..config
            });
            for (number, word) in (0..).zip(&words) {
                replica.lead(number / 3);
                replica.produce(word);
            }
            (replica, words)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_log_cut_at_any_byte_recovers_every_whole_batch_before_the_cut(
        (mut replica, words) in any_log(),
        cut in any::<Index>(),
    ) {
        let segments: Vec<_> = replica.disk.files().filter(|it| it.path.ends_with(".log")).collect();
        let cut = cut.index(segments.iter().map(|file| file.size as usize).sum());
        let mut remaining = cut;
        for file in segments {
            replica.edit_file(&file.path, |bytes| bytes.truncate(remaining));
            if remaining == 0 && *file.path != path(0, "log") {
                replica.disk.remove(&file.path);
            }
            remaining = remaining.saturating_sub(file.size as usize);
        }

        let batches: Vec<(String, usize)> = match replica.config.format {
            MessageV1 => words.concat().chars().map(|letter| (letter.into(), 35)).collect(),
            BatchV2 => words.iter().map(|word| (word.clone(), 61 + 8 * word.len())).collect(),
        };
        let (mut expected, mut torn) = (String::new(), cut);
        for (word, size) in batches {
            let Some(rest) = torn.checked_sub(size) else { break };
            (expected, torn) = (expected + &word, rest);
        }

        prop_assert_eq!(replica.reopen(UNCLEAN).discarded_bytes, torn as u64);
        let end = Offset(expected.len() as i64);
        prop_assert!(replica.log.epochs().iter().all(|(_, start)| *start < end));
        prop_assert_eq!(replica.produce("Z").offsets.start, end);
        replica.restart_cleanly();
        prop_assert_eq!(replica.contents(), expected + "Z");
    }

    #[test]
    fn every_offset_is_found_after_any_truncation((mut replica, words) in any_log(), cut in 0..60i64) {
        replica.truncate(cut);
        let kept = replica.log.end_offset().0 as usize;
        replica.produce("XY Z");
        for (offset, letter) in (0..).map(Offset).zip(words.concat()[..kept].bytes().chain(*b"XYZ")) {
            let read = replica.log.read(&replica.disk, offset, replica.log.end_offset(), 0);
            let record = read.records().find(|record| record.offset == offset);
            prop_assert_eq!(record.and_then(|record| record.value), Some(vec![letter].into()));
        }
    }

    #[test]
    fn no_damage_to_any_file_panics(
        (mut replica, _) in any_log(),
        damage in vec(any::<(Index, Index, u8)>(), 1..12),
        startup in select(&[Startup::Clean, UNCLEAN][..]),
        cut in 0..60i64,
    ) {
        replica.log.close(&mut replica.disk);
        let files: Vec<_> = replica.disk.files().filter(|file| file.size > 0).collect();
        for (file, position, byte) in damage {
            replica.edit_file(&file.get(&files).path, |bytes| *position.get_mut(bytes) = byte);
        }
        replica.reopen(startup);
        replica.log.records(&replica.disk, Offset(0)..Offset(100));
        replica.log.read(&replica.disk, Offset(cut), Offset(100), 500);
        replica.truncate(cut);
        prop_assert!(replica.log.end_offset() <= Offset(cut));
        replica.produce("Z");
    }
}
