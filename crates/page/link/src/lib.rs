//! What a URL's fragment can hold. A fragment never reaches a server, so a link needs none.
//! `docs/links.md` describes the format.

mod link;
mod payload;
mod route;

pub use link::{Kind, Link, Moment};
pub use route::Route;

/// Of a link's text, after inflating.
const MOST_TEXT_BYTES: usize = 1 << 20;

/// Why a link cannot be made or opened, in words for whoever holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("This is not a Tideline link.")]
    Foreign,
    #[error(
        "This link is cut off: its end is missing. Copy all of it, or ask for a file in its place."
    )]
    CutOff,
    #[error("This link is damaged: some of its characters have changed. Ask for it again.")]
    Corrupt,
    #[error("This is too large for a link: the limit is 1 MiB of text.")]
    Oversized,
    #[error("This link is from a later Tideline. Reload the page, or open it on a newer site.")]
    Newer,
}
