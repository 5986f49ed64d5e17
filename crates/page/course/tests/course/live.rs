//! Goals tick off as the page plays, and agree with grading.

use tideline_base::Millis;
use tideline_course::GoalResult::Met;
use tideline_course::{Fault, Live};
use tideline_session::Session;

use crate::{SET_UP, examiner, grade};

#[test]
fn it_follows_idle_time_rewinding_and_forbidden_commands() {
    let examiner = examiner("kill b1", "once leader orders-0 = 2\nalways registered b1", "");
    let (mut live, mut run) = (Live::new(&examiner), Session::default());
    // The smallest slices: it must get somewhere in each.
    let mut follow = |run: &Session| {
        (0..100_000).find_map(|_| live.follow(&examiner, run, &|| true)).expect("it catches up")
    };
    run.run(&format!("{SET_UP}kill b1")).unwrap();
    let (before, earlier) = (follow(&run), run.clone());
    assert!(before.goals[0] != Met && before.goals[1] == Met);

    let later = run.world().now() + Millis::seconds(10);
    while run.step(later) {}
    let after = follow(&run);
    assert!(after.goals[0] == Met && after.goals[1] != Met);
    assert_eq!(after, grade(&examiner, "kill b1\nwait 10s"));
    assert_eq!(follow(&earlier), before);

    run.run("kill b2").unwrap();
    assert_eq!(follow(&run).fault, Some(Fault::Forbidden("kill b2".into())));
    assert_eq!(follow(&earlier), before);
    assert!(matches!(follow(&Session::default()).fault, Some(Fault::ChangedSetUp(_))));
}

#[test]
fn nothing_has_passed_before_its_trial() {
    let examiner = examiner("stop", "state b1 = down", "```trial\nexpect state b2 = down\n```");
    let mut run = Session::default();
    run.run(&format!("{SET_UP}stop b1")).unwrap();
    let verdict = Live::new(&examiner).follow(&examiner, &run, &|| false).unwrap();
    assert!(verdict.awaits_trial() && !verdict.has_passed());
    assert_eq!(grade(&examiner, "stop b1").word(), "failed");
    assert_eq!(grade(&examiner, "stop b1\nstop b2").word(), "passed");
}
