//! Makes the sequences. Paths and versions come from small sets, so that operations collide.

use tideline_base::{Dice, Name};
use tideline_zookeeper::{CreateMode, Op};

use crate::real::NONE;

const SESSIONS: [&str; 3] = ["A", "B", "C"];
const PATHS: [&str; 8] = ["", "/a", "/a", "/b", "/b", "/a/x", "/b/x", "/a/x/y"];
const SEQUENTIAL_PATHS: [&str; 5] = ["/n", "/n", "/", "/b/n", "/a/x/y/n"];
const MALFORMED_PATHS: [&str; 4] = ["//a", "/a/", "/../a", "/./a"];

pub(super) struct Step {
    pub session: &'static str,
    pub action: Action,
}

pub(super) enum Action {
    Open,
    Close,
    Op(Op),
}

/// Each seed works below a root of its own.
pub(super) fn sequence(seed: u64, length: usize) -> Vec<Step> {
    let mut generator = Generator { dice: Dice::new(seed), root: format!("/{seed}") };
    let root = Op::create(generator.root.clone(), None, CreateMode::Persistent);
    let mut steps = Vec::from(SESSIONS.map(|session| Step { session, action: Action::Open }));
    steps.push(Step { session: SESSIONS[0], action: Action::Op(root) });
    for _ in 0..length {
        let session = generator.pick(&SESSIONS);
        let actions = match generator.dice.below(25) {
            0 => vec![Action::Close, Action::Open],
            1..=9 => vec![Action::Op(generator.read())],
            10..=13 => vec![Action::Op(generator.multi())],
            _ => vec![Action::Op(generator.write())],
        };
        steps.extend(actions.into_iter().map(|action| Step { session, action }));
    }
    steps.extend(SESSIONS.map(|session| Step { session, action: Action::Close }));
    steps
}

struct Generator {
    dice: Dice,
    root: String,
}

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.dice.index(items.len())]
    }

    fn path_among(&mut self, paths: &[&str]) -> Name {
        let path = self.pick(paths);
        format!("{}{path}", self.root).into()
    }

    fn path(&mut self) -> Name {
        match self.dice.below(40) {
            0 => self.path_among(&MALFORMED_PATHS),
            1..=2 => format!("{}/n{:010}", self.root, self.dice.below(5)).into(),
            _ => self.path_among(&PATHS),
        }
    }

    fn data(&mut self) -> Option<Name> {
        self.pick(&[None, Some(""), Some("x"), Some("tide"), Some("潮")]).map(Name::from)
    }

    fn version(&mut self) -> Option<i32> {
        self.pick(&[None, None, None, Some(0), Some(0), Some(1), Some(2)])
    }

    fn read(&mut self) -> Op {
        let (path, watch) = (self.path(), self.dice.below(4) > 0);
        match self.dice.below(3) {
            0 => Op::GetData { path, watch },
            1 => Op::Exists { path, watch },
            _ => Op::GetChildren { path, watch },
        }
    }

    fn write(&mut self) -> Op {
        use CreateMode::{Ephemeral, EphemeralSequential, Persistent, PersistentSequential};
        let (path, data, version) = (self.path(), self.data(), self.version());
        match self.dice.below(12) {
            0..=4 => {
                Op::Create { path, data, mode: self.pick(&[Persistent, Persistent, Ephemeral]) }
            }
            5 => {
                let mode = self.pick(&[PersistentSequential, EphemeralSequential]);
                Op::Create { path: self.path_among(&SEQUENTIAL_PATHS), data, mode }
            }
            // Without its root a sequence would be nothing but NoNode.
            6..=8 if *path != *self.root => Op::Delete { path, version },
            _ => Op::SetData { path, data, version },
        }
    }

    fn multi(&mut self) -> Op {
        let length = 1 + self.dice.below(3);
        let part = |_| match self.dice.below(4) {
            0 => Op::Check { path: self.path(), version: self.version() },
            _ => self.write(),
        };
        Op::Multi((0..length).map(part).collect())
    }
}

impl Step {
    /// As `java/Operations.java` reads them.
    pub(super) fn words(&self) -> Vec<String> {
        let action = match &self.action {
            Action::Open => vec!["open".to_owned()],
            Action::Close => vec!["close".to_owned()],
            Action::Op(op) => words(op),
        };
        [vec![self.session.to_owned()], action].concat()
    }
}

fn words(op: &Op) -> Vec<String> {
    let text = |data: &Option<Name>| data.as_deref().unwrap_or(NONE).to_owned();
    let number = |version: &Option<i32>| version.unwrap_or(-1).to_string();
    let flag = |watch: &bool| if *watch { "watch" } else { "once" }.to_owned();
    let (verb, path, rest) = match op {
        Op::Create { path, data, mode } => ("create", path, vec![text(data), mode_name(*mode)]),
        Op::Delete { path, version } => ("delete", path, vec![number(version)]),
        Op::SetData { path, data, version } => ("set", path, vec![text(data), number(version)]),
        Op::Check { path, version } => ("check", path, vec![number(version)]),
        Op::GetData { path, watch } => ("get", path, vec![flag(watch)]),
        Op::Exists { path, watch } => ("exists", path, vec![flag(watch)]),
        Op::GetChildren { path, watch } => ("children", path, vec![flag(watch)]),
        Op::Multi(ops) => {
            return ["multi".to_owned()].into_iter().chain(ops.iter().flat_map(words)).collect();
        }
    };
    [vec![verb.to_owned(), path.to_string()], rest].concat()
}

fn mode_name(mode: CreateMode) -> String {
    let name = match mode {
        CreateMode::Persistent => "PERSISTENT",
        CreateMode::Ephemeral => "EPHEMERAL",
        CreateMode::PersistentSequential => "PERSISTENT_SEQUENTIAL",
        CreateMode::EphemeralSequential => "EPHEMERAL_SEQUENTIAL",
    };
    name.to_owned()
}
