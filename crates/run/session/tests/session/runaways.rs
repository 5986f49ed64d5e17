//! A command that multiplies its input, or takes its square, is stopped before it has done so.

use std::time::{Duration, Instant};

use tideline_base::join;
use tideline_session::{Budgets, Session};

use crate::{assert_says, assert_stops, run};

const OUTPUT: &str = "16 MiB of output from one command";
const AT_ONCE: &str = "budget for work allows at once";
const WORK: &str = "past its budget for work";

fn output_of(session: &mut Session, line: &str) -> String {
    session.run(line).unwrap();
    session.entries().last().unwrap().output.clone()
}

/// Commands get about 10 ms, which keeps a test of the refusal quick.
fn with_little_work(session: &Session) -> Session {
    let mut session = session.clone();
    session.set_budgets(Budgets { work: session.work_done() + 500_000_000, ..Budgets::default() });
    session
}

#[test]
fn too_much_output_stops_the_script_and_the_rest_of_its_pipe() {
    let wide = "x".repeat(10_000);
    let set_up = run(&format!("topic t\necho {wide} > a\nproduce t a b c"));
    for line in [
        format!("sed 's/.*/{}/' a", "&".repeat(2000)),
        format!("sed 's/x/{wide}/g' a"),
        format!("cp a {0}; grep -o x{1}", &wide[..200], format!(" {}", &wide[..200]).repeat(9)),
        format!("cat{}", " a".repeat(2000)),
        format!("printf {wide}%s{}", " 1".repeat(2000)),
        format!("seq -s {wide} 2000"),
        "seq 9000000000".into(),
        format!("seq -f {wide}%g 2000"),
    ] {
        let mut session = set_up.clone();
        let script = format!("{line} | wc -c > count; echo on > on\necho on > on");
        assert_stops(&mut session, &script, OUTPUT);
        assert_eq!(output_of(&mut session, "cat count on 2> /dev/null"), "", "{line:.30}");
    }
}

#[test]
fn a_tool_s_output_has_the_same_limit_unless_head_takes_only_its_start() {
    let mut session = run(&format!("topic t --assignment 0\nproduce t {}", "x".repeat(100_000)));
    let files = ["/tmp/kafka-logs/t-0/00000000000000000000.log"; 170].join(",");
    let dump =
        format!("kafka-run-class.sh kafka.tools.DumpLogSegments --print-data-log --files {files}");
    assert_stops(&mut session, &format!("{dump} > /dev/null"), OUTPUT);
    assert_says(&output_of(&mut session, &format!("{dump} | head -1")), "Dumping");

    session
        .run("topic u\nseq 200 | kafka-console-producer.sh --broker-list b0:9092 --topic u")
        .unwrap();
    let consumer = format!(
        "kafka-console-consumer.sh --bootstrap-server b0:9092 --topic u --partition 0 --from-beginning --property line.separator={}",
        "-".repeat(100_000)
    );
    assert_stops(&mut session, &format!("{consumer} > /dev/null"), OUTPUT);
    assert_eq!(session.consoles(), []);
}

#[test]
fn work_that_would_take_minutes_is_refused_before_it_is_done() {
    let mut session = run("topic t\nseq -s '' 10000 > digits");
    for line in [
        "grep -E '(.{100}){90}x' digits".to_owned(),
        format!("produce t --burst --key {}{}", "k".repeat(100_000), " a".repeat(5000)),
    ] {
        let before = session.work_done();
        assert_stops(&mut session, &line, AT_ONCE);
        assert!(session.work_done() - before < 1_000_000_000);
    }
}

#[test]
fn every_program_draws_on_the_budget_for_work() {
    let topics = join((0..20).map(|n| format!("topic {}{n}", "t".repeat(200))), "\n");
    let session = run(&format!(
        "{topics}\ntopic t --assignment 1\nseq -s '' 2000 > digits\nmkdir d\nstop b1"
    ));
    let wide = "(t*){100}";
    for line in [
        "grep -oE '.*x|1' digits".to_owned(),
        "sed -E 's/.*x|1/y/g' digits".into(),
        "seq -f '' -s '' 1000000".into(),
        format!("wc{}", " digits".repeat(2000)),
        format!("ls -d {}*", "*/../".repeat(12)),
        format!("ls -R{}", " /".repeat(1000)),
        format!("tree{}", " /".repeat(1000)),
        format!("cp{} d", " digits".repeat(2000)),
        format!("ssh b1 rm -f{}", " /tmp/kafka-logs/t-0/*.log".repeat(1000)),
        "wc < digits; ".repeat(1000),
        format!("kafka-topics.sh --zookeeper zk0:2181 --list --topic '{}'", wide.repeat(9)),
    ] {
        let mut session = with_little_work(&session);
        let script = if line.starts_with("kafka") { format!("{line}\n").repeat(20) } else { line };
        assert_stops(&mut session, &script, WORK);
    }
}

#[test]
fn a_long_line_with_many_matches_is_no_runaway() {
    let mut session = run("seq -s , 2000 > list");
    session.set_budgets(Budgets { work: 5_000_000_000, ..Budgets::default() });
    assert_eq!(output_of(&mut session, r"sed 's/,/\n/g' list | tail -1"), "2000\n");
    assert_eq!(output_of(&mut session, "grep -oE '[0-9]+,' list | wc -l"), "1999\n");
}

#[test]
fn the_limit_on_files_stops_the_script_whoever_makes_them() {
    let mut session = run("mkdir a\necho x > a/f");
    let doubling = join((0..15).map(|n| format!("cp -r a b\ncp -r b a/{n}\nrm -r b")), "\n");
    assert_stops(&mut session, &format!("{doubling}\ncp -r a b\necho on > on"), "50000 files");
    assert_says(&output_of(&mut session, "cat on"), "No such file");
}

#[test]
fn a_broker_s_settings_are_bounded_by_every_route() {
    let long = "x".repeat(70_000);
    for line in [
        format!("set b0 a={long}"),
        format!("echo a={long} >> config/server.properties"),
        format!("echo a={long} > f; cp f config/server.properties"),
        format!("echo a={long} > f; kafka-server-start.sh f"),
        format!("sed -i 's/^/{long}/' config/server.properties"),
    ] {
        let mut session = run("stop b0");
        assert_stops(&mut session, &line, "64 KiB of settings");
        session.run("start b0\nexpect registered b0").unwrap();
    }
}

#[test]
fn what_the_terminal_holds_outlasts_a_cluster() {
    let mut session = run("pwd");
    let memory = session.usage().memory + 1_000_000;
    session.set_budgets(Budgets { memory, ..Budgets::default() });
    let wide = format!("cluster\nseq -s {} 100\n", "x".repeat(1000));
    for script in [wide.repeat(11), "help\n".repeat(1000)] {
        assert_stops(&mut session.clone(), &script, "budget for memory");
    }
}

/// The least of several tries, which a busy machine hardly changes.
#[expect(clippy::disallowed_methods, reason = "comparisons inside a node show in no count")]
fn time_of(session: &Session, script: &str) -> Duration {
    let once = |_| {
        let (mut session, began) = (session.clone(), Instant::now());
        session.run(script).unwrap();
        began.elapsed()
    };
    (0..7).map(once).min().unwrap()
}

fn topics(numbers: std::ops::Range<u32>) -> String {
    join(numbers.map(|n| format!("topic t{n}")), "\n")
}

#[test]
fn the_thousandth_topic_takes_about_as_long_as_the_first() {
    let time_of_more = |set_up: &str| time_of(&run(set_up), &topics(5000..5010));
    let (first, last) = (time_of_more("pwd"), time_of_more(&topics(0..1000)));
    assert!(last < 5 * first, "{last:?} against {first:?}");
}

#[test]
fn holds_do_not_pile_up() {
    let clients = (0..11).map(|n| format!("producer p{n} --topic t"));
    let holds = (0..100).map(|n| format!("hold p{} b{}", n / 10, n % 10));
    let set_up = ["cluster --brokers 10".to_owned(), "topic t".to_owned()];
    let mut session = run(&join(set_up.into_iter().chain(clients).chain(holds), "\n"));
    session.run("hold p0 b0").unwrap();
    let refusal = session.run("hold p10 b0").unwrap_err().cause;
    assert_eq!(refusal, "The limit is 100 holds. `release` ends them.");
}
