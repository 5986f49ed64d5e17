use crate::{Terminal, assert_says, new, old};

const CONSUMER: &str = "kafka-console-consumer.sh --bootstrap-server b0:9092";
const OLD_CONSUMER: &str = "kafka-console-consumer.sh --zookeeper zk0:2181";
const THREE: &str = "\ntopic t\nproduce t m0 m1 m2";

fn both() -> [Terminal; 2] {
    [old(THREE), new(THREE)]
}

fn values(output: &str) -> Vec<&str> {
    output.lines().filter(|line| line.len() == 2).collect()
}

#[test]
fn it_prints_what_is_there_and_keeps_running() {
    for mut terminal in both() {
        assert_eq!(
            terminal.output(&format!("{CONSUMER} --topic t --from-beginning")),
            "m0\nm1\nm2\n"
        );
        terminal.run("produce t m3\nuntil received console1 = 4");
        assert_eq!(terminal.output("^C"), "Processed a total of 4 messages\n");
        assert_eq!(terminal.session.state()["consumers"]["console1"]["received"][3], "m3");
    }
}

#[test]
fn without_from_beginning_it_says_why_nothing_comes() {
    for mut terminal in both() {
        let entry = terminal.run(&format!("{CONSUMER} --topic t"));
        assert_eq!(entry.output, "");
        assert_says(&entry.hints.join(" "), "It starts at the end of the log");
    }
}

#[test]
fn max_messages_commits_what_it_fetched_in_0_10_and_what_it_printed_in_3_9() {
    for (mut terminal, next) in both().into_iter().zip(["m9", "m2"]) {
        let line = format!(
            "{CONSUMER} --topic t --from-beginning --consumer-property group.id=g --max-messages"
        );
        assert_eq!(
            terminal.output(&format!("{line} 2")),
            "m0\nm1\nProcessed a total of 2 messages\n"
        );
        terminal.run("expect members g = 0\nproduce t m9");
        let entry = terminal.run(&format!("{line} 1"));
        assert_eq!(values(&entry.output), [next]);
        assert_says(&entry.hints.join(" "), "win over `--from-beginning`");
    }
}

#[test]
fn a_timeout_ends_it_with_an_error_line_and_status_0() {
    for (mut terminal, exception) in
        both().into_iter().zip(["ConsumerTimeoutException", "errors.TimeoutException"])
    {
        let output =
            terminal.output(&format!("{CONSUMER} --topic t --from-beginning --timeout-ms 8000"));
        assert_eq!(values(&output), ["m0", "m1", "m2"]);
        assert_says(&output, "ERROR Error processing message, terminating consumer process: ");
        assert_says(&output, &format!("{exception}\nProcessed a total of 3 messages\n"));
    }
}

#[test]
fn a_partition_is_read_from_an_offset_without_joining() {
    for mut terminal in both() {
        let line = format!("{CONSUMER} --topic t --partition 0");
        assert_eq!(
            values(&terminal.output(&format!("{line} --offset 1 --max-messages 2"))),
            ["m1", "m2"]
        );
        assert_eq!(
            values(&terminal.output(&format!("{line} --offset EARLIEST | head -n 1"))),
            ["m0"]
        );
        terminal
            .fails(&format!("{line} --offset -1"), "The provided offset value '-1' is incorrect.");
        terminal
            .fails(&format!("{line} --offset 1 --from-beginning"), "cannot be specified together");
        terminal.fails(
            &format!("{CONSUMER} --topic t --offset 1"),
            "The partition is required when offset is specified.",
        );
    }
}

#[test]
fn a_group_and_a_partition_go_together_only_in_0_10() {
    let line = format!("{CONSUMER} --topic t --consumer-property group.id=g");
    let mut terminal = old(THREE);
    terminal.run(&format!("{line}\n{line} --partition 0\nproduce t m3"));
    terminal.run(
        "until received console1 = m3 and received console2 = m3\nexpect members g = console1",
    );
    new(THREE).fails(
        &format!("{line} --partition 0"),
        "Options group and partition cannot be specified together.",
    );
}

#[test]
fn a_second_member_on_one_partition_is_told_that_one_is_idle() {
    let mut terminal = old(THREE);
    terminal.run("consumer a --topic t --group g\nuntil assigned a = 1");
    let entry = terminal.run(&format!("{CONSUMER} --topic t --consumer-property group.id=g"));
    assert_says(&entry.hints.join(" "), "so it is idle");
}

#[test]
fn a_pattern_takes_in_new_topics() {
    for mut terminal in both() {
        terminal.run("topic other\nproduce other x0");
        let soon = "--consumer-property metadata.max.age.ms=5000";
        assert_eq!(
            values(
                &terminal.output(&format!("{CONSUMER} --whitelist 't.*' --from-beginning {soon}"))
            ),
            ["m0", "m1", "m2"]
        );
        terminal.run("topic t2\nproduce t2 n0\nuntil received console1 = m0,m1,m2,n0 --within 20s");
    }
}

#[test]
fn the_old_consumer_registers_a_white_list_and_tidies_up_an_invented_group() {
    let mut terminal = old(THREE);
    let output = terminal.output(&format!("{OLD_CONSUMER} --topic t,t2 --from-beginning"));
    assert!(output.starts_with("Using the ConsoleConsumer with old consumer is deprecated"));
    assert_eq!(values(&output), ["m0", "m1", "m2"]);
    let tree = terminal.session.world().zookeeper().tree();
    let (_, registration) =
        tree.znodes().find(|(path, _)| path.contains("/ids/console-consumer-")).unwrap();
    assert_says(
        registration.data.as_deref().unwrap(),
        r#""subscription":{"t|t2":1},"pattern":"white_list""#,
    );
    terminal.run("topic t2\nproduce t2 n0\nuntil received console1 has n0 --within 5s\n^C");
    assert_eq!(terminal.session.world().zookeeper().tree().children("/consumers"), []);
}

#[test]
fn the_old_consumer_refuses_from_beginning_over_stored_offsets() {
    let mut terminal = old(THREE);
    let line = format!(
        "{OLD_CONSUMER} --topic t --consumer-property group.id=g --from-beginning --max-messages 2"
    );
    assert_eq!(values(&terminal.output(&line)), ["m0", "m1"]);
    terminal.run("expect committed g t-0 = 2");
    terminal.fails(&line, "Found previous offset information for this group g.");
    assert_eq!(
        values(&terminal.output(&format!("{line} --delete-consumer-offsets"))),
        ["m0", "m1"]
    );
    terminal.fails(
        "kafka-console-consumer.sh --zookeeper zk0:2181/elsewhere --topic t",
        "No brokers found in ZK.",
    );
}

#[test]
fn the_offsets_topic_can_be_read_with_its_formatter() {
    let commit = format!(
        "{THREE}\nconsumer c1 --topic t --group g --from-beginning\nuntil received c1 = 3\nstop c1"
    );
    let read = |class: &str| {
        format!(
            "{CONSUMER} --topic __consumer_offsets --from-beginning --formatter '{class}OffsetsMessageFormatter'"
        )
    };
    let (old_class, new_class) = (
        "kafka.coordinator.GroupMetadataManager$",
        "kafka.coordinator.group.GroupMetadataManager$",
    );
    assert_says(
        &old(&commit).output(&read(old_class)),
        "[g,t,0]::[OffsetMetadata[3,NO_METADATA],CommitTime 15",
    );
    let mut terminal = new(&commit);
    assert_says(
        &terminal.output(&read(new_class)),
        "[g,t,0]::OffsetAndMetadata(offset=3, leaderEpoch=Optional[0], metadata=, commitTimestamp=15",
    );
    assert_says(
        &terminal.output(&read("org.apache.kafka.tools.consumer.")),
        r#"{"key":{"version":1,"data":{"group":"g","topic":"t","partition":0}},"value":{"version":3,"data":{"offset":3,"#,
    );
    assert_says(&terminal.fails(&read(old_class), "ClassNotFoundException"), new_class);
}

#[test]
fn the_other_versions_flags_get_the_right_command() {
    let hints = new(THREE)
        .fails(&format!("{OLD_CONSUMER} --topic t"), "zookeeper is not a recognized option");
    assert_says(&hints, "Use: kafka-console-consumer.sh --bootstrap-server b0:9092 --topic t");
    let hints = old(THREE)
        .fails(&format!("{CONSUMER} --topic t --group g"), "group is not a recognized option");
    assert_says(&hints, "--consumer-property group.id=g");
    let hints = old(THREE).run(&format!("{CONSUMER} --topic t --property print.offset=true")).hints;
    assert_says(&hints.join(" "), "has no `print.offset` in Kafka 0.10");
}

#[test]
fn without_a_coordinator_it_says_so_and_lets_the_script_go_on() {
    let mut terminal = new("--brokers 1\ntopic t\nproduce t m0");
    let entry = terminal.run(&format!("{CONSUMER} --topic t --from-beginning"));
    assert_eq!(entry.output, "");
    assert_says(&entry.hints.join(" "), "offsets.topic.replication.factor");
}
