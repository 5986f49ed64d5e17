use crate::{Terminal, assert_says, new, old};

const GROUPS: &str = "kafka-consumer-groups.sh --bootstrap-server b0:9092";
const RESET: &str =
    "kafka-consumer-groups.sh SERVER --reset-offsets --group g1 --topic orders --execute";
const READ_BY_G1: &str = "
    topic orders --assignment 0
    produce orders m0 m1
    wait 1h
    produce orders m2
    consumer c1 --topic orders --group g1 --from-beginning
    until committed g1 orders-0 = 3";

/// The first `count` cells of each row of the last table.
fn rows(terminal: &mut Terminal, command: &str, count: usize) -> Vec<String> {
    let output = terminal.output(command);
    let table = output.rsplit("\n\n").next().unwrap().trim_start().lines().skip(1);
    table.map(|row| row.split_whitespace().take(count).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn groups_are_listed_from_every_coordinator() {
    let names = ["a", "b", "c", "d"];
    let consumers =
        names.map(|name| format!("consumer c{name} --topic t --group {name}\n")).concat();
    for start in [old, new] {
        let mut terminal = start(&format!("\ntopic t\n{consumers}wait 10s"));
        assert!(terminal.output(&format!("{GROUPS} --list")).ends_with("a\nb\nc\nd\n"));
    }
}

#[test]
fn members_with_more_partitions_come_first_and_the_idle_last() {
    let mut terminal = old("
        topic x
        topic y --partitions 2
        consumer c1 --topic x --group g1
        consumer c2 --topic x --group g1
        consumer c3 --topic y --group g1
        wait 20s");
    assert_eq!(
        rows(&mut terminal, &format!("{GROUPS} --describe --group g1"), 2),
        ["y 0", "y 1", "x 0", "- -"]
    );
}

#[test]
fn an_old_consumers_lag_is_read_from_zookeeper() {
    let mut terminal = old("
        topic orders
        produce orders m0
        consumer c1 --topic orders --group g1 --zookeeper --from-beginning
        until committed g1 orders-0 = 1 --within 2m
        produce orders m1 m2");
    let described = rows(&mut terminal, "kafka-consumer-groups.sh SERVER --describe --group g1", 6);
    assert_says(&described[0], "orders 0 1 3 2 g1_c1");
    let elsewhere = terminal.run(&format!("{GROUPS} --describe --group g1"));
    assert_says(&elsewhere.hints[0], "--zookeeper");
    assert_says(
        &terminal.output("kafka-consumer-groups.sh SERVER --delete --group g1"),
        "still active",
    );
    terminal.run("stop c1\nkafka-consumer-groups.sh SERVER --delete --group g1");
    assert!(!terminal.has_znode("/consumers/g1"));
}

#[test]
fn it_follows_a_coordinator_that_fails_over() {
    let mut terminal = new(READ_BY_G1);
    let state = rows(&mut terminal, &format!("{GROUPS} --describe --group g1 --state"), 2);
    let coordinator = &state[0]["g1 ".len()..][..2];
    let describe =
        "kafka-consumer-groups.sh --bootstrap-server b0:9092,b1:9092 --describe --group g1 --state";
    let hasty = terminal.run(&format!("kill {coordinator}\n{describe}"));
    assert_says(&hasty.output, "TimeoutException");
    assert_ne!(rows(&mut terminal, &format!("{describe} --timeout 30000"), 2), state);
}

#[test]
fn a_reset_by_time_goes_to_the_first_record_since() {
    let mut terminal = new(&format!("{READ_BY_G1}\nstop c1"));
    for (scenario, offset) in [
        ("--to-datetime 2017-07-14T03:00:00.000", 2),
        ("--to-datetime 2017-07-14T03:00:00.000+01:00", 0),
        ("--by-duration PT30M", 2),
        ("--by-duration PT2H", 0),
        ("--by-duration PT1S", 3),
    ] {
        terminal.run(&format!("{RESET} {scenario}\nexpect committed g1 orders-0 = {offset}"));
    }
}

#[test]
fn records_read_again_after_a_reset_are_blamed_on_it() {
    new(READ_BY_G1).run(&format!(
        "stop c1\n{RESET} --shift-by -1\nconsumer c2 --topic orders --group g1
        until received c2 = m2\nexpect causes = offset-edited"
    ));
}

#[test]
fn a_dry_run_commits_nothing_and_its_export_can_be_executed() {
    let plain = "kafka-consumer-groups.sh SERVER --reset-offsets --group g1";
    new(READ_BY_G1).run(&format!(
        "stop c1\n{plain} --all-topics --to-offset 1 --dry-run --export > plan.csv
        expect committed g1 orders-0 = 3
        {plain} --from-file plan.csv --execute
        expect committed g1 orders-0 = 1"
    ));
}

#[test]
fn each_row_of_a_reset_has_a_line_of_its_own() {
    let mut terminal = new("\ntopic orders --partitions 2");
    assert_eq!(
        rows(&mut terminal, &format!("{RESET} --to-earliest"), 9),
        ["g1 orders 0 0", "g1 orders 1 0"]
    );
}

#[test]
fn a_flag_that_the_action_ignores_gets_a_hint() {
    let entry = new(READ_BY_G1).run(&format!("{GROUPS} --delete --group g1 --dry-run"));
    assert_says(&entry.hints[0], "`--dry-run` has no effect without `--reset-offsets`");
}
