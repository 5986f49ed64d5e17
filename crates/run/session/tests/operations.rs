//! Seeded mixes of an administrator's operations with crashes, and of careless edits in ZooKeeper.
//! `TIDELINE_SEEDS=a..b` runs other seeds.

use tideline_base::{Dice, join};
use tideline_script::quote;
use tideline_session::Session;
use tideline_sim::NodeState;

const BROKERS: usize = 5;

struct Run {
    session: Session,
    script: Vec<String>,
    dice: Dice,
}

impl Run {
    fn new(seed: u64) -> Run {
        let mut run =
            Run { session: Session::default(), script: Vec::new(), dice: Dice::new(seed) };
        let profile = ["0.10", "3.9"][seed as usize % 2];
        run.line(format!(
            "cluster --profile {profile} --brokers {BROKERS} --seed {seed} --set delete.topic.enable=true \
             --set offsets.topic.num.partitions=2 --set auto.create.topics.enable=false"
        ));
        run.line("topic t --partitions 2 --replicas 3 --config segment.bytes=2000");
        run.line("producer p --topic t --keys a,b,c,d --acks all --set retries=100");
        run.line("consumer c --topic t --group g --from-beginning");
        run.line("until members g = 1");
        run
    }

    fn line(&mut self, line: impl Into<String>) {
        self.script.push(line.into());
        if let Err(stop) = self.session.run(self.script.last().unwrap()) {
            panic!("{stop}");
        }
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.dice.index(choices.len())]
    }

    fn zookeeper(&mut self, verb: &str, path: &str, data: &str) {
        let data = if data.is_empty() { String::new() } else { quote(data) };
        self.line(format!("zkCli.sh -server zk0:2181 {verb} {path} {data}"));
    }

    fn pause(&mut self) {
        let most = [5, 50, 3000, 20_000][self.dice.index(4)];
        let wait = self.dice.below(most);
        self.line(format!("wait {wait}ms"));
    }

    fn operate(&mut self) {
        let partition = format!(
            r#""topic":"{}","partition":{}"#,
            self.pick(&["t", "t", "u"]),
            self.dice.below(2)
        );
        let list = |more: &str| format!(r#"{{"version":1,"partitions":[{{{partition}{more}}}]}}"#);
        match self.dice.below(7) {
            0..=2 => {
                let mut brokers: Vec<usize> = (0..BROKERS).collect();
                self.dice.shuffle(&mut brokers);
                let plan = list(&format!(r#","replicas":[{}]"#, join(&brokers[..3], ",")));
                self.zookeeper("create", "/admin/reassign_partitions", &plan);
            }
            3 => self.zookeeper("create", "/admin/preferred_replica_election", &list("")),
            4 => self.zookeeper("delete", "/controller", ""),
            5 => self.line("topic u --partitions 2 --replicas 2"),
            _ => self.zookeeper("create", "/admin/delete_topics/u", "now"),
        }
    }

    /// One broker at a time, and for long enough that the controller notices.
    fn bounce(&mut self) {
        let (action, broker) =
            (self.pick(&["stop", "kill"]), format!("b{}", self.dice.index(BROKERS)));
        self.line(format!("{action} {broker}"));
        self.operate();
        self.line(format!("until not registered {broker}"));
        self.pause();
        self.line("wait 100ms");
        self.line(format!("start {broker}"));
    }

    fn has_znode(&self, path: &str) -> bool {
        self.session.world().zookeeper().tree().get(path).is_some()
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.script.join("\n"));
        }
    }
}

fn seeds() -> std::ops::Range<u64> {
    let range = std::env::var("TIDELINE_SEEDS").unwrap_or("0..12".into());
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn operations_finish_whichever_brokers_crash_meanwhile() {
    for seed in seeds() {
        let mut run = Run::new(seed);
        for _ in 0..10 {
            if run.dice.below(3) == 0 {
                run.bounce()
            } else {
                run.operate()
            }
            run.pause();
        }
        run.line("wait 90s");
        for path in [
            "/admin/reassign_partitions",
            "/admin/preferred_replica_election",
            "/admin/delete_topics/u",
        ] {
            assert!(!run.has_znode(path), "{path} is still there");
        }
        run.line("expect osr t-0 = none and osr t-1 = none and diverged = 0 and lost = 0");
        run.line("stop p");
        run.line("until lag g = 0");
        let world = run.session.world();
        for machine in world.machines().filter(|machine| machine.is_broker()) {
            assert_eq!(machine.state(), NodeState::Up);
            let held = machine.broker().unwrap().replicas().unwrap();
            let assigned = world
                .partitions()
                .iter()
                .filter(|(_, info)| info.ar.contains(&machine.broker_id.unwrap()));
            for (partition, _) in assigned {
                assert!(held.contains_key(partition), "{} lacks {partition}", machine.name);
            }
        }
        assert_eq!(run.session.audit().violations, [""; 0]);
    }
}

#[test]
fn replicas_agree_on_the_log_start_whichever_brokers_crash_meanwhile() {
    for seed in seeds().filter(|seed| seed % 2 == 1) {
        let mut run = Run::new(seed);
        for _ in 0..5 {
            let (partition, offset) = (run.dice.below(2), run.dice.below(30) as i64 - 1);
            run.line(format!(
                r#"echo '{{"partitions":[{{"topic":"t","partition":{partition},"offset":{offset}}}]}}' > f"#
            ));
            run.line(
                "kafka-delete-records.sh --bootstrap-server b0:9092,b1:9092 --offset-json-file f",
            );
            run.bounce();
        }
        run.line("stop p\nwait 90s\nexpect diverged = 0 and lost = 0");
        let state = run.session.state();
        for partition in ["t-0", "t-1"] {
            let replicas = state["partitions"][partition]["replicas"].as_object().unwrap();
            let first = replicas.values().next().unwrap();
            assert!(replicas.values().all(|replica| replica == first), "{replicas:?}");
        }
    }
}

#[test]
fn time_goes_on_whatever_is_done_to_the_znodes() {
    let data = [
        "junk",
        "{}",
        "-1",
        "2147483647",
        r#"{"partitions":{"0":[]}}"#,
        r#"{"partitions":{"0":[9,9],"1":[0],"2":[1]}}"#,
        r#"{"controller_epoch":1,"leader":4,"version":1,"leader_epoch":2147483647,"isr":[]}"#,
        r#"{"version":1,"partitions":[{"topic":"t","partition":-1,"replicas":[]},{"topic":"t","partition":0,"replicas":[7]}]}"#,
        r#"{"version":1,"config":{"segment.bytes":"x","cleanup.policy":"compact"}}"#,
        r#"{"version":2,"entity_path":"topics/t"}"#,
        r#"{"host":"nowhere","port":1,"brokerid":3}"#,
    ];
    for seed in seeds() {
        let mut run = Run::new(seed);
        for _ in 0..12 {
            let paths: Vec<String> = run
                .session
                .world()
                .zookeeper()
                .tree()
                .znodes()
                .map(|(path, _)| path.to_string())
                .collect();
            let (path, data) = (paths[run.dice.index(paths.len())].clone(), run.pick(&data));
            match run.dice.below(6) {
                0 => run.zookeeper("deleteall", &path, ""),
                1 => {
                    let path = run.pick(&[
                        "/admin/reassign_partitions",
                        "/brokers/topics/x",
                        "/brokers/ids/9",
                        "/config/changes/c",
                    ]);
                    run.zookeeper("create", path, data);
                }
                2 => run.operate(),
                3 => {
                    let (action, broker) = (run.pick(&["stop", "start"]), run.dice.index(BROKERS));
                    run.line(format!("{action} b{broker}"));
                }
                _ => run.zookeeper("set", &path, data),
            }
            run.pause();
        }
        let before = run.session.world().now();
        run.line("wait 30s");
        assert_eq!(run.session.state()["time_ms"], before.0 + 30_000);
    }
}

#[test]
fn the_largest_controller_epoch_wraps() {
    for seed in [0, 1] {
        let mut run = Run::new(seed);
        run.zookeeper("set", "/controller_epoch", &i32::MAX.to_string());
        run.zookeeper("delete", "/controller", "");
        run.line("wait 5s");
        let epoch = &run.session.world().zookeeper().tree().get("/controller_epoch").unwrap().data;
        assert_eq!(epoch.as_deref(), Some(&*i32::MIN.to_string()), "a Java int wraps");
    }
}
