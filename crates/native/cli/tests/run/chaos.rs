use crate::{assert_says, run, tideline};

#[test]
fn what_kafka_permits_is_counted_with_status_0() {
    let ran = tideline(&["chaos", "--seeds", "0..4"], "");
    assert_eq!(ran.status, 0, "{}", ran.stdout);
    assert_says(&ran.stdout, "# 4 seed(s), ");
    assert_says(&ran.stdout, "# lost         acknowledged-before-replication");
}

#[test]
fn a_violation_gives_status_1_and_a_script_that_only_the_bug_fails() {
    let ran = tideline(&["chaos", "--seeds", "2..3", "--plant", "PartitionIsAssignedTwice"], "");
    assert_eq!(ran.status, 1);
    assert_says(&ran.stdout, "# Seed 2 violates auditor: ");
    assert_says(&ran.stdout, "\ncluster --profile 3.9 ");
    assert_eq!(run(&["-"], &ran.stdout).status, 0);
}

#[test]
fn seeds_that_are_no_range_are_refused() {
    for (seeds, cause) in [("5..5", "has no seed"), ("a..b", "`a` is not a whole number")] {
        let ran = tideline(&["chaos", "--seeds", seeds], "");
        assert_eq!(ran.status, 2);
        assert_says(&ran.stderr, cause);
    }
}
