//! Random faults on random clusters. Once everything is healed and started, Kafka must recover.
//!
//! `TIDELINE_SEEDS=0..1200` runs other seeds. A failure prints a script for `tideline run`.

mod faults;
mod run;
mod scenario;

use std::env;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use run::Run;
use scenario::{Kind, Scenario};

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("TIDELINE_SEEDS") else { return 0..20 };
    let (first, end) = text.split_once("..").expect("TIDELINE_SEEDS is written FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn check(kind: Kind) {
    let mut failed = Vec::new();
    for seed in seeds() {
        let mut run = Run::default();
        let play = AssertUnwindSafe(|| Scenario::new(kind, seed).play(&mut run));
        if let Err(cause) = catch_unwind(play).unwrap_or_else(|_| Err("it panicked".into())) {
            eprintln!("# {kind:?} seed {seed}: {cause}\n{}\n", run.script.join("\n"));
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn kafka_0_10_recovers() {
    check(Kind::Any0_10);
}

#[test]
fn kafka_3_9_recovers() {
    check(Kind::Any3_9);
}

#[test]
fn durable_settings_lose_and_duplicate_nothing() {
    check(Kind::Durable);
}
