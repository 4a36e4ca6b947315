//! Many short lists in two allocations.

use std::ops::Index;

/// A list for each key from 0 up, laid end to end.
#[derive(Clone, Debug)]
pub(super) struct Lists<T> {
    /// Where each key's list starts in `items`, and then where the last one ends.
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Gathers the items of each key below `key_count`, in the order in which they come.
    pub(super) fn new(key_count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; key_count + 1];
        let mut items = Vec::new();
        for (key, item) in pairs.clone() {
            starts[key + 1] += 1;
            items.push(item);
        }
        for key in 0..key_count {
            starts[key + 1] += starts[key];
        }
        let mut next_free = starts.clone();
        for (key, item) in pairs {
            items[next_free[key]] = item;
            next_free[key] += 1;
        }
        Self { starts, items }
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: usize) -> &[T] {
        &self.items[self.starts[key]..self.starts[key + 1]]
    }
}
