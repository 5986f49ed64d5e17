//! Text that has not reached a broker's disk outlasts a reload.

use std::collections::BTreeMap;

use tideline_store::Storage;

use crate::{host, storage};

const KEY: &str = "tideline.config";

#[derive(Default)]
pub(super) struct Drafts {
    /// By broker.
    pub(super) texts: BTreeMap<String, String>,
    pub(super) is_refused: bool,
}

impl Drafts {
    pub(super) fn recall() -> Drafts {
        let kept = storage::tab().get(KEY).and_then(|json| serde_json::from_str(&json).ok());
        Drafts { texts: kept.unwrap_or_default(), is_refused: false }
    }

    pub(super) fn keep(&mut self, broker: &str, text: Option<&String>) {
        if self.texts.get(broker) == text || host::is_embedded() {
            return;
        }
        match text {
            Some(text) => self.texts.insert(broker.to_owned(), text.clone()),
            None => self.texts.remove(broker),
        };
        let is_kept = storage::tab().set(KEY, &serde_json::json!(self.texts).to_string());
        self.is_refused = !is_kept && text.is_some();
    }
}
