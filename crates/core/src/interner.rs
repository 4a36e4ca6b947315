//! Numbering the names that an input brings.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::names::is_same;
use crate::text::put_start;

/// Numbers distinct names from 0, in the order in which they come.
///
/// What a name stands for goes into a vector beside it. Unlike a map of strings, this allocates
/// nothing for each name, and its table takes eight bytes a slot, so more of it is cached.
#[derive(Clone, Debug, Default)]
pub struct Interner {
    /// The names, end to end.
    text: Vec<u8>,
    ends: Vec<usize>,
    table: HashTable<Slot>,
    state: RandomState,
}

/// With the hash at hand, the table grows without reading a name.
#[derive(Clone, Copy, Debug)]
struct Slot {
    hash: u32,
    number: u32,
}

/// The table takes its tags from the highest bits.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Interner {
    /// The number of `name`, and whether the name is new.
    #[inline]
    pub fn insert(&mut self, name: &[u8]) -> (usize, bool) {
        let hash = self.state.hash_one(name) as u32;
        if let Some(number) = self.search(hash, name) {
            return (number, false);
        }
        let number = u32::try_from(self.len()).expect("no input holds 2^32 names");
        self.table.insert_unique(widen(hash), Slot { hash, number }, |slot| widen(slot.hash));
        self.text.extend_from_slice(name);
        self.ends.push(self.text.len());
        (number as usize, true)
    }

    /// The number of `name`, if it has one.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.search(self.state.hash_one(name) as u32, name)
    }

    #[inline]
    fn search(&self, hash: u32, name: &[u8]) -> Option<usize> {
        let has_name =
            |slot: &Slot| slot.hash == hash && is_same(self.name(slot.number as usize), name);
        self.table.find(widen(hash), has_name).map(|slot| slot.number as usize)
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
