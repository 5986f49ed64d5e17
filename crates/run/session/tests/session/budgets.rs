//! Whatever multiplies its input or piles up state runs into a budget.

use tideline_base::{Millis, join};
use tideline_session::{Budgets, Session};

use crate::{assert_stops, run};

const BUSY: &str = "topic t --replicas 2\nproducer p --topic t --rate 20\nwait 1s";

/// With this much more of each budget than it has taken.
fn with_room(script: &str, work: u64, memory: u64) -> Session {
    let mut session = run(script);
    let used = session.usage();
    session.set_budgets(Budgets { work: used.work + work, memory: used.memory + memory });
    session
}

#[test]
fn a_run_stops_when_its_work_is_used_up_and_a_new_cluster_brings_none_back() {
    let mut session = with_room(BUSY, 5_000_000, 1 << 30);
    assert_stops(&mut session, "wait 1d", "past its budget for work");
    assert!(session.world().now().0 < 60_000);
    for line in ["wait 1s", "cluster", "pwd"] {
        assert_stops(&mut session, line, "past its budget for work");
    }
}

#[test]
fn a_condition_pays_for_each_log_that_it_reads() {
    let mut session = with_room(BUSY, 1_000_000, 1 << 30);
    session.run("expect log t-0 has p-1").unwrap();
    let many = format!("expect{} lost = 0", " log t-0 has p-1 and".repeat(1000));
    assert_stops(&mut session, &many, "past its budget for work");
}

#[test]
fn pacing_and_copying_change_neither_the_count_nor_where_it_runs_out() {
    let script =
        "break received p has x\nseq 50 | grep 1 > f; sleep 1\nuntil log t-0 has x --within 1d";
    let mut straight = with_room(BUSY, 100_000_000, 1 << 30);
    let mut paced = straight.clone();
    assert_stops(&mut straight, script, "budget for work");
    for line in Session::read(script).unwrap() {
        paced.begin(&line).unwrap();
        while paced.running().is_some() {
            if !paced.step(paced.world().now() + Millis(7))
                && paced.world().now().0.is_multiple_of(50)
            {
                paced.state();
                paced = paced.clone();
            }
        }
    }
    assert_eq!((paced.usage(), paced.state()), (straight.usage(), straight.state()));
}

#[test]
fn an_until_that_is_cut_short_has_cost_what_its_wait_will() {
    let mut session = run(BUSY);
    session.begin(&Session::read("until log t-0 has x").unwrap()[0]).unwrap();
    let limit = session.world().now() + Millis(1000);
    while session.step(limit) {}
    assert!(session.interrupt());
    session.write_down_idle_time();
    let replayed = run(&join(session.entries().iter().map(|entry| &entry.line), "\n"));
    assert_eq!(replayed.usage(), session.usage());
}

#[test]
fn what_piles_up_in_the_world_counts_as_memory() {
    let segments = "topic t --config segment.bytes=50\nproducer p --topic t --rate 20";
    let unread = "topic t --assignment 0\nconsumer c --topic t --group g\nwait 5s\nhold any b0";
    let znodes = format!("zkCli.sh <<END\n{}END", "create -s /n\n".repeat(400));
    for (set_up, line) in [(segments, "wait 5s"), (unread, "wait 1d"), ("pwd", &znodes)] {
        assert_stops(&mut with_room(set_up, 1 << 40, 100_000), line, "budget for memory");
    }
}
