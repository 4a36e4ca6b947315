//! A bound on work whose amount a small module can make quadratic.

use crate::Module;

/// What every module may spend, and what each of its words adds. Real modules need far less.
const BASE: usize = 1 << 20;
const PER_WORD: usize = 4;

/// Counts down the steps that an analysis takes, or the items that it makes.
pub(crate) struct Budget(usize);

/// The [`Budget`] is used up.
pub(crate) struct Exhausted;

impl Budget {
    pub(crate) fn of(module: &Module) -> Self {
        Self(BASE + PER_WORD * module.words.len())
    }

    pub(crate) fn spend(&mut self, amount: usize) -> Result<(), Exhausted> {
        let left = self.0.checked_sub(amount);
        self.0 = left.unwrap_or(0);
        left.map(drop).ok_or(Exhausted)
    }
}
