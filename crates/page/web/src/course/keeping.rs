//! The learner's progress, which every tab shares.

use std::cell::RefCell;

use tideline_course::Progress;

use crate::storage;

const PROGRESS: &str = "progress";

thread_local!(
    /// For as long as the page is open, where the browser will not store it.
    static UNSTORED: RefCell<Option<Progress>> = const { RefCell::new(None) }
);

pub(super) fn progress() -> Progress {
    let stored = || Progress::parse(&storage::read_shared(PROGRESS)?).ok();
    UNSTORED.with_borrow(Clone::clone).or_else(stored).unwrap_or_default()
}

pub(super) fn is_stored() -> bool {
    UNSTORED.with_borrow(Option::is_none)
}

pub(super) fn change(edit: impl FnOnce(&mut Progress)) {
    let mut progress = progress();
    edit(&mut progress);
    // What a later version stored is not this one's to overwrite.
    let is_ours = storage::read_shared(PROGRESS).is_none_or(|text| Progress::parse(&text).is_ok());
    let is_stored = is_ours && storage::write_shared(PROGRESS, &progress.write());
    UNSTORED.set((!is_stored).then_some(progress));
}
