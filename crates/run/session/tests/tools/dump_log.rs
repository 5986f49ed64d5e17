use crate::{assert_says, new, old};

const FILLED: &str = "\ntopic orders --assignment 0\nproduce orders hello --key k";
const SEGMENT: &str = "/tmp/kafka-logs/orders-0/00000000000000000000";
const OLD_DUMP: &str = "kafka-run-class.sh kafka.tools.DumpLogSegments";

#[test]
fn a_record_is_shown_with_its_checksum_sound_or_not() {
    for (mut terminal, dump) in [(old(FILLED), OLD_DUMP), (new(FILLED), "kafka-dump-log.sh")] {
        let dump = format!("{dump} --print-data-log --files {SEGMENT}.log");
        let sound = terminal.output(&dump);
        assert!(
            sound.contains("isvalid: true") && sound.ends_with(" key: k payload: hello\n"),
            "{sound}"
        );
        let damaged = terminal.output(&format!("stop b0\ncorrupt b0 orders-0\n{dump}"));
        assert_eq!(
            damaged,
            sound.replace("isvalid: true", "isvalid: false").replace("hello", "hellO")
        );
    }
}

#[test]
fn the_zeros_of_an_active_index_are_explained() {
    let entry = new(FILLED).run(&format!("kafka-dump-log.sh --files {SEGMENT}.index"));
    assert_eq!(entry.output, format!("Dumping {SEGMENT}.index\noffset: 0 position: 0\n"));
    assert_says(&entry.hints[0], "preallocated");
}

#[test]
fn the_offsets_decoder_reads_tidelines_own_records() {
    let commit = "--set offsets.topic.num.partitions=1\ntopic orders\nproduce orders m0
        consumer c1 --topic orders --group g1 --from-beginning\nuntil committed g1 orders-0 = 1";
    let file = "/tmp/kafka-logs/__consumer_offsets-0/00000000000000000000.log";
    let dump = format!("{OLD_DUMP} --offsets-decoder --files {file}");
    let output = old(commit).output(&dump);
    assert_says(&output, "key: offset::g1:orders:0 payload: 1\n");
    assert_says(&output, "key: metadata::g1 payload: consumer:range:1:{c1-");
    let output = new(commit).output(&dump);
    assert_says(&output, r#""partition":0}} payload: {"version":"3","data":{"offset":1,"#);
    assert_says(&output, r#""assignedPartitions":[{"topic":"orders","partitions":[0]}]"#);
}

#[test]
fn wrong_files_are_explained() {
    let mut terminal = new(FILLED);
    let hint = terminal
        .fails("kafka-dump-log.sh --files /tmp/kafka-logs/other-0/00.log", "NoSuchFileException");
    assert_says(&hint, "ssh BROKER");
    let hint = terminal.fails(
        &format!("kafka-dump-log.sh --offsets-decoder --files {SEGMENT}.log"),
        "Failed to decode",
    );
    assert_says(&hint, "--print-data-log");
    assert_says(
        &terminal.run("kafka-dump-log.sh --files /tmp/kafka-logs/orders-0").hints[0],
        "not a directory",
    );
    assert_says(&old("").fails("kafka-dump-log.sh --files a.log", "command not found"), OLD_DUMP);
}
