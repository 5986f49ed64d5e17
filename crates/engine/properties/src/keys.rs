//! Every broker setting of Kafka 0.10.2 and 3.9.

use std::fmt;

use tideline_protocol::Dialect;

/// Rows of `name|kind and mode|default in 3.9|default in 0.10`. As a default, `-` is none, `x` is
/// "no such key in that version" and `=` is "as in 3.9".
const KEYS: &str = include_str!("keys.txt");
/// Rows of `name|meaning`, for the keys that Tideline's broker reads.
const MODELLED: &str = include_str!("modelled.txt");
/// The same for the other keys of Kafka's sample file.
const DESCRIBED: &str = include_str!("described.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BrokerKey {
    pub name: &'static str,
    pub kind: Kind,
    pub default: Option<&'static str>,
    pub update_mode: UpdateMode,
    pub is_modelled: bool,
    /// Empty for a key that is neither modelled nor in Kafka's sample file.
    pub meaning: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    Long,
    Short,
    Double,
    Boolean,
    String,
    List,
    Class,
    Password,
}

/// How far a change can reach without a restart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpdateMode {
    ReadOnly,
    PerBroker,
    ClusterWide,
}

pub fn broker_key(name: &str, dialect: Dialect) -> Option<BrokerKey> {
    let (name, facts) = row_of(KEYS, name)?;
    read_row(name, facts, dialect)
}

/// In alphabetical order.
pub fn broker_keys(dialect: Dialect) -> impl Iterator<Item = BrokerKey> {
    rows(KEYS).filter_map(move |(name, facts)| read_row(name, facts, dialect))
}

/// Whether the name is in a family of real keys that the user or a plug-in completes, such as
/// `listener.name.internal.ssl.keystore.location`.
pub fn is_open_ended_key(name: &str, dialect: Dialect) -> bool {
    let families = ["listener.name.", "config.providers", "rsm.config.", "rlmm.config."];
    dialect == Dialect::V3_9 && families.iter().any(|family| name.starts_with(family))
}

fn rows(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.lines().filter_map(|row| row.split_once('|'))
}

/// A search through the text, which is far quicker than splitting every row.
fn row_of(table: &'static str, name: &str) -> Option<(&'static str, &'static str)> {
    let start = if table.starts_with(&format!("{name}|")) {
        0
    } else {
        table.find(&format!("\n{name}|"))? + 1
    };
    rows(&table[start..]).next().filter(|(key, _)| *key == name)
}

fn read_row(name: &'static str, facts: &'static str, dialect: Dialect) -> Option<BrokerKey> {
    let (letters, defaults) = facts.split_once('|')?;
    let (new, old) = defaults.split_once('|')?;
    let default = match dialect.pick(if old == "=" { new } else { old }, new) {
        "x" => return None,
        "-" => None,
        default => Some(default),
    };
    let (kind, mode) = letters.split_at(1);
    let kind = match kind {
        "i" => Kind::Int,
        "l" => Kind::Long,
        "h" => Kind::Short,
        "d" => Kind::Double,
        "b" => Kind::Boolean,
        "," => Kind::List,
        "c" => Kind::Class,
        "p" => Kind::Password,
        _ => Kind::String,
    };
    let update_mode = match dialect.pick("r", mode) {
        "p" => UpdateMode::PerBroker,
        "c" => UpdateMode::ClusterWide,
        _ => UpdateMode::ReadOnly,
    };
    let meaning_in = |table| row_of(table, name).map(|(_, text)| text);
    let modelled = meaning_in(MODELLED);
    let meaning = modelled.or_else(|| meaning_in(DESCRIBED)).unwrap_or_default();
    Some(BrokerKey { name, kind, default, update_mode, is_modelled: modelled.is_some(), meaning })
}

impl Kind {
    /// Kafka's reason for refusing a value that is not of this type.
    pub fn objection(self, value: &str) -> Option<&'static str> {
        let value = value.trim();
        let fits = |most: i64| value.parse::<i64>().is_ok_and(|n| (-most - 1..=most).contains(&n));
        let is = |word| value.eq_ignore_ascii_case(word);
        match self {
            Kind::Short if !fits(i16::MAX.into()) => Some("Not a number of type SHORT"),
            Kind::Int if !fits(i32::MAX.into()) => Some("Not a number of type INT"),
            Kind::Long if !fits(i64::MAX) => Some("Not a number of type LONG"),
            Kind::Double if !is_decimal(value) => Some("Not a number of type DOUBLE"),
            Kind::Boolean if !is("true") && !is("false") => {
                Some("Expected value to be either true or false")
            }
            _ => None,
        }
    }
}

/// Checks the shape only, which keeps the parser of floats out of the download.
fn is_decimal(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let number = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = whole.bytes().chain(fraction.bytes()).peekable();
    let has_digits = digits.peek().is_some() && digits.all(|byte| byte.is_ascii_digit());
    (has_digits && exponent.parse::<i64>().is_ok()) || matches!(text, "Infinity" | "NaN")
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Int => "int",
            Kind::Long => "long",
            Kind::Short => "short",
            Kind::Double => "double",
            Kind::Boolean => "boolean",
            Kind::String => "string",
            Kind::List => "list",
            Kind::Class => "class",
            Kind::Password => "password",
        })
    }
}

impl fmt::Display for UpdateMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            UpdateMode::ReadOnly => "read-only",
            UpdateMode::PerBroker => "per-broker",
            UpdateMode::ClusterWide => "cluster-wide",
        })
    }
}
