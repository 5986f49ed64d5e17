//! The commands of ZooKeeper's client, and how their words are read.

use tideline_base::{did_you_mean, join};
use tideline_client::Meaning;

use super::run::{Run, Step, exit, hint, lacking};
use super::zk_text;

/// Each usage line is also the list of that command's flags. Tideline lacks those after a `!`.
const COMMANDS: [&str; 28] = [
    "!addWatch [-m mode] path # optional mode is one of [PERSISTENT, PERSISTENT_RECURSIVE] - default is PERSISTENT_RECURSIVE",
    "!addauth scheme auth",
    "close ",
    "!config [-c] [-w] [-s]",
    "connect host:port",
    "create [-s] [-e] [-c] [-t ttl] path [data] [acl]",
    "delete [-v version] path",
    "deleteall path [-b batch size]",
    "!delquota [-n|-b|-N|-B] path",
    "get [-s] [-w] path",
    "getAcl [-s] path",
    "getAllChildrenNumber path",
    "getEphemerals path",
    "history ",
    "!listquota path",
    "ls [-s] [-w] [-R] path",
    "printwatches on|off",
    "quit ",
    "!reconfig [-s] [-v version] [[-file path] | [-members serverID=host:port1:port2;port3[,...]*]] | [-add serverId=host:port1:port2;port3[,...]]* [-remove serverId[,...]*]",
    "redo cmdno",
    "!removewatches path [-c|-d|-a] [-l]",
    "set [-s] [-v version] path data",
    "!setAcl [-s] [-v version] [-R] path acl",
    "!setquota -n|-b|-N|-B val path",
    "stat [-w] path",
    "sync path",
    "!version ",
    "!whoami ",
];

fn name_in(synopsis: &str) -> &str {
    synopsis.trim_start_matches('!').split(' ').next().unwrap_or_default()
}

pub(super) fn usage() -> String {
    let lines = join(COMMANDS.map(|line| line.trim_start_matches('!')), "\n\t");
    format!("ZooKeeper -server host:port -client-configuration properties-file cmd args\n\t{lines}")
}

#[derive(Default)]
pub(super) struct Command<'a> {
    pub(super) name: &'a str,
    flags: String,
    pub(super) version: Option<i32>,
    pub(super) path: &'a str,
    pub(super) data: Option<&'a str>,
    /// The first word too many. In 3.4 it was a watch, a version or an ACL.
    pub(super) extra: Option<&'a str>,
}

impl Command<'_> {
    pub(super) fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    pub(super) fn meaning(&self) -> Meaning {
        let switches = self.flags.chars().map(|flag| (flag.to_string(), String::new()));
        let version = self.version.map(|version| ("v".to_owned(), version.to_string()));
        let operands = [self.name, self.path].into_iter().chain(self.data).map(str::to_owned);
        Meaning { flags: switches.chain(version).collect(), operands: operands.collect() }
    }
}

/// Hints that go with a command, whether or not it can be read.
pub(super) fn advise(run: &mut Run, words: &[&str]) {
    let is_dashed_data =
        |word: &&str| word.strip_prefix('-').is_some_and(|it| it.starts_with(char::is_numeric));
    match words.first().copied().unwrap_or_default() {
        "rmr" => hint!(
            run,
            "`rmr` is from ZooKeeper 3.4, and ran as `deleteall`, which has replaced it."
        ),
        "ls2" => {
            hint!(run, "`ls2` is from ZooKeeper 3.4, and ran as `ls -s`, which has replaced it.")
        }
        "help" => {
            let lacking =
                join(COMMANDS.iter().filter(|it| it.starts_with('!')).map(|it| name_in(it)), ", ");
            hint!(
                run,
                "The real client has no `help` either: any unknown word prints this list. Tideline lacks {lacking}."
            );
        }
        "set" | "create"
            if words.iter().any(is_dashed_data)
                && !words.contains(&"--")
                && !words.contains(&"-v") =>
        {
            hint!(run, "Put `--` before data that begins with a dash.")
        }
        name if COMMANDS.iter().all(|known| name_in(known) != name) => {
            let nearest = did_you_mean(name, COMMANDS.map(name_in));
            hint!(run, "ZooKeeper's client has no `{name}`.{nearest} `quit` leaves it.");
        }
        _ => {}
    }
}

pub(super) fn parse<'a>(words: &[&'a str]) -> Step<Command<'a>> {
    let mut words = words.iter().copied();
    let (name, flags) = match words.next().unwrap_or_default() {
        "rmr" => ("deleteall", ""),
        "ls2" => ("ls", "s"),
        name => (name, ""),
    };
    let Some(synopsis) = COMMANDS.iter().find(|known| name_in(known) == name) else {
        exit!("{}\nCommand not found: Command not found {name}", usage());
    };
    if synopsis.starts_with('!') {
        lacking!("`{name}`");
    }
    let mut command = Command { name, flags: flags.into(), ..Command::default() };
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix('-').filter(|letters| !letters.is_empty()) {
            None => operands.push(word),
            Some("-") => operands.extend(words.by_ref()),
            Some(letters)
                if name == "create" && letters.contains(['c', 't']) && letters.len() < 3 =>
            {
                lacking!("container and TTL nodes (`create {word}`)");
            }
            Some(letter) if synopsis.contains(&format!("[-{letter} ")) => {
                let Some(text) = words.next() else {
                    exit!(
                        "org.apache.commons.cli.MissingArgumentException: Missing argument for option: {letter}"
                    );
                };
                let Ok(number) = text.parse() else { exit!("For input string: \"{text}\"") };
                command.version = Some(number).filter(|number| letter == "v" && *number != -1);
            }
            Some(letters)
                if letters.chars().all(|flag| synopsis.contains(&format!("[-{flag}]"))) =>
            {
                command.flags += letters
            }
            Some(_) => exit!(
                "org.apache.commons.cli.UnrecognizedOptionException: Unrecognized option: {word}"
            ),
        }
    }
    let mut operands = operands.into_iter();
    let path = operands.next().or(matches!(name, "getEphemerals" | "close").then_some("/"));
    command.data = if synopsis.contains("data") { operands.next() } else { None };
    let Some(path) = path.filter(|_| name != "set" || command.data.is_some()) else {
        exit!("{synopsis}");
    };
    (command.path, command.extra) = (path, operands.next());
    // A sequence number completes the name.
    let is_sequential = name == "create" && command.has('s');
    zk_text::check_path(&format!("{path}{}", if is_sequential { "0" } else { "" }))?;
    Ok(command)
}
