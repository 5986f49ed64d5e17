//! Tabs that share one storage, which may be full, and what the first release left in it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tideline_playground::Playground;
use tideline_store::{Attempt, Kind, Slot, Storage, Store, Work, shared_key};

const DUMP: &str = include_str!("fixtures/first-form-storage.json");
const EXPORTED: &str = include_str!("fixtures/first-form-progress.json");
const LESSON: &str = include_str!("fixtures/week-0.md");
const EXERCISE: &str = include_str!("fixtures/week-1.md");
const SET_UP: &str = "cluster --seed 7\ntopic t --assignment 1:2\n";

#[derive(Clone, Default)]
struct Memory {
    values: Rc<RefCell<BTreeMap<String, String>>>,
    /// In bytes.
    quota: Rc<Cell<Option<usize>>>,
}

impl Memory {
    fn dumped(name: &str) -> Memory {
        let mut dump: BTreeMap<String, _> = serde_json::from_str(DUMP).unwrap();
        Memory { values: Rc::new(RefCell::new(dump.remove(name).unwrap())), ..Memory::default() }
    }

    fn bytes(&self) -> usize {
        self.values.borrow().values().map(String::len).sum()
    }
}

impl Storage for Memory {
    fn get(&self, key: &str) -> Option<String> {
        self.values.borrow().get(key).cloned()
    }

    fn set(&self, key: &str, value: &str) -> bool {
        let after = self.bytes() - self.get(key).map_or(0, |old| old.len()) + value.len();
        let fits = self.quota.get().is_none_or(|quota| after <= quota);
        fits.then(|| self.values.borrow_mut().insert(key.into(), value.into())).is_some()
    }

    fn remove(&self, key: &str) {
        self.values.borrow_mut().remove(key);
    }

    fn keys(&self) -> Vec<String> {
        self.values.borrow().keys().cloned().collect()
    }
}

fn load(browser: &Memory, tab: &Memory) -> Store {
    thread_local!(static CLOCK: Cell<u64> = const { Cell::new(0) });
    let tick = || CLOCK.replace(CLOCK.get() + 1);
    Store::open(Box::new(browser.clone()), Box::new(tab.clone()), Box::new(tick), tick() << 32)
}

fn new_tab(browser: &Memory) -> Store {
    load(browser, &Memory::default())
}

fn works(store: &Store) -> Vec<Work> {
    store.list().into_iter().map(|(_, item)| item.work).collect()
}

fn draft(text: &str) -> Work {
    Work::Draft(text.into())
}

fn attempt_at(text: &str) -> Attempt {
    Attempt { exercise: shared_key("week-1", text), text: Some(text.into()), ..Attempt::default() }
}

fn run_in(slot: &Slot) -> &str {
    match slot.work() {
        Some(Work::Run(run) | Work::Attempt(Attempt { run, .. })) => run,
        other => panic!("{other:?}"),
    }
}

/// Every text that the first release had stored as work.
fn dumped_texts() -> Vec<String> {
    let mut texts = Vec::new();
    for storage in ["local", "session"].map(Memory::dumped) {
        let values = storage.values.take().into_iter();
        let is_work = |key: &str| key.contains("run") || key.contains("draft");
        texts.extend(values.filter(|(key, _)| is_work(key)).map(|(_, text)| text));
    }
    let progress = tideline_course::Progress::parse(EXPORTED).unwrap();
    texts.extend(progress.exercises.into_values().map(|seen| seen.run));
    texts.sort();
    texts.dedup();
    texts
}

fn texts(store: &Store) -> Vec<String> {
    let text = |work| match work {
        Work::Run(text) | Work::Draft(text) | Work::Attempt(Attempt { run: text, .. }) => text,
        other => panic!("{other:?}"),
    };
    let mut texts: Vec<_> = works(store).into_iter().map(text).collect();
    texts.sort();
    texts
}

#[test]
fn the_first_form_is_migrated_whole_and_once() {
    let (browser, tab) = (Memory::dumped("local"), Memory::dumped("session"));
    for _ in 0..2 {
        let mut store = load(&browser, &tab);
        assert_eq!((texts(&store), texts(&store).len()), (dumped_texts(), 8));
        assert!(run_in(&store.resume(Kind::Run)).contains("kill b1"));
        assert_eq!(store.resume(Kind::Draft).work().and_then(Work::title), Some("Half a draft"));
        let progress = store.progress();
        let seen = &progress.exercises["lose-a-record"];
        assert_eq!((&*progress.name, seen.passed, seen.hints), ("学生 1", true, 1));
        assert_eq!(progress.lessons["leo-and-hw"].step, 3);
    }
    let mut store = new_tab(&browser);
    store.list().iter().for_each(|(id, _)| drop(store.delete(id)));
    assert_eq!(works(&load(&browser, &tab)), []);
}

#[test]
fn the_first_forms_runs_replay_line_for_line() {
    let store = load(&Memory::dumped("local"), &Memory::dumped("session"));
    let file = Work::Run(include_str!("fixtures/format-1.tide").into());
    for work in works(&store).into_iter().chain([file]) {
        let Work::Run(saved) = work else { continue };
        let mut playground = Playground::default();
        playground.begin_file(&saved);
        assert_eq!(playground.rush(&|| false), Some(Ok(())));
        assert_eq!(playground.save_with_branches(), saved);
    }
}

#[test]
fn a_migration_that_runs_out_of_room_loses_nothing() {
    for spare in (0..900).step_by(60) {
        let browser = Memory::dumped("local");
        browser.quota.set(Some(browser.bytes() + spare));
        assert_eq!(texts(&new_tab(&browser)).len(), 7);
        browser.quota.set(None);
        assert_eq!(texts(&load(&browser, &Memory::dumped("session"))), dumped_texts());
    }
}

#[test]
fn first_form_work_on_shared_material_goes_to_the_material_that_it_fits() {
    let mut store = new_tab(&Memory::dumped("local"));
    let namesake = attempt_at(&EXERCISE.replace("--seed 7", "--seed 8"));
    assert_eq!(store.resume_attempt(&namesake, "cluster --seed 8\n"), Slot::default());
    let own = attempt_at(EXERCISE);
    for _ in 0..2 {
        assert!(run_in(&store.resume_attempt(&own, SET_UP)).ends_with("stop b1\n"));
    }
    let seen = &store.progress().exercises[&own.exercise];
    assert_eq!((seen.passed, seen.hints), (true, 1));
    store.add_lesson("week-0", LESSON);
    assert_eq!(store.progress().lessons[&shared_key("week-0", LESSON)].step, 2);
}

#[test]
fn an_exercise_is_known_by_its_content_but_not_by_its_answers_or_line_ends() {
    let key = |text: &str| shared_key("week-1", text);
    assert_ne!(key(EXERCISE), key(&EXERCISE.replace("t-0 = 2", "t-0 = 1")));
    // Stored attempts have it, so no release may change it.
    assert_eq!(key(EXERCISE), "shared/week-1/ddae993d62bb0b1d");
    assert_eq!(key(EXERCISE), key(&EXERCISE.replace("stop b1\n", "")));
    assert_eq!(key(EXERCISE), key(&format!("\u{feff}{}\r\n", EXERCISE.replace('\n', "\r\n"))));
}

#[test]
fn an_import_keeps_both_attempts_and_adds_nothing_twice() {
    let mut store = new_tab(&Memory::default());
    let blank = Attempt { exercise: "keep-order".into(), ..Attempt::default() };
    let own = Work::Attempt(Attempt { run: "cluster\nkill b1\n".into(), ..blank.clone() });
    store.save(&mut Slot::default(), own.clone());
    assert_eq!([EXPORTED, EXPORTED].map(|file| store.import(file)), [Ok(3), Ok(0)]);
    assert!(works(&store).contains(&own));
    assert!(run_in(&store.resume_attempt(&blank, "")).ends_with("produce visits in\n"));

    store.rename(&store.list()[0].0, "Mine");
    let (mut elsewhere, file) = (new_tab(&Memory::default()), store.export(|_, _| true));
    assert_eq!([&file, &file].map(|file| elsewhere.import(file)), [Ok(4), Ok(0)]);
    assert_eq!(elsewhere.export(|_, _| true), file);
    for (file, cause) in [
        (&file[..50], "damaged"),
        ("{}", "not a progress file"),
        (r#"{"tideline_work": 2}"#, "later Tideline"),
    ] {
        assert!(store.import(file).unwrap_err().cause.contains(cause));
    }
}

#[test]
fn an_imported_attempt_that_is_only_the_set_up_does_not_open_in_place_of_work() {
    let (mut store, blank) = (new_tab(&Memory::default()), attempt_at(EXERCISE));
    store.add_work(Work::Attempt(Attempt { run: format!("{SET_UP}stop b2\n"), ..blank.clone() }));
    assert_eq!(store.import(&EXPORTED.replace("stop b1\\n", "")), Ok(3));
    assert!(run_in(&store.resume_attempt(&blank, SET_UP)).ends_with("stop b2\n"));
}

#[test]
fn looking_around_in_a_second_tab_makes_no_copy_and_undoes_nothing() {
    let run =
        |notes: &str, script: &str| Work::Run(format!("# set-up: 1\n{notes}cluster\n{script}"));
    let browser = Memory::default();
    let (mut one, mut first) = (new_tab(&browser), Slot::default());
    one.save(&mut first, run("", "kill b1\n"));
    let mut other = new_tab(&browser);
    let mut second = other.resume(Kind::Run);
    other.save(&mut second, run("# at: 5\n", "kill b1\n"));
    other.rename(second.id().unwrap(), "Named");
    one.save(&mut first, run("", "kill b1\nkill b2\n"));
    other.save(&mut second, run("# at: 6\n", "kill b1\n"));
    assert_eq!(works(&one), [run("", "kill b1\nkill b2\n")]);
    assert_eq!(one.list()[0].1.name, "Named");

    other.save(&mut second, run("", "kill b1\nkill b0\n"));
    one.save(&mut first, run("", "kill b1\nkill b2\nheal\n"));
    assert_eq!((works(&one).len(), new_tab(&browser).resume(Kind::Run)), (2, first));
}

#[test]
fn what_is_refused_outlasts_a_reload_and_is_stored_once_there_is_room() {
    let (browser, tab) = (Memory::default(), Memory::default());
    let old = new_tab(&browser).add_work(draft(&"old ".repeat(200)));
    browser.quota.set(Some(browser.bytes()));
    let mut store = load(&browser, &tab);
    let new = store.add_work(draft("new"));
    store.change_progress(|progress| progress.name = "Here".into());
    let mut store = load(&browser, &tab);
    assert_eq!(store.unsaved(), ["tideline.progress", new.as_str()]);
    assert_eq!(works(&new_tab(&browser)).len(), 1, "nothing is evicted");

    let mut other = new_tab(&browser);
    other.delete(&old);
    other.change_progress(|it| it.exercises.entry("one".into()).or_default().passed = true);
    store.retry();
    assert_eq!((store.unsaved(), works(&other)), (Vec::new(), vec![draft("new")]));
    assert!(other.progress().name == "Here" && other.progress().exercises["one"].passed);
}

#[test]
fn what_a_later_tideline_stored_is_left_alone_and_damage_blocks_nothing() {
    let later = r#"{"tideline_progress": 2}"#;
    for (progress, is_stored) in [(later, false), ("{\"cut", true)] {
        let browser = Memory::default();
        assert!(browser.set("tideline.work.1", "{\"format\":2}"));
        assert!(browser.set("tideline.progress", progress));
        let mut store = new_tab(&browser);
        store.change_progress(|progress| progress.name = "Here".into());
        assert_eq!((store.unsaved().is_empty(), &*store.progress().name), (is_stored, "Here"));
        assert!(works(&store).contains(&Work::Unreadable("{\"format\":2}".into())));
        assert!(browser.values.borrow().values().any(|value| value == progress));
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        ..Config::default()
    })]

    /// Each edit adds a word to what its tab has, so a lost edit is a word that is nowhere.
    #[test]
    fn no_tab_loses_anothers_edit(edits in prop::collection::vec((0..3usize, 0..8u8), 1..40)) {
        let browser = Memory::default();
        let areas = [(); 3].map(|()| Memory::default());
        let mut tabs = areas.each_ref().map(|tab| (load(&browser, tab), Slot::default()));
        let mut words = Vec::new();
        for (index, edit) in edits {
            let (store, slot) = &mut tabs[index];
            match edit {
                0 => browser.quota.set(browser.quota.get().xor(Some(0))),
                1 => *slot = store.resume(Kind::Draft),
                2 => {
                    *store = load(&browser, &areas[index]);
                    *slot = store.resume(Kind::Draft);
                }
                _ => {
                    let word = format!("<{}>", words.len());
                    let text = match slot.work() {
                        Some(Work::Draft(text)) => text.clone(),
                        _ => String::new(),
                    };
                    store.save(slot, draft(&(text + &word)));
                    store.change_progress(|it| it.exercises.entry(word.clone()).or_default().passed = true);
                    words.push(word);
                }
            }
        }
        browser.quota.set(None);
        tabs.iter_mut().for_each(|(store, _)| store.retry());
        let store = new_tab(&browser);
        let (all, progress) = (texts(&store).concat(), store.progress());
        for word in words {
            prop_assert!(all.contains(&word) && progress.exercises.contains_key(&word), "{word} is not in {all}");
        }
    }
}
