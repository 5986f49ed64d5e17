//! Seeded random ZooKeeper operations, applied to a real server and to Tideline's.

mod generate;
mod simulated;

use anyhow::Result;
use tideline_base::join;

use crate::real::{Installation, with_cluster};
use generate::Step;
use simulated::Server;

pub(crate) const SEEDS: u64 = 6;
pub(crate) const STEPS_PER_SEED: usize = 150;

fn steps() -> Vec<Step> {
    (1..=SEEDS).flat_map(|seed| generate::sequence(seed, STEPS_PER_SEED)).collect()
}

pub(crate) fn input() -> String {
    join(steps().iter().map(|step| step.words().join(" ")), "\n")
}

pub(crate) fn real(installation: &Installation) -> Result<String> {
    with_cluster(installation, |cluster| {
        cluster.boot_zookeeper(1)?;
        transcript(|step| cluster.zookeeper_operation(&step.words()))
    })
}

pub(crate) fn simulated() -> Result<String> {
    let mut server = Server::new();
    transcript(|step| Ok(server.apply(step)))
}

/// `apply` gives a step's result, followed by the watches that it fired.
fn transcript(mut apply: impl FnMut(&Step) -> Result<Vec<String>>) -> Result<String> {
    let mut text = String::new();
    for step in steps() {
        let mut fired = apply(&step)?;
        text += &format!("{} => {}\n", step.words().join(" "), fired.remove(0));
        // Order holds within a session, except among the nodes that one close deletes.
        match step.action {
            generate::Action::Close => fired.sort(),
            _ => fired.sort_by_key(|event| event.split(' ').next().map(str::to_owned)),
        }
        text.extend(fired.iter().map(|event| format!("  watch {event}\n")));
    }
    Ok(text)
}
