//! A table by id whose memory follows the size of the input.

use foldhash::HashMap;

/// A value for every id, which is the default until it is set.
///
/// Ids are nearly always small and dense, but a header's bound cannot be trusted with memory:
/// those past a limit that follows the input's size go into a hash table.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdMap<T> {
    /// The first id of `dense`.
    first: u32,
    dense: Vec<T>,
    sparse: HashMap<u32, T>,
}

impl<T: Copy + Default> IdMap<T> {
    pub(crate) fn new(dense_ids: usize) -> Self {
        Self::starting_at(0, dense_ids)
    }

    /// A map that is dense for `dense_ids` ids from `first` on.
    pub(crate) fn starting_at(first: u32, dense_ids: usize) -> Self {
        Self { first, dense: vec![T::default(); dense_ids], sparse: HashMap::default() }
    }

    #[inline]
    pub(crate) fn get(&self, id: u32) -> T {
        match self.dense.get(id.wrapping_sub(self.first) as usize) {
            Some(&value) => value,
            None if self.sparse.is_empty() => T::default(),
            None => self.sparse_value(id),
        }
    }

    #[inline(never)]
    fn sparse_value(&self, id: u32) -> T {
        self.sparse.get(&id).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn slot(&mut self, id: u32) -> &mut T {
        match self.dense.get_mut(id.wrapping_sub(self.first) as usize) {
            Some(slot) => slot,
            None => Self::sparse_slot(&mut self.sparse, id),
        }
    }

    #[inline(never)]
    fn sparse_slot(sparse: &mut HashMap<u32, T>, id: u32) -> &mut T {
        sparse.entry(id).or_default()
    }
}
