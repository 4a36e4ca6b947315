//! A record of which options of a form its operands have asked about.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A set of options that grows through a shared reference. A `Cell` would do, but the public
/// iterator that holds one must stay `Sync`. Only one thread ever uses it, so plain loads and stores
/// are enough.
#[derive(Debug, Default)]
pub(crate) struct AskedOptions {
    low: AtomicU64,
    high: AtomicU64,
}

impl AskedOptions {
    #[inline]
    pub(crate) fn add(&self, options: u128) {
        for (half, added) in [(&self.low, options as u64), (&self.high, (options >> 64) as u64)] {
            if added != 0 {
                half.store(half.load(Relaxed) | added, Relaxed);
            }
        }
    }

    pub(super) fn get(&self) -> u128 {
        u128::from(self.high.load(Relaxed)) << 64 | u128::from(self.low.load(Relaxed))
    }
}

impl Clone for AskedOptions {
    fn clone(&self) -> Self {
        let copy = Self::default();
        copy.add(self.get());
        copy
    }
}
