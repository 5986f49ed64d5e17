//! `zkCli.sh` and `zookeeper-shell.sh`, as in ZooKeeper 3.8.

use tideline_base::{Map, Millis, Name, did_you_mean, join};
use tideline_zookeeper::{CreateMode, Op, Outcome, Reply};

use super::run::{Halt, Run, Step, exit, halt, hint, lacking, say};
use super::zk_text;

/// About as long as the real client takes to try its servers and report a lost connection.
const PATIENCE: Millis = Millis::seconds(5);

/// Each usage line is also the list of that command's flags.
const COMMANDS: [&str; 8] = [
    "create [-s] [-e] path [data]",
    "delete [-v version] path",
    "deleteall path",
    "get [-s] [-w] path",
    "ls [-s] [-w] [-R] path",
    "quit",
    "set [-s] [-v version] path data",
    "stat [-w] path",
];
const LACKING: &str = "addWatch addauth close config connect delquota getAcl getAllChildrenNumber getEphemerals history listquota printwatches reconfig redo removewatches setAcl setquota sync version whoami";

#[derive(Default)]
struct Launch<'a> {
    server: Option<&'a str>,
    timeout: Option<&'a str>,
    other_flag: Option<&'a str>,
    command: &'a [String],
}

fn launch<'a>(program: &str, mut words: &'a [String]) -> Launch<'a> {
    let mut launch = Launch::default();
    if program == "zookeeper-shell.sh" && words.first().is_some_and(|word| !word.starts_with('-')) {
        launch.server = words.split_off_first().map(String::as_str);
    }
    loop {
        match words {
            [flag, value, ..] if flag == "-server" => launch.server = Some(value),
            [flag, value, ..] if flag == "-timeout" => launch.timeout = Some(value),
            [flag, ..] if flag.starts_with('-') => {
                return Launch { other_flag: Some(flag), ..launch };
            }
            command => return Launch { command, ..launch },
        }
        words = &words[2..];
    }
}

pub(super) fn is_interactive(program: &str, arguments: &[String]) -> bool {
    let launch = launch(program, arguments);
    let has_server =
        program == "zkCli.sh" || program == "zookeeper-shell.sh" && launch.server.is_some();
    has_server && launch.command.is_empty() && launch.other_flag.is_none()
}

fn usage() -> String {
    format!("ZooKeeper -server host:port cmd args\n\t{}", join(COMMANDS, "\n\t"))
}

pub(super) fn main(run: &mut Run) -> Step {
    let (program, launch) = (run.tool.program, launch(run.tool.program, &run.tool.arguments));
    match launch.other_flag {
        Some("--help") => return run.conclude(usage()),
        Some(
            flag @ ("-r" | "-client-configuration" | "-zk-tls-config-file" | "-waitforconnection"),
        ) => {
            lacking!("`{flag}`");
        }
        Some(flag) => {
            hint!(run, "`{flag}` is not understood. Name a server with `-server zk0:2181`.");
            exit!("{}", usage());
        }
        None if program != "zkCli.sh" && launch.server.is_none() => {
            exit!("USAGE: {program} zookeeper_host:port[/path] [args...]")
        }
        None => {}
    }
    let server = launch.server.unwrap_or("localhost:2181");
    say!(run, "Connecting to {server}");
    run.dial(server, true)?;
    run.servers.patience = PATIENCE;
    if let Some(text) = launch.timeout {
        let Ok(timeout) = text.parse::<u32>() else { exit!("For input string: \"{text}\"") };
        run.servers.session_timeout = Millis(timeout.max(1000).into());
    }
    let words: Vec<&str> = launch.command.iter().map(String::as_str).collect();
    if words.is_empty() {
        let editing = if program == "zkCli.sh" { "enabled" } else { "disabled" };
        say!(run, "Welcome to ZooKeeper!\nJLine support is {editing}");
        hint!(
            run,
            "Lines now go to ZooKeeper's client until `quit`: try `ls /`. Tideline's own commands still work."
        );
    }
    let command = if words.is_empty() { None } else { Some(parse(run, &words)?) };
    if run.try_zookeeper(vec![Op::Exists { path: "/".into(), watch: false }])?.is_some() {
        run.print(zk_text::state_change("SyncConnected"));
    } else if let Some(command) = command {
        return Err(connection_loss(command.path));
    }
    let Some(command) = command else { return Ok(()) };
    execute(run, &command)?;
    if command.has('e') {
        run.abandons_session = true;
        hint!(
            run,
            "The client has exited without closing its session, so the node lives until that expires. To keep it, run zkCli.sh with no command."
        );
    }
    Ok(())
}

pub(super) fn line(run: &mut Run, line: &str) -> Step {
    let command = parse(run, &zk_text::words(line))?;
    execute(run, &command)
}

#[derive(Default)]
struct Command<'a> {
    name: &'a str,
    flags: String,
    version: Option<i32>,
    path: &'a str,
    data: Option<&'a str>,
}

impl Command<'_> {
    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }
}

fn parse<'a>(run: &mut Run, words: &[&'a str]) -> Step<Command<'a>> {
    let mut words = words.iter().copied();
    let mut command = Command { name: words.next().unwrap_or_default(), ..Command::default() };
    let name = command.name;
    if matches!(name, "help" | "quit") {
        return Ok(command);
    }
    let names = COMMANDS.map(|usage| usage.split(' ').next().unwrap_or_default());
    let Some(synopsis) = names.iter().position(|known| *known == name).map(|at| COMMANDS[at])
    else {
        if LACKING.split(' ').any(|lacking| lacking == name) {
            lacking!("`{name}`");
        }
        hint!(
            run,
            "{}",
            match name {
                "rmr" => "`rmr` is from ZooKeeper 3.4. Use `deleteall`.".into(),
                "ls2" => "`ls2` is from ZooKeeper 3.4. Use `ls -s`.".into(),
                _ => format!(
                    "ZooKeeper's client has no `{name}`.{} `quit` leaves it.",
                    did_you_mean(name, names)
                ),
            }
        );
        exit!("{}\nCommand not found: Command not found {name}", usage());
    };
    let mut operands = Vec::new();
    while let Some(word) = words.next() {
        match word.strip_prefix('-').filter(|letters| !letters.is_empty()) {
            None => operands.push(word),
            Some("-") => operands.extend(words.by_ref()),
            Some("v") if synopsis.contains("-v") => {
                let text = words.next().unwrap_or_default();
                let Ok(version) = text.parse() else { exit!("For input string: \"{text}\"") };
                command.version = Some(version).filter(|version| *version != -1);
            }
            Some("c" | "t" | "b") if matches!(name, "create" | "deleteall") => {
                lacking!("`{name} {word}`");
            }
            Some(letters)
                if letters.chars().all(|flag| synopsis.contains(&format!("[-{flag}]"))) =>
            {
                command.flags += letters
            }
            Some(_) => {
                hint!(run, "Usage: {synopsis}. Put `--` before data that begins with a dash.");
                exit!(
                    "org.apache.commons.cli.UnrecognizedOptionException: Unrecognized option: {word}"
                );
            }
        }
    }
    if operands.len() < 1 + usize::from(name == "set") {
        exit!("{synopsis}");
    }
    let mut operands = operands.into_iter();
    command.path = operands.next().unwrap_or_default();
    command.data = if synopsis.contains("data") { operands.next() } else { None };
    match (name, operands.next()) {
        (_, None) => {}
        ("create", Some(word)) => {
            lacking!("ACLs (`{word}` would be one: put data with spaces in quotes)");
        }
        ("get" | "ls" | "stat", Some(_)) => {
            say!(
                run,
                "'{name} path [watch]' has been deprecated. Please use '{name} [-w] path' instead."
            );
            command.flags.push('w');
        }
        (_, Some(word)) => {
            hint!(run, "`{word}` and what follows it is ignored. Usage: {synopsis}")
        }
    }
    // A sequence number completes the name.
    let is_sequential = name == "create" && command.has('s');
    zk_text::check_path(&format!("{}{}", command.path, if is_sequential { "0" } else { "" }))?;
    Ok(command)
}

fn connection_loss(path: &str) -> Box<Halt> {
    halt!(Exit, "KeeperErrorCode = ConnectionLoss for {path}")
}

fn call<'a>(run: &mut Run<'a>, ops: Vec<Op>, path: &str) -> Step<&'a [Outcome]> {
    run.try_zookeeper(ops)?.ok_or_else(|| connection_loss(path))
}

fn execute(run: &mut Run, command: &Command) -> Step {
    let (path, watch, version) = (Name::from(command.path), command.has('w'), command.version);
    let data = command.data.map(Name::from);
    let op = match command.name {
        "help" => return run.conclude(usage()),
        "quit" => {
            run.quits = true;
            return run.conclude(zk_text::state_change("Closed"));
        }
        "deleteall" => return delete_all(run, &path),
        "ls" if command.has('R') => {
            let paths = subtree(run, &path, watch)?;
            return run.conclude(join(paths, "\n"));
        }
        "ls" => Op::GetChildren { path, watch },
        "get" => Op::GetData { path, watch },
        "stat" => Op::Exists { path, watch },
        "set" => Op::SetData { path, data, version },
        "delete" => Op::Delete { path, version },
        _ => {
            let mode = match (command.has('e'), command.has('s')) {
                (false, false) => CreateMode::Persistent,
                (false, true) => CreateMode::PersistentSequential,
                (true, false) => CreateMode::Ephemeral,
                (true, true) => CreateMode::EphemeralSequential,
            };
            Op::Create { path, data, mode }
        }
    };
    let reply = match &call(run, vec![op], command.path)?[0] {
        Ok(reply) => reply,
        Err(error) => exit!("{}", zk_text::error(*error, command.path)),
    };
    match reply {
        Reply::Created(path, _) => return run.conclude(format!("Created {path}")),
        Reply::Children(names, _) => say!(run, "[{}]", join(names, ", ")),
        Reply::Data(data, _) => say!(run, "{}", data.as_deref().unwrap_or("null")),
        _ => {}
    }
    if let Some(stat) = reply.stat().filter(|_| command.has('s') || command.name == "stat") {
        run.print(zk_text::stat(stat));
    }
    Ok(())
}

/// In the order of `ls -R`: a znode's children come together, before any of theirs.
fn subtree(run: &mut Run, root: &Name, watch: bool) -> Step<Vec<Name>> {
    let mut children: Map<Name, Vec<Name>> = Map::new();
    let mut level = vec![root.clone()];
    while !level.is_empty() {
        let ops = level.iter().map(|path| Op::GetChildren { path: path.clone(), watch });
        let outcomes = call(run, ops.collect(), root)?;
        for (path, outcome) in std::mem::take(&mut level).into_iter().zip(outcomes) {
            let names = match outcome {
                Err(error) if path == *root => exit!("{}", zk_text::error(*error, root)),
                _ => outcome.iter().flat_map(Reply::children),
            };
            let parent = path.trim_end_matches('/');
            let paths: Vec<Name> = names.map(|name| format!("{parent}/{name}").into()).collect();
            level.extend_from_slice(&paths);
            children.insert(path, paths);
        }
    }
    let (mut listed, mut unvisited) = (vec![root.clone()], vec![root]);
    while let Some(path) = unvisited.pop() {
        listed.extend_from_slice(&children[path]);
        unvisited.extend(children[path].iter().rev());
    }
    Ok(listed)
}

fn delete_all(run: &mut Run, root: &Name) -> Step {
    let paths = subtree(run, root, false)?.into_iter().rev();
    let deletions = paths.map(|path| Op::Delete { path, version: None }).collect();
    match call(run, vec![Op::Multi(deletions)], root)? {
        [Ok(Reply::Multi(_))] => Ok(()),
        _ => exit!("Failed to delete some node(s) in the subtree!"),
    }
}
