//! The learner's progress, which every tab shares.

use tideline_course::Progress;

use crate::work;

pub(super) fn progress() -> Progress {
    work::with(|store| store.progress())
}

pub(super) fn change(edit: impl FnOnce(&mut Progress)) {
    work::with(|store| store.change_progress(edit));
}
