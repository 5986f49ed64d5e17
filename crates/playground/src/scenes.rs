//! The scripts that the page brings with it.

pub(crate) fn opening(profile: &str) -> String {
    format!("cluster --profile {profile}\n{}", include_str!("../scenes/opening.tide"))
}

/// The set-up, which runs at once, and the part that is played.
pub(crate) fn leader_failure(profile: &str) -> (String, &'static str) {
    let script = include_str!("../scenes/leader-failure.tide");
    let (set_up, played) =
        script.split_once("# Played from here.").expect("the scene marks where it begins");
    (format!("cluster --profile {profile} --brokers 4\n{set_up}"), played)
}

pub(crate) const LEADER_FAILURE_INTRO: &str =
    "b1 leads orders-0, and b2 and b3 follow it. All three hold the same three committed records.";
pub(crate) const LEADER_FAILURE_OUTRO: &str =
    "Your turn: b1 still holds the old tail. Press its Start button and watch it truncate too.";
