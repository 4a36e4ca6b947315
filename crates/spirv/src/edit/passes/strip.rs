//! Removing debug information.

use super::copy_unless_dead;
use crate::analysis::NON_SEMANTIC_EXTENSION;
use crate::grammar::Group;
use crate::types::{OpExtInstImport, OpExtInstWithForwardRefsKHR, OpExtension, OpString};
use crate::{Id, Module};

/// The extension that allows `OpExtInstWithForwardRefsKHR`.
const FORWARD_REFERENCES: &str = "SPV_KHR_relaxed_extended_instruction";

impl Module {
    /// Removes names, lines, source text and the instructions of the debug-info sets, with the
    /// imports and extensions that only they needed.
    ///
    /// Other non-semantic instructions, such as `DebugPrintf`, stay with their strings. The constants
    /// that only the debug information used are left to [`Module::prune`].
    pub fn strip(&mut self) {
        let mut is_dead = self.id_map::<bool>();
        let mut needs_non_semantic = false;
        for (&id, import) in self.imports() {
            let is_debug = import.set.is_some_and(|set| set.is_debug);
            *is_dead.slot(id) = is_debug;
            needs_non_semantic |= import.is_non_semantic && !is_debug;
        }
        let mut is_unused_string = self.id_map::<bool>();
        let (mut has_strings, mut needs_forward_references) = (false, false);
        let mut is_kept = Vec::with_capacity(self.instructions().len());
        for instruction in self.instructions() {
            let result = instruction.result().unwrap_or_default();
            let mut is_debug = instruction.is_in(Group::Debug);
            if instruction.is::<OpString>() {
                (*is_unused_string.slot(result.0), has_strings, is_debug) = (true, true, false);
            } else if instruction.is::<OpExtInstImport>() {
                is_debug = is_dead.get(result.0);
            } else if instruction.is_non_semantic() {
                // It reads its import, and one of another set may read debug information.
                instruction.visit_possible_reads(|id| is_debug |= is_dead.get(id.0));
                *is_dead.slot(result.0) = is_debug;
            }
            is_kept.push(!is_debug);
        }
        for instruction in self.instructions().filter(|next| is_kept[next.index()]) {
            needs_forward_references |= instruction.is::<OpExtInstWithForwardRefsKHR>();
            if has_strings {
                instruction.visit_possible_reads(|id| {
                    if is_unused_string.get(id.0) {
                        *is_unused_string.slot(id.0) = false;
                    }
                });
            }
        }

        let mut words = Vec::with_capacity(self.words.len());
        for instruction in self.instructions().filter(|next| is_kept[next.index()]) {
            let is_unneeded = match instruction.to::<OpExtension>().as_ref().map(|op| &*op.name) {
                Some(NON_SEMANTIC_EXTENSION) => !needs_non_semantic,
                Some(FORWARD_REFERENCES) => !needs_forward_references,
                _ => {
                    instruction.is::<OpString>()
                        && instruction.result().is_some_and(|id| is_unused_string.get(id.0))
                }
            };
            if !is_unneeded {
                copy_unless_dead(instruction, |id: Id| is_dead.get(id.0), &mut words);
            }
        }
        self.rebuild(words).expect("a module that only shrinks stays within the limits");
    }
}
