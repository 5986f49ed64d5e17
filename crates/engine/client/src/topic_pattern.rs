//! A subscription or a `--topic` as a regular expression, which must match the whole name.

use tideline_base::{Allowance, Name, Overrun, Regex, RegexError};

#[derive(Debug)]
pub struct TopicPattern(Regex);

impl TopicPattern {
    /// Commas mean alternatives too, and spaces and outer quotes are dropped.
    pub fn normalised(text: &str) -> String {
        text.replace(',', "|").replace(' ', "").trim_matches(['"', '\'']).to_owned()
    }

    pub fn new(text: &str, allowance: &mut Allowance) -> Result<TopicPattern, RegexError> {
        let text = TopicPattern::normalised(text);
        // It must be sound by itself, or a stray `)` could close the group around it.
        Regex::new(&text, false, allowance)?;
        Regex::new(&format!("^(?:{text})$"), false, allowance).map(TopicPattern)
    }

    pub fn matches(&self, name: &str, allowance: &mut Allowance) -> Result<bool, Overrun> {
        self.0.is_match(name, allowance)
    }

    /// Those of `topics` that match, or those that do not.
    pub fn select(
        &self,
        topics: &[Name],
        wanted: bool,
        allowance: &mut Allowance,
    ) -> Result<Vec<Name>, Overrun> {
        let mut selected = Vec::new();
        for topic in topics {
            selected.extend((self.matches(topic, allowance)? == wanted).then(|| topic.clone()));
        }
        Ok(selected)
    }
}

/// [`TopicPattern::select`], where a pattern that is none matches nothing.
pub(crate) fn matching(
    pattern: &str,
    topics: &[Name],
    wanted: bool,
    allowance: &mut Allowance,
) -> Result<Vec<Name>, Overrun> {
    match TopicPattern::new(pattern, allowance) {
        Ok(pattern) => pattern.select(topics, wanted, allowance),
        Err(RegexError::Overrun(overrun)) => Err(overrun),
        Err(_) => Ok(if wanted { Vec::new() } else { topics.to_vec() }),
    }
}
