//! Numbering ids without gaps.

use isaforge_core::Location;

use super::cannot_renumber;
use crate::binary::word_count_of;
use crate::{Error, Module};

impl Module {
    /// Numbers the ids from 1 in the order in which they first appear, and lowers the bound.
    ///
    /// # Errors
    /// If an instruction has words that the grammar cannot explain, since those may be ids.
    pub fn compact(&mut self) -> Result<(), Error> {
        // A bit for each word. Finding the ids first lets them be changed in place.
        let mut is_id = vec![0_u64; self.words.len().div_ceil(64)];
        for (instruction, &start) in self.instructions().zip(&self.starts) {
            let unknown = instruction.visit_ids(|position, _| {
                let word = start as usize + position;
                is_id[word / 64] |= 1 << (word % 64);
            });
            if !unknown.is_empty() {
                return Err(cannot_renumber(
                    instruction.words(),
                    Location::Offset(instruction.offset()),
                ));
            }
        }
        let (mut new_ids, mut last) = (self.id_map::<u32>(), 0);
        for &start in &self.starts {
            let start = start as usize;
            for word in start + 1..start + word_count_of(self.words[start]) {
                if is_id[word / 64] >> (word % 64) & 1 != 0 {
                    let new_id = new_ids.slot(self.words[word]);
                    if *new_id == 0 {
                        last += 1;
                        *new_id = last;
                    }
                    self.words[word] = *new_id;
                }
            }
        }
        self.header.bound = last + 1;
        self.caches = Default::default();
        Ok(())
    }
}
