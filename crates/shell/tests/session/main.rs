//! What a script's conditions cannot see.

mod audit;
mod determinism;
mod log_dirs;
mod narration;
mod output;
mod refusals;
mod state;

use tideline_shell::{Entry, Session};

const PROFILES: [&str; 2] = ["0.10", "3.9"];

fn run(script: &str) -> Session {
    let mut session = Session::default();
    session.run(script).unwrap_or_else(|stop| panic!("{stop}"));
    session
}

fn last_entry(script: &str) -> Entry {
    run(script).entries().last().unwrap().clone()
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in {text:?}");
}
