//! What a student hands in: the whole run as a script, with a name in its first comments.

use tideline_shell::Session;

use crate::document::is_cluster;
use crate::{FORMAT, Problem, check_format, plain_lines, text_of_link};

const HEADING: &str = "Tideline hand-in, format";
const LONGEST_NAME: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HandIn {
    /// It may be empty.
    pub name: String,
    /// Its id. A run that was merely saved does not say.
    pub exercise: Option<String>,
    text: String,
}

/// On one line, and with nothing that would move a terminal's cursor or turn the text around.
pub(crate) fn printable(text: &str) -> String {
    let is_hidden = |letter: char| {
        letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(is_hidden, " ").trim().to_owned()
}

fn clean_name(name: &str) -> String {
    printable(&name.chars().take(LONGEST_NAME).collect::<String>())
}

impl HandIn {
    /// `run` is the whole script, set-up included.
    pub fn write(exercise: &str, name: &str, run: &str) -> String {
        format!("# {HEADING} {FORMAT}\n# exercise: {exercise}\n# name: {}\n{run}", clean_name(name))
    }

    /// Whether the text says that it is one.
    fn is_one(text: &str) -> bool {
        notes(&plain_lines(text)).any(|note| note.starts_with(HEADING))
    }

    pub fn parse(text: &str) -> Result<HandIn, Problem> {
        let text = plain_lines(text);
        let commands = Session::read(&text).map_err(|stop| Problem::new(stop.cause))?;
        match notes(&text).find_map(|note| note.strip_prefix(HEADING)) {
            Some(format) => check_format("hand-in", format.trim()).map_err(Problem::new)?,
            None if commands.first().is_some_and(is_cluster) => {}
            None if text.trim().is_empty() => return Err(Problem::new("It is empty.")),
            None => return Err(Problem::new("It is neither a hand-in nor a saved run.")),
        }
        let note = |wanted: &str| {
            let mut pairs = notes(&text).filter_map(|note| note.split_once([':', '：']));
            pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(wanted)).map(|(_, it)| it.trim())
        };
        let name = clean_name(note("name").unwrap_or_default());
        Ok(HandIn { name, exercise: note("exercise").map(str::to_owned), text })
    }

    /// The hand-ins in a file or a pasted text: itself, or one for each link that it holds. Each
    /// comes with its source, to which the line is added if there are several.
    pub fn find(source: &str, text: &str) -> Vec<(String, Result<HandIn, Problem>)> {
        let own = HandIn::parse(text);
        let text = plain_lines(text);
        let links: Vec<(usize, &str)> = (1..)
            .zip(text.lines())
            .flat_map(|(number, row)| links_in(row).map(move |link| (number, link)))
            .collect();
        if own.is_ok() || links.is_empty() || HandIn::is_one(&text) {
            return vec![(source.to_owned(), own)];
        }
        let read = |(line, link): &(usize, &str)| {
            let source = if links.len() > 1 { format!("{source}:{line}") } else { source.into() };
            (source, text_of_link(link).and_then(|text| HandIn::parse(&text)))
        };
        links.iter().map(read).collect()
    }

    /// A script that `tideline run` takes.
    pub fn text(&self) -> &str {
        &self.text
    }
}

fn notes(text: &str) -> impl Iterator<Item = &str> {
    let rows = text.lines().map(str::trim).filter(|row| !row.is_empty());
    rows.map_while(|row| row.strip_prefix('#')).map(str::trim)
}

/// A link may stand in a spreadsheet's cell, in a sentence or in a shortcut file.
fn links_in(row: &str) -> impl Iterator<Item = &str> {
    let ends_it = |letter: char| !letter.is_ascii_graphic() || "\"'<>,;()".contains(letter);
    row.split(ends_it).filter_map(|word| {
        let link = word[word.find("http").or(word.find("file:"))?..].trim_end_matches('.');
        (link.contains("://") && link.contains('#')).then_some(link)
    })
}
