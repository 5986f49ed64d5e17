//! The fields of any message, read from its `Debug` form with Rust's wrappers taken off. So a new
//! kind of request can be inspected without a line here.

use std::iter::Peekable;
use std::str::Chars;

use tideline_base::join;
use tideline_protocol::Message;

const LONGEST_VALUE: usize = 600;
const WRAPPERS: [&str; 7] = ["", "Some", "Ok", "Name", "Offset", "BrokerId", "LeaderEpoch"];

pub(super) type Fields = Vec<(String, String)>;

/// `word`, `word(…)`, `word { label: …, … }`, `[…]` or `(…)`.
#[derive(Default)]
struct Node {
    label: String,
    word: String,
    bracket: Option<char>,
    children: Vec<Node>,
}

fn parse(text: &mut Peekable<Chars>) -> Node {
    let mut node = Node::default();
    while let Some(character) = text.next_if(|next| !matches!(next, ',' | ')' | ']' | '}')) {
        match character {
            '"' => {
                while let Some(character) = text.next().filter(|next| *next != '"') {
                    node.word.extend(if character == '\\' { text.next() } else { Some(character) });
                }
            }
            ':' => node.label = std::mem::take(&mut node.word),
            '(' | '[' | '{' => {
                node.bracket = Some(character);
                loop {
                    node.children.push(parse(text));
                    if text.next() != Some(',') {
                        break;
                    }
                }
            }
            ' ' => {}
            _ => node.word.push(character),
        }
    }
    node
}

impl Node {
    fn text(&self) -> String {
        let labelled = |child: &Node| match child.label.is_empty() {
            true => child.text(),
            false => format!("{}: {}", child.label, child.text()),
        };
        let inner = || join(self.children.iter().map(labelled), ", ");
        match (self.word.as_str(), self.bracket, &self.children[..]) {
            ("None", None, _) => "none".into(),
            (word, None, _) => word.into(),
            (_, Some('['), _) => format!("[{}]", inner()),
            ("TopicPartition", _, [topic, index]) => format!("{}-{}", topic.text(), index.text()),
            ("Millis", _, [span]) => format!("{} ms", span.text()),
            (word, _, [only]) if WRAPPERS.contains(&word) => only.text(),
            (word, ..) => format!("{word}({})", inner()),
        }
    }

    /// A struct that is a variant's only content lends it its fields.
    fn fields(&self) -> Fields {
        let field = |child: &Node| {
            let label = if child.label.is_empty() { "content" } else { &child.label };
            let mut value = child.text();
            if let Some((cut, _)) = value.char_indices().nth(LONGEST_VALUE) {
                value.replace_range(cut.., "…");
            }
            (label.to_owned(), value)
        };
        match &self.children[..] {
            [only] if only.label.is_empty() && only.bracket == Some('{') => only.fields(),
            children => children.iter().map(field).collect(),
        }
    }
}

/// Its variant's name, and its fields.
pub(super) fn of(message: &Message) -> (String, Fields) {
    let outer = parse(&mut format!("{message:?}").chars().peekable());
    outer
        .children
        .first()
        .map(|variant| (variant.word.clone(), variant.fields()))
        .unwrap_or_default()
}
