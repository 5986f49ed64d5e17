//! A run is its script: links, rewinding and replay all depend on that.

use tideline_base::{Millis, join};
use tideline_session::Session;

use crate::{PROFILES, run};

const FAULTS: &str = "kill b0\nwait 25s\nstart b0\npoweroff b1 --torn\nwait 10s";

fn busy_cluster(profile: &str, seed: u64) -> Session {
    run(&format!(
        "cluster --profile {profile} --seed {seed} --set offsets.topic.num.partitions=2
         topic t --partitions 3 --replicas 2
         producer p1 --topic t --rate 5
         consumer c1 --topic t --group g
         wait 5s"
    ))
}

fn digest(session: &Session) -> String {
    session.state()["digest"].to_string()
}

fn after_faults(mut session: Session) -> String {
    session.run(FAULTS).unwrap();
    digest(&session)
}

fn step_for(session: &mut Session, span: Millis) {
    let limit = session.world().now() + span;
    while session.step(limit) {}
}

#[track_caller]
fn assert_replays(mut session: Session) {
    session.write_down_idle_time();
    let script = join(session.entries().iter().map(|entry| &entry.line), "\n");
    let replayed = run(&script);
    assert_eq!(digest(&replayed), digest(&session), "{script}");
    assert_eq!(after_faults(replayed), after_faults(session), "{script}");
}

#[test]
fn the_seed_alone_decides() {
    for profile in PROFILES {
        let [one, again, other] = [1, 1, 2].map(|seed| after_faults(busy_cluster(profile, seed)));
        assert_eq!(one, again);
        assert_ne!(one, other);
    }
}

#[test]
fn a_clone_goes_on_as_the_original_does_and_leaves_it_alone() {
    for profile in PROFILES {
        let original = busy_cluster(profile, 1);
        let before = digest(&original);
        let of_clone = after_faults(original.clone());
        assert_eq!(digest(&original), before);
        assert_eq!(after_faults(original), of_clone);
    }
}

#[test]
fn looking_and_splitting_a_wait_change_nothing() {
    let (mut whole, mut split) = (busy_cluster("3.9", 1), busy_cluster("3.9", 1));
    whole.run("wait 3s").unwrap();
    split.run("wait 1001ms\nexpect lost = 0 and members g = 1\nhelp\nwait 1999ms").unwrap();
    assert_eq!(after_faults(whole), after_faults(split));
}

#[test]
fn idle_time_replays() {
    for profile in PROFILES {
        let mut session = busy_cluster(profile, 1);
        step_for(&mut session, Millis(1234));
        session.run("pause b2").unwrap();
        // This stops in the middle of a millisecond.
        (0..7).for_each(|_| _ = session.step(session.world().now() + Millis(1000)));
        session.run("resume b2").unwrap();
        assert_replays(session);
    }
}

#[test]
fn an_interrupted_command_replays() {
    for profile in PROFILES {
        for command in ["wait 1h", "until leader t-0 = 9", "step 1000", "produce t a b c d e f"] {
            let mut session = busy_cluster(profile, 1);
            session.begin(&Session::read(command).unwrap()[0]).unwrap();
            step_for(&mut session, Millis(6));
            assert!(session.running().is_some() && session.interrupt(), "{command}");
            assert_replays(session);
        }
    }
}
