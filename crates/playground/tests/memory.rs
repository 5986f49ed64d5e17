//! History stays under its cap, as the allocator counts it. Alone in its file, so that no other
//! test allocates meanwhile.

mod common;

use std::alloc::System;

use cap::Cap;
use common::{paused_after, run};

#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);

#[test]
fn a_long_run_keeps_its_history_within_64_mib() {
    let mut playground = paused_after(
        "cluster\ntopic t --partitions 6 --replicas 3\nproducer p --topic t --rate 20\nconsumer c --topic t",
    );
    let mut most = 0;
    for _ in 0..20 {
        run(&mut playground, "wait 30s");
        most = most.max(ALLOCATOR.allocated());
    }
    let session = playground.session().clone();
    drop(playground);
    let history_mib = (most - ALLOCATOR.allocated()) >> 20;
    println!("{history_mib} MiB at {}", session.world().now());
    assert!((24..=64).contains(&history_mib), "{history_mib} MiB");
}
