//! A function that is being edited, with the analyses that its sites share.

use std::sync::{Arc, OnceLock};

use isaforge_core::flow::{Access, BitSet, RegisterId};
use isaforge_core::{Diagnostic, Location};

use crate::analysis::mode::Mode;
use crate::binary::Spot;
use crate::binary::lines::LineTable;
use crate::{Error, ErrorKind, Flow, Function, Lanes};

pub(super) struct Subject<'a> {
    pub(super) function: Function<'a>,
    /// In the view of all lanes, since an edit must keep the values of those that are off too.
    pub(super) flow: Flow,
    /// Before and after each instruction.
    pub(super) modes: Vec<[Mode; 2]>,
    pub(super) lines: Option<Arc<LineTable>>,
    live: OnceLock<Vec<Live>>,
    loaded: OnceLock<BitSet<RegisterId>>,
}

/// The registers that are live on both sides of an instruction.
#[derive(Clone, Default)]
pub(super) struct Live {
    pub(super) before: BitSet<RegisterId>,
    pub(super) after: BitSet<RegisterId>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(function: Function<'a>, lines: Option<Arc<LineTable>>) -> Self {
        let flow = function.flow_of(Lanes::All);
        Self {
            function,
            modes: flow.modes(),
            flow,
            lines,
            live: OnceLock::new(),
            loaded: OnceLock::new(),
        }
    }

    /// Where the instruction at `position` starts, or else where the function ends.
    pub(super) fn spot(&self, position: usize) -> Spot {
        let offset =
            self.flow.steps().get(position).map_or(self.function.code().len(), |step| step.offset);
        self.function.spot().after(offset as u64)
    }

    pub(super) fn has(&self, position: usize, options: u128) -> bool {
        let instruction = self.flow.steps().get(position).and_then(|step| step.instruction);
        instruction.is_some_and(|instruction| instruction.has(options))
    }

    pub(super) fn live(&self, position: usize) -> &Live {
        let all = self.live.get_or_init(|| {
            let (graph, liveness) = (self.flow.graph(), self.flow.liveness());
            let mut all = vec![Live::default(); self.flow.steps().len()];
            for block in graph.blocks() {
                let mut cursor = liveness.cursor(graph, self.flow.accesses(), block);
                for position in graph.range(block).rev() {
                    let after = cursor.move_before(position + 1).clone();
                    all[position] = Live { before: cursor.move_before(position).clone(), after };
                }
            }
            all
        });
        &all[position]
    }

    /// The registers that some load writes. Even where one is dead, its load may still be on its
    /// way, and would overwrite a new value.
    pub(super) fn loaded(&self) -> &BitSet<RegisterId> {
        self.loaded.get_or_init(|| {
            let mut loaded = BitSet::new();
            for (position, step) in self.flow.steps().iter().enumerate() {
                let flags = step.instruction.map(|instruction| instruction.flags());
                if flags.is_some_and(|flags| flags.may_load() || flags.side_effects()) {
                    let written = self
                        .flow
                        .accesses()
                        .at(position)
                        .filter(|&(_, access)| access != Access::Read);
                    written.for_each(|(register, _)| _ = loaded.insert(register));
                }
            }
            loaded
        })
    }

    /// Names the instruction at `position`, for an error.
    pub(super) fn describe(&self, position: usize) -> String {
        let name = isaforge_core::text::excerpt(self.function.name());
        let Some(step) = self.flow.steps().get(position) else {
            return format!("the end of `{name}`");
        };
        match step.instruction {
            Some(instruction) => format!("`{instruction}` at `{name}`+{:#x}", step.offset),
            None => format!("the unknown instruction at `{name}`+{:#x}", step.offset),
        }
    }
}

pub(super) fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Edit, Diagnostic::error(Location::Whole, message))
}
