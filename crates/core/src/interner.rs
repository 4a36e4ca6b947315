//! Numbering the names that an input brings.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;

use crate::names::is_same;
use crate::text::put_start;

/// Numbers distinct names from 0, in the order in which they come.
///
/// What a name stands for goes into a vector beside it. Unlike a map of strings, this allocates
/// nothing for each name, and its table takes eight bytes a slot, so more of it is cached. The table
/// is its own, because the compiler leaves the search of a `HashTable` out of line.
#[derive(Clone, Debug, Default)]
pub struct Interner {
    /// The names, end to end.
    text: Vec<u8>,
    ends: Vec<usize>,
    /// Searched from a name's hash on. Its length is a power of two, and half of it stays free.
    table: Vec<Slot>,
    state: RandomState,
}

/// With the hash at hand, the table grows without reading a name.
#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    hash: u32,
    /// One more than the name's number, or zero if the slot is free.
    entry: u32,
}

impl Interner {
    /// The number of `name`, and whether the name is new.
    #[inline(always)]
    pub fn insert(&mut self, name: &[u8]) -> (usize, bool) {
        let hash = self.hash(name);
        match self.search(hash, name) {
            Some(number) => (number, false),
            None => (self.add(hash, name), true),
        }
    }

    /// The number of `name`, if it has one.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.search(self.hash(name), name)
    }

    #[inline(always)]
    fn hash(&self, name: &[u8]) -> u32 {
        let mut hasher = self.state.build_hasher();
        hasher.write(name);
        hasher.finish() as u32
    }

    #[inline(always)]
    fn search(&self, hash: u32, name: &[u8]) -> Option<usize> {
        let mask = self.table.len().checked_sub(1)?;
        let mut at = hash as usize;
        loop {
            let slot = self.table[at & mask];
            let number = slot.entry.checked_sub(1)? as usize;
            if slot.hash == hash && is_same(self.name(number), name) {
                return Some(number);
            }
            at = at.wrapping_add(1);
        }
    }

    fn add(&mut self, hash: u32, name: &[u8]) -> usize {
        self.text.extend_from_slice(name);
        self.ends.push(self.text.len());
        if 2 * self.len() > self.table.len() {
            let larger = vec![Slot::default(); (2 * self.table.len()).max(16)];
            let old = std::mem::replace(&mut self.table, larger);
            old.into_iter().filter(|slot| slot.entry != 0).for_each(|slot| self.place(slot));
        }
        let entry = u32::try_from(self.len()).expect("no input holds 2^32 names");
        self.place(Slot { hash, entry });
        self.len() - 1
    }

    fn place(&mut self, slot: Slot) {
        let mask = self.table.len() - 1;
        let mut at = slot.hash as usize & mask;
        while self.table[at].entry != 0 {
            at = (at + 1) & mask;
        }
        self.table[at] = slot;
    }

    #[inline]
    fn start(&self, number: usize) -> usize {
        number.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    #[inline]
    pub fn name(&self, number: usize) -> &[u8] {
        &self.text[self.start(number)..self.ends[number]]
    }

    /// The text from the start of a name on, and the name's length, for a copy of a fixed size.
    #[inline(always)]
    pub fn text_from(&self, number: usize) -> (&[u8], usize) {
        let start = self.start(number);
        (&self.text[start..], self.ends[number] - start)
    }

    /// Appends a name to `text`.
    #[inline(always)]
    pub fn put(&self, number: usize, text: &mut Vec<u8>) {
        let (from_name, length) = self.text_from(number);
        put_start::<32>(text, from_name, length);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The length of all names together.
    pub fn size(&self) -> usize {
        self.text.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_number_as_the_table_grows() {
        let names: Vec<_> = (0..5000).map(|n| "ab".repeat(n % 40) + &"c".repeat(n / 40)).collect();
        let mut interner = Interner::default();
        for is_new in [true, false] {
            for (number, name) in names.iter().enumerate() {
                assert_eq!(interner.insert(name.as_bytes()), (number, is_new));
                let mut text = Vec::new();
                interner.put(number, &mut text);
                assert_eq!(text, name.as_bytes());
            }
        }
        assert_eq!((interner.find(b"ab"), interner.find(b"ba")), (Some(1), None));
    }
}
