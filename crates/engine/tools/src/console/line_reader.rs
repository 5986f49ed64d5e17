//! A line of the console producer's input as a record: `[HEADERS⇥][KEY⇥]VALUE`.

use tideline_base::Release::V3_9;
use tideline_protocol::{Bytes, Record, Release};

use super::{Pairs, is_true, last};
use crate::run::{Run, Step, exit};

/// The first three are all that 0.10 has.
const PROPERTIES: [&str; 8] = [
    "parse.key",
    "key.separator",
    "ignore.error",
    "parse.headers",
    "headers.delimiter",
    "headers.separator",
    "headers.key.separator",
    "null.marker",
];

#[derive(Clone, Debug)]
pub(super) struct LineReader {
    release: Release,
    /// Present if lines have a key.
    key_separator: Option<String>,
    /// What ends the headers, what parts them, and what parts a name from its value.
    header_marks: Option<[String; 3]>,
    null_marker: Option<String>,
    ignores_errors: bool,
    lines_read: u64,
}

impl LineReader {
    pub(super) fn new(run: &mut Run, properties: &Pairs) -> Step<LineReader> {
        let known = &PROPERTIES[..run.release.choose(3, [(V3_9, PROPERTIES.len())])];
        run.hint_unread(properties, known);
        let get = |key| last(properties, key).filter(|_| known.contains(&key));
        let is_on = |key| get(key).is_some_and(is_true);
        let marks = [
            ("headers.delimiter", "\t"),
            ("headers.separator", ","),
            ("headers.key.separator", ":"),
        ]
        .map(|(key, default)| (key, get(key).unwrap_or(default)));
        let key_separator = ("key.separator", get("key.separator").unwrap_or("\t"));
        let null_marker = get("null.marker").map(|marker| ("null.marker", marker));
        let among_headers = [(0, 1), (0, 2), (1, 2)].map(|(one, other)| (marks[one], marks[other]));
        let with_null =
            [key_separator].into_iter().chain(marks).filter_map(|mark| Some((null_marker?, mark)));
        if let Some(((one, _), (other, _))) =
            among_headers.into_iter().chain(with_null).find(|(one, other)| one.1 == other.1)
        {
            exit!("org.apache.kafka.common.KafkaException: {one} and {other} may not be equal");
        }
        Ok(LineReader {
            release: run.release,
            key_separator: is_on("parse.key").then(|| key_separator.1.to_owned()),
            header_marks: is_on("parse.headers").then(|| marks.map(|(_, mark)| mark.to_owned())),
            null_marker: null_marker.map(|(_, marker)| marker.to_owned()),
            ignores_errors: is_on("ignore.error"),
            lines_read: 0,
        })
    }

    /// The error is Kafka's message.
    pub(super) fn read(&mut self, line: &str) -> Result<Record, String> {
        self.lines_read += 1;
        let (number, mut rest, mut record) = (self.lines_read, line, Record::default());
        let mut take = |mark: &str, name: &str| match rest.split_once(mark) {
            Some((part, after)) => {
                rest = after;
                Ok(Some(part))
            }
            None if self.ignores_errors => Ok(None),
            None => Err(self.release.choose(
                format!("No key found on line {number}: {line}"),
                [(V3_9, format!("No {name} found on line number {number}: '{line}'"))],
            )),
        };
        if let Some([delimiter, separator, key_separator]) = &self.header_marks {
            let headers = take(delimiter, "headers delimiter")?.filter(|it| !self.is_null(it));
            for pair in headers.iter().flat_map(|headers| headers.split(separator.as_str())) {
                record.headers.push(self.header(pair, key_separator)?);
            }
        }
        if let Some(separator) = &self.key_separator {
            record.key = take(separator, "key separator")?.and_then(|key| self.bytes(key));
        }
        Ok(Record { value: self.bytes(rest), ..record })
    }

    fn header(&self, pair: &str, separator: &str) -> Result<(String, Option<Bytes>), String> {
        match pair.split_once(separator) {
            Some((name, _)) if self.is_null(name) => Err(format!(
                "Header keys should not be equal to the null marker '{name}' as they can't be null"
            )),
            Some((name, value)) => Ok((name.to_owned(), self.bytes(value))),
            None if self.ignores_errors => Ok((pair.to_owned(), None)),
            None => Err(format!(
                "No header key separator found in pair '{pair}' on line number {}",
                self.lines_read
            )),
        }
    }

    fn is_null(&self, text: &str) -> bool {
        self.null_marker.as_deref() == Some(text)
    }

    fn bytes(&self, text: &str) -> Option<Bytes> {
        (!self.is_null(text)).then(|| text.to_owned().into())
    }
}
