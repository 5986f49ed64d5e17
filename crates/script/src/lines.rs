//! A script's text, cut into the lines that hold commands.

use std::borrow::Cow;

use crate::{Command, Parsed, parse, refuse};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// Where the command begins, counted from 1.
    pub number: usize,
    /// The command as written, without its comment.
    pub text: String,
}

impl Line {
    /// Whether an open `zkCli.sh` takes this line. Tideline's own commands pass it by, as if typed
    /// in another terminal, so that time can pass and nodes can fail while its session lives.
    pub fn is_for_zk_cli(&self) -> bool {
        let mut words = self.text.split_whitespace();
        match words.next().unwrap_or_default() {
            "help" => words.next().is_none(),
            "set" | "sync" => {
                let is_path = |word: &str| word.trim_start_matches(['"', '\'']).starts_with('/');
                words.next().is_some_and(is_path) || self.parse().is_err()
            }
            first => !parse::is_command(first),
        }
    }

    pub fn parse(&self) -> Parsed<Command> {
        match shlex::split(&self.text) {
            Some(words) => parse::command(words),
            None => refuse!(
                "A quote is opened but never closed. To use ' in a value, put the value in \"double quotes\"."
            ),
        }
    }
}

/// Drops comments and blank lines, and joins a line that ends in `\` to the next.
pub fn lines(script: &str) -> Vec<Line> {
    let script = script.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut found = Vec::new();
    let mut unfinished: Option<Line> = None;
    for (index, raw) in script.split(['\n', '\r']).enumerate() {
        let mut line = unfinished.take().unwrap_or(Line { number: index + 1, text: String::new() });
        let (code, continues) = strip_comment(raw);
        line.text.push_str(&code);
        if continues {
            unfinished = Some(line);
        } else {
            found.push(line);
        }
    }
    found.extend(unfinished);
    for line in &mut found {
        line.text = line.text.trim().to_owned();
    }
    found.retain(|line| !line.text.is_empty());
    found
}

/// Also says whether the line continues. Unquoted no-break and ideographic spaces, which come
/// with text copied from web pages, become plain ones.
fn strip_comment(line: &str) -> (String, bool) {
    let mut code = String::new();
    let mut open_quote = None;
    let mut at_word_start = true;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        let is_gap = open_quote.is_none() && character.is_whitespace();
        match (character, open_quote) {
            ('#', None) if at_word_start => break,
            ('\\', None) if characters.as_str().trim().is_empty() => return (code, true),
            ('\\', None | Some('"')) => code.extend(['\\'].into_iter().chain(characters.next())),
            _ if is_gap => code.push(' '),
            _ => code.push(character),
        }
        if open_quote == Some(character) {
            open_quote = None;
        } else if open_quote.is_none() && matches!(character, '\'' | '"') {
            open_quote = Some(character);
        }
        at_word_start = is_gap;
    }
    (code, false)
}

/// Writes `word` so that a script reads it back as one word. Line breaks and NULs, which no line
/// can hold, become spaces.
pub fn quote(word: &str) -> String {
    let word = word.replace(['\n', '\r', '\0'], " ");
    let is_plain = |character: char| character.is_alphanumeric() || "-_.,:=/".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word;
    }
    shlex::try_quote(&word).map(Cow::into_owned).unwrap_or_default()
}

/// Writes a whole file as the one word that `configure` takes.
pub fn quote_lines(text: &str) -> String {
    quote(&text.replace("\r\n", "\n").replace('\\', "\\\\").replace(['\n', '\r'], "\\n"))
}

pub(crate) fn unescape_lines(word: &str) -> String {
    let pieces: Vec<String> = word.split("\\\\").map(|piece| piece.replace("\\n", "\n")).collect();
    pieces.join("\\")
}
