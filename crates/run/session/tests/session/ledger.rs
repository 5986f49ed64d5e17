//! The ledger neither forgets a finding, nor misses or invents one, and keeps its cause.

use serde_json::Value;
use tideline_session::Session;

use crate::run;

const TIDY: &str = "cluster --profile 3.9 --set log.retention.check.interval.ms=5000";
const SERVER: &str = "--bootstrap-server b0:9092";
const EXPIRING: &str = "--config retention.ms=60000";
const COMPACTED: &str = "--config cleanup.policy=compact --config segment.ms=1000 --config min.cleanable.dirty.ratio=0.01";
/// b1 acknowledges m1 alone, and b2 takes over.
const LOSE_M1: &str =
    "cut b1 b2\nproduce t m1 --key k --acks 1\nkill b1\nuntil leader t-0 = 2\nwait 1s";
/// The answer comes too late, so the record is sent again.
const DOUBLE_M1: &str = "hold b1 any Produce
    produce t m1 --key k --acks 1 --async --set retries=1 --set request.timeout.ms=1000
    until duplicated = m1
    release
    wait 2s";

/// Each as `kind value cause`. There must be no violation.
fn findings(session: &Session) -> Vec<String> {
    let audit = &session.state()["audit"];
    assert_eq!(audit["violations"], Value::Array(Vec::new()));
    let brief =
        |found: &Value| ["kind", "value", "cause"].map(|it| found[it].as_str().unwrap()).join(" ");
    audit["findings"].as_array().unwrap().iter().map(brief).collect()
}

/// Ways in which a record leaves a log without being lost: the topic's settings, and what to do.
fn tidyings() -> [(&'static str, String); 6] {
    let delete = format!("kafka-topics.sh {SERVER} --delete --topic t\nwait 1s");
    let offsets = r#"{"version":1,"partitions":[{"topic":"t","partition":0,"offset":-1}]}"#;
    let plan = r#"{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[0]}]}"#;
    [
        (EXPIRING, "produce t m2\nuntil log t-0 = none --within 3m".into()),
        (
            COMPACTED,
            "produce t m2 m3 --key k\nwait 2s\nproduce t m4 --key k\nuntil log t-0 = m3,m4".into(),
        ),
        (
            "",
            format!(
                "produce t m2\necho '{offsets}' > d.json\nkafka-delete-records.sh {SERVER} --offset-json-file d.json\nuntil log t-0 = none"
            ),
        ),
        ("", delete.clone()),
        ("", format!("{delete}\ntopic t --assignment 0\nproduce t m2")),
        (
            EXPIRING,
            format!(
                "produce t m2\nuntil log t-0 = none --within 3m\necho '{plan}' > p.json\nkafka-reassign-partitions.sh {SERVER} --reassignment-json-file p.json --execute\nuntil ar t-0 = 0\nwait 1s"
            ),
        ),
    ]
}

#[test]
fn a_loss_outlives_whatever_tidies_its_offset() {
    for (config, tidy) in tidyings() {
        let script = format!(
            "{TIDY}\ntopic t --assignment 1:2 {config}\n{LOSE_M1}\nheal\nstart b1\nwait 2s\n{tidy}"
        );
        assert_eq!(findings(&run(&script)), ["lost m1 acknowledged-before-replication"], "{tidy}");
    }
}

#[test]
fn a_duplicate_outlives_whatever_tidies_its_offset() {
    for (config, tidy) in tidyings() {
        let script = format!("{TIDY}\ntopic t --assignment 1:2 {config}\n{DOUBLE_M1}\n{tidy}");
        assert_eq!(findings(&run(&script)), ["duplicated m1 producer-retry"], "{tidy}");
    }
}

#[test]
fn a_skip_outlives_whatever_tidies_its_offset() {
    for (config, tidy) in tidyings() {
        let script = format!(
            "{TIDY}\ntopic t --assignment 1:2 {config}\nconsumer c --topic t --group g\nproduce t m1 --key k --acks 0\nuntil skipped = m1\nstop c\n{tidy}"
        );
        assert_eq!(findings(&run(&script)), ["skipped m1 no-committed-offset"], "{tidy}");
    }
}

#[test]
fn a_divergence_outlives_retention_and_a_crash_and_ends_with_a_wipe() {
    let trace = include_str!("../scripts/traces/d-divergence.tide");
    run(&format!(
        "{trace}
        kafka-configs.sh --zookeeper zk0:2181 --alter --entity-type topics --entity-name t --add-config retention.ms=1000
        until log t-0 b1 = none and log t-0 b2 = none --within 11m
        expect diverged = 1
        stop b1
        expect diverged = 1
        wipe b1
        expect diverged = 0"
    ));
}

#[test]
fn a_loss_is_seen_below_where_the_cleaner_has_been() {
    let session = run(&format!(
        "{TIDY}\ntopic t --assignment 1:2 {COMPACTED} --config unclean.leader.election.enable=true
        stop b2
        produce t old new --key a
        wait 2s
        produce t last --key b
        until log t-0 = new,last
        stop b1
        start b2
        until leader t-0 = 2"
    ));
    assert_eq!(findings(&session), ["lost new unclean-election", "lost last unclean-election"]);
}

#[test]
fn a_loss_is_seen_at_an_offset_that_retention_had_passed() {
    let session = run(&format!(
        "{TIDY}\ntopic t --assignment 1 {EXPIRING}
        produce t a b c
        until log t-0 = none --within 3m
        stop b1\nwipe b1\nstart b1\nuntil leader t-0 = 1\nwait 1s
        expect lost = 0
        produce t d
        poweroff b1"
    ));
    assert_eq!(findings(&session), ["lost d disk-loss"]);
}

#[test]
fn the_record_that_creates_its_topic_can_be_lost() {
    let session = run("cluster --brokers 1\nproduce t first\npoweroff b0");
    assert_eq!(findings(&session), ["lost first disk-loss"]);
}

#[test]
fn a_loss_stays_while_there_is_no_leader() {
    run(&format!(
        "{TIDY}\ntopic t --assignment 1:2\n{LOSE_M1}\nstop b2\nuntil leader t-0 = none\nexpect lost = m1"
    ));
}

#[test]
fn a_loss_keeps_its_cause_when_the_old_leader_truncates() {
    let session = run(&format!(
        "cluster\ntopic t --assignment 1:2\n{LOSE_M1}\nheal\nstart b1\nuntil truncated b1\nuntil isr t-0 = 1,2\nstop b2\nuntil leader t-0 = 1"
    ));
    assert_eq!(findings(&session), ["lost m1 acknowledged-before-replication"]);
}

#[test]
fn an_earlier_unclean_election_is_not_blamed_for_a_later_loss() {
    let session = run(&format!(
        "cluster\ntopic t --assignment 2:1\nstop b1\nstop b2\nstart b1\nuntil leader t-0 = 1\nstart b2\nuntil isr t-0 = 1,2\n{LOSE_M1}"
    ));
    assert_eq!(findings(&session), ["lost m1 acknowledged-before-replication"]);
}

#[test]
fn a_broker_started_on_another_directory_is_no_bug_in_tideline() {
    let mut session = run(
        "cluster\ntopic t --assignment 1\nproduce t tea\nstop b1\nset b1 log.dirs=/data\nstart b1\nuntil leader t-0 = 1",
    );
    assert_eq!(findings(&session), ["lost tea other-log-directory"]);
    session
        .run("stop b1\nset b1 log.dirs=/tmp/kafka-logs\nstart b1\nuntil leader t-0 = 1")
        .unwrap();
    assert_eq!(findings(&session), [""; 0]);
}

/// It looks after every step, so a loss that comes and goes shows too.
#[track_caller]
fn loses_nothing_at_any_moment(set_up: &str, then: &str) {
    let mut session = run(set_up);
    for line in Session::read(then).unwrap() {
        session.begin(&line).unwrap();
        loop {
            assert_eq!(session.world().findings().lost.len(), 0, "at {}", session.world().now());
            if session.running().is_none() {
                break;
            }
            session.step(tideline_base::Time(u64::MAX));
        }
    }
    assert_eq!(findings(&session), [""; 0]);
}

#[test]
fn a_leader_that_is_written_out_of_its_ar_by_hand_has_lost_nothing() {
    loses_nothing_at_any_moment(
        "cluster --profile 3.9\ntopic t --assignment 1:2\nproduce t tea",
        r#"zkCli.sh set /brokers/topics/t '{"version":1,"partitions":{"0":[2]}}'
        wait 1s
        expect leader t-0 = 1"#,
    );
}

#[test]
fn a_leaders_power_cut_loses_nothing_that_its_followers_have() {
    loses_nothing_at_any_moment(
        "cluster --profile 3.9\ntopic t --assignment 1:2\nproduce t tea",
        "poweroff b1\nuntil leader t-0 = 2\nwait 1s",
    );
}

#[test]
fn a_state_znode_that_nobody_reads_loses_nothing() {
    loses_nothing_at_any_moment(
        "cluster\ntopic t --assignment 1\nproduce t tea",
        r#"zkCli.sh set /brokers/topics/t/partitions/0/state '{"controller_epoch":1,"leader":2,"version":1,"leader_epoch":5,"isr":[2]}'
        wait 1s"#,
    );
}

#[test]
fn settings_that_cannot_be_read_lose_nothing() {
    loses_nothing_at_any_moment(
        "cluster\ntopic t --assignment 1\nproduce t tea\nsync b1",
        "ssh b1 'echo num.partitions=many >> config/server.properties'\npoweroff b1\nwait 10s",
    );
}

#[test]
fn asking_after_every_step_takes_little_longer_than_waiting() {
    let set_up = format!(
        "cluster\ntopic t --assignment 1:2\nconsumer c --topic t\n{LOSE_M1}\nproducer p --topic t --rate 10"
    );
    let seconds = |line: &str| {
        let mut session = run(&set_up);
        #[expect(clippy::disallowed_methods, reason = "it is the real time that is in question")]
        let start = std::time::Instant::now();
        let _ = session.run(line);
        assert!(session.world().acknowledged() > 2900);
        start.elapsed()
    };
    let all = "lost has x and duplicated > 0 and reordered = a,b and skipped > 0 and redelivered > 0 and diverged > 0 and causes has seek";
    let (waiting, asking) = (seconds("wait 300s"), seconds(&format!("until {all} --within 300s")));
    assert!(asking < 10 * waiting, "{asking:?} against {waiting:?}");
}

#[test]
fn a_loss_keeps_its_cause_when_a_deposed_leader_gets_the_record_late() {
    let mut session = run("cluster --profile 3.9 --brokers 2 --zookeepers 1 --seed 1633
topic t --partitions 3 --replicas 2 --config segment.bytes=2000
producer p1 --topic t --rate 0.3 --acks all --set retries=100 --set request.timeout.ms=3000
wait 7s
isolate b0
wait 23s
poweroff --torn b1
expect lost has p1-3
heal
wait 40s
expect log t-0 b0 has p1-3 and lost has p1-3");
    session.run("start b1\nwait 20s\nexpect lost has p1-3 and causes = disk-loss").unwrap();
}
