//! Lines that run one of Kafka's own tools, and the files that those read. A tool's arguments are
//! its own business, so they stay words.

use crate::{Command, Parsed, refuse};

/// Each tool's name and what it is for.
pub const TOOLS: [(&str, &str); 11] = [
    ("kafka-topics.sh", "Create, list, describe, grow and delete topics."),
    ("kafka-configs.sh", "Show and change the settings of running topics and brokers."),
    ("kafka-reassign-partitions.sh", "Move replicas from broker to broker."),
    ("kafka-preferred-replica-election.sh", "Give leadership back to the first replica (0.10)."),
    ("kafka-leader-election.sh", "Hold a preferred or an unclean election (3.9)."),
    ("kafka-get-offsets.sh", "Show where partitions start and end, or were at some time (3.9)."),
    ("kafka-delete-records.sh", "Delete a partition's records up to an offset (3.9)."),
    ("kafka-dump-log.sh", "Print a broker's segments and indexes (3.9)."),
    ("kafka-run-class.sh", "Run a tool by its class, such as kafka.tools.DumpLogSegments."),
    ("zkCli.sh", "Read and edit znodes. Without a command it takes lines until `quit`."),
    ("zookeeper-shell.sh", "The same as zkCli.sh, with the server as its first word."),
];

/// Kafka has these, and Tideline has a command that does their main job.
const STAND_INS: [(&str, &str); 6] = [
    ("kafka-console-producer", "produce"),
    ("kafka-console-consumer", "consumer"),
    ("kafka-server-start", "start"),
    ("kafka-server-stop", "stop"),
    ("zookeeper-server-start", "start"),
    ("zookeeper-server-stop", "stop"),
];

/// `bin/kafka-topics.sh` and `kafka-topics` are one tool.
fn stem(word: &str) -> &str {
    let file = word.rsplit(['/', '\\']).next().unwrap_or(word);
    [".sh", ".bat", ".cmd"].iter().find_map(|suffix| file.strip_suffix(suffix)).unwrap_or(file)
}

pub(crate) fn named(word: &str) -> Option<&'static str> {
    TOOLS.iter().map(|(name, _)| *name).find(|name| stem(name) == stem(word))
}

/// Says so if `word` is a real tool that Tideline lacks.
pub(crate) fn refuse_missing(word: &str) -> Parsed<()> {
    match STAND_INS.iter().find(|(tool, _)| *tool == stem(word)) {
        Some((tool, command)) => {
            refuse!("Tideline does not have `{tool}.sh`. Use `{command}`; see `help {command}`.")
        }
        None if stem(word).starts_with("kafka-") => {
            let nearest = TOOLS.iter().map(|(name, _)| *name);
            let hint = tideline_base::did_you_mean(&format!("{}.sh", stem(word)), nearest);
            refuse!("Tideline does not have `{word}`.{hint} `help` lists the tools that it has.")
        }
        None => Ok(()),
    }
}

/// A word that a shell would act on must not reach a tool as an argument.
pub(crate) fn refuse_plumbing(words: &[String]) -> Parsed<()> {
    let is_plumbing = |word: &&String| {
        matches!(word.as_str(), "|" | ">" | ">>" | "<" | "&" | "&&" | "||" | ";" | "2>&1")
            || word.starts_with("<<")
    };
    match words.iter().find(is_plumbing) {
        Some(word) => refuse!(
            "Tideline is not a shell, and has no `{word}`. Run one command a line, and write a file with echo 'TEXT' > FILE."
        ),
        None => Ok(()),
    }
}

/// `plan.json` and `./plan.json` are one file.
pub fn file_name(word: &str) -> &str {
    word.trim_start_matches("./")
}

pub(crate) fn echo(mut words: Vec<String>) -> Parsed<Command> {
    let last = words.pop().unwrap_or_default();
    let name = match last.strip_prefix('>') {
        Some(name) => name,
        None if words.pop_if(|word| word == ">").is_some() => &last,
        None => "",
    };
    refuse_plumbing(&words)?;
    if file_name(name).is_empty() || name.starts_with('>') {
        return refuse!("`echo` only writes a file for a tool. Usage: echo 'TEXT' > FILE");
    }
    Ok(Command::WriteFile { name: file_name(name).to_owned(), text: words.join(" ") + "\n" })
}
