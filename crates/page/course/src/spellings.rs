//! The other ways to write one of Tideline's own commands, which an exception must cover.

use tideline_script::{Command, lines, quote};

use crate::actions::Action;

const SETTING_FLAGS: [&str; 2] = ["set", "config"];

fn words_of(command: &Command) -> Vec<String> {
    shlex::split(&command.to_string()).unwrap_or_default()
}

/// The same for every spelling: numbers and durations are plain, a flag that stands for a setting
/// is that setting, and only the last value of each is left.
pub(crate) fn canonical(command: &Command) -> Action {
    let words = words_of(command);
    let Some((program, rest)) = words.split_first() else { return Action::default() };
    let mut action = Action::new(program, rest);
    let mut flags: Vec<(String, String)> = Vec::new();
    for (flag, value) in action.flags {
        let value = if value == "acks=-1" { "acks=all".to_owned() } else { value };
        if SETTING_FLAGS.contains(&flag.as_str()) {
            let key = value.split('=').next();
            flags.retain(|(other, earlier)| *other != flag || earlier.split('=').next() != key);
        }
        flags.push((flag, value));
    }
    flags.sort();
    action.flags = flags;
    action
}

/// The values of its settings, each of which a flag might have given instead.
pub(crate) fn setting_values(action: &Action) -> impl Iterator<Item = &str> {
    let settings = action.flags.iter().filter(|(flag, _)| SETTING_FLAGS.contains(&flag.as_str()));
    settings.filter_map(|(_, setting)| Some(setting.split_once('=')?.1))
}

/// Whether giving the flag, as well or in place of its like, would change nothing.
pub(crate) fn implies(command: &Command, flag: &str, value: &str) -> bool {
    let (words, name) = (words_of(command), format!("--{flag}"));
    let given = if value.is_empty() { name.clone() } else { format!("{name}={value}") };
    let (front, back) =
        words.split_at(words.iter().position(|it| it == "--").unwrap_or(words.len()));
    [false, true].into_iter().any(|replaces| {
        let kept = front.iter().filter(|word| !replaces || word.split('=').next() != Some(&name));
        let words: Vec<String> = kept.chain([&given]).chain(back).map(|word| quote(word)).collect();
        let other = lines(&words.join(" ")).pop().and_then(|line| line.parse().ok());
        other.is_some_and(|other| canonical(&other) == canonical(command))
    })
}
