//! Utilities that read lines, from files or as a pipe brings them.

use std::collections::VecDeque;

use regex_lite::Regex;
use tideline_client::Files;
use tideline_script::Options;

use super::patterns;
use super::places::is_directory;
use super::utilities::Outcome;

pub(super) const NAMES: [&str; 6] = ["cat", "grep", "head", "tail", "wc", "sed"];

#[derive(Clone, Debug)]
pub(super) struct Filter {
    kind: Kind,
    options: Options,
    pub(super) files: Vec<String>,
    /// The file being read, where the output names it.
    label: Option<String>,
    /// A line whose end has not come yet.
    begun: String,
    lines: usize,
}

#[derive(Clone, Debug)]
enum Kind {
    /// `cat`, `head` and `tail -n +N`: the lines from one number up to another.
    Lines {
        first: usize,
        last: usize,
    },
    Last {
        count: usize,
        kept: VecDeque<String>,
    },
    Grep {
        pattern: Regex,
        found: usize,
    },
    Sed(patterns::Substitution),
    Count {
        line_breaks: usize,
        words: usize,
        bytes: usize,
    },
}

impl Filter {
    pub(super) fn new(program: &str, options: Options) -> Result<Filter, String> {
        let (mut files, count) = (options.operands.clone(), options.count('n').unwrap_or(10));
        let kind = match program {
            "grep" => {
                Kind::Grep { pattern: patterns::of_grep(&files.remove(0), &options)?, found: 0 }
            }
            "sed" => Kind::Sed(patterns::Substitution::read(&files.remove(0), &options)?),
            "head" => Kind::Lines { first: 1, last: count },
            "tail" if options.value('n').is_some_and(|it| it.starts_with('+')) => {
                Kind::Lines { first: count, last: usize::MAX }
            }
            "tail" => Kind::Last { count, kept: VecDeque::new() },
            "wc" => Kind::Count { line_breaks: 0, words: 0, bytes: 0 },
            _ => Kind::Lines { first: 1, last: usize::MAX },
        };
        files.retain(|file| file != "-");
        Ok(Filter { kind, options, files, label: None, begun: String::new(), lines: 0 })
    }

    pub(super) fn has_had_enough(&self) -> bool {
        matches!(self.kind, Kind::Lines { last, .. } if self.lines >= last)
    }

    pub(super) fn read(&mut self, text: &str, outcome: &mut Outcome) {
        let text = std::mem::take(&mut self.begun) + text;
        let (whole, begun) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
        self.begun = begun.to_owned();
        for line in whole.split_inclusive('\n') {
            self.take(line, outcome);
            if outcome.is_full() {
                return;
            }
        }
    }

    fn take(&mut self, line: &str, outcome: &mut Outcome) {
        self.lines += 1;
        let (text, options) = (line.trim_end_matches('\n'), &self.options);
        match &mut self.kind {
            Kind::Lines { first, last } if (*first..=*last).contains(&self.lines) => {
                outcome.output += line
            }
            Kind::Lines { .. } => {}
            Kind::Last { count, kept } => {
                kept.push_back(line.to_owned());
                kept.drain(..kept.len().saturating_sub(*count));
            }
            Kind::Sed(substitution) => {
                outcome.output.extend([&substitution.apply(text), &line[text.len()..]])
            }
            Kind::Count { line_breaks, words, bytes } => {
                *line_breaks += line.len() - text.len();
                *words += text.split_whitespace().count();
                *bytes += line.len();
            }
            Kind::Grep { pattern, .. } if pattern.is_match(text) == options.has('v') => {}
            Kind::Grep { pattern, found } => {
                *found += 1;
                let mut prefix =
                    self.label.as_ref().map(|file| format!("{file}:")).unwrap_or_default();
                prefix.extend(options.has('n').then(|| format!("{}:", self.lines)));
                let parts =
                    pattern.find_iter(text).map(|it| it.as_str()).filter(|it| !it.is_empty());
                let shown: Vec<&str> = if options.has('o') { parts.collect() } else { vec![text] };
                for part in shown.into_iter().filter(|_| !options.has('c')) {
                    outcome.print(&format!("{prefix}{part}"));
                }
            }
        }
    }

    pub(super) fn finish(&mut self, outcome: &mut Outcome) {
        let unended = std::mem::take(&mut self.begun);
        if !unended.is_empty() {
            self.take(&unended, outcome);
        }
        match &self.kind {
            Kind::Last { kept, .. } => outcome.output.extend(kept.iter().map(String::as_str)),
            Kind::Count { .. } => self.print_counts(self.counts(), self.label.as_deref(), outcome),
            Kind::Grep { found, .. } => {
                if self.options.has('c') {
                    let prefix = self.label.as_ref().map(|file| format!("{file}:"));
                    outcome.print(&format!("{}{found}", prefix.unwrap_or_default()));
                }
                if self.files.is_empty() && *found == 0 {
                    nothing_matched(outcome);
                }
            }
            _ => {}
        }
    }

    pub(super) fn read_whole(&mut self, text: &str, outcome: &mut Outcome) {
        self.read(text, outcome);
        self.finish(outcome);
    }

    /// Lines, words and bytes; for `grep`, the lines that it found.
    fn counts(&self) -> [usize; 3] {
        match self.kind {
            Kind::Count { line_breaks, words, bytes } => [line_breaks, words, bytes],
            Kind::Grep { found, .. } => [found, 0, 0],
            _ => [0; 3],
        }
    }

    fn print_counts(&self, counts: [usize; 3], label: Option<&str>, outcome: &mut Outcome) {
        let wants_all = !"lwc".chars().any(|flag| self.options.has(flag));
        let wanted =
            "lwc".chars().zip(counts).filter(|(flag, _)| wants_all || self.options.has(*flag));
        let words = wanted.map(|(_, count)| count.to_string()).chain(label.map(str::to_owned));
        outcome.print(&tideline_base::join(words, " "));
    }

    pub(super) fn read_files(&self, program: &str, files: &Files, outcome: &mut Outcome) {
        let (are_several, mut total) = (self.files.len() > 1, [0; 3]);
        for (index, typed) in self.files.iter().enumerate() {
            let path = files.resolve(typed);
            let Some(bytes) = files.disk.read_stored(&path) else {
                match is_directory(files, &path) {
                    true => outcome.fail(&format!("{typed}: Is a directory")),
                    false => outcome.missing(typed, typed, files),
                }
                continue;
            };
            if are_several && matches!(program, "head" | "tail") {
                outcome.print(&format!("{}==> {typed} <==", if index == 0 { "" } else { "\n" }));
            }
            let is_binary = bytes.contains(&0);
            if is_binary && program != "wc" {
                outcome.hint("This is a binary file, shown with dots for the bytes that are not text. kafka-dump-log.sh, or in 0.10 kafka-run-class.sh kafka.tools.DumpLogSegments, decodes it.");
            }
            let dotted =
                |byte: &u8| if matches!(byte, b' '..=b'~' | b'\n') { *byte as char } else { '.' };
            let text = if is_binary {
                bytes.iter().map(dotted).collect()
            } else {
                String::from_utf8_lossy(&bytes)
            };
            let mut filter = Filter {
                label: (are_several || program == "wc").then(|| typed.clone()),
                ..self.clone()
            };
            if let Kind::Count { bytes: hole, .. } = &mut filter.kind {
                *hole = files.disk.read(&path).map_or(0, |whole| whole.len() - bytes.len());
            }
            filter.read_whole(&text, outcome);
            total.iter_mut().zip(filter.counts()).for_each(|(sum, count)| *sum += count);
            if outcome.is_full() {
                return;
            }
        }
        match program {
            "wc" if are_several => self.print_counts(total, Some("total"), outcome),
            "grep" if total[0] == 0 && outcome.ok => nothing_matched(outcome),
            _ => {}
        }
    }
}

fn nothing_matched(outcome: &mut Outcome) {
    outcome.ok = false;
    outcome.hint("`grep` found no line.");
}
