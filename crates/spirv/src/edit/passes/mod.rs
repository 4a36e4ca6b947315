//! Passes over a whole module. Each is a method of [`Module`], takes linear time, and leaves the
//! module as it was if it fails.

mod compact;
mod prune;
mod rebind;
mod specialize;
mod strip;

use isaforge_core::Location;

pub use rebind::BindingSlot;

use crate::binary::{first_word, opcode_label, opcode_of};
use crate::{Error, ErrorKind, Id, Instruction, Module};

/// The error of a pass that must change ids, and meets the instruction `words`.
pub(super) fn cannot_renumber(words: &[u32], location: Location) -> Error {
    let name = opcode_label(opcode_of(words[0]));
    let message =
        format!("{name} has words that the grammar does not know, so its ids cannot be changed");
    ErrorKind::Refused.at(location, message)
}

/// Appends `instruction` to `words`, unless it only describes dead ids. An instruction that applies
/// a decoration group loses its dead targets. Returns whether anything was appended.
pub(super) fn copy_unless_dead(
    instruction: Instruction<'_>,
    is_dead: impl Fn(Id) -> bool,
    words: &mut Vec<u32>,
) -> bool {
    let Some(targets) = instruction.group_targets() else {
        let is_kept = !instruction.described().is_some_and(is_dead);
        if is_kept {
            words.extend_from_slice(instruction.words());
        }
        return is_kept;
    };
    let (group, had_targets) = (instruction.words()[1], targets.len() > 0);
    let live: Vec<_> = targets.filter(|target| !is_dead(Id(target[0]))).flatten().collect();
    let has_lost_all = had_targets && live.is_empty();
    let is_kept = !is_dead(Id(group)) && !has_lost_all;
    if is_kept {
        words.extend([first_word(instruction.opcode(), 2 + live.len()), group]);
        words.extend(live);
    }
    is_kept
}

impl Module {
    /// Removes each instruction whose flag is false, and what describes dead ids.
    fn sweep(&mut self, mut is_kept: Vec<bool>, is_dead: impl Fn(Id) -> bool) {
        let mut shortened = Vec::new();
        for (instruction, is_kept) in self.globals().zip(&mut is_kept) {
            if instruction.group_targets().is_none() {
                *is_kept = *is_kept && !instruction.described().is_some_and(&is_dead);
            } else if *is_kept {
                let mut words = Vec::new();
                *is_kept = copy_unless_dead(instruction, &is_dead, &mut words);
                shortened.extend(is_kept.then_some((instruction.index(), words)));
            }
        }
        shortened.into_iter().for_each(|(index, words)| self.overwrite(index, &words));
        self.retain_flagged(&is_kept);
    }
}

/// The error of an edit that is refused as a whole.
pub(super) fn refuse<T>(message: String) -> Result<T, Error> {
    Err(ErrorKind::Refused.at(Location::Whole, message))
}
