//! Keeps real tools to the case's own machines. A default or a mistyped server could be somebody's
//! own Kafka or ZooKeeper.

use anyhow::{Result, ensure};

const SERVER_FLAGS: [&str; 5] =
    ["zookeeper", "bootstrap-server", "bootstrap-controller", "broker-list", "server"];

/// Every list of servers in a tool's words. A flag may have one dash or two, be abbreviated, and
/// have its value attached.
fn server_lists(words: &[String]) -> Vec<&str> {
    // To kafka-reassign-partitions, --broker-list is a list of ids.
    let lists_ids = words.iter().any(|word| word == "--generate");
    let mut lists = Vec::new();
    for (at, word) in words.iter().enumerate().filter(|(_, word)| word.starts_with('-')) {
        let next = words.get(at + 1).map_or("", String::as_str);
        let flag = word.trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or((flag, next));
        let is_another_flag = matches!(name, "" | "s" | "b" | "broker") && !value.contains(':');
        let mut meanings = SERVER_FLAGS.iter().filter(|flag| flag.starts_with(name));
        if !is_another_flag && meanings.any(|flag| !(lists_ids && *flag == "broker-list")) {
            lists.push(value);
        }
    }
    for setting in ["bootstrap.servers=", "metadata.broker.list=", "zookeeper.connect="] {
        lists.extend(words.iter().filter_map(|word| Some(word.split_once(setting)?.1)));
    }
    lists
}

/// `own` has the `HOST:PORT` of each of the case's servers.
pub(super) fn check_list(list: &str, own: &[String]) -> Result<()> {
    let without_chroot = list.split('/').next().unwrap_or_default();
    for server in without_chroot.split(',') {
        ensure!(own.iter().any(|it| it == server), "`{server}` is not one of this case's {own:?}");
    }
    Ok(())
}

pub(super) fn check_servers(words: &[String], own: &[String]) -> Result<()> {
    let lists = server_lists(words);
    ensure!(!lists.is_empty(), "name a server with one of {SERVER_FLAGS:?}");
    lists.into_iter().try_for_each(|list| check_list(list, own))
}

/// A tool that calls no server is kept to one machine's disk instead.
pub(super) fn check_path(path: &str) -> Result<()> {
    let is_inside = path.starts_with('/') && !path.split('/').any(|name| name == "..");
    ensure!(is_inside, "give an absolute path without `..`, not `{path}`");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(line: &str) -> bool {
        let words: Vec<String> = line.split(' ').map(str::to_owned).collect();
        check_servers(&words, &["zk0:2181".into(), "b0:9092".into()]).is_ok()
    }

    #[test]
    fn a_tool_must_name_the_cases_servers_and_no_others() {
        for line in [
            "--zookeeper zk0:2181/kafka --list",
            "-server zk0:2181 ls -s /",
            "--broker-list=b0:9092 --topic t",
            "--bootstrap-server b0:9092 --generate --broker-list 0,1",
            "--bootstrap-server b0:9092 --broker 0",
        ] {
            assert!(is_allowed(line), "{line}");
        }
        for line in [
            "--list",
            "ls /",
            "--generate --broker-list 0,1",
            "--broker-list b0:9092,b7:9092",
            "--broker-list b0:9093",
            "--zookeeper zk0",
            "--bootstrap-server b0:9092 --broker-list=b7:9092",
            "--zookeeper zk0:2181 --zoo zk7:2181",
            "--bootstrap-server",
            "--broker-list b0:9092 --producer-property bootstrap.servers=b7:9092",
        ] {
            assert!(!is_allowed(line), "{line}");
        }
    }

    #[test]
    fn a_file_must_be_on_the_machine() {
        assert!(check_path("/tmp/kafka-logs/t-0/0.log").is_ok());
        assert!(check_path("/tmp/../../0.log").is_err());
        assert!(check_path("0.log").is_err());
    }
}
