//! The viewer's own runs that a link or a file took the place of. They outlast a reload.

use crate::storage;

const MOST: usize = 5;

fn name(index: usize) -> String {
    format!("earlier-run.{index}")
}

/// The latest first, each as it was saved.
pub(crate) fn runs() -> Vec<String> {
    (0..MOST).filter_map(|index| storage::read(&name(index))).collect()
}

pub(crate) fn keep(saved: String) {
    let others = runs().into_iter().filter(|other| *other != saved);
    for (index, run) in [saved.clone()].into_iter().chain(others).take(MOST).enumerate() {
        storage::write(&name(index), &run);
    }
}

/// By its last command that is no `wait`.
pub(crate) fn label(saved: &str) -> String {
    let last = saved.lines().rfind(|line| !line.starts_with("wait ")).unwrap_or_default();
    format!("Your earlier run, up to `{}`", last.chars().take(48).collect::<String>())
}
