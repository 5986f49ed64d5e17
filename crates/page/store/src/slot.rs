//! Saving one piece of work again and again, beside other tabs that may do the same.

use crate::{Id, Item, Store, Work};

/// Where a piece of work goes. An empty one gets its id when it is first saved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    /// And the work as this tab last read or wrote it.
    seen: Option<(Id, Work)>,
}

impl Slot {
    pub fn id(&self) -> Option<&Id> {
        self.seen.as_ref().map(|(id, _)| id)
    }

    pub fn work(&self) -> Option<&Work> {
        self.seen.as_ref().map(|(_, work)| work)
    }
}

impl Store {
    /// For going on with this item. The slot is empty if it has been deleted.
    pub fn slot(&mut self, id: &Id) -> Slot {
        let item = self.get(id);
        item.iter().for_each(|item| self.set_current(item.work.kind(), Some(id)));
        Slot { seen: item.map(|item| (id.clone(), item.work)) }
    }

    /// If another tab has changed the item since the slot saw it, that stays, and the slot moves to
    /// a new one.
    pub fn save(&mut self, slot: &mut Slot, work: Work) {
        let changed_ms = (self.now_ms)();
        let id = match slot.seen.take() {
            None => self.add_work(work.clone()),
            Some((id, seen)) if seen == work => id,
            Some((id, seen)) => match self.get(&id) {
                Some(mut item) if item.work.is_same_work(&seen) => {
                    if !seen.is_same_work(&work) {
                        item.changed_ms = changed_ms;
                    }
                    item.work = work.clone();
                    self.put(&id, &item);
                    id
                }
                // Looking around is no reason for a copy, or to bring back what was deleted.
                _ if seen.is_same_work(&work) => id,
                Some(Item { name, .. }) => {
                    let mut copy = Item::new(work.clone(), changed_ms);
                    copy.name = name;
                    self.add(copy)
                }
                None => self.add_work(work.clone()),
            },
        };
        self.set_current(work.kind(), Some(&id));
        slot.seen = Some((id, work));
    }
}
