use std::rc::Rc;

const PAGE_SIZE: usize = 64;

/// A list that only grows. Clones share its full pages, so a long run is still quick to copy.
#[derive(Clone, Debug)]
pub struct Ledger<T> {
    full: Vec<Rc<Vec<T>>>,
    last: Vec<T>,
}

impl<T> Ledger<T> {
    pub const fn new() -> Self {
        Ledger { full: Vec::new(), last: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.full.len() * PAGE_SIZE + self.last.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Leaves out whatever the items point to.
    pub fn bytes_of_a_clone(&self) -> usize {
        size_of_val(&*self.full) + size_of_val(&*self.last)
    }

    pub fn push(&mut self, item: T) {
        if self.last.len() == PAGE_SIZE {
            let page = std::mem::replace(&mut self.last, Vec::with_capacity(PAGE_SIZE));
            self.full.push(Rc::new(page));
        }
        self.last.push(item);
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator {
        (0..self.len()).map(|index| &self[index])
    }
}

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Ledger::new()
    }
}

impl<T> std::ops::Index<usize> for Ledger<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        match self.full.get(index / PAGE_SIZE) {
            Some(page) => &page[index % PAGE_SIZE],
            None => &self.last[index - self.full.len() * PAGE_SIZE],
        }
    }
}

#[test]
fn a_clone_keeps_what_it_had_while_the_original_grows() {
    let (mut ledger, mut clones) = (Ledger::new(), Vec::new());
    for item in 0..200 {
        clones.push(ledger.clone());
        ledger.push(item);
    }
    for (length, clone) in clones.iter().enumerate() {
        assert!(clone.iter().copied().eq(0..length));
    }
}
