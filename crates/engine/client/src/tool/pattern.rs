//! `--topic` as a regular expression, which must match the whole name.

use tideline_base::{Allowance, Name, Overrun, Regex, RegexError};

use super::run::{Halt, Step, halt};

#[derive(Debug)]
pub(super) struct Pattern(Regex);

impl Pattern {
    /// Commas mean alternatives too, and spaces and outer quotes are dropped.
    pub(super) fn parse(text: &str, allowance: &mut Allowance) -> Step<Pattern> {
        let text = text.replace(',', "|").replace(' ', "");
        let text = text.trim_matches(['"', '\'']);
        // It must be sound by itself, or a stray `)` could close the group around it.
        let anchored = Regex::new(text, false, allowance)
            .and_then(|_| Regex::new(&format!("^(?:{text})$"), false, allowance));
        anchored.map(Pattern).map_err(|error| match error {
            RegexError::Invalid(_) => halt!(Exception, "{text} is an invalid regex."),
            RegexError::Unsupported(_) => {
                halt!(Lacking, "all the regular expression syntax that `{text}` needs")
            }
            RegexError::Overrun(overrun) => overrun.into(),
        })
    }

    pub(super) fn matches(&self, name: &str, allowance: &mut Allowance) -> Result<bool, Overrun> {
        self.0.is_match(name, allowance)
    }

    /// Those of `topics` that match, or those that do not.
    pub(super) fn select(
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

/// [`Pattern::select`], where a pattern that is none matches nothing.
pub(crate) fn matching(
    pattern: &str,
    topics: &[Name],
    wanted: bool,
    allowance: &mut Allowance,
) -> Result<Vec<Name>, Overrun> {
    match Pattern::parse(pattern, allowance).map_err(|halt| *halt) {
        Ok(pattern) => pattern.select(topics, wanted, allowance),
        Err(Halt::Overrun(overrun)) => Err(overrun),
        Err(_) => Ok(if wanted { Vec::new() } else { topics.to_vec() }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flaw(text: &str) -> Option<Halt> {
        Pattern::parse(text, &mut Allowance::default()).err().map(|halt| *halt)
    }

    #[test]
    fn a_pattern_must_match_the_whole_name() {
        let names = ["a", "a.b", "a-b", "ab12", "b"].map(Name::from);
        for (text, expected) in [
            ("a", "a"),
            ("a, b", "a b"),
            ("a.b", "a.b a-b"),
            ("^a\\.b$", "a.b"),
            ("a.*", "a a.b a-b ab12"),
            ("(a|b)+\\d*", "a ab12 b"),
            ("a?[^a]", "b"),
            ("[a-b-]+", "a a-b b"),
            ("((a)b)\\d{2}", "ab12"),
        ] {
            let matched = matching(text, &names, true, &mut Allowance::default()).unwrap();
            assert_eq!(matched.join(" "), expected, "{text}");
        }
    }

    #[test]
    fn what_is_wrong_is_told_from_what_is_missing() {
        for text in ["*", "(a", "a)", "a)|(b", "[a", "a\\"] {
            assert!(matches!(flaw(text), Some(Halt::Exception(_))), "{text}");
        }
        for text in ["(?!a).*", "(a)\\1", "\\p{L}"] {
            assert!(matches!(flaw(text), Some(Halt::Lacking(_))), "{text}");
        }
    }
}
