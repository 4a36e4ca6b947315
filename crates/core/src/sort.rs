//! Sorting that is cheap to compile.
//!
//! The standard sorts are compiled anew for each call, to about 8 KB of code, and made up an eighth
//! of the ISA crates' code. These share one sort of positions, at the price of a call for each
//! comparison. They suit lists that are short, or that are nearly always in order already.

use std::cmp::Ordering;

/// Sorts `items`. Equal ones keep their order.
pub fn ascending<T: Ord>(items: &mut [T]) {
    by(items, T::cmp);
}

/// Sorts `items` by `key`. Those with equal keys keep their order.
pub fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |left, right| key(left).cmp(&key(right)));
}

/// Sorts `items` by `compare`. Equal ones keep their order.
pub fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.is_sorted_by(|left, right| compare(left, right).is_le()) {
        return;
    }
    let order = sorted_positions(items.len(), &|left, right| compare(&items[left], &items[right]));
    rearrange(order, &mut |one, other| items.swap(one, other));
}

#[inline(never)]
fn sorted_positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..count);
    positions.sort_by(|&left, &right| compare(left, right));
    positions
}

/// Brings the item at `sources[n]` to each position `n`, one cycle after the other.
#[inline(never)]
fn rearrange(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut at = start;
        while sources[at] != start {
            let source = std::mem::replace(&mut sources[at], at);
            swap(at, source);
            at = source;
        }
        sources[at] = at;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_order_is_that_of_the_stable_sort(mut items: Vec<(u8, u16)>) {
            let mut expected = items.clone();
            expected.sort_by_key(|(key, _)| key % 8);
            super::by_key(&mut items, |(key, _)| key % 8);
            prop_assert_eq!(items, expected);
        }
    }
}
