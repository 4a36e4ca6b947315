//! Views of a module's sections, functions and blocks.

use super::{Instruction, Instructions, Module};
use crate::Id;
use crate::types::{OpFunction, OpFunctionEnd, OpFunctionParameter, OpLabel};

/// The parts of a module, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Section {
    /// `OpCapability`.
    Capabilities,
    /// `OpExtension`.
    Extensions,
    /// `OpExtInstImport`.
    Imports,
    /// `OpMemoryModel`.
    MemoryModel,
    /// `OpSamplerImageAddressingModeNV`.
    AddressingMode,
    /// `OpEntryPoint`.
    EntryPoints,
    /// `OpExecutionMode` and `OpExecutionModeId`.
    ExecutionModes,
    /// `OpString`, `OpSource` and their like.
    Sources,
    /// `OpName` and `OpMemberName`.
    Names,
    /// `OpModuleProcessed`.
    Processes,
    /// Decorations.
    Annotations,
    /// Types, constants and global variables.
    Declarations,
    /// Functions, with all that they hold.
    Functions,
    /// Graphs and their entry points.
    Graphs,
}

impl Module {
    /// Each instruction with its section: that of its function or opcode, or else of its neighbour.
    pub(crate) fn placed(&self) -> impl Iterator<Item = (Section, Instruction<'_>)> {
        let (mut section, mut in_function) = (Section::Capabilities, false);
        self.instructions().map(move |instruction| {
            if let Some(info) = instruction.descriptor().filter(|_| !in_function) {
                section = info.section().unwrap_or(section.max(Section::Declarations));
            }
            in_function =
                instruction.is::<OpFunction>() || in_function && !instruction.is::<OpFunctionEnd>();
            (section, instruction)
        })
    }

    /// The instructions of `section`. If it is empty, [`Instructions::indexes`] still tells its place.
    pub fn section(&self, section: Section) -> Instructions<'_> {
        let (mut start, mut end) = (None, 0);
        for (own, instruction) in self.placed().filter(|&(own, _)| own <= section) {
            start = start.or((own == section).then(|| instruction.index()));
            end = instruction.index() + 1;
        }
        self.slice(start.unwrap_or(end)..end)
    }

    /// Every function, with or without a body.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        functions_among(self.instructions())
    }

    /// The function whose result is `id`.
    pub fn function(&self, id: Id) -> Option<Function<'_>> {
        let first = self.definition(id).filter(Instruction::is::<OpFunction>)?;
        functions_among(self.slice(first.index()..self.starts.len())).next()
    }
}

fn functions_among(instructions: Instructions<'_>) -> impl Iterator<Item = Function<'_>> {
    runs(instructions, Instruction::is::<OpFunction>, Instruction::is::<OpFunctionEnd>)
        .map(Function)
}

/// The runs of `instructions` from one that `opens` through one that `closes`. A run that is
/// not closed ends before the next.
fn runs<'m>(
    mut instructions: Instructions<'m>,
    opens: impl Fn(&Instruction<'m>) -> bool + Copy,
    closes: impl Fn(&Instruction<'m>) -> bool,
) -> impl Iterator<Item = Instructions<'m>> {
    std::iter::from_fn(move || {
        let first = instructions.find(opens)?;
        let end = match instructions.clone().find(|next| opens(next) || closes(next)) {
            Some(next) => next.index() + usize::from(closes(&next)),
            None => instructions.indexes().end,
        };
        instructions = instructions.within(end..instructions.indexes().end);
        Some(instructions.within(first.index()..end))
    })
}

fn first_result(instructions: &Instructions<'_>) -> Id {
    instructions.clone().next().and_then(|first| first.result()).unwrap_or_default()
}

/// A view of a function.
#[derive(Clone, Debug)]
pub struct Function<'m>(Instructions<'m>);

impl<'m> Function<'m> {
    /// The result of its `OpFunction`.
    pub fn id(&self) -> Id {
        first_result(&self.0)
    }

    /// From its `OpFunction` through its `OpFunctionEnd`.
    pub fn instructions(&self) -> Instructions<'m> {
        self.0.clone()
    }

    /// Its parameters.
    pub fn parameters(&self) -> impl Iterator<Item = OpFunctionParameter> + use<'m> {
        self.instructions().take_while(|next| !next.is::<OpLabel>()).filter_map(|next| next.to())
    }

    /// Its blocks; none if it is only declared.
    pub fn blocks(&self) -> impl Iterator<Item = Block<'m>> + use<'m> {
        runs(self.instructions(), |first| first.is::<OpLabel>(), is_terminator).map(Block)
    }
}

fn is_terminator(instruction: &Instruction<'_>) -> bool {
    instruction.descriptor().is_some_and(|info| info.is_terminator())
}

/// A view of a basic block.
#[derive(Clone, Debug)]
pub struct Block<'m>(Instructions<'m>);

impl<'m> Block<'m> {
    /// The result of its `OpLabel`.
    pub fn id(&self) -> Id {
        first_result(&self.0)
    }

    /// From its `OpLabel` through its terminator.
    pub fn instructions(&self) -> Instructions<'m> {
        self.0.clone()
    }

    /// The instruction that ends it.
    pub fn terminator(&self) -> Option<Instruction<'m>> {
        self.instructions().next_back().filter(is_terminator)
    }

    /// The blocks that its terminator may go to, in the order of its operands.
    pub fn successors(&self) -> impl Iterator<Item = Id> + use<'m> {
        self.terminator().into_iter().flat_map(|terminator| {
            let is_label = move |id: &Id| {
                terminator.module().definition(*id).is_some_and(|found| found.is::<OpLabel>())
            };
            terminator.reads().filter(is_label)
        })
    }
}
