//! A link's data: lines of `NAME VALUE`, an empty line and the text, deflated.

use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};

use crate::{Error, Kind, Link, MOST_TEXT_BYTES, Moment};

const MOST_HEAD_BYTES: usize = 4096;
const SMALLEST: u8 = 9;

pub(crate) fn pack(link: &Link) -> Result<Vec<u8>, Error> {
    let mut head = String::new();
    let mut note = |name: &str, value: &str| {
        head += &format!("{name} {value}").replace('\n', " ");
        head.push('\n');
    };
    if let Some(Moment { time_ms, events }) = link.moment {
        note("at", &time_ms.to_string());
        events.inspect(|count| note("events", &count.to_string()));
    }
    link.digest.as_deref().inspect(|digest| note("digest", digest));
    link.view.iter().for_each(|(name, value)| note(&format!("view.{name}"), value));
    if head.len() >= MOST_HEAD_BYTES || link.text.len() > MOST_TEXT_BYTES {
        return Err(Error::Oversized);
    }
    Ok(compress_to_vec(format!("{head}\n{}", link.text).as_bytes(), SMALLEST))
}

pub(crate) fn unpack(kind: Kind, data: &[u8]) -> Result<Link, Error> {
    let inflated = decompress_to_vec_with_limit(data, MOST_HEAD_BYTES + MOST_TEXT_BYTES);
    let inflated = inflated.map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => Error::Oversized,
        _ => Error::Corrupt,
    })?;
    let whole = String::from_utf8(inflated).map_err(|_| Error::Corrupt)?;
    let (mut link, mut rest) = (Link::new(kind, ""), whole.as_str());
    loop {
        let line;
        (line, rest) = rest.split_once('\n').ok_or(Error::Corrupt)?;
        if line.is_empty() {
            break;
        }
        read_note(&mut link, line).ok_or(Error::Corrupt)?;
    }
    if rest.len() > MOST_TEXT_BYTES {
        return Err(Error::Oversized);
    }
    link.text = rest.to_owned();
    Ok(link)
}

/// A later release may add names without a new version of the format.
fn read_note(link: &mut Link, line: &str) -> Option<()> {
    match line.split_once(' ')? {
        ("at", ms) => link.moment = Some(Moment { time_ms: ms.parse().ok()?, events: None }),
        ("events", count) => link.moment.as_mut()?.events = Some(count.parse().ok()?),
        ("digest", digest) => link.digest = Some(digest.to_owned()),
        (name, value) => {
            link.view.extend(name.strip_prefix("view.").map(|name| (name.into(), value.into())))
        }
    }
    Some(())
}
