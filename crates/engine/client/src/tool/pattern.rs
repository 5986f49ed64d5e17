//! `--topic` as a regular expression, of the kind that people write: classes, `*`, `+`, `?`,
//! alternatives and one level of groups. It tracks every position that a match can have reached,
//! so nothing backtracks.

use tideline_base::Name;

use super::run::{Step, halt};

#[derive(Debug)]
enum Atom {
    Class { ranges: Vec<(u8, u8)>, negated: bool },
    Group(Pattern),
}

#[derive(Debug)]
struct Piece {
    atom: Atom,
    is_optional: bool,
    repeats: bool,
}

#[derive(Debug)]
pub(super) struct Pattern(Vec<Vec<Piece>>);

enum Flaw {
    Invalid,
    Unsupported,
}

fn escaped(rest: &mut &[u8]) -> Result<Vec<(u8, u8)>, Flaw> {
    Ok(match *rest.split_off_first().ok_or(Flaw::Invalid)? {
        b'd' => vec![(b'0', b'9')],
        b'w' => vec![(b'0', b'9'), (b'a', b'z'), (b'A', b'Z'), (b'_', b'_')],
        other if other.is_ascii_alphanumeric() => return Err(Flaw::Unsupported),
        other => vec![(other, other)],
    })
}

fn class(rest: &mut &[u8]) -> Result<Atom, Flaw> {
    let negated = rest.first() == Some(&b'^');
    *rest = &rest[negated.into()..];
    let mut ranges = Vec::new();
    loop {
        match (*rest.split_off_first().ok_or(Flaw::Invalid)?, *rest) {
            (b']', _) => return Ok(Atom::Class { ranges, negated }),
            (b'\\', _) => ranges.extend(escaped(rest)?),
            (first, [b'-', last, after @ ..]) if *last != b']' => {
                ranges.push((first, *last));
                *rest = after;
            }
            (only, _) => ranges.push((only, only)),
        }
    }
}

fn alternatives(rest: &mut &[u8], is_group: bool) -> Result<Pattern, Flaw> {
    let (mut done, mut pieces) = (Vec::new(), Vec::new());
    loop {
        let atom = match rest.split_off_first().copied() {
            end @ (None | Some(b')')) => {
                done.push(pieces);
                return if end.is_some() == is_group {
                    Ok(Pattern(done))
                } else {
                    Err(Flaw::Invalid)
                };
            }
            Some(b'|') => {
                done.push(std::mem::take(&mut pieces));
                continue;
            }
            // The whole name must match anyway.
            Some(b'^' | b'$') => continue,
            Some(b'(') if !is_group && rest.first() != Some(&b'?') => {
                Atom::Group(alternatives(rest, true)?)
            }
            Some(b'*' | b'+' | b'?') if pieces.is_empty() => return Err(Flaw::Invalid),
            Some(b'(' | b'{' | b'*' | b'+' | b'?') => return Err(Flaw::Unsupported),
            Some(b'[') => class(rest)?,
            Some(b'.') => Atom::Class { ranges: Vec::new(), negated: true },
            Some(b'\\') => Atom::Class { ranges: escaped(rest)?, negated: false },
            Some(other) => Atom::Class { ranges: vec![(other, other)], negated: false },
        };
        let mark = rest.first().copied().filter(|mark| b"*+?".contains(mark));
        *rest = &rest[mark.is_some().into()..];
        let (is_optional, repeats) =
            (matches!(mark, Some(b'*' | b'?')), matches!(mark, Some(b'*' | b'+')));
        pieces.push(Piece { atom, is_optional, repeats });
    }
}

/// Says whether that added any.
fn unite(into: &mut [bool], more: &[bool]) -> bool {
    let added = into.iter_mut().zip(more).map(|(old, new)| *new && !std::mem::replace(old, true));
    added.fold(false, |any, one| any | one)
}

impl Atom {
    fn advance(&self, name: &[u8], from: &[bool]) -> Vec<bool> {
        match self {
            Atom::Group(pattern) => pattern.advance(name, from),
            Atom::Class { ranges, negated } => {
                let fits = |byte| ranges.iter().any(|(low, high)| (low..=high).contains(&byte));
                let moved = name.iter().zip(from).map(|(byte, at)| *at && fits(byte) != *negated);
                std::iter::once(false).chain(moved).collect()
            }
        }
    }
}

impl Pattern {
    /// Commas mean alternatives too, and spaces and outer quotes are dropped.
    pub(super) fn parse(text: &str) -> Step<Pattern> {
        let text = text.replace(',', "|").replace(' ', "");
        let text = text.trim_matches(['"', '\'']);
        alternatives(&mut text.as_bytes(), false).map_err(|flaw| match flaw {
            Flaw::Invalid => halt!(Exception, "{text} is an invalid regex."),
            Flaw::Unsupported => {
                halt!(Lacking, "all the regular expression syntax that `{text}` needs")
            }
        })
    }

    pub(super) fn matches(&self, name: &str) -> bool {
        let mut start = vec![false; name.len() + 1];
        start[0] = true;
        self.advance(name.as_bytes(), &start)[name.len()]
    }

    fn advance(&self, name: &[u8], from: &[bool]) -> Vec<bool> {
        let mut reached = vec![false; from.len()];
        for pieces in &self.0 {
            let mut at = from.to_vec();
            for piece in pieces {
                let mut next = piece.atom.advance(name, &at);
                while piece.repeats && {
                    let further = piece.atom.advance(name, &next);
                    unite(&mut next, &further)
                } {}
                if piece.is_optional {
                    unite(&mut next, &at);
                }
                at = next;
            }
            unite(&mut reached, &at);
        }
        reached
    }
}

/// Those of `topics` that match, or those that do not. A pattern that is none matches nothing.
pub(crate) fn matching(pattern: &str, topics: &[Name], wanted: bool) -> Vec<Name> {
    let pattern = Pattern::parse(pattern).ok();
    let matches = |topic: &Name| pattern.as_ref().is_some_and(|it| it.matches(topic));
    topics.iter().filter(|topic| matches(topic) == wanted).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tool::Halt;

    #[test]
    fn a_pattern_must_match_the_whole_name() {
        let names = ["a", "a.b", "a-b", "ab12", "b"];
        for (text, expected) in [
            ("a", "a"),
            ("a, b", "a b"),
            ("a.b", "a.b a-b"),
            ("^a\\.b$", "a.b"),
            ("a.*", "a a.b a-b ab12"),
            ("(a|b)+\\d*", "a ab12 b"),
            ("a?[^a]", "b"),
            ("[a-b-]+", "a a-b b"),
        ] {
            let Ok(pattern) = Pattern::parse(text) else { panic!("{text}") };
            let matched: Vec<_> = names.into_iter().filter(|name| pattern.matches(name)).collect();
            assert_eq!(matched.join(" "), expected, "{text}");
        }
    }

    #[test]
    fn what_is_wrong_is_told_from_what_is_missing() {
        for text in ["*", "(a", "a)", "[a", "a\\"] {
            assert!(
                matches!(Pattern::parse(text).map_err(|halt| *halt), Err(Halt::Exception(_))),
                "{text}"
            );
        }
        for text in ["a{2}", "((a))", "(?!a).*", "\\s"] {
            assert!(
                matches!(Pattern::parse(text).map_err(|halt| *halt), Err(Halt::Lacking(_))),
                "{text}"
            );
        }
    }
}
