//! The first storage form had one key for each sort of thing, in the browser's storage and again in
//! the tab's. An old key goes only once its work is stored anew. A tab that still runs that release
//! may write more, so this is done at every start.

use tideline_course::Progress;

use crate::item::first_form_key;
use crate::records::PROGRESS;
use crate::store::current_key;
use crate::{Attempt, Id, Kind, Storage, Store, Work, shared_key};

type IntoWork = fn(String) -> Work;

/// The oldest first.
const KEYS: [(&str, IntoWork); 7] = [
    ("tideline.earlier-run.4", Work::Run),
    ("tideline.earlier-run.3", Work::Run),
    ("tideline.earlier-run.2", Work::Run),
    ("tideline.earlier-run.1", Work::Run),
    ("tideline.earlier-run.0", Work::Run),
    ("tideline.run", Work::Run),
    ("tideline.draft", Work::Draft),
];

impl Store {
    pub(crate) fn migrate(&mut self) {
        let storages: [fn(&Store) -> &dyn Storage; 2] =
            [|store| &*store.records.browser, |store| &*store.records.tab];
        for storage in storages {
            for (key, into_work) in KEYS {
                let Some(text) = storage(self).get(key) else { continue };
                // There may be no room for both.
                storage(self).remove(key);
                if text.trim().is_empty() {
                    continue;
                }
                let work = into_work(text.clone());
                let (kind, id) = (work.kind(), self.add_work(work));
                if !self.is_saved(&id) {
                    _ = storage(self).set(key, &text);
                }
                if !key.contains("earlier") {
                    _ = storage(self).set(&current_key(kind), id.as_str());
                }
            }
        }
        self.migrate_progress();
    }

    fn migrate_progress(&mut self) {
        let stored = self.records.browser.get(PROGRESS);
        // Left there, it would be taken for a later Tideline's, and block all progress.
        if let Some(damaged) = stored.filter(|it| it.parse::<serde_json::Value>().is_err()) {
            let id = self.add_work(Work::Unreadable(damaged));
            if self.is_saved(&id) {
                self.records.remove(PROGRESS);
            }
        }
        for (exercise, id) in self.add_attempts_in(&self.progress()) {
            if self.is_saved(&id) {
                self.change_progress(|progress| {
                    progress.exercises.entry(exercise).or_default().run.clear()
                });
            }
        }
    }

    /// That form kept no shared exercise's text, so its attempts wait for one that they fit.
    pub(crate) fn adopt_first_form_attempts(&mut self, blank: &Attempt, set_up: &str) {
        let older_key = first_form_key(blank.exercise_id());
        let mut older = self.attempts_at(&older_key);
        older.retain(|(_, attempt)| blank.is_at_shared_exercise() && attempt.fits(set_up));
        for (id, Attempt { run, passed, .. }) in older {
            if let Some(mut item) = self.get(&id) {
                item.work = Work::Attempt(Attempt { run, passed, ..blank.clone() });
                self.put(&id, &item);
            }
            self.change_progress(|progress| {
                let seen = progress.exercises.remove(&older_key).unwrap_or_default();
                let now = progress.exercises.entry(blank.exercise.clone()).or_default();
                (now.passed, now.hints) = (now.passed || seen.passed, now.hints.max(seen.hints));
            });
        }
    }

    pub(crate) fn adopt_first_form_lesson(&mut self, id: &str, text: &str) {
        self.change_progress(|progress| {
            if let Some(seen) = progress.lessons.remove(&first_form_key(id)) {
                progress.lessons.entry(shared_key(id, text)).or_insert(seen);
            }
        });
    }

    /// In that form, progress held one attempt at each exercise. Gives each one's key and new id.
    pub(crate) fn add_attempts_in(&mut self, progress: &Progress) -> Vec<(String, Id)> {
        let begun = progress.exercises.iter().filter(|(_, seen)| !seen.run.is_empty());
        let added: Vec<_> = begun
            .map(|(exercise, seen)| {
                let (run, passed) = (seen.run.clone(), seen.passed);
                let attempt = Attempt { exercise: exercise.clone(), text: None, run, passed };
                (exercise.clone(), self.add_work(Work::Attempt(attempt)))
            })
            .collect();
        if !added.is_empty() {
            self.set_current(Kind::Attempt, None);
        }
        added
    }
}
