//! A random cluster, its faults, its repair, and what must hold afterwards.

use tideline_base::{Dice, join};
use tideline_sim::NodeState;

use crate::faults::{fault, pause, pick};
use crate::run::{Outcome, Run};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Any0_10,
    Any3_9,
    /// 3.9 with acks=all, a minimum ISR of 2, no unclean election, and disks that keep their data.
    Durable,
}

pub(crate) struct Scenario {
    kind: Kind,
    seed: u64,
    dice: Dice,
    brokers: u64,
    partitions: u64,
    producers: u64,
    consumers: u64,
    /// `max.in.flight.requests.per.connection`
    in_flight: u64,
}

impl Scenario {
    pub(crate) fn new(kind: Kind, seed: u64) -> Scenario {
        let mut dice = Dice::new(seed).stream(&format!("{kind:?}"));
        let (brokers, partitions) = (3 + dice.below(3), 1 + dice.below(3));
        let (producers, consumers) = (1 + dice.below(2), 1 + dice.below(3));
        let in_flight = pick(&mut dice.stream("in flight"), &[1, 5]);
        Scenario { kind, seed, dice, brokers, partitions, producers, consumers, in_flight }
    }

    pub(crate) fn play(mut self, run: &mut Run) -> Outcome {
        self.build_cluster(run)?;
        self.start_clients(run)?;
        for _ in 0..3 + self.dice.below(14) {
            run.line(pause(&mut self.dice))?;
            run.line(fault(&mut self.dice, run, self.kind != Kind::Durable))?;
        }
        run.line(pause(&mut self.dice))?;
        run.audit()?;
        self.repair(run)?;
        self.check_recovery(run)?;
        if self.kind == Kind::Durable {
            run.line("expect lost = 0 and diverged = 0")?;
            // A broker that reloads its producer snapshot knows only each producer's last batch.
            // It takes the retry of an earlier one for a gap, and the producer sends it anew.
            let has_restarted = run.script.iter().any(|line| line.starts_with("start b"));
            if self.in_flight == 1 || !has_restarted {
                run.line("expect duplicated = 0")?;
            }
        }
        run.audit()
    }

    fn build_cluster(&mut self, run: &mut Run) -> Outcome {
        let dice = &mut self.dice;
        let (profile, unclean, min_isr) = match self.kind {
            Kind::Any0_10 => ("0.10", dice.below(3) > 0, 1 + dice.below(2)),
            Kind::Any3_9 => {
                let profile = pick(dice, &["3.9", "3.9", "3.9 --truncation hw"]);
                (profile, dice.below(2) > 0, 1 + dice.below(2))
            }
            Kind::Durable => ("3.9", false, 2),
        };
        run.line(format!(
            "cluster --profile {profile} --brokers {} --zookeepers {} --seed {} \
             --set offsets.topic.num.partitions=2",
            self.brokers,
            pick(dice, &[1, 3, 3, 5]),
            self.seed
        ))?;
        run.line(format!(
            "topic t --partitions {} --replicas {} --config min.insync.replicas={min_isr} \
             --config unclean.leader.election.enable={unclean} --config segment.bytes={}",
            self.partitions,
            min_isr + dice.below(4 - min_isr),
            pick(dice, &[20_000, 1 << 30])
        ))
    }

    fn start_clients(&mut self, run: &mut Run) -> Outcome {
        for producer in 0..self.producers {
            let options = match self.kind {
                Kind::Durable => "--acks all",
                // The first always gets answers, so that recovery shows.
                _ if producer == 0 => pick(&mut self.dice, &["--acks 1", "--acks all"]),
                _ => pick(&mut self.dice, &["--acks 0", "--acks all --set retries=5"]),
            };
            let keys = pick(&mut self.dice, &["", " --keys a,b,c,d"]);
            let rate = pick(&mut self.dice, &["0.5", "1", "3"]);
            run.line(format!(
                "producer p{producer} --topic t --rate {rate} {options}{keys} \
                 --set max.in.flight.requests.per.connection={}",
                self.in_flight
            ))?;
        }
        for consumer in 0..self.consumers {
            run.line(format!("consumer c{consumer} --topic t --group g --from-beginning"))?;
        }
        run.eventually(&format!("members g = {}", self.consumers))
    }

    fn repair(&self, run: &mut Run) -> Outcome {
        run.line("heal")?;
        let standing = run.world().machines().filter(|machine| !machine.is_transient());
        let names: Vec<String> = standing.map(|machine| machine.name.to_string()).collect();
        for name in &names {
            if run.state_of(name) == NodeState::Paused {
                run.line(format!("resume {name}"))?;
            }
        }
        // A broker exits if its old session is still there, so it may need a second start.
        for _ in 0..6 {
            // With unclean election off, a 0.10 follower that is ahead of its leader exits at
            // every start (KAFKA-3410). An operator has to give up its data.
            for name in std::mem::take(&mut run.halted) {
                if self.kind == Kind::Any0_10 && run.state_of(&name) == NodeState::Down {
                    run.line(format!("wipe {name}"))?;
                }
            }
            // A follower cannot append after a divergence that went unnoticed: under HW truncation
            // (KIP-101), or when a leader loses data and carries on in the same epoch.
            for name in std::mem::take(&mut run.stuck) {
                if self.kind == Kind::Any3_9 {
                    run.line(format!("stop {name}"))?;
                    run.line(format!("wipe {name}"))?;
                }
            }
            for name in &names {
                if run.state_of(name) == NodeState::Down {
                    run.line(format!("start {name}"))?;
                }
            }
            run.line("wait 45s")?;
            if run.stuck.is_empty() && names.iter().all(|name| run.state_of(name) == NodeState::Up)
            {
                break;
            }
        }
        // A 0.10 controller that missed a restart never gives that broker its roles (KAFKA-1120).
        for name in std::mem::take(&mut run.missed) {
            if self.kind == Kind::Any0_10 {
                for line in [format!("stop {name}"), "wait 1s".into(), format!("start {name}")] {
                    run.line(line)?;
                }
            }
        }
        Ok(())
    }

    fn check_recovery(&self, run: &mut Run) -> Outcome {
        let all =
            |count: u64, clause: &dyn Fn(u64) -> String| join((0..count).map(clause), " and ");
        run.eventually(&all(self.brokers, &|id| format!("registered b{id}")))?;
        let is_whole = |name: String| format!("leader {name} != none and osr {name} = none");
        run.eventually(&all(self.partitions, &|index| is_whole(format!("t-{index}"))))?;
        run.eventually(&all(2, &|index| is_whole(format!("__consumer_offsets-{index}"))))?;
        run.eventually(&format!("acknowledged > {}", run.world().acknowledged() + 3))?;
        (0..self.producers).try_for_each(|producer| run.line(format!("stop p{producer}")))?;
        run.eventually(&format!("members g = {} and lag g = 0", self.consumers))?;
        // Range gives the surplus to the members that sort first.
        run.eventually(&all(self.consumers, &|index| {
            let surplus = u64::from(index < self.partitions % self.consumers);
            format!("assigned c{index} = {}", self.partitions / self.consumers + surplus)
        }))
    }
}
