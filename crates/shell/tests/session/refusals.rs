//! A bad line names its cause and leaves the run as it was.

use tideline_shell::{MOST_SCRIPT_BYTES, Session, StopKind};

use crate::{assert_says, run};

#[track_caller]
fn assert_refused(session: &mut Session, line: &str, cause: &str) {
    let before = session.state();
    let stop = session.run(line).expect_err(line);
    assert_eq!(stop.kind, StopKind::Refused, "{stop}");
    assert_says(&stop.cause, cause);
    assert_eq!(session.state(), before, "{stop}");
}

#[test]
fn mistakes() {
    let mut session = run("topic t --replicas 2\nproducer p1 --topic t\nwait 2s");
    let mut untouched = session.clone();
    for (line, cause) in [
        ("topci u", "`topic`"),
        ("topic u --partitions 2.5", "whole number"),
        ("topic u --partition 2", "--partitions"),
        ("produce t 'open", "quote"),
        ("produce t a --acks 2", "0, 1, all"),
        ("produce t a --partition 1", "no partition 1"),
        ("produce t a --set retries=many", "retries"),
        ("produce t a --bootstrap zk0", "not a broker"),
        ("producer p1 --topic t", "already"),
        ("consumer b0 --topic t", "already"),
        ("consumer c1 --topic t --set heartbeat.interval.ms=60000", "session.timeout.ms"),
        ("add-broker b1", "already"),
        ("kill b3", "no node `b3`"),
        ("kill 1", "`b1`"),
        ("cut b1 b1", "two different nodes"),
        ("wipe p1", "not a broker"),
        ("wait 10", "unit"),
        ("until truncated b9", "no node `b9`"),
        ("cluster --zookeepers 2", "1, 3, 5"),
        ("cluster --truncation epoch", "3.9"),
        ("cluster --set num.partitions=x", "num.partitions"),
    ] {
        assert_refused(&mut session, line, cause);
    }
    for session in [&mut session, &mut untouched] {
        session.run("produce t a\nwait 5s").unwrap();
    }
    assert_eq!(session.state(), untouched.state());
}

#[test]
fn limits() {
    let mut session = run("topic t");
    for (line, limit) in [
        ("cluster --brokers 2000000000", "16 brokers"),
        ("topic u --partitions 2000000000", "5000 replicas"),
        ("topic u --partitions 2000 --replicas 3", "5000 replicas"),
        ("producer p1 --topic t --rate 1000.001", "1000 records a second"),
        ("wait 32d", "virtual time"),
        ("wait 99999999999999999999999d", "virtual time"),
        ("until lost = 1 --within 32d", "virtual time"),
        (&"#".repeat(MOST_SCRIPT_BYTES + 1), "1 MiB"),
    ] {
        assert_refused(&mut session, line, limit);
    }
}

#[test]
fn the_last_broker_and_client_within_the_limits_are_accepted() {
    let mut session = run("cluster --brokers 16\ntopic t");
    assert_refused(&mut session, "add-broker extra", "16 brokers");
    for number in 0..100 {
        session.run(&format!("producer p{number} --topic t")).unwrap();
    }
    assert_refused(&mut session, "consumer c1 --topic t", "100 clients");
}

#[test]
fn a_failed_check_gives_its_line_and_what_is_true_instead() {
    for check in ["expect leader t-0 = 2", "until leader t-0 = 2 --within 1s"] {
        let mut session = Session::default();
        let stop = session.run(&format!("topic t --assignment 1\n\n{check}\nkill b1")).unwrap_err();
        assert_eq!((stop.kind, stop.line), (StopKind::CheckFailed, Some(3)));
        assert_says(&stop.cause, "leader t-0 is 1");
        assert_eq!(session.state()["nodes"]["b1"]["state"], "up");
    }
}

#[test]
fn a_misspelt_partition_fails_a_negated_check_too() {
    let stop = run("topic orders").run("expect leader ordres-0 != 7").unwrap_err();
    assert_says(&stop.cause, "no partition ordres-0");
}
