use rpds::VectorSync;

const PAGE_SIZE: usize = 4096;

/// A file's bytes. Clones share their pages, so a write after a clone copies one page at most.
#[derive(Clone, Debug, Default)]
pub(super) struct Pages {
    /// Every page but the last is full, and none is empty.
    pages: VectorSync<Vec<u8>>,
    len: usize,
}

impl Pages {
    pub(super) fn len(&self) -> u64 {
        self.len as u64
    }

    /// Taking it that a file with the same first page has only grown.
    pub(super) fn bytes_apart_from(&self, later: &Pages) -> u64 {
        let first_pages = self.pages.first().zip(later.pages.first());
        let has_grown = first_pages.is_some_and(|(own, other)| std::ptr::eq(own, other));
        let shared = if has_grown { self.len.min(later.len) / PAGE_SIZE * PAGE_SIZE } else { 0 };
        let last_page = self.pages.last().map_or(0, |page| page.capacity() - page.len());
        (self.len - shared + last_page) as u64
    }

    pub(super) fn append(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.len.is_multiple_of(PAGE_SIZE) {
                self.pages.push_back_mut(Vec::new());
            }
            let page = &mut self.pages[self.len / PAGE_SIZE];
            let (fits, rest) = bytes.split_at(bytes.len().min(PAGE_SIZE - page.len()));
            // Left to itself, a vector would double past the size of a page.
            page.reserve_exact((page.len() + fits.len()).next_power_of_two() - page.len());
            page.extend_from_slice(fits);
            self.len += fits.len();
            bytes = rest;
        }
    }

    pub(super) fn truncate(&mut self, len: u64) {
        self.len = len.min(self.len()) as usize;
        while self.pages.len() > self.len.div_ceil(PAGE_SIZE) {
            self.pages.drop_last_mut();
        }
        if let Some(partial) = self.pages.get_mut(self.len / PAGE_SIZE) {
            partial.truncate(self.len % PAGE_SIZE);
        }
    }

    pub(super) fn flip(&mut self, position: u64, bits: u8) {
        let at = position as usize;
        self.pages[at / PAGE_SIZE][at % PAGE_SIZE] ^= bits;
    }

    /// Fills as much of `buffer` as there are bytes from `position` on, and returns that part.
    pub(super) fn read<'a>(&self, position: u64, buffer: &'a mut [u8]) -> &'a [u8] {
        let start = position.min(self.len()) as usize;
        let wanted = buffer.len().min(self.len - start);
        let mut filled = 0;
        while filled < wanted {
            let at = start + filled;
            let source = &self.pages[at / PAGE_SIZE][at % PAGE_SIZE..];
            let count = source.len().min(wanted - filled);
            buffer[filled..filled + count].copy_from_slice(&source[..count]);
            filled += count;
        }
        &buffer[..filled]
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_clone_behaves_like_its_own_vector(
            edits in vec((0..9000usize, prop_oneof![0..20_000usize, Just(PAGE_SIZE)]), 1..6),
            from in 0..9000usize,
        ) {
            let (mut pages, mut model) = (Pages::default(), Vec::new());
            let mut history = Vec::new();
            for (grow, cut) in edits {
                let bytes: Vec<u8> = (cut..cut + grow).map(|n| (n % 251) as u8).collect();
                pages.append(&bytes);
                model.extend(bytes);
                history.push((pages.clone(), model.clone()));
                pages.truncate(cut as u64);
                model.truncate(cut);
            }
            for (pages, model) in history {
                let buffer = &mut vec![0; model.len() + 1];
                prop_assert_eq!(pages.read(from as u64, buffer), model.get(from..).unwrap_or(&[]));
            }
        }
    }
}
