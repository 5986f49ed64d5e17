//! The console producer and consumer in the shell: pipes, typed lines and Ctrl-C.

use tideline_session::Session;

use crate::{assert_says, new};

const PRODUCER: &str = "kafka-console-producer.sh SERVER --topic";
const CONSUMER: &str = "kafka-console-consumer.sh SERVER --from-beginning --topic";
const TOPICS: &str = "\ntopic t\ntopic u";

#[test]
fn head_ends_the_consumer_before_it() {
    let mut terminal = new(TOPICS);
    terminal.output(&format!("seq 20 | {PRODUCER} t"));
    assert_eq!(
        terminal.output(&format!("{CONSUMER} t 2> /dev/null | grep 1 | head -3")),
        "1\n10\n11\n"
    );
    assert_eq!(terminal.session.consoles(), []);
}

#[test]
fn a_consumer_goes_on_writing_to_its_file_or_pipe() {
    let mut terminal = new(TOPICS);
    terminal.run(&format!(
        "{CONSUMER} t | wc -l\nnohup {CONSUMER} t > out.txt &\nproduce t a b\nwait 1s"
    ));
    assert_eq!(terminal.output("cat out.txt"), "a\nb\n");
    assert_eq!(terminal.output("^C"), "Processed a total of 2 messages\n2\n");
    assert_says(&terminal.run("^C").hints[0], "in the foreground");
    terminal.run("^C console2\nexpect state console2 = down");
    terminal.refuses("^C console2", "Running: none");
    terminal.fails("start console2", "run its command again");
}

#[test]
fn an_endless_consumer_can_feed_a_producer() {
    let mut terminal = new(TOPICS);
    terminal.run(&format!("produce t a\n{CONSUMER} t | sed s/^/x/ | {PRODUCER} u\nproduce t b c\nuntil log u-0 = xa,xb,xc"));
    terminal.output("^C");
    assert_eq!(terminal.session.consoles(), []);
}

#[test]
fn beside_an_open_producer_a_line_is_a_record_unless_it_is_plainly_a_command() {
    let mut terminal = new(TOPICS);
    let records =
        ["cat and mouse", "stop the war", "it's 5 > 3", "#hashtag", "{\"a\": 1}", "订单，好", "ls"];
    terminal.run(&format!(
        "{PRODUCER} t\n{}\n\n# a remark\n>kill b1\nwait 1s\n$ ls\nls -l\n^C",
        records.join("\n")
    ));
    let state = terminal.session.state();
    let values =
        state["partitions"]["t-0"]["replicas"].as_object().unwrap().values().next().unwrap();
    assert_eq!(values["values"], serde_json::json!([&records[..], &["kill b1"]].concat()));

    let lines: Vec<_> = terminal.session.entries().iter().map(|entry| &*entry.line).collect();
    let mut again = Session::default();
    again.run(&lines.join("\n")).unwrap();
    assert_eq!(again.state()["digest"], state["digest"]);
}

#[test]
fn lines_go_to_the_newest_producer_unless_one_is_named() {
    let mut terminal = new(TOPICS);
    terminal.run(&format!("{PRODUCER} t\n{PRODUCER} u\na\nsend-line console1 b\n^C\nc"));
    terminal.run("expect log t-0 = b,c and log u-0 = a\npause console1");
    terminal.refuses("d", "console1 is paused");
    terminal.run("kill console1");
    terminal.refuses("hello", "There is no command `hello`");
}

#[test]
fn the_producer_gets_its_lines_back_when_a_newer_tool_ends() {
    let mut terminal = new(TOPICS);
    terminal.run(&format!(
        "kill -CONT b0; {PRODUCER} t\nzkCli.sh\ncreate /a\nquit\none\nzkCli.sh\n^C\ntwo\n^C\npwd"
    ));
    assert_eq!(terminal.session.entries().last().unwrap().output, "/\n");
    assert!(terminal.has_znode("/a"));
    terminal.run("expect log t-0 = one,two");
}
