//! A table by id whose memory follows the size of the input.

use foldhash::HashMap;

/// A value for every id, which is the default until it is set.
///
/// Ids are nearly always small and dense, but a header's bound cannot be trusted with memory:
/// those past a limit that follows the input's size go into a hash table.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdMap<T> {
    dense: Vec<T>,
    sparse: HashMap<u32, T>,
}

impl<T: Copy + Default> IdMap<T> {
    pub(crate) fn new(dense_ids: usize) -> Self {
        Self { dense: vec![T::default(); dense_ids], sparse: HashMap::default() }
    }

    #[inline]
    pub(crate) fn get(&self, id: u32) -> T {
        self.dense.get(id as usize).or_else(|| self.sparse.get(&id)).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn slot(&mut self, id: u32) -> &mut T {
        match self.dense.get_mut(id as usize) {
            Some(slot) => slot,
            None => self.sparse.entry(id).or_default(),
        }
    }
}
