use tideline_script::quote;
use tideline_session::Session;

use crate::{assert_says, old};

const OPEN: &str = "\nzkCli.sh -server zk0:2181";

#[test]
fn reading_and_writing() {
    let mut terminal = old(OPEN);
    for (line, output) in [
        ("ls /brokers/ids", "[0, 1, 2]\n"),
        ("create /a", "Created /a\n"),
        ("get /a", "null\n"),
        (r#"set /a {"b":1}"#, ""),
        ("get /a", "{\"b\":1}\n"),
        ("set -v 1 /a 'two words'", ""),
        ("get /a", "two words\n"),
        ("create -s /a/n- x", "Created /a/n-0000000000\n"),
        ("create /a/b", "Created /a/b\n"),
        ("create /a/b/c -- -1", "Created /a/b/c\n"),
        ("ls -R /a", "/a\n/a/b\n/a/n-0000000000\n/a/b/c\n"),
        ("delete -v 0 /a/b/c", ""),
    ] {
        assert_eq!(terminal.output(line), output, "{line}");
    }
    let stat = terminal.output("stat /a");
    assert_says(
        &stat,
        "dataVersion = 2\naclVersion = 0\nephemeralOwner = 0x0\ndataLength = 9\nnumChildren = 2\n",
    );
    assert_eq!(terminal.output("get -s /a"), format!("two words\n{stat}"));
    assert_eq!(terminal.output("ls -s /a"), format!("[b, n-0000000000]\n{stat}"));
    terminal.output("deleteall /a");
    assert!(!terminal.has_znode("/a"));
}

#[test]
fn errors_leave_it_open() {
    let mut terminal = old(OPEN);
    for (line, words) in [
        ("get /none", "Node does not exist: /none"),
        ("deleteall /none", "Node does not exist: /none"),
        ("create /brokers", "Node already exists: /brokers"),
        ("delete /brokers", "Node not empty: /brokers"),
        ("create /controller/x", "Ephemerals cannot have children: /controller/x"),
        ("set -v 9 /brokers x", "version No is not valid : /brokers"),
        ("set brokers x", "Path must start with / character"),
        ("ls /brokers/", "Path must not end with / character"),
        ("ls /a//b", "empty node name specified @3"),
        ("ls -x /", "Unrecognized option: -x"),
        ("get", "get [-s] [-w] path"),
        ("deleteall /", "Failed to delete some node(s)"),
    ] {
        terminal.fails(line, words);
    }
    assert_says(&terminal.fails("gte /brokers", "Command not found"), "`get`");
    terminal.refuses("setAcl /a world:anyone:r", "`setAcl`");
    terminal.refuses("create -c /a", "container");
    terminal.refuses("zkCli.sh", "open already");
    terminal.output("quit");
    terminal.refuses("get /", "open that first");
}

#[test]
fn the_commands_of_3_4_run_with_a_hint() {
    let mut terminal = old(OPEN);
    let (listed, same) =
        (terminal.run("create /a\ncreate /a/b\nls2 /a"), terminal.output("ls -s /a"));
    assert_eq!(listed.output, same);
    assert_says(&listed.hints[0], "`ls -s`");
    assert_says(&terminal.run("rmr /a").hints[0], "`deleteall`");
    assert!(!terminal.has_znode("/a"));
}

#[test]
fn an_expired_session_stays_closed_until_connect() {
    let mut terminal = old(OPEN);
    let output = terminal.output("create -e /mine\nkill zk0\nwait 1m\nstart zk0\nwait 5s");
    let said: String = terminal.session.entries().iter().map(|entry| &*entry.output).collect();
    assert_says(&said, "state:Expired");
    assert!(!output.contains("SyncConnected") && !terminal.has_znode("/mine"));
    assert_says(&terminal.fails("ls /", "Not connected"), "`connect`");
    assert_says(&terminal.output("connect"), "state:SyncConnected");
    assert_eq!(terminal.output("ls /brokers/ids"), "[0, 1, 2]\n");
}

#[test]
fn ephemeral_nodes_live_as_long_as_the_session() {
    let mut terminal = old(OPEN);
    terminal.run("create -e /mine\nwait 5m");
    assert!(terminal.has_znode("/mine"));
    terminal.run("quit");
    assert!(!terminal.has_znode("/mine"));
    terminal.run("zkCli.sh create -e /left\nwait 25s");
    assert!(terminal.has_znode("/left"));
    terminal.run("wait 10s");
    assert!(!terminal.has_znode("/left"));
}

#[test]
fn a_watch_fires_once() {
    let mut terminal = old(OPEN);
    assert_eq!(
        terminal.output("ls -w /brokers/ids\nkill b2\nwait 10s"),
        "\nWATCHER::\n\nWatchedEvent state:SyncConnected type:NodeChildrenChanged path:/brokers/ids\n"
    );
    assert_eq!(terminal.output("kill b1\nwait 10s"), "");
}

#[test]
fn it_outlives_an_outage() {
    let mut terminal = old(OPEN);
    assert_says(
        &terminal.fails("kill zk0\ncreate /lost", "state:Disconnected"),
        "No ZooKeeper server answered",
    );
    terminal.fails("create /lost", "KeeperErrorCode = ConnectionLoss for /lost");
    assert_says(
        &terminal.output("start zk0\nls /brokers/ids"),
        "state:SyncConnected type:None path:null\n[0, 1, 2]\n",
    );
    assert!(!terminal.has_znode("/lost"));
}

#[test]
fn one_command_takes_the_shells_words() {
    let (mut terminal, data) = (old(""), r#"{"it's": "a # $b"}"#);
    terminal.output(&format!("zkCli.sh -server zk0:2181 create /a {}", quote(data)));
    let output = terminal.output("zookeeper-shell.sh zk1:2181 get /a");
    assert!(
        output.starts_with("Connecting to zk1:2181\n") && output.ends_with(&format!("\n{data}\n"))
    );
    assert_eq!(terminal.session.world().zookeeper().sessions().count(), 3);
    assert!(!terminal.session.is_zk_cli_open());
}

#[test]
fn lines_are_checked_as_they_would_be_read() {
    let check = |script| Session::default().check_all(&Session::read(script).unwrap());
    assert_eq!(check("zkCli.sh\nls /\nset b0 a=b\nquit"), Ok(()));
    assert_eq!(check("zkCli.sh\nquit\nget /").unwrap_err().line, Some(3));
    assert_eq!(check("zkCli.sh ls /\nget /").unwrap_err().line, Some(2));
    assert_eq!(check("zkCli.sh\nwait 3").unwrap_err().line, Some(2));
}

#[test]
fn the_entries_replay() {
    let terminal =
        old("\nzkCli.sh\nget -w /controller\nset b1 broker.rack=a\ndelete /controller\nquit");
    let lines: Vec<_> = terminal.session.entries().iter().map(|entry| &*entry.line).collect();
    assert_eq!(lines.len(), 6);
    let mut again = Session::default();
    again.run(&lines.join("\n")).unwrap();
    assert_eq!(again.state(), terminal.session.state());
}
