//! Where a `server.properties` does not say what its author meant.

use std::fmt;

use tideline_base::{did_you_mean, join};
use tideline_protocol::Dialect;

use crate::keys::{broker_key, broker_keys, is_open_ended_key};
use crate::syntax::{Entry, split, unescape};

const MOST_WARNINGS: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    /// Counted from 1.
    pub line: usize,
    pub text: String,
    /// False for the list of real keys that are not modelled, which is nobody's mistake.
    pub is_warning: bool,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.text)
    }
}

pub(crate) fn advise(
    entries: &[Entry],
    pairs: &[(String, String)],
    dialect: Dialect,
) -> Vec<Advice> {
    let mut advice = Vec::new();
    let mut unmodelled = Vec::new();
    let mut first_unmodelled = None;
    let mut names = None;
    for (index, (entry, (key, value))) in entries.iter().zip(pairs).enumerate() {
        let is_enough = advice.len() >= MOST_WARNINGS;
        let mut say = |text| advice.push(Advice { line: entry.line, text, is_warning: true });
        if is_enough {
            say("Too many lines are wrong to go on. Is this a server.properties?".into());
            break;
        }
        if let Some(text) = unreadable(entry, key, value) {
            say(text);
            continue;
        }
        let known = broker_key(key, dialect);
        if let Some(text) = swallowed_line(entry, dialect) {
            say(text);
        }
        if known.is_none() && !is_open_ended_key(key, dialect) {
            let all_names = || broker_keys(dialect).map(|key| key.name).collect::<Vec<_>>();
            say(unknown_key(key, names.get_or_insert_with(all_names), dialect));
            continue;
        }
        if let Some(text) = surprising_value(entry, key, value.trim()) {
            say(text);
        }
        if let Some(earlier) = pairs[..index].iter().rposition(|(name, _)| name == key) {
            let line = entries[earlier].line;
            say(format!("`{key}` is also set on line {line}. The last one wins."));
        } else if !known.is_some_and(|key| key.is_modelled) {
            first_unmodelled.get_or_insert(entry.line);
            unmodelled.push(key);
        }
    }
    if let Some(line) = first_unmodelled {
        let text = format!("Accepted, but not modelled by Tideline: {}.", join(unmodelled, ", "));
        advice.push(Advice { line, text, is_warning: false });
    }
    advice
}

/// Mistakes after which the key and value are not worth discussing.
fn unreadable(entry: &Entry, key: &str, value: &str) -> Option<String> {
    let mut around_separator = key.chars().chain(value.chars().next());
    if let Some(wide) = around_separator.find(|next| matches!(next, '＝' | '：')) {
        let part = if key.contains(wide) { "key, and the line sets nothing" } else { "value" };
        return Some(format!(
            "`{wide}` is a full-width character, not a separator, so it is part of the {part}. Type `=` instead."
        ));
    }
    if unescape(&entry.raw).is_malformed {
        return Some(
            "`\\u` must be followed by four hex digits, or Kafka refuses the whole file. In a path, write `/` or `\\\\` for each backslash."
                .into(),
        );
    }
    let odd = key.chars().find(|next| !next.is_ascii_graphic())?;
    Some(format!(
        "The key `{}` contains the character U+{:04X}, so Kafka does not know it and ignores the line. Retype it, or start the line with `#` if it is a comment.",
        visible(key),
        u32::from(odd)
    ))
}

fn swallowed_line(entry: &Entry, dialect: Dialect) -> Option<String> {
    entry.joints.iter().zip(entry.line + 1..).find_map(|(joint, line)| {
        let key = broker_key(split(&entry.raw[*joint..]).0, dialect)?.name;
        Some(format!(
            "A backslash at the end of a line joins the next one to it, so line {line} does not set `{key}`. Remove the backslash."
        ))
    })
}

fn unknown_key(key: &str, names: &[&'static str], dialect: Dialect) -> String {
    if broker_key(key, dialect.pick(Dialect::V3_9, Dialect::V0_10)).is_some() {
        let (this, other) = dialect.pick(("0.10", "3.9"), ("3.9", "0.10"));
        return format!("`{key}` is a setting of Kafka {other}. Kafka {this} ignores it.");
    }
    let mut nearest = did_you_mean(key, names.iter().copied());
    if nearest.is_empty() {
        // A topic's `retention.ms` is a broker's `log.retention.ms`; Docker spells it in capitals.
        let plain = key.to_ascii_lowercase().replace(['_', '-'], ".");
        let plain = plain.strip_prefix("kafka.").unwrap_or(&plain);
        let is_meant = |name: &&str| *name == plain || name.strip_prefix("log.") == Some(plain);
        if let Some(name) = names.iter().copied().find(is_meant) {
            nearest = format!(" Did you mean `{name}`?");
        }
    }
    format!("`{key}` is not a broker setting, so Kafka ignores it.{nearest}")
}

fn surprising_value(entry: &Entry, key: &str, value: &str) -> Option<String> {
    let raw = split(&entry.raw).1;
    let is_secret =
        key.ends_with("password") || key.ends_with("secret") || key.ends_with(".jaas.config");
    let has_comment = (raw.contains('#') && !raw.contains("\\#"))
        || [" //", "\t//", " ;", " !"].iter().any(|start| raw.contains(start));
    let (cause, cure) = if has_comment && !is_secret {
        ("A comment cannot follow a value", "Move the comment to a line of its own.")
    } else if unescape(raw).ate_backslash && !value.starts_with("-----BEGIN") {
        ("A backslash starts an escape and is dropped", "In a path, write `/` instead.")
    } else if value.starts_with(['"', '\'']) {
        ("Quotes are part of a value", "Remove them.")
    } else if value.starts_with('=') {
        ("Only the first `=` is a separator", "Remove the second.")
    } else if value.ends_with(';') && !is_secret {
        ("A semicolon does not end a line", "Remove it.")
    } else if let Some(odd) = raw.chars().find(|next| !next.is_ascii()) {
        return Some(format!(
            "The value of `{key}` contains `{odd}` (U+{:04X}). Real Kafka reads this file as ISO 8859-1 and may garble it. Use ASCII, or a `\\u` escape.",
            u32::from(odd)
        ));
    } else if key == "process.roles" && !value.is_empty() {
        return Some("`process.roles` selects KRaft mode, but Tideline's brokers always use ZooKeeper. Remove it and set `zookeeper.connect`.".into());
    } else {
        return None;
    };
    Some(format!("{cause}, so `{key}` is read as `{}`. {cure}", visible(value)))
}

/// Keeps a piece of advice on one line.
fn visible(text: &str) -> String {
    text.chars().map(|next| if next < ' ' { '\u{fffd}' } else { next }).collect()
}
