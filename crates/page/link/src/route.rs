use percent_encoding::percent_decode_str;

use crate::{Error, Link, MOST_TEXT_BYTES};

/// Where a fragment leads. All but a link can be written by hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    Link(Link),
    /// `script=TEXT`, percent-encoded.
    Script(String),
    /// `lesson=ID` or `lesson=ID&step=N`.
    Lesson {
        id: String,
        step: Option<usize>,
    },
    /// `exercise=ID`.
    Exercise {
        id: String,
    },
}

impl Route {
    /// Gives nothing for a fragment that is not Tideline's, such as an anchor.
    pub fn parse(fragment: &str) -> Result<Option<Route>, Error> {
        let fragment = fragment.strip_prefix('#').unwrap_or(fragment);
        // A script may well have a bare `&`.
        if let Some(script) = fragment.strip_prefix("script=") {
            let script = percent_decode_str(script).decode_utf8().map_err(|_| Error::Corrupt)?;
            if script.len() > MOST_TEXT_BYTES {
                return Err(Error::Oversized);
            }
            return Ok(Some(Route::Script(script.into_owned())));
        }
        let value = |name: &str| {
            let value =
                fragment.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
            Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
        };
        if let Some(id) = value("lesson") {
            let step = value("step").and_then(|step| step.parse().ok());
            return Ok(Some(Route::Lesson { id, step }));
        }
        if let Some(id) = value("exercise") {
            return Ok(Some(Route::Exercise { id }));
        }
        match Link::parse(fragment) {
            Err(Error::Foreign) => Ok(None),
            parsed => parsed.map(|link| Some(Route::Link(link))),
        }
    }
}
