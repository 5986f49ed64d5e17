use crate::{Terminal, assert_says, new, old};

const FILLED: &str = "
    topic orders --assignment 1:2 --config segment.bytes=220
    produce orders m0 m1 m2 m3 m4 m5 m6 m7 --acks all";

fn delete(offset: i64) -> String {
    format!(
        r#"echo '{{"partitions":[{{"topic":"orders","partition":0,"offset":{offset}}}]}}' > offsets.json
        kafka-delete-records.sh SERVER --offset-json-file offsets.json"#
    )
}

fn starts(terminal: &Terminal) -> [Option<i64>; 2] {
    let state = serde_json::to_value(terminal.session.state()).unwrap();
    ["1", "2"].map(|id| state["partitions"]["orders-0"]["replicas"][id]["start"].as_i64())
}

#[test]
fn records_are_hidden_at_once_and_their_segments_go_later() {
    let mut terminal = new(FILLED);
    let has_first_segment = |terminal: &Terminal| {
        let disk = terminal.session.world().find("b2").unwrap().disk();
        disk.exists("/tmp/kafka-logs/orders-0/00000000000000000000.log")
    };
    assert_says(&terminal.output(&delete(4)), "partition: orders-0\tlow_watermark: 4\n");
    assert_eq!((starts(&terminal), has_first_segment(&terminal)), ([Some(4); 2], true));
    terminal.run("consumer c1 --topic orders --partition 0 --from-beginning\nwait 1m");
    terminal.run("expect received c1 = m4,m5,m6,m7 and lost = 0");
    assert_eq!((starts(&terminal), has_first_segment(&terminal)), ([Some(4); 2], false));
}

#[test]
fn a_crash_before_the_checkpoint_brings_them_back() {
    for (wait, start) in [("0s", 0), ("2m", 2)] {
        let mut terminal = new(FILLED);
        terminal.run(&format!("{}\nwait {wait}\nkill b1\nkill b2", delete(2)));
        assert_eq!(starts(&terminal), [Some(start); 2], "{wait}");
    }
}

#[test]
fn a_dead_follower_is_not_waited_for_and_learns_on_its_return() {
    let mut terminal = new(FILLED);
    assert_says(&terminal.output(&format!("stop b2\n{}", delete(-1))), "low_watermark: 8");
    terminal.run("start b2\nuntil isr orders-0 = 1,2\nwait 1s");
    assert_eq!(starts(&terminal), [Some(8); 2]);
}

#[test]
fn a_live_follower_out_of_reach_makes_it_time_out() {
    let output = new(FILLED).output(&format!("cut b1 b2\n{}", delete(2)));
    assert_says(&output, "orders-0\terror: org.apache.kafka.common.errors.TimeoutException");
}

#[test]
fn an_empty_follower_copies_a_log_that_starts_inside_a_batch() {
    let mut terminal = new("
        topic orders --assignment 1:2
        stop b2
        producer p1 --topic orders --rate 10 --set linger.ms=1000
        until acknowledged >= 15
        stop p1");
    terminal.run(&format!("{}\nstart b2\nuntil isr orders-0 = 1,2", delete(3)));
    assert_eq!(starts(&terminal), [Some(3); 2]);
}

#[test]
fn a_compacted_log_is_cleaned_from_its_new_start() {
    let mut terminal = new(
        "
        topic orders --assignment 1:2 --config segment.bytes=220 --config cleanup.policy=compact,delete
        produce orders m0 m1 m2 m3 m4 m5 m6 m7 --key k --acks all",
    );
    terminal.run(&format!("{}\nwait 1m\nexpect log orders-0 b1 = m5,m6,m7", delete(1)));
}

#[test]
fn the_old_version_has_only_retention() {
    assert_says(&old(FILLED).fails(&delete(1), "command not found"), "retention.ms");
}
