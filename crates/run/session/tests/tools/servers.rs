use crate::{assert_says, new, old};

#[test]
fn the_scripts_stop_and_start_this_machine_s_broker() {
    for (mut terminal, started) in
        [(old(""), "[Kafka Server 1], started"), (new(""), "[KafkaServer id=1] started")]
    {
        terminal.output(
            "ssh b1 bin/kafka-server-stop.sh\nexpect state b1 = down and not registered b1",
        );
        terminal.fails("ssh b1 kafka-server-stop.sh", "No kafka server to stop");
        assert_says(
            &terminal.output("ssh b1 kafka-server-start.sh config/server.properties"),
            started,
        );
        terminal.run(
            "expect registered b1\nkafka-server-stop.sh\nexpect state b0 = down and state b1 = up",
        );
        terminal.fails("kafka-server-start.sh", "USAGE: kafka-server-start.sh [-daemon]");
        terminal.fails("kafka-server-start.sh other.properties", "FileNotFoundException");
        assert_eq!(
            terminal.output("kafka-server-start.sh -daemon $KAFKA_HOME/config/server.properties"),
            ""
        );
    }
}

#[test]
fn an_override_holds_for_one_start() {
    let mut terminal = old("\nssh b1\nkafka-server-stop.sh");
    let start = "kafka-server-start.sh config/server.properties";
    terminal.fails(&format!("{start} --override broker.id=7"), "doesn't match stored broker.id 1");
    terminal.output(start);
}

#[test]
fn a_copied_file_starts_a_broker_on_a_machine_of_its_own() {
    let mut terminal = old("--brokers 1\ncp config/server.properties config/b.properties");
    terminal.run("sed -i 's/broker.id=0/broker.id=5/' config/b.properties");
    terminal.run("printf 'log.dirs=/tmp/five\\nbroker.rack=r5\\n' >> config/b.properties");
    let entry =
        terminal.run("nohup bin/kafka-server-start.sh config/b.properties > /dev/null 2>&1 &");
    assert_says(&entry.hints.join(" "), "keeps its port, its log directory");
    terminal.run("expect registered b5");
    assert_eq!(terminal.output("ssh b5 grep rack config/server.properties"), "broker.rack=r5\n");
}

#[test]
fn zookeeper_s_scripts_mean_every_server_unless_ssh_chose_one() {
    let mut terminal = old("");
    terminal.run("ssh zk1 zkServer.sh stop\nexpect state zk1 = down and state zk0 = up");
    terminal.run("wait 1s");
    terminal.fails("zkServer.sh status", "zk1: Error contacting service");
    assert_eq!(
        terminal.output("ssh zk0 zkServer.sh status; ssh zk2 zkServer.sh status"),
        "Mode: follower\nMode: leader\n"
    );
    terminal.run("zookeeper-server-stop.sh\nexpect state zk0 = down and state zk2 = down");
    terminal.fails("zookeeper-server-stop.sh", "No zookeeper server to stop");
    terminal.output("zookeeper-server-start.sh -daemon config/zookeeper.properties");
    assert!(terminal.session.world().zookeeper().has_quorum());
}

#[test]
fn signals_reach_the_process_that_jps_lists() {
    let mut terminal = old("");
    assert_eq!(terminal.output("jps | grep -c QuorumPeerMain"), "3\n");
    let pid = terminal.output("ssh b2 jps").strip_suffix(" Kafka\n").unwrap().to_owned();
    terminal.run(&format!("kill -STOP {pid}\nexpect state b2 = paused\nkill -s CONT {pid}"));
    terminal.run(&format!("kill {pid}\nexpect not registered b2\nstart b2"));
    terminal.fails(&format!("kill -9 {pid}"), "No such process");
    terminal.run("kill -9 b2\nexpect state b2 = down and registered b2");
}

#[test]
fn a_tutorial_s_first_start_finds_its_server_running_and_a_second_one_fails() {
    for mut terminal in [old(""), new("")] {
        for (start, error) in [
            ("kafka-server-start.sh config/server.properties", "Failed to acquire lock"),
            ("zookeeper-server-start.sh config/zookeeper.properties", "BindException"),
        ] {
            assert_says(&terminal.run(start).hints.join(" "), "running already");
            assert_says(&terminal.fails(start, error), "runs on");
        }
        terminal.output("zookeeper-server-start.sh config/zookeeper-2.properties");
        terminal.run("wait 30s\nexpect state b0 = up and registered b0 and state zk0 = up");
    }
}
