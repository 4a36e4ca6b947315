//! Numbering ids without gaps.

use isaforge_core::Location;

use super::cannot_renumber;
use crate::{Error, Module};

impl Module {
    /// Numbers the ids from 1 in the order in which they first appear, and lowers the bound.
    ///
    /// # Errors
    /// If an instruction has words that the grammar cannot explain, since those may be ids.
    pub fn compact(&mut self) -> Result<(), Error> {
        let (mut new_ids, mut last) = (self.id_map::<u32>(), 0);
        let mut words = Vec::with_capacity(self.words.len());
        for instruction in self.instructions() {
            let start = words.len();
            words.extend_from_slice(instruction.words());
            let unknown = instruction.visit_ids(|position, id| {
                let new_id = new_ids.slot(id.0);
                if *new_id == 0 {
                    last += 1;
                    *new_id = last;
                }
                words[start + position] = *new_id;
            });
            if !unknown.is_empty() {
                return Err(cannot_renumber(
                    instruction.words(),
                    Location::Offset(instruction.offset()),
                ));
            }
        }
        self.rebuild(words)?;
        self.header.bound = last + 1;
        Ok(())
    }
}
