//! One random fault, or repair, at a time.

use tideline_base::Dice;
use tideline_sim::NodeState;

use crate::run::Run;

pub(crate) fn pick<T: Clone>(dice: &mut Dice, choices: &[T]) -> T {
    choices[dice.index(choices.len())].clone()
}

/// Brokers come up most often, because that is where the data is.
fn node(dice: &mut Dice, run: &Run) -> String {
    let only_brokers = dice.below(2) == 0;
    let machines = run.world().machines().filter(|machine| !machine.is_transient());
    let names = machines.filter(|machine| machine.is_broker() || !only_brokers);
    pick(dice, &names.map(|machine| machine.name.to_string()).collect::<Vec<_>>())
}

fn link_fault(dice: &mut Dice, run: &Run, one: &str) -> String {
    let other = if dice.below(4) == 0 { "zk".into() } else { node(dice, run) };
    match dice.below(7) {
        0 => "heal".into(),
        1 => format!("heal {one}"),
        _ if other == one || other == "zk" && one.starts_with("zk") => format!("isolate {one}"),
        2 => format!("isolate {one}"),
        3 => format!("slow {one} {other} {}", pick(dice, &["20ms", "300ms", "2s", "8s"])),
        _ => format!("cut {one} {other}"),
    }
}

pub(crate) fn fault(dice: &mut Dice, run: &Run, may_lose_disks: bool) -> String {
    let name = node(dice, run);
    if dice.below(3) == 0 {
        return link_fault(dice, run, &name);
    }
    let is_broker = run.world().find(&name).unwrap().is_broker();
    let action = match run.state_of(&name) {
        NodeState::Paused => pick(dice, &["resume", "resume", "kill"]),
        NodeState::Down if may_lose_disks && is_broker && dice.below(6) == 0 => "wipe",
        NodeState::Down => "start",
        NodeState::Up if may_lose_disks && dice.below(3) == 0 => {
            pick(dice, &["poweroff", "poweroff --torn", "sync"])
        }
        NodeState::Up => pick(dice, &["kill", "kill", "stop", "pause"]),
    };
    format!("{action} {name}")
}

/// From inside one round trip to beyond every timeout of a broker.
pub(crate) fn pause(dice: &mut Dice) -> String {
    let most = pick(dice, &[5, 600, 8_000, 8_000, 25_000, 50_000]);
    format!("wait {}ms", dice.below(most))
}
