//! The versions of Kafka's protocol and format that a setting can name.

use tideline_base::Release::V3_9;
use tideline_protocol::Release;

/// Oldest first. Each release knows them up to its own, and 3.9 also two unfinished ones.
const VERSIONS: &str = "0.8.0 0.8.1 0.8.2 0.9.0 0.10.0-IV0 0.10.0-IV1 0.10.1-IV0 0.10.1-IV1 0.10.1-IV2 0.10.2-IV0 0.11.0-IV0 0.11.0-IV1 0.11.0-IV2 1.0-IV0 1.1-IV0 2.0-IV0 2.0-IV1 2.1-IV0 2.1-IV1 2.1-IV2 2.2-IV0 2.2-IV1 2.3-IV0 2.3-IV1 2.4-IV0 2.4-IV1 2.5-IV0 2.6-IV0 2.7-IV0 2.7-IV1 2.7-IV2 2.8-IV0 2.8-IV1 3.0-IV0 3.0-IV1 3.1-IV0 3.2-IV0 3.3-IV0 3.3-IV1 3.3-IV2 3.3-IV3 3.4-IV0 3.5-IV0 3.5-IV1 3.5-IV2 3.6-IV0 3.6-IV1 3.6-IV2 3.7-IV0 3.7-IV1 3.7-IV2 3.7-IV3 3.7-IV4 3.8-IV0 3.9-IV0 4.0-IV0 4.0-IV1";

/// Later versions rank higher. `3.9` is the last of its kind, and so is `3.9.1`.
pub(super) fn rank(text: &str, release: Release) -> Option<usize> {
    let (finished, known) =
        release.choose(("0.10.2-IV0", "0.10.2-IV0"), [(V3_9, ("3.9-IV0", "4.0-IV1"))]);
    let parts = if text.starts_with("0.") { 3 } else { 2 };
    let name = text.match_indices('.').nth(parts - 1).map_or(text, |(end, _)| &text[..end]);
    let versions: Vec<&str> = VERSIONS.split(' ').collect();
    let up_to = |last| versions.split_inclusive(|it| *it == last).next().unwrap_or_default();
    let exact = up_to(known).iter().position(|it| *it == name);
    exact.or_else(|| up_to(finished).iter().rposition(|it| it.split('-').next() == Some(name)))
}
