//! The cluster and the workload of a seed.

use tideline_base::Dice;

use crate::{one_in, pick};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Any0_10,
    Any3_9,
    /// 3.9 with acks=all, a minimum ISR of 2, clean elections, and disks that keep their contents.
    Durable,
}

impl Kind {
    /// Seeds take turns.
    pub(crate) fn of(seed: u64) -> Kind {
        [Kind::Any0_10, Kind::Any3_9, Kind::Durable][(seed % 3) as usize]
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) kind: Kind,
    /// The cluster, its topics and its clients.
    pub(crate) set_up: Vec<String>,
    pub(crate) may_lose_disks: bool,
    /// Recovery checks only the last segment, so damage is done only where there is just one.
    pub(crate) may_corrupt: bool,
}

/// Each is given to about one cluster in four.
const BROKER_SETTINGS: [(&str, &[&str]); 9] = [
    ("zookeeper.session.timeout.ms", &["4000", "6000", "18000"]),
    ("replica.lag.time.max.ms", &["3000", "10000"]),
    ("replica.fetch.wait.max.ms", &["200", "2000"]),
    ("replica.high.watermark.checkpoint.interval.ms", &["1000", "20000"]),
    ("leader.imbalance.check.interval.seconds", &["10", "30"]),
    ("auto.leader.rebalance.enable", &["false"]),
    ("controlled.shutdown.enable", &["false"]),
    ("log.dirs", &["/data/a,/data/b"]),
    ("log.flush.interval.messages", &["1", "10"]),
];

impl Plan {
    pub(crate) fn new(seed: u64) -> Plan {
        let dice = &mut Dice::new(seed).stream("plan");
        let kind = Kind::of(seed);
        let brokers = match kind {
            Kind::Durable => pick(dice, &[3, 3, 4, 5]),
            _ => pick(dice, &[1, 2, 3, 3, 3, 3, 4, 4, 5]),
        };
        let may_lose_disks = kind != Kind::Durable && one_in(dice, 2);
        let has_small_segments = one_in(dice, 2);
        let mut plan = Plan {
            kind,
            set_up: vec![cluster(kind, brokers, seed, dice)],
            may_lose_disks,
            may_corrupt: may_lose_disks && !has_small_segments,
        };
        let segments = if has_small_segments { " --config segment.bytes=2000" } else { "" };
        plan.add_topic("t", brokers, segments, dice);
        plan.add_producer("p1", "t", dice);
        let mut topics = "t";
        if one_in(dice, 3) {
            let cleanup = ["retention.ms=20000", "retention.bytes=3000", "cleanup.policy=compact"];
            let config = format!(" --config segment.bytes=1000 --config {}", pick(dice, &cleanup));
            plan.add_topic("u", brokers, &config, dice);
            plan.add_producer("p2", "u", dice);
            topics = pick(dice, &["t", "t,u"]);
        } else if one_in(dice, 2) {
            plan.add_producer("p2", "t", dice);
        }
        plan.add_consumers(topics, dice);
        plan
    }

    /// Of its `cluster` line.
    pub(crate) fn optional_flags(&self) -> Vec<String> {
        let settings = BROKER_SETTINGS.iter().flat_map(|(key, values)| {
            values.iter().map(move |value| format!(" --set {key}={value}"))
        });
        let is_given = |flag: &String| format!("{} ", self.set_up[0]).contains(&format!("{flag} "));
        settings.chain([" --racks a,b".into()]).filter(is_given).collect()
    }

    fn add_topic(&mut self, name: &str, brokers: u64, config: &str, dice: &mut Dice) {
        let replicas = brokers.min(pick(
            dice,
            if self.kind == Kind::Durable { &[2, 3, 3, 3] } else { &[1, 2, 3, 3] },
        ));
        let partitions = 1 + dice.below(3);
        self.set_up
            .push(format!("topic {name} --partitions {partitions} --replicas {replicas}{config}"));
        if self.kind != Kind::Durable && replicas > 1 && one_in(dice, 2) {
            self.set_up
                .last_mut()
                .into_iter()
                .for_each(|line| *line += " --config min.insync.replicas=2");
        }
    }

    fn add_producer(&mut self, name: &str, topic: &str, dice: &mut Dice) {
        let mut line = format!(
            "producer {name} --topic {topic} --rate {}",
            pick(dice, &["0.3", "0.5", "1", "3"])
        );
        line += match self.kind {
            Kind::Durable => " --acks all",
            _ => pick(
                dice,
                &[
                    " --acks 0",
                    " --acks 1",
                    " --acks 1 --set retries=3",
                    " --acks all",
                    " --acks all --set retries=100",
                ],
            ),
        };
        line += if topic == "u" || one_in(dice, 2) { " --keys a,b,c,d" } else { "" };
        line += pick(
            dice,
            &["", "", " --set linger.ms=1500", " --set max.in.flight.requests.per.connection=1"],
        );
        line += pick(dice, &["", "", " --set request.timeout.ms=3000"]);
        self.set_up.push(line);
    }

    fn add_consumers(&mut self, topics: &str, dice: &mut Dice) {
        let is_old = self.kind == Kind::Any0_10 && one_in(dice, 3);
        let assignors = ["range", "roundrobin", "sticky", "cooperative-sticky"];
        let assignor = pick(dice, &assignors[..if self.kind == Kind::Any0_10 { 2 } else { 4 }]);
        let mut flags =
            format!("--topic {topics} --group g --from-beginning --assignor {assignor}");
        flags += match is_old {
            true => " --zookeeper --set auto.commit.interval.ms=5000",
            false => pick(
                dice,
                &[
                    "",
                    " --set session.timeout.ms=10000",
                    " --rate 20 --set max.poll.records=50 --set max.poll.interval.ms=15000",
                ],
            ),
        };
        let commits = ["", "", " --commit after", " --commit before"];
        flags += pick(dice, &commits[..if self.kind == Kind::Durable { 3 } else { 4 }]);
        for number in 1..=1 + dice.below(3) {
            self.set_up.push(format!("consumer c{number} {flags}"));
        }
        if one_in(dice, 5) {
            self.set_up.push("consumer alone --topic t --partition 0 --from-beginning".into());
        }
    }
}

fn cluster(kind: Kind, brokers: u64, seed: u64, dice: &mut Dice) -> String {
    let profile = match kind {
        Kind::Any0_10 => "0.10",
        Kind::Any3_9 => pick(dice, &["3.9", "3.9", "3.9", "3.9 --truncation hw"]),
        Kind::Durable => "3.9",
    };
    let mut line = format!(
        "cluster --profile {profile} --brokers {brokers} --zookeepers {} --seed {seed}{}",
        pick(dice, &[1, 3, 3, 5]),
        pick(dice, &["", "", "", " --racks a,b"])
    );
    let mut set =
        |key: &str, value: &dyn std::fmt::Display| line += &format!(" --set {key}={value}");
    set("offsets.topic.num.partitions", &2);
    set("offsets.topic.replication.factor", &brokers.min(3));
    set("delete.topic.enable", &true);
    set("log.retention.check.interval.ms", &20_000);
    match kind {
        Kind::Durable => set("min.insync.replicas", &2),
        _ => set("unclean.leader.election.enable", &one_in(dice, 2)),
    }
    for (key, values) in BROKER_SETTINGS {
        if one_in(dice, 4) {
            set(key, &pick(dice, values));
        }
    }
    line
}
