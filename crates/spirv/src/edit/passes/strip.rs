//! Removing debug information.

use crate::Module;
use crate::analysis::NON_SEMANTIC_EXTENSION;
use crate::grammar::Group;
use crate::types::{OpExtInstImport, OpExtInstWithForwardRefsKHR, OpExtension, OpString};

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
        let mut is_kept = Vec::with_capacity(self.instructions().len());
        let (mut strings, mut extensions) = (Vec::new(), Vec::new());
        let mut needs_forward_references = false;
        for instruction in self.instructions() {
            let result = || instruction.result().unwrap_or_default();
            let mut is_debug = instruction.is_in(Group::Debug);
            if instruction.is::<OpString>() {
                strings.push(instruction);
            } else if instruction.is::<OpExtension>() {
                extensions.push(instruction);
            } else if instruction.is::<OpExtInstImport>() {
                is_debug = is_dead.get(result().0);
            } else if instruction.is_non_semantic() {
                // It reads its import, and one of another set may read debug information.
                instruction.visit_possible_reads(|id| is_debug |= is_dead.get(id.0));
                *is_dead.slot(result().0) = is_debug;
            }
            needs_forward_references |=
                !is_debug && instruction.is::<OpExtInstWithForwardRefsKHR>();
            is_kept.push(!is_debug);
        }

        if !strings.is_empty() {
            let mut is_used = self.id_map::<bool>();
            for instruction in self.instructions().filter(|next| is_kept[next.index()]) {
                instruction.visit_possible_reads(|id| *is_used.slot(id.0) = true);
            }
            for string in strings {
                is_kept[string.index()] = string.result().is_some_and(|id| is_used.get(id.0));
            }
        }
        for extension in extensions {
            is_kept[extension.index()] =
                match extension.to::<OpExtension>().as_ref().map(|op| &*op.name) {
                    Some(NON_SEMANTIC_EXTENSION) => needs_non_semantic,
                    Some(FORWARD_REFERENCES) => needs_forward_references,
                    _ => true,
                };
        }
        self.sweep(is_kept, |id| is_dead.get(id.0));
    }
}
