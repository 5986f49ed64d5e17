//! A properties file that keeps its text.

use std::ops::Range;

use tideline_protocol::{ConfigError, Exception, Release};

use crate::advice::{Advice, advise, advise_on_syntax};
use crate::syntax::{self, Entry, unescape};

#[derive(Clone, Debug, Default)]
pub struct Properties {
    text: String,
    pairs: Vec<(String, String)>,
    /// One for each pair.
    entries: Vec<Entry>,
}

impl Properties {
    /// Reads as `java.util.Properties` does, but skips a byte order mark and understands UTF-8.
    pub fn parse(bytes: &[u8]) -> Properties {
        Properties::from_text(syntax::decode(bytes))
    }

    fn from_text(text: String) -> Properties {
        let entries = syntax::entries(&text);
        let pairs = entries.iter().map(|entry| {
            let (key, value) = syntax::split(&entry.raw);
            (unescape(key).text, unescape(value).text)
        });
        Properties { pairs: pairs.collect(), text, entries }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// In file order, repeats included. As in Java, a value keeps its trailing spaces.
    pub fn pairs(&self) -> &[(String, String)] {
        &self.pairs
    }

    /// The last of a repeated key wins.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.position(key).map(|index| self.pairs[index].1.as_str())
    }

    /// The line, counted from 1, that gives the key its value.
    pub fn line_of(&self, key: &str) -> Option<usize> {
        self.position(key).map(|index| self.entries[index].line)
    }

    /// Rewrites the key's line, or adds one at the end. Repeats of the key go.
    pub fn set(&mut self, key: &str, value: &str) {
        let ending = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let line = syntax::write_pair(key, value) + ending;
        if self.rewrite(key, &line) {
            return;
        }
        // The new line must not become the continuation of the last one.
        while !(self.text.is_empty() || self.text.ends_with(['\r', '\n']))
            || self.entries.last().is_some_and(|entry| entry.is_open)
        {
            *self = Properties::from_text(self.text.clone() + ending);
        }
        *self = Properties::from_text(self.text.clone() + &line);
    }

    /// Says whether the key was there.
    pub fn unset(&mut self, key: &str) -> bool {
        self.rewrite(key, "")
    }

    /// What a person should know about this file as a `server.properties`, in line order, and last
    /// the real keys that have no effect here.
    pub fn advice(&self, release: Release) -> Vec<Advice> {
        advise(&self.entries, &self.pairs, release)
    }

    /// The same for a file of any other kind, whose keys are for its reader to judge.
    pub fn advice_on_syntax(&self, release: Release) -> Vec<Advice> {
        advise_on_syntax(&self.entries, &self.pairs, release)
    }

    /// What stops Java before Kafka sees any key.
    pub fn check_escapes(&self) -> Result<(), ConfigError> {
        match self.entries.iter().any(|entry| unescape(&entry.raw).is_malformed) {
            true => Err(Exception::IllegalArgument.saying("Malformed \\uxxxx encoding.")),
            false => Ok(()),
        }
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.pairs.iter().rposition(|(name, _)| name == key)
    }

    /// Puts `line` in place of the key's last entry and removes its others, if it has any.
    fn rewrite(&mut self, key: &str, line: &str) -> bool {
        let Some(last) = self.position(key) else { return false };
        let (mut text, mut copied) = (String::new(), 0);
        for index in (0..=last).filter(|index| self.pairs[*index].0 == key) {
            let Range { start, end } = self.entries[index].span;
            text += &self.text[copied..start];
            copied = end;
        }
        *self = Properties::from_text(text + line + &self.text[copied..]);
        true
    }
}
