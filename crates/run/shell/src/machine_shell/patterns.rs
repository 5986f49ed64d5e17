//! The regular expressions of `grep` and `sed`.

use regex_lite::{Regex, RegexBuilder};
use tideline_script::{Options, unescape};

/// In a basic expression these are operators only after a backslash.
const EXTENDED: &str = "+?|(){}";

fn extended(pattern: &str, options: &Options) -> String {
    if options.has('F') {
        return regex_lite::escape(pattern);
    } else if options.has('E') || options.has('r') {
        return pattern.to_owned();
    }
    let (mut result, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        let is_escape = letter == '\\';
        let letter = if is_escape { letters.next().unwrap_or('\\') } else { letter };
        let is_leading_star = letter == '*' && result.is_empty();
        if is_escape != EXTENDED.contains(letter) || is_leading_star {
            result.push('\\');
        }
        result.push(letter);
    }
    result
}

fn compile(pattern: &str, typed: &str, ignores_case: bool) -> Result<Regex, String> {
    let built =
        RegexBuilder::new(pattern).case_insensitive(ignores_case).size_limit(1 << 18).build();
    built.map_err(|error| {
        format!("`{typed}` is not a regular expression that Tideline can read: {error}.")
    })
}

pub(super) fn of_grep(typed: &str, options: &Options) -> Result<Regex, String> {
    let pattern = extended(typed, options);
    let pattern = if options.has('w') { format!("\\b(?:{pattern})\\b") } else { pattern };
    compile(&pattern, typed, options.has('i'))
}

/// `s/PATTERN/TEXT/`
#[derive(Clone, Debug)]
pub(super) struct Substitution {
    pattern: Regex,
    replacement: String,
    is_global: bool,
}

impl Substitution {
    pub(super) fn read(script: &str, options: &Options) -> Result<Substitution, String> {
        let lacks = || {
            format!(
                "Tideline's `sed` runs one s/PATTERN/TEXT/, perhaps with g, and `{script}` is not that."
            )
        };
        let mut letters = script.strip_prefix('s').ok_or_else(lacks)?.chars();
        let (delimiter, mut parts) = (letters.next().ok_or_else(lacks)?, vec![String::new()]);
        while let Some(letter) = letters.next() {
            let (at, escaped) =
                (parts.len() - 1, if letter == '\\' { letters.next() } else { None });
            match escaped {
                None if letter == delimiter => parts.push(String::new()),
                Some(escaped) if escaped == delimiter => parts[at].push(escaped),
                _ => parts[at].extend([letter].into_iter().chain(escaped)),
            }
        }
        match &parts[..] {
            [pattern, text, flags] if matches!(flags.as_str(), "" | "g") => Ok(Substitution {
                pattern: compile(&extended(pattern, options), pattern, false)?,
                replacement: replacement(text),
                is_global: flags == "g",
            }),
            _ => Err(lacks()),
        }
    }

    pub(super) fn apply(&self, line: &str) -> String {
        self.pattern.replacen(line, usize::from(!self.is_global), &self.replacement).into_owned()
    }
}

/// From sed's `&` and `\1` to the library's `${0}` and `${1}`.
fn replacement(text: &str) -> String {
    let (mut result, mut letters) = (String::new(), text.chars());
    while let Some(letter) = letters.next() {
        result += &match (letter, if letter == '\\' { letters.next() } else { None }) {
            ('&', _) => "${0}".into(),
            (_, Some(digit @ '0'..='9')) => format!("${{{digit}}}"),
            (_, Some(escape @ ('n' | 't'))) => unescape(&format!("\\{escape}")),
            (_, escaped) => escaped.unwrap_or(letter).to_string().replace('$', "$$"),
        };
    }
    result
}
