use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

const LABEL_HASH: crc::Crc<u64, crc::NoTable> = crc::Crc::<u64, crc::NoTable>::new(&crc::CRC_64_XZ);

/// A seeded random stream. Streams are named, so drawing from one never disturbs another.
#[derive(Clone, Debug)]
pub struct Dice {
    seed: u64,
    generator: Pcg32,
}

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice { seed, generator: Pcg32::new(seed, seed.rotate_left(32)) }
    }

    /// The stream for `label`, the same however much has been drawn from this one.
    pub fn stream(&self, label: &str) -> Dice {
        let mut hash = LABEL_HASH.digest();
        hash.update(&self.seed.to_be_bytes());
        hash.update(label.as_bytes());
        Dice::new(hash.finalize())
    }

    /// A number in `0..bound`, or 0 if there is none.
    pub fn below(&mut self, bound: u64) -> u64 {
        self.generator.next_u64().checked_rem(bound).unwrap_or(0)
    }

    /// A position in a list of `len` items, the same on 32-bit and 64-bit machines.
    pub fn index(&mut self, len: usize) -> usize {
        self.below(len as u64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.index(last + 1));
        }
    }

    /// The bits of a random (version 4) UUID.
    pub fn uuid(&mut self) -> [u8; 16] {
        let mut bytes = [0; 16];
        self.generator.fill_bytes(&mut bytes);
        bytes[6] = bytes[6] & 0x0f | 0x40;
        bytes[8] = bytes[8] & 0x3f | 0x80;
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_depends_on_its_seed_and_label_alone() {
        let mut used = Dice::new(1);
        used.below(10);
        let expected = Dice::new(1).stream("b0").uuid();
        assert_eq!(used.stream("b0").uuid(), expected);
        assert_ne!(used.stream("b1").uuid(), expected);
        assert_ne!(Dice::new(2).stream("b0").uuid(), expected);
    }
}
