//! Exit statuses, and what is printed with each.

use crate::{assert_says, run};

#[test]
fn a_failure_that_is_kafkas_own_exits_with_0() {
    let ran = run(&["-"], "kill b1\nstart b1\ntopic t");
    assert_eq!((ran.status, &*ran.stderr), (0, ""));
    for words in ["> start b1\n", "already registered", "\nhint: ", "Created topic"] {
        assert_says(&ran.stdout, words);
    }
}

#[test]
fn a_failed_check_exits_with_1() {
    for check in ["expect controller = 1", "until controller = 1 --within 1s"] {
        let ran = run(&["-"], format!("# b0 starts first.\n{check}\nkill b2"));
        assert_eq!(ran.status, 1);
        assert_says(&ran.stderr, "line 2");
        assert_says(&ran.stderr, "controller is 0");
        assert!(!ran.stdout.contains("kill b2"));
    }
}

#[test]
fn a_bad_line_exits_with_2_and_json_gives_the_state_so_far() {
    for (line, cause) in [("topic t --partitions 2.5", "2.5"), ("wait 365d", "limit")] {
        let ran = run(&["-", "--json"], format!("kill b1\n{line}\nkill b2"));
        assert_eq!(ran.status, 2);
        assert_says(&ran.stderr, "line 2");
        assert_says(&ran.stderr, cause);
        let state = ran.json();
        assert_eq!(state["commands"].as_array().unwrap().len(), 1);
        assert_eq!(state["nodes"]["b1"]["state"], "down");
        assert_eq!(state["nodes"]["b2"]["state"], "up");
    }
}

#[test]
fn a_lost_record_is_explained_and_is_no_failure() {
    let ran = run(&["-"], "topic t --assignment 1\nproduce t m0\npoweroff b1");
    assert_eq!(ran.status, 0);
    assert_says(&ran.stdout, "1 acknowledged, 1 lost");
    assert_says(&ran.stdout, "m0 (t-0, offset 0) is lost because a disk");
}

#[test]
fn events_are_told_only_when_asked_for() {
    assert_says(&run(&["-", "--events"], "kill b1").stdout, "b1 is killed");
    assert!(!run(&["-"], "kill b1").stdout.contains("b1 is killed"));
}
