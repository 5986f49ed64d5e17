//! Work is counted and never timed, so that a run ends alike on every machine.

/// What things cost. A unit is roughly a nanosecond of an optimised native build.
pub mod price {
    /// Copying, comparing or searching it.
    pub const BYTE: u64 = 2;
    /// Looking at one item of a list.
    pub const GLANCE: u64 = 10;
    /// Making one: a line, a path, a partition's part of a request.
    pub const ITEM: u64 = 100;
    /// Handing a timer or a message to a process, or anything else that takes a few dozen items.
    pub const STEP: u64 = 1000;
}

/// No single step of a session may take more: about a second.
pub const MOST_WORK_AT_ONCE: u64 = 1_000_000_000;
/// What one program may print at once.
pub const MOST_OUTPUT_BYTES: usize = 16 << 20;

/// Why something was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overrun {
    Work,
    Output,
}

/// The work that may be done in one step.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    granted: u64,
    spent: u64,
}

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance::of(MOST_WORK_AT_ONCE)
    }
}

impl Allowance {
    pub fn of(work: u64) -> Allowance {
        Allowance { granted: work, spent: 0 }
    }

    /// For work that is about to be done. What is refused is not counted.
    pub fn spend(&mut self, price: u64, count: usize) -> Result<(), Overrun> {
        let spent = self.spent.saturating_add(price.saturating_mul(count as u64));
        if spent > self.granted {
            return Err(Overrun::Work);
        }
        self.spent = spent;
        Ok(())
    }

    /// For work whose size was known only afterwards.
    pub fn note(&mut self, work: u64) {
        self.spent = self.spent.saturating_add(work);
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    pub fn left(&self) -> u64 {
        self.granted.saturating_sub(self.spent)
    }
}
