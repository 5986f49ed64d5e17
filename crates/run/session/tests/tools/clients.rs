//! Tideline's own `topic`, `produce`, `producer` and `consumer`, where they meet trouble.

use crate::{assert_says, new, old};

#[test]
fn a_compacted_topic_wants_keys() {
    let setup = "\ntopic t --config cleanup.policy=compact";
    assert_says(&old(setup).fails("produce t a", "CORRUPT_MESSAGE"), "--key");
    assert_says(&new(setup).fails("produce t a", "INVALID_RECORD"), "--key");
}

#[test]
fn a_consumer_stops_at_a_damaged_record() {
    let setup = "\ntopic t --assignment 1\nproduce t tea rye\nstop b1\ncorrupt b1 t-0\nstart b1";
    for mut terminal in [old(setup), new(setup)] {
        let entry = terminal.run("consumer c1 --topic t --from-beginning\nuntil state c1 = down");
        assert_says(&entry.hints[0], "for partition t-0 at offset 1 is invalid");
        terminal.run("consumer c2 --topic t --from-beginning --set check.crcs=false\nwait 10s");
        terminal.run("expect received c1 = tea and received c2 = tea,ryE");
    }
}

#[test]
fn a_batch_in_flight_expires() {
    let mut terminal = new("\ntopic t --assignment 0:1\nproduce t a\npause b1");
    let line = "produce t b --set request.timeout.ms=4000 --set delivery.timeout.ms=5000";
    terminal.fails(line, "Expiring 1 record(s) for t-0:5000 ms has passed since batch creation");
}

#[test]
fn a_standing_client_needs_a_legal_topic() {
    old("").refuses("consumer c1 --topic a/b", "illegal");
    new("").refuses("producer p1 --topic a/b", "Topic name is invalid");
}

#[test]
fn a_failed_topic_names_the_cause() {
    for mut terminal in [old(""), new("")] {
        let hints = terminal.run("topic t --assignment 7").hints.join("\n");
        assert_says(&hints, "cannot get a leader");
        assert_says(&terminal.fails("kill zk\ntopic u", "Timed out"), "no quorum");
    }
}
