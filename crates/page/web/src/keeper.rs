//! Keeps the run across a reload.

use std::cell::Cell;

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;

use yew::Callback;

use crate::inspector::Shared;
use crate::{crash, host, storage};

const RUN: &str = "run";
const SAVE_EVERY_MS: u32 = 3000;
const UNSAVED: &str = "This browser's storage is full or blocked, so the run will not survive a reload. More ▸ Save keeps it as a script.";

thread_local!(static HAS_SAVED: Cell<bool> = const { Cell::new(false) });

/// Something to tell the viewer until it is dismissed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Notice {
    pub(crate) text: String,
    /// A script for a bug report.
    pub(crate) report: Option<String>,
}

impl From<&str> for Notice {
    fn from(text: &str) -> Notice {
        Notice { text: text.to_owned(), report: None }
    }
}

pub(crate) struct Keeper {
    playground: Shared,
    /// Runs only while there is something to save, so that a paused page rests.
    timer: Option<Timeout>,
    due: Callback<()>,

    has_warned: bool,
    _leaving: [EventListener; 2],
}

impl Keeper {
    /// Begins to bring the last run back. `due` must lead to [`Keeper::save`].
    pub(crate) fn start(
        playground: &Shared,
        restores: bool,
        due: Callback<()>,
    ) -> (Keeper, Option<Notice>) {
        let crashed = crash::watch(playground.borrow().black_box());
        let (saved, greeting) = match &crashed {
            Some(crash) => {
                (Some(crash.run.clone()), "The run is back, up to the command before the fault.")
            }
            None => (
                saved_run().filter(|_| restores),
                "Your run is back, paused where you left it. Play goes on with it, and Start over begins a new one.",
            ),
        };
        let loaded = saved.map(|saved| playground.borrow_mut().begin_load(&saved, greeting));
        HAS_SAVED.set(loaded == Some(Ok(())));
        let notice = match (crashed, &loaded) {
            (Some(crash), _) => Some(Notice {
                text: "Tideline hit a bug of its own, and has restored your run up to the command before. This script leads to the bug; please put it in a report.".into(),
                report: Some(crash.report),
            }),
            (_, Some(Err(refusal))) => Some(refusal.as_str().into()),
            _ => None,
        };
        // Yew would hand a message on only after the page has gone.
        let on = |target: &web_sys::EventTarget, event| {
            let playground = playground.clone();
            EventListener::new(target, event, move |_| {
                save_now(&playground);
            })
        };
        let keeper = Keeper {
            playground: playground.clone(),
            timer: None,

            has_warned: false,
            _leaving: [
                on(&gloo::utils::window(), "pagehide"),
                on(&gloo::utils::document(), "visibilitychange"),
            ],
            due,
        };
        (keeper, notice)
    }

    pub(crate) fn note_change(&mut self) {
        let due = &self.due;
        self.timer.get_or_insert_with(|| {
            let due = due.clone();
            Timeout::new(SAVE_EVERY_MS, move || due.emit(()))
        });
    }

    pub(crate) fn save(&mut self) -> Option<Notice> {
        self.timer = None;
        (!save_now(&self.playground) && !std::mem::replace(&mut self.has_warned, true))
            .then(|| UNSAVED.into())
    }
}

/// Says whether all is well.
fn save_now(playground: &Shared) -> bool {
    let Some(playground) = playground.try_borrow().ok().filter(|playground| {
        !crash::has_happened() && !playground.is_loading() && !host::is_embedded()
    }) else {
        return true;
    };
    let has_work = playground.has_work();
    // What another tab or a later version saved is not this tab's to remove.
    if HAS_SAVED.replace(has_work) && !has_work {
        forget_run();
    }
    !has_work || storage::write(RUN, &playground.save())
}

pub(crate) fn saved_run() -> Option<String> {
    storage::read(RUN)
}

pub(crate) fn forget_run() {
    storage::remove(RUN);
}
