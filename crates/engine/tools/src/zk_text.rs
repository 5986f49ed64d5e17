//! How ZooKeeper's own client reads lines and prints things.

use tideline_base::java_date;
use tideline_zookeeper::{Change, ChangeKind, Error, Stat};

use super::run::{Step, exit};

/// Quotes count only at the start of a word, so JSON needs none around it.
pub(super) fn words(line: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), line.trim());
    while let Some(first) = rest.chars().next() {
        let (word, after) = match first {
            '"' | '\'' => match rest[1..].split_once(first) {
                Some(quoted) => quoted,
                // A quote that is never closed is passed over.
                None => {
                    rest = rest[1..].trim_start();
                    continue;
                }
            },
            _ => rest.split_once([' ', '\t']).unwrap_or((rest, "")),
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

pub(super) fn check_path(path: &str) -> Step {
    let Some(names) = path.strip_prefix('/') else { exit!("Path must start with / character") };
    if names.ends_with('/') {
        exit!("Path must not end with / character");
    }
    let mut at = 1;
    for name in names.split('/').filter(|_| !names.is_empty()) {
        let (flaw, at_fault) = match name {
            "" => ("empty node name specified", at),
            "." | ".." => ("relative paths not allowed", at + name.len() - 1),
            _ => {
                at += name.len() + 1;
                continue;
            }
        };
        exit!("Invalid path string \"{path}\" caused by {flaw} @{at_fault}");
    }
    Ok(())
}

pub(super) fn error(error: Error, path: &str) -> String {
    let problem = match error {
        Error::NoNode => "Node does not exist",
        Error::NodeExists => "Node already exists",
        Error::NotEmpty => "Node not empty",
        Error::NoChildrenForEphemerals => "Ephemerals cannot have children",
        Error::QuotaExceeded => "Quota has exceeded ",
        Error::BadVersion => "version No is not valid ",
        Error::BadArguments => "Arguments are not valid ",
    };
    format!("{problem}: {path}")
}

fn watcher(state: &str, kind: &str, path: &str) -> String {
    format!("\nWATCHER::\n\nWatchedEvent state:{state} type:{kind} path:{path}")
}

pub(super) fn state_change(state: &str) -> String {
    watcher(state, "None", "null")
}

pub(super) fn watched(change: &Change) -> String {
    let kind = match change.kind {
        ChangeKind::Created => "NodeCreated",
        ChangeKind::Deleted => "NodeDeleted",
        ChangeKind::DataChanged => "NodeDataChanged",
        ChangeKind::ChildrenChanged => "NodeChildrenChanged",
    };
    watcher("SyncConnected", kind, &change.path)
}

pub(super) fn stat(stat: &Stat) -> String {
    format!(
        "cZxid = {:#x}\nctime = {}\nmZxid = {:#x}\nmtime = {}\npZxid = {:#x}\ncversion = {}\ndataVersion = {}\naclVersion = {}\nephemeralOwner = {:#x}\ndataLength = {}\nnumChildren = {}",
        stat.czxid,
        java_date(stat.ctime),
        stat.mzxid,
        java_date(stat.mtime),
        stat.pzxid,
        stat.cversion,
        stat.version,
        stat.aversion,
        stat.ephemeral_owner.map_or(0, |session| session.0),
        stat.data_length,
        stat.num_children
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_inside_a_word_are_kept() {
        assert_eq!(words(r#"set  /a {"b":1} 'c d' """#), ["set", "/a", r#"{"b":1}"#, "c d", ""]);
    }
}
