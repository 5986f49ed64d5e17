//! A bad line names its cause and leaves the run as it was.

use tideline_session::{Session, StopKind};

use crate::{assert_refused, assert_says, run};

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
