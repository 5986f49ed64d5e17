//! Regular expressions whose work is paid for before it is done.
//!
//! The library takes each byte through each of the pattern's states at most, but does not say how
//! many there are. So that is estimated from the pattern's text.

use regex_lite::{Captures, RegexBuilder};

use crate::{Allowance, Overrun, price};

/// States times groups, by which the library sizes its tables.
const MOST_CELLS: u64 = 50_000;
const PRICE_OF_A_STATE: u64 = 5;
const STATES_OF_ANY_SEARCH: u64 = 6;

#[derive(Clone, Debug)]
pub struct Regex {
    compiled: regex_lite::Regex,
    shape: Shape,
    /// It is plain text, which is quicker to look for.
    is_literal: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegexError {
    Invalid(String),
    /// Other engines have it: look-around, back-references and the like.
    Unsupported(String),
    Overrun(Overrun),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Shape {
    states: u64,
    groups: u64,
    /// It has `*`, `+` or `{n,}`.
    is_unbounded: bool,
    /// It has `|`, or repeats more than one character.
    has_branches: bool,
    /// `(?x)`, after which the text no longer shows what is pattern.
    has_comments: bool,
}

/// The length of what follows a `[`, up to and including its `]`.
fn class_length(text: &[u8]) -> usize {
    let mut at = usize::from(text.first() == Some(&b'^'));
    at += usize::from(text.get(at) == Some(&b']'));
    let mut is_in_name = false;
    while at < text.len() {
        match text[at] {
            b'\\' => at += 1,
            b'[' => is_in_name = true,
            b']' if !std::mem::take(&mut is_in_name) => return at + 1,
            _ => {}
        }
        at += 1;
    }
    text.len()
}

impl Shape {
    fn of(pattern: &str) -> Shape {
        let (mut shape, mut rest) = (Shape::default(), pattern.as_bytes());
        // The states before each open group, and those of what a quantifier would repeat.
        let (mut open, mut last, mut is_last_simple) = (Vec::new(), 0u64, true);
        while let Some(&byte) = rest.split_off_first() {
            let (before, was_simple) = (last, std::mem::replace(&mut is_last_simple, true));
            let (added, skipped) = match byte {
                b'\\' => (1, rest.len().min(1)),
                b'[' => (1 + class_length(rest) as u64 / 4, class_length(rest)),
                b'(' => {
                    let flags = rest.strip_prefix(b"?").unwrap_or_default().iter();
                    shape.has_comments |=
                        flags.take_while(|it| b"imsxRUu-".contains(it)).any(|it| *it == b'x');
                    shape.groups += u64::from(!rest.starts_with(b"?:"));
                    open.push(shape.states);
                    (1, usize::from(rest.starts_with(b"?")))
                }
                b'{' => {
                    let inside = rest.split(|it| *it == b'}').next().unwrap_or_default();
                    let bounds = String::from_utf8_lossy(inside).replace(char::is_whitespace, "");
                    let most = bounds.split(',').filter_map(|it| it.parse::<u64>().ok()).max();
                    shape.is_unbounded |= bounds.ends_with(',');
                    (before.saturating_mul(most.unwrap_or(1)), rest.len().min(inside.len() + 1))
                }
                _ => (1, 0),
            };
            rest = &rest[skipped..];
            shape.states = shape.states.saturating_add(added);
            last = match byte {
                b')' => shape.states - open.pop().unwrap_or(0),
                b'*' | b'+' | b'?' | b'{' => before.saturating_add(added),
                _ => added,
            };
            let is_quantifier = matches!(byte, b'*' | b'+' | b'?' | b'{');
            if is_quantifier && rest.starts_with(b"?") {
                rest = &rest[1..];
            }
            shape.is_unbounded |= matches!(byte, b'*' | b'+');
            shape.has_branches |= byte == b'|' || (is_quantifier && !was_simple);
            is_last_simple = !is_quantifier && byte != b')';
        }
        shape
    }

    fn price_of_a_byte(self) -> u64 {
        PRICE_OF_A_STATE * (STATES_OF_ANY_SEARCH + self.states + self.states * self.groups / 8)
    }

    /// How many bytes a search can read beyond the match that it settles on, to be read again by
    /// the next. Without branches, whatever lived on to the next match's end would match there.
    fn overshoot(self) -> usize {
        match (self.has_branches, self.is_unbounded) {
            (false, _) => 0,
            (true, false) => self.states as usize,
            (true, true) => usize::MAX,
        }
    }
}

impl Regex {
    pub fn new(
        pattern: &str,
        ignores_case: bool,
        allowance: &mut Allowance,
    ) -> Result<Regex, RegexError> {
        let shape = Shape::of(pattern);
        let cells = shape.states.saturating_mul(1 + shape.groups);
        if cells > MOST_CELLS {
            return Err(RegexError::Unsupported("it is too large".into()));
        } else if shape.has_comments {
            return Err(RegexError::Unsupported("the flag x is not supported".into()));
        }
        let work = 2 * price::STEP + (cells + pattern.len() as u64) * price::ITEM;
        allowance.spend(work, 1).map_err(RegexError::Overrun)?;
        let compiled = RegexBuilder::new(pattern).case_insensitive(ignores_case).build();
        let compiled = compiled.map_err(|error| match error.to_string() {
            why if why.contains("not supported") => RegexError::Unsupported(why),
            why => RegexError::Invalid(why),
        })?;
        let is_literal = !ignores_case && regex_lite::escape(pattern) == pattern;
        Ok(Regex { compiled, shape, is_literal })
    }

    pub fn escape(text: &str) -> String {
        regex_lite::escape(text)
    }

    /// About what it takes once it has searched.
    pub fn bytes_held(&self) -> u64 {
        100 * self.shape.states * (1 + self.shape.groups)
    }

    pub fn is_match(&self, text: &str, allowance: &mut Allowance) -> Result<bool, Overrun> {
        if self.is_literal {
            allowance.spend(price::BYTE, text.len())?;
            return Ok(text.contains(self.compiled.as_str()));
        }
        allowance.spend(self.shape.price_of_a_byte(), text.len() + 1)?;
        Ok(self.compiled.is_match(text))
    }

    /// The first `most` matches. Those that follow an overrun are not looked for.
    pub fn each_match<'t>(
        &self,
        text: &'t str,
        most: usize,
        allowance: &mut Allowance,
        mut take: impl FnMut(Captures<'t>, &mut Allowance) -> Result<(), Overrun>,
    ) -> Result<(), Overrun> {
        allowance.spend(self.shape.price_of_a_byte(), text.len() + 1)?;
        for found in self.compiled.captures_iter(text).take(most) {
            let unread = text.len() - found.get(0).map_or(0, |whole| whole.end());
            allowance
                .spend(self.shape.price_of_a_byte(), 4 + unread.min(self.shape.overshoot()))?;
            take(found, allowance)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_multiply_only_where_they_nest() {
        for (pattern, states) in [
            ("tea", 3..4),
            (r"[0-9]{4}-\d{2}-[[:digit:])(]{2}", 8..30),
            ("(ab{10}){10}", 110..200),
            ("a{10}{10}{10}", 1000..1500),
            (r"\(a\){9}", 11..13),
        ] {
            assert!(states.contains(&Shape::of(pattern).states), "{:?}", Shape::of(pattern));
        }
        let error = Regex::new("((a{999}){999}){999}", false, &mut Allowance::default());
        assert!(matches!(error, Err(RegexError::Unsupported(_))));
    }

    #[test]
    fn only_a_pattern_that_can_read_a_line_again_and_again_pays_for_that() {
        let text = "12,".repeat(10_000);
        for (pattern, is_linear) in [
            ("1", true),
            ("1|2", true),
            ("[0-9]+", true),
            (r"\b(?:([^,]*?),)\b", true),
            (".*x|1", false),
            ("1(.*x)?", false),
            (".{1,}x|1", false),
        ] {
            let mut allowance = Allowance::of(20_000_000);
            let regex = Regex::new(pattern, false, &mut allowance).unwrap();
            let result = regex.each_match(&text, usize::MAX, &mut allowance, |_, _| Ok(()));
            assert_eq!(result.is_ok(), is_linear, "{pattern}");
        }
    }
}
