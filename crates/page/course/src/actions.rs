//! What a line would do, whatever way it is written: every program of every pipe, every file that
//! it writes and every line that it gives to ZooKeeper's client.

use tideline_script::{Command, Line, Redirect, Stage, Utility, lines, quote, usages};
use tideline_shell::Session;

pub(crate) const CLUSTER: &str = "cluster";
pub(crate) const ZK_CLI: &str = "zkCli.sh";
/// Writing a file.
pub(crate) const WRITE: &str = ">";
/// The shell's `kill`, which takes a process id and can also stop or freeze.
pub(crate) const SIGNAL: &str = "/bin/kill";
pub(crate) const SEND_LINE: &str = "send-line";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Action {
    pub(crate) program: String,
    pub(crate) operands: Vec<String>,
    /// Without their dashes. A switch's value is empty.
    pub(crate) flags: Vec<(String, String)>,
    /// Its words cannot be known before it runs, so it may be any use of the program.
    pub(crate) is_opaque: bool,
    /// If it is one of Tideline's own.
    pub(crate) command: Option<Command>,
}

impl Action {
    pub(crate) fn new(program: &str, words: &[String]) -> Action {
        let mut action = Action { program: program.to_owned(), ..Action::default() };
        let usage = usages().iter().find(|usage| usage.name() == program);
        let is_utility = usage.is_none() && !program.ends_with(".sh");
        let takes_value = |flag: &str| match usage {
            Some(usage) => !usage.synopsis.contains(&format!("[{flag}]")),
            None if program == ZK_CLI => matches!(flag, "-server" | "-timeout" | "-v"),
            None => !is_utility,
        };
        let is_flag = |word: &str| word.starts_with(if usage.is_some() { "--" } else { "-" });
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            if word == "--" {
                action.operands.extend(words.by_ref().cloned());
            } else if is_flag(word) && program != WRITE {
                let (flag, value) = word.split_once('=').unwrap_or_else(|| {
                    let next = words.next_if(|next| takes_value(word) && !is_flag(next));
                    (word, next.map_or("", String::as_str))
                });
                action.flags.push((flag.trim_start_matches('-').to_owned(), value.to_owned()));
            } else {
                action.operands.push(word.clone());
            }
        }
        action
    }

    fn opaque(program: &str) -> Action {
        Action { is_opaque: true, ..Action::new(program, &[]) }
    }

    /// Each word is a file or a process, so the first says nothing about the rest.
    pub(crate) fn has_many_targets(&self) -> bool {
        let is_own = usages().iter().any(|usage| usage.name() == self.program);
        self.program == WRITE || (!is_own && Utility::named(&self.program).is_some())
    }
}

/// It reads the line as [`Session::begin`] is about to. One that cannot be read does nothing.
pub(crate) fn actions(line: &Line, session: &Session) -> Vec<Action> {
    if line.record.is_some() && session.consoles().iter().any(|console| console.takes_lines) {
        return vec![Action::opaque(SEND_LINE)];
    }
    if session.is_zk_cli_open() && line.is_for_zk_cli() {
        return typed_into_zk_cli(&line.text);
    }
    match line.parse() {
        Err(_) | Ok(Command::Help(_) | Command::Wait(_) | Command::Interrupt(_)) => Vec::new(),
        Ok(Command::Cluster(_)) => vec![Action::opaque(CLUSTER)],
        Ok(Command::Tool { program, arguments }) => vec![run(program, &arguments)],
        Ok(Command::WriteFile { name, .. }) => vec![Action::new(WRITE, &[name])],
        Ok(Command::Shell(pipelines)) => {
            let stages = pipelines.iter().flat_map(|pipeline| pipeline.stages.iter().enumerate());
            stages.flat_map(|(index, stage)| stage_actions(stage, index > 0)).collect()
        }
        Ok(command) => vec![own_command(line, &command)],
    }
}

/// The words count only if, written plainly, they mean the same without any repair.
fn own_command(line: &Line, command: &Command) -> Action {
    let words = shlex::split(&line.text).unwrap_or_default();
    let plain = words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
    let reread = lines(&plain).pop().and_then(|line| line.read().ok());
    let program = words.first().map_or("", String::as_str);
    match reread {
        Some((same, repairs)) if same == *command && repairs.is_empty() && !words.is_empty() => {
            Action { command: Some(same), ..Action::new(program, &words[1..]) }
        }
        _ => Action::opaque(program),
    }
}

fn run(program: &str, arguments: &[String]) -> Action {
    match program {
        "zookeeper-shell.sh" => Action::new(ZK_CLI, arguments.get(1..).unwrap_or_default()),
        "kill" => Action::new(SIGNAL, arguments),
        _ => Action::new(program, arguments),
    }
}

fn stage_actions(stage: &Stage, is_piped_into: bool) -> Vec<Action> {
    let mut action = run(stage.program, &stage.arguments());
    action.is_opaque = stage.words.iter().any(|word| word.is_glob);
    let is_zk_cli = action.program == ZK_CLI;
    let mut found = vec![action];
    found.extend((is_zk_cli && is_piped_into).then(|| Action::opaque(ZK_CLI)));
    for redirect in &stage.redirects {
        match redirect {
            Redirect::Write { path, .. } => {
                found.push(Action::new(WRITE, std::slice::from_ref(path)))
            }
            Redirect::Text(text) if is_zk_cli => found.extend(typed_into_zk_cli(text)),
            Redirect::Read { .. } if is_zk_cli => found.push(Action::opaque(ZK_CLI)),
            _ => {}
        }
    }
    found
}

fn typed_into_zk_cli(text: &str) -> Vec<Action> {
    let action = |row: &str| {
        let words = row.split_whitespace().map(|word| word.trim_matches(['"', '\'']).to_owned());
        Action::new(ZK_CLI, &words.collect::<Vec<_>>())
    };
    text.lines().map(action).collect()
}
