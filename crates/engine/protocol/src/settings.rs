//! Reads typed values out of `key=value` pairs, with Kafka's errors.

use std::fmt;

use tideline_base::{Millis, did_you_mean, join};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(pub String);

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A bad value reads as absent, and [`Settings::finish`] reports the first.
pub struct Settings<'a> {
    pairs: &'a [(String, String)],
    known: Vec<&'static str>,
    error: Option<ConfigError>,
}

impl<'a> Settings<'a> {
    pub fn new(pairs: &'a [(String, String)]) -> Settings<'a> {
        Settings { pairs, known: Vec::new(), error: None }
    }

    /// The last of a repeated key wins.
    pub fn text(&mut self, key: &'static str) -> Option<&'a str> {
        self.known.push(key);
        self.pairs.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.trim())
    }

    pub fn integer(&mut self, key: &'static str, least: i64) -> Option<i64> {
        // Kafka's times and counts of messages are often longs; everything else is an int.
        let is_long = [".ms", ".messages", "retention.bytes"].iter().any(|end| key.ends_with(end));
        let number = self.text(key)?.parse::<i64>().ok();
        match number.filter(|number| is_long || i32::try_from(*number).is_ok()) {
            Some(number) if number >= least => return Some(number),
            Some(_) => self.reject(key, &format!("Value must be at least {least}")),
            None if is_long => self.reject(key, "Not a number of type LONG"),
            None => self.reject(key, "Not a number of type INT"),
        }
        None
    }

    pub fn count(&mut self, key: &'static str, least: u32, default: u64) -> u64 {
        self.integer(key, least.into()).map_or(default, i64::unsigned_abs)
    }

    /// At least 1 ms: a period of zero would stop virtual time.
    pub fn period(&mut self, key: &'static str, default: Millis) -> Millis {
        Millis(self.count(key, 1, default.0))
    }

    pub fn delay(&mut self, key: &'static str, default: Millis) -> Millis {
        Millis(self.count(key, 0, default.0))
    }

    /// A fraction from 0 to 1, in thousandths.
    pub fn permille(&mut self, key: &'static str) -> Option<u64> {
        let text = self.text(key)?;
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let is_decimal = !matches!(text, "" | ".")
            && whole.chars().chain(fraction.chars()).all(|digit| digit.is_ascii_digit());
        match format!("{whole}{fraction:0<3.3}").parse().ok().filter(|_| is_decimal) {
            Some(permille) if permille <= 1000 => return Some(permille),
            Some(_) => self.reject(key, "Value must be no more than 1"),
            None => self.reject(key, "Not a number of type DOUBLE"),
        }
        None
    }

    /// Every key that has been asked for.
    pub fn known_keys(&self) -> &[&'static str] {
        &self.known
    }

    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        let flag = self.text(key)?.to_ascii_lowercase().parse().ok();
        if flag.is_none() {
            self.reject(key, "Expected value to be either true or false");
        }
        flag
    }

    pub fn choice<T: Copy>(&mut self, key: &'static str, choices: &[(&str, T)]) -> Option<T> {
        let text = self.text(key)?;
        let chosen = choices.iter().find(|(name, _)| *name == text).map(|(_, value)| *value);
        if chosen.is_none() {
            let names = join(choices.iter().map(|(name, _)| name), ", ");
            self.reject(key, &format!("String must be one of: {names}"));
        }
        chosen
    }

    pub fn reject(&mut self, key: &'static str, reason: &str) {
        let value = self.text(key).unwrap_or_default();
        self.fail(format!("Invalid value {value} for configuration {key}: {reason}"));
    }

    pub fn fail(&mut self, message: String) {
        self.error.get_or_insert(ConfigError(message));
    }

    /// Gives a hint for each key that nothing asked for.
    pub fn finish(self) -> Result<Vec<String>, ConfigError> {
        let unread = self.pairs.iter().filter(|(key, _)| !self.known.contains(&key.as_str()));
        let hints = unread.map(|(key, _)| {
            let nearest = did_you_mean(key, self.known.iter().copied());
            format!(
                "`{key}` has no effect: Tideline models no such setting in this profile.{nearest}"
            )
        });
        self.error.clone().map_or_else(|| Ok(hints.collect()), Err)
    }
}
