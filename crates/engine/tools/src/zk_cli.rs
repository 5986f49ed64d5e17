//! `zkCli.sh` and `zookeeper-shell.sh`, as in ZooKeeper 3.8: the client's start, and the commands
//! that concern the client itself.

use tideline_base::{Millis, Name, join, price};
use tideline_zookeeper::{Op, SessionId};

use super::run::{Run, Step, exit, hint, lacking, say};
use super::zk_commands::{self, usage};
use super::{zk_text, zk_tree};

/// About as long as the real client takes to try its servers and report a lost connection.
const PATIENCE: Millis = Millis::seconds(5);
const DEFAULT_SERVER: &str = "localhost:2181";

/// What an open client carries from one line to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    pub(super) prints_watches: bool,
    pub(super) session: Option<SessionId>,
    /// By `close`, or because the session has expired.
    pub(super) is_closed: bool,
    server: Name,
    /// The line at hand, as the history will have it.
    pub(super) line: Option<Name>,
}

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
            // This client always waits.
            [flag, rest @ ..] if flag == "-waitforconnection" => {
                words = rest;
                continue;
            }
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

pub(super) fn main(run: &mut Run) -> Step {
    let (program, launch) = (run.tool.program, launch(run.tool.program, &run.tool.arguments));
    match launch.other_flag {
        Some("--help") => return run.conclude(usage()),
        Some(flag @ ("-r" | "-client-configuration" | "-zk-tls-config-file")) => {
            lacking!("`{flag}`")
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
    let server = launch.server.unwrap_or(DEFAULT_SERVER);
    say!(run, "Connecting to {server}");
    run.zk_cli.prints_watches = true;
    dial(run, server)?;
    let words: Vec<&str> = launch.command.iter().map(String::as_str).collect();
    if words.is_empty() {
        let editing = if program == "zkCli.sh" { "enabled" } else { "disabled" };
        say!(run, "Welcome to ZooKeeper!\nJLine support is {editing}");
        if run.tool.input.is_none() {
            hint!(
                run,
                "Lines now go to ZooKeeper's client until `quit`: try `ls /`. Tideline's own commands still work."
            );
        }
        return await_session(run);
    }
    execute(run, &words)?;
    if zk_commands::parse(&words).is_ok_and(|command| command.has('e')) {
        run.abandons_session = true;
        hint!(
            run,
            "The client has exited without closing its session, so the node lives until that expires. To keep it, run zkCli.sh with no command."
        );
    }
    Ok(())
}

fn dial(run: &mut Run, server: &str) -> Step {
    run.dial(server, true)?;
    (run.zk_cli.server, run.zk_cli.is_closed, run.servers.patience) =
        (server.into(), false, PATIENCE);
    if let Some(text) = launch(run.tool.program, &run.tool.arguments).timeout {
        let Ok(timeout) = text.parse::<u32>() else { exit!("For input string: \"{text}\"") };
        run.servers.session_timeout = Millis(timeout.max(1000).into());
    }
    Ok(())
}

/// The prompt comes whether or not a server answers, and the client keeps trying.
fn await_session(run: &mut Run) -> Step {
    run.try_zookeeper(vec![Op::Exists { path: "/".into(), watch: false }]).map(drop)
}

fn close(run: &mut Run) -> Step {
    if !std::mem::replace(&mut run.zk_cli.is_closed, true) {
        run.close_session()?;
        if run.zk_cli.prints_watches {
            run.print(zk_text::state_change("Closed"));
        }
    }
    Ok(())
}

pub(super) fn line(run: &mut Run, line: &str) -> Step {
    run.zk_cli.line = Some(line.into());
    execute(run, &zk_text::words(line))
}

fn execute(run: &mut Run, words: &[&str]) -> Step {
    match *words {
        ["quit", ..] => {
            run.quits = true;
            close(run)
        }
        ["connect", ..] => {
            let previous = run.zk_cli.server.clone();
            close(run)?;
            dial(run, words.get(1).copied().unwrap_or(&previous))?;
            await_session(run)
        }
        ["history", ..] => {
            let first = run.history.len().saturating_sub(10);
            let latest = (first..).zip(run.history[first..].iter().chain(&run.zk_cli.line));
            run.conclude(join(latest.map(|(number, line)| format!("{number} - {line}")), "\n"))
        }
        ["redo", number, ..] => redo(run, number),
        ["printwatches"] => run.conclude(format!(
            "printwatches is {}",
            if run.zk_cli.prints_watches { "on" } else { "off" }
        )),
        ["printwatches", setting, ..] => {
            run.zk_cli.prints_watches = setting == "on";
            Ok(())
        }
        _ => {
            zk_commands::advise(run, words);
            let command = zk_commands::parse(words)?;
            run.meaning = command.meaning();
            if run.zk_cli.is_closed {
                hint!(run, "The client has no session. `connect` opens a new one.");
                exit!("Not connected");
            }
            if command.name == "close" { close(run) } else { zk_tree::execute(run, &command) }
        }
    }
}

fn redo(run: &mut Run, number: &str) -> Step {
    let Some(line) = number.parse().ok().and_then(|at: usize| run.history.get(at)).cloned() else {
        exit!("Command index out of range");
    };
    let words = zk_text::words(&line);
    if words.first() == Some(&"redo") {
        exit!("No redoing redos");
    }
    run.allowance.spend(price::GLANCE, line.len())?;
    run.zk_cli.line = Some(line.clone());
    execute(run, &words)
}
