use crate::{assert_says, new, old};

const CREATE: &str = "kafka-topics.sh SERVER --create --topic t --replica-assignment 1:2,2:1 --config segment.ms=9000";

#[test]
fn describe_in_0_10() {
    let mut terminal = old("");
    assert_eq!(terminal.output(CREATE), "Created topic \"t\".\n");
    assert_eq!(
        terminal.output("kafka-topics.sh SERVER --describe"),
        "Topic:t\tPartitionCount:2\tReplicationFactor:2\tConfigs:segment.ms=9000\n\
         \tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1,2\tIsr: 1,2\n\
         \tTopic: t\tPartition: 1\tLeader: 2\tReplicas: 2,1\tIsr: 2,1\n"
    );
    assert_eq!(terminal.output("kafka-topics.sh SERVER --describe --topic u"), "");
}

#[test]
fn describe_in_3_9() {
    let mut terminal = new("");
    assert_eq!(terminal.output(CREATE), "Created topic t.\n");
    let output = terminal.output("kafka-topics.sh SERVER --describe --topic t");
    assert!(output.starts_with("Topic: t\tTopicId: "), "{output}");
    assert_says(
        &output,
        "\tPartitionCount: 2\tReplicationFactor: 2\tConfigs: segment.ms=9000\n\
         \tTopic: t\tPartition: 0\tLeader: 1\tReplicas: 1,2\tIsr: 1,2\tElr: N/A\tLastKnownElr: N/A\n",
    );
    terminal.fails("kafka-topics.sh SERVER --describe --topic u", "'Optional[u]' does not exist");
}

#[test]
fn filters_choose_partitions() {
    let setup = "\ntopic whole --assignment 0:1\ntopic thin --assignment 1:2 --config min.insync.replicas=2\ntopic dead --assignment 2\nstop b2\nwait 1s";
    let shown = |terminal: &mut crate::Terminal, filter: &str| {
        let output = terminal.output(&format!("kafka-topics.sh SERVER --describe --{filter}"));
        ["dead", "thin", "whole"].map(|topic| output.matches(topic).count())
    };
    for (mut terminal, nobody) in [(old(setup), "Leader: -1"), (new(setup), "Leader: none")] {
        assert_eq!(shown(&mut terminal, "unavailable-partitions"), [1, 0, 0]);
        assert_eq!(shown(&mut terminal, "under-replicated-partitions")[1..], [1, 0]);
        assert_eq!(shown(&mut terminal, "topics-with-overrides"), [0, 1, 0]);
        assert_says(&terminal.output("kafka-topics.sh SERVER --describe --topic dead"), nobody);
        assert_eq!(
            terminal.output("kafka-topics.sh SERVER --list --topic 'w.*,dead'"),
            "dead\nwhole\n"
        );
    }
    assert_eq!(shown(&mut new(setup), "under-min-isr-partitions"), [1, 1, 0]);
    assert_eq!(shown(&mut new(setup), "at-min-isr-partitions")[1..], [0, 0]);
}

#[test]
fn a_refused_topic_leaves_no_znode() {
    for (flags, in_old, in_new) in [
        (
            "--topic u --partitions 1 --replication-factor 4",
            "replication factor: 4 larger than available brokers: 3",
            "Replication factor: 4 larger than available brokers: 3.",
        ),
        (
            "--topic u --partitions 0 --replication-factor 1",
            "must be larger than 0",
            "must be greater than 0",
        ),
        (
            "--topic u --replica-assignment 0 --config colour=red",
            "Unknown Log configuration colour.",
            "Unknown topic config name: colour",
        ),
        ("--topic u --replica-assignment 0:0", "duplicate entries: 0", "duplicate entries: 0"),
        ("--topic u/v --replica-assignment 0", "is illegal", "Topic name is invalid"),
    ] {
        for (mut terminal, words) in [(old(""), in_old), (new(""), in_new)] {
            terminal.fails(&format!("kafka-topics.sh SERVER --create {flags}"), words);
            assert!(
                !terminal.has_znode("/brokers/topics/u") && !terminal.has_znode("/config/topics/u")
            );
        }
    }
}

#[test]
fn what_exists_and_what_does_not() {
    for (mut terminal, shrinking) in
        [(old(""), "can only be increased"), (new(""), "higher than the requested 1")]
    {
        terminal.run(CREATE);
        terminal.fails(CREATE, "Error while executing topic command : Topic 't' already exists.");
        assert_eq!(terminal.output(&format!("{CREATE} --if-not-exists")), "");
        terminal.fails("kafka-topics.sh SERVER --alter --topic t --partitions 1", shrinking);
        let hints = terminal.fails("kafka-topics.sh SERVER --delete --topic tt", "does not exist");
        assert_says(&hints, "Did you mean `t`?");
        assert_eq!(terminal.output("kafka-topics.sh SERVER --delete --topic tt --if-exists"), "");
    }
}

#[test]
fn counts_default_to_the_brokers_only_in_3_9() {
    let create = "kafka-topics.sh SERVER --create --topic t";
    old("").fails(create, "Missing required argument \"[partitions]\"");
    new("--set num.partitions=2 --set default.replication.factor=3")
        .run(&format!("{create}\nexpect isr t-1 = 0,1,2"));
}

#[test]
fn deletion_that_will_never_happen_says_so() {
    let delete = "topic t\nkafka-topics.sh SERVER --delete --topic t";
    let entry = old("").run(delete);
    assert!(entry.ok && entry.output.starts_with("Topic t is marked for deletion.\n"));
    assert_says(&entry.hints[0], "never be deleted");
    let mut willing = old("--set delete.topic.enable=true");
    assert_eq!(willing.run(delete).hints, [""; 0]);
    assert!(!willing.has_znode("/brokers/topics/t"));
    new("--set delete.topic.enable=false").fails(delete, "Topic deletion is disabled.");
}

#[test]
fn deletion_in_0_10_waits_for_every_replica() {
    let mut terminal = old("--set delete.topic.enable=true\ntopic t --assignment 1:2\nstop b2");
    let list = "kafka-topics.sh SERVER --list";
    terminal.run("kafka-topics.sh SERVER --delete --topic t");
    assert_eq!(terminal.output(list), "t - marked for deletion\n");
    terminal.run("start b2\nwait 1s");
    assert_eq!(terminal.output(list), "");
}

#[test]
fn racks_can_be_ignored_in_0_10() {
    let mut terminal = old("--racks a,b\nadd-broker b3");
    let create = "kafka-topics.sh SERVER --create --topic t --partitions 1 --replication-factor 2";
    terminal.fails(create, "Not all brokers have rack information.");
    terminal.output(&format!("{create} --disable-rack-aware"));
}

#[test]
fn mixed_racks_are_a_riddle_in_3_9() {
    let mut terminal = new("--racks a,b\nadd-broker b3");
    let hints = terminal.fails("kafka-topics.sh SERVER --create --topic t", "an unexpected error");
    assert_says(&hints, "broker.rack");
}

#[test]
fn describe_in_3_9_shows_what_a_topic_inherits() {
    let mut terminal = new("--set log.segment.delete.delay.ms=1000\ntopic t");
    let output = terminal.output("kafka-topics.sh SERVER --describe");
    assert_says(&output, "Configs: file.delete.delay.ms=1000\n");
}

#[test]
fn limits_hold() {
    for mut terminal in [old("\ntopic t"), new("\ntopic t")] {
        for line in [
            "kafka-topics.sh SERVER --create --topic u --partitions 2000000000 --replication-factor 3",
            "kafka-topics.sh SERVER --alter --topic t --partitions 5001",
        ] {
            terminal.refuses(line, "The limit is 5000 replicas");
        }
        let ids = vec!["0"; 5000].join(",");
        let line =
            format!(r#"zkCli.sh create /brokers/topics/u '{{"partitions":{{"0":[{ids}]}}}}'"#);
        terminal.refuses(&line, "The limit is 5000 replicas");
        assert_eq!(terminal.output("kafka-topics.sh SERVER --list"), "t\n");
        assert_eq!(terminal.session.world().partitions().len(), 1);
    }
}

#[test]
fn a_topic_can_be_described_by_its_id() {
    let mut terminal = new("\ntopic a\ntopic b");
    let by_name = terminal.output("kafka-topics.sh SERVER --describe --topic b");
    let id = &by_name.split_once("TopicId: ").unwrap().1[..22];
    assert_eq!(
        terminal.output(&format!("kafka-topics.sh SERVER --describe --topic-id={id}")),
        by_name
    );
}
