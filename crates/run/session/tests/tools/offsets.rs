use crate::{Terminal, assert_says, new, old};

const GET: &str = "kafka-get-offsets.sh SERVER";
const OLD_GET: &str = "kafka-run-class.sh kafka.tools.GetOffsetShell --broker-list b0:9092";

/// Twenty records a second apart, in several segments. Gives a time just before each.
fn fill(terminal: &mut Terminal) -> Vec<i64> {
    terminal.run("topic orders --assignment 1:2 --config segment.bytes=400 --config index.interval.bytes=100");
    let produce = |number| {
        let before = terminal.session.world().now().timestamp();
        terminal.run(&format!("produce orders m{number:02} --acks all\nwait 1s"));
        before
    };
    (0..20).map(produce).collect()
}

#[test]
fn a_time_leads_to_the_first_record_since() {
    let mut terminal = new("");
    for (offset, time) in fill(&mut terminal).into_iter().enumerate() {
        assert_eq!(
            terminal.output(&format!("{GET} --time {time}")),
            format!("orders:0:{offset}\n")
        );
    }
    let now = terminal.session.world().now().timestamp();
    let late = terminal.run(&format!("{GET} --time {now}"));
    assert_eq!(late.output, "");
    assert_says(&late.hints[0], "the clock here reads 15000000");
}

#[test]
fn a_lookup_goes_by_the_time_index() {
    let mut terminal = new("");
    let times = fill(&mut terminal);
    let machine = terminal.session.world().find("b1").unwrap();
    let replica = machine.broker().unwrap().replicas().unwrap().values().next().unwrap();
    let (steps, record) = replica.log().look_up_time(machine.disk(), times[13]).unwrap();
    assert_eq!((steps.segment.0, steps.time_entry.map(|(_, offset)| offset.0)), (10, Some(12)));
    let expected = format!("orders:0:{}\n", record.unwrap().offset);
    assert_eq!(terminal.output(&format!("{GET} --time {}", times[13])), expected);
}

#[test]
fn the_old_tool_goes_by_when_segments_were_last_written() {
    let mut terminal = old("");
    let times = fill(&mut terminal);
    let mut at =
        |time: i64| terminal.output(&format!("{OLD_GET} --topic orders --time {time} --offsets 5"));
    assert_eq!(
        [at(times[9]), at(times[10]), at(times[19])],
        ["orders:0:\n", "orders:0:0\n", "orders:0:0\n"]
    );
    assert_eq!(at(-1), "orders:0:20,10,0\n");
}

#[test]
fn uncommitted_records_are_not_found() {
    for (mut terminal, get) in [(old(""), OLD_GET), (new(""), GET)] {
        terminal.run("topic orders --assignment 1:2\nproduce orders m0 --acks all\ncut b1 b2\nproduce orders m1 --acks 1");
        assert_eq!(terminal.output(&format!("{get} --topic orders")), "orders:0:1\n");
    }
}

#[test]
fn rows_sort_as_text() {
    let output = new("\ntopic t --partitions 11").output(&format!("{GET} --partitions 2,10"));
    assert_eq!(output, "t:10:0\nt:2:0\n");
}

#[test]
fn it_waits_for_an_election_and_gives_up_on_an_offline_partition() {
    let mut terminal =
        new("\ntopic orders --assignment 1:2,1:2\ntopic lone --assignment 1\nkill b1");
    let output = terminal.output(GET);
    assert_says(&output, "Skip getting offsets for topic-partition lone-0 due to error");
    assert!(output.ends_with("\norders:0:0\norders:1:0\n"), "{output}");
}

#[test]
fn the_old_tool_creates_the_topic_that_it_asks_for() {
    let mut terminal = old("");
    assert_eq!(terminal.output(&format!("{OLD_GET} --topic typo")), "");
    assert_eq!(terminal.output(&format!("{OLD_GET} --topic typo")), "typo:0:0\n");
    terminal.fails(&format!("kill b0\n{OLD_GET} --topic typo"), "fetching topic metadata");
}

#[test]
fn each_version_points_to_its_own_form() {
    assert_says(&old("").fails(GET, "command not found"), OLD_GET);
    let hint = new("").fails(OLD_GET, "Could not find or load main class");
    assert_says(&hint, "org.apache.kafka.tools.GetOffsetShell");
    old("").refuses("kafka-run-class.sh kafka.tools.JmxTool", "the class `kafka.tools.JmxTool`");
    assert_says(
        &old("").fails("kafka-run-class.sh kafka.tools.GetOffsetShel", "Could not find"),
        "`GetOffsetShell`",
    );
    let hint = old("").fails(
        "kafka-run-class.sh kafka.tools.GetOffsetShell --bootstrap-server b0:9092",
        "not a recognized",
    );
    assert!(hint.ends_with(&format!("Use: {OLD_GET}")), "{hint}");
    assert_says(
        &new("").fails("kafka-dump-log.sh --zookeeper zk0:2181", "not a recognized"),
        "calls no server",
    );
    assert_eq!(
        old("\ntopic t").output("kafka-run-class.sh kafka.admin.TopicCommand SERVER --list"),
        "t\n"
    );
}
