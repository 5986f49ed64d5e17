//! Which commands an exercise allows.

use tideline_base::did_you_mean;
use tideline_script::{CONSOLE_PRODUCER, TOOLS, UTILITIES, Usage, Utility, usages};

use crate::actions::{Action, CLUSTER, SEND_LINE, SIGNAL, WRITE, ZK_CLI};
use crate::spellings::{canonical, implies, setting_values};

/// These change nothing but the time.
const LOOKING: &str = "wait step until expect break sleep ls tree cat echo printf seq grep head tail \
    wc jps ps pwd cd ssh exit clear kafka-dump-log.sh kafka-get-offsets.sh";
const LOOKING_IN_ZOOKEEPER: [&str; 5] = ["ls", "get", "stat", "help", "quit"];
const LOOKING_FLAGS: [&str; 4] = ["describe", "list", "generate", "verify"];
const CHANGING_FLAGS: [&str; 7] =
    ["create", "alter", "delete", "delete-offsets", "reset-offsets", "execute", "cancel"];
const TOOLS_THAT_ALSO_LOOK: [&str; 4] = [
    "kafka-topics.sh",
    "kafka-configs.sh",
    "kafka-consumer-groups.sh",
    "kafka-reassign-partitions.sh",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rules {
    written: Vec<String>,
    allowed: Vec<Action>,
    excepted: Vec<Action>,
}

impl Rules {
    pub(crate) fn written(&self) -> &[String] {
        &self.written
    }

    /// `[not] PROGRAM [WORD]…`
    pub(crate) fn add(&mut self, row: &str) -> Result<(), String> {
        let words = shlex::split(row).ok_or("A quote is opened but never closed.")?;
        let is_exception = words.first().is_some_and(|word| word == "not");
        let Some((program, rest)) = words[usize::from(is_exception)..].split_first() else {
            return Err("`not` needs the command that it forbids.".into());
        };
        let known = (usages().iter().map(Usage::name))
            .chain(TOOLS.iter().map(|(name, _)| *name))
            .chain(UTILITIES.iter().map(Utility::name))
            .chain(["*", WRITE, SIGNAL]);
        let Some(name) =
            known.clone().find(|it| it == program || it.strip_suffix(".sh") == Some(program))
        else {
            return Err(format!(
                "There is no command `{program}`.{}",
                did_you_mean(program, known)
            ));
        };
        if name == CLUSTER && !is_exception {
            return Err("`cluster` cannot be allowed, because it would replace the set-up.".into());
        }
        let rule = Action::new(if name == "zookeeper-shell.sh" { ZK_CLI } else { name }, rest);
        if rule.program == CONSOLE_PRODUCER && !is_exception {
            self.allowed.push(Action::new(SEND_LINE, &[]));
        }
        (if is_exception { &mut self.excepted } else { &mut self.allowed }).push(rule);
        self.written.push(words.join(" "));
        Ok(())
    }

    pub(crate) fn allow(&self, action: &Action) -> bool {
        let is_excepted =
            action.program == CLUSTER || self.excepted.iter().any(|rule| may_be(action, rule));
        only_looks(action)
            || (!is_excepted && self.allowed.iter().any(|rule| must_be(action, rule)))
    }
}

fn only_looks(action: &Action) -> bool {
    let Action { program, operands, flags, is_opaque, .. } = action;
    let has = |name: &str| flags.iter().any(|(flag, _)| flag == name);
    match program.as_str() {
        program if LOOKING.split_whitespace().any(|name| name == program) => true,
        _ if *is_opaque => false,
        WRITE => operands == &["/dev/null"],
        ZK_CLI => operands.first().is_none_or(|verb| LOOKING_IN_ZOOKEEPER.contains(&verb.as_str())),
        program if TOOLS_THAT_ALSO_LOOK.contains(&program) && !has("help") => {
            let changes = CHANGING_FLAGS.iter().any(|name| values(action, name).next().is_some());
            LOOKING_FLAGS.into_iter().any(has) && !changes
        }
        program => {
            program.starts_with("kafka-") && operands.is_empty() && flags.len() == 1 && has("help")
        }
    }
}

/// Kafka's tools take any unambiguous start of a flag's name.
fn values<'a>(action: &'a Action, name: &'a str) -> impl Iterator<Item = &'a str> {
    let given = action.flags.iter().filter(move |(flag, _)| name.starts_with(flag.as_str()));
    given.map(|(_, value)| value.as_str())
}

fn is_program(action: &Action, rule: &Action) -> bool {
    rule.program == "*" || rule.program == action.program
}

/// For a rule that allows: every reading of the action fits it.
fn must_be(action: &Action, rule: &Action) -> bool {
    let has_flag = |(name, wanted): &(String, String)| {
        action.flags.iter().any(|(flag, _)| flag == name)
            && values(action, name).all(|value| wanted.is_empty() || fits(value, wanted))
    };
    let has_operands = match action.has_many_targets() && !rule.operands.is_empty() {
        true => action.operands.iter().all(|operand| fits_any(operand, rule)),
        false => begins_with(action, rule, fits),
    };
    let is_bare = rule.operands.is_empty() && rule.flags.is_empty();
    is_program(action, rule)
        && (is_bare || (!action.is_opaque && has_operands && rule.flags.iter().all(has_flag)))
}

/// For a rule that forbids: some reading does.
fn may_be(action: &Action, rule: &Action) -> bool {
    if !is_program(action, rule) {
        return false;
    }
    if action.is_opaque {
        return true;
    }
    let plain = action.command.as_ref().map(canonical);
    let spellings = || [action].into_iter().chain(&plain);
    let has_flag = |(name, wanted): &(String, String)| {
        let is_wanted = |value: &&str| wanted.is_empty() || fits(value, wanted);
        let settings = plain.iter().flat_map(setting_values).filter(is_wanted);
        let is_implied = |command| settings.chain([&**wanted]).any(|it| implies(command, name, it));
        spellings().any(|it| values(it, name).any(|value| is_wanted(&value)))
            || action.command.as_ref().is_some_and(is_implied)
    };
    let has_operands = spellings().any(|it| begins_with(it, rule, overlaps))
        || (action.has_many_targets() && action.operands.iter().any(|it| fits_any(it, rule)))
        || covers_more(action, rule);
    has_operands && rule.flags.iter().all(has_flag)
}

/// The fewer nodes these name, the more they mend.
fn covers_more(action: &Action, rule: &Action) -> bool {
    let is_named = |word: &String| rule.operands.iter().any(|it| overlaps(word, it));
    matches!(action.program.as_str(), "heal" | "release")
        && action.operands.len() < rule.operands.len()
        && action.operands.iter().all(is_named)
}

/// `zk` names all ZooKeeper servers, and `any` all nodes.
fn overlaps(word: &str, pattern: &str) -> bool {
    let mut servers = (0..5).map(|number| format!("zk{number}"));
    fits(word, pattern)
        || word == "any"
        || (word == "zk" && servers.any(|server| fits(&server, pattern)))
        || (pattern == "zk" && servers.any(|server| server == word))
}

/// A link has no first end.
fn begins_with(action: &Action, rule: &Action, fits: fn(&str, &str) -> bool) -> bool {
    let begins = |operands: &[String]| {
        operands.len() >= rule.operands.len()
            && operands.iter().zip(&rule.operands).all(|(operand, wanted)| fits(operand, wanted))
    };
    match (action.program.as_str(), &action.operands[..]) {
        ("cut" | "slow" | "heal", [one, other, rest @ ..]) => {
            begins(&action.operands) || begins(&[&[other.clone(), one.clone()], rest].concat())
        }
        _ => begins(&action.operands),
    }
}

fn fits_any(operand: &str, rule: &Action) -> bool {
    rule.operands.iter().any(|wanted| fits(operand, wanted))
}

/// `*` stands for any text, except for a way up out of the folder that the pattern names.
fn fits(word: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return word == pattern };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let climbs = !start.is_empty() && word.split('/').any(|folder| folder == "..");
    let inner = word.strip_prefix(start).and_then(|word| word.strip_suffix(end));
    let pass = |text, piece| Some(str::split_once(text, piece)?.1);
    !climbs && inner.and_then(|inner| middle.split('*').try_fold(inner, pass)).is_some()
}
