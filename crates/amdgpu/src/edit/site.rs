//! An instruction of a function, as the place of an edit.

use std::fmt;
use std::sync::Arc;

use isaforge_core::flow::BlockId;

use super::subject::Subject;
use crate::{Function, Instruction, Register};

/// An instruction that an [`Editor`](super::Editor) can put code around. It stays valid whatever is
/// edited, and tells of the code as it was before any edit.
#[derive(Clone)]
pub struct Site<'a> {
    pub(super) subject: Arc<Subject<'a>>,
    pub(super) position: usize,
    pub(super) instruction: Instruction,
}

/// The line of a source file that an instruction was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePosition {
    /// The path of the file, as the compiler recorded it.
    pub path: String,
    /// The number of the line, counting from 1.
    pub line: u32,
}

impl fmt::Debug for Site<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Site({})", self.subject.describe(self.position))
    }
}

impl<'a> Site<'a> {
    /// Returns the instruction.
    pub fn instruction(&self) -> Instruction {
        self.instruction
    }

    /// Returns the function that it is in.
    pub fn function(&self) -> Function<'a> {
        self.subject.function
    }

    /// Returns its position in the function's [`Flow`](crate::Flow).
    pub fn position(&self) -> usize {
        self.position
    }

    /// Returns its offset in [`Function::code`].
    pub fn offset(&self) -> usize {
        self.subject.flow.steps()[self.position].offset
    }

    /// Returns its basic block.
    pub fn block(&self) -> BlockId {
        self.subject.flow.graph().block_at(self.position).expect("every instruction is in a block")
    }

    /// Returns the registers that are live before it, in the view of [all lanes](crate::Lanes::All).
    /// Inserted code must keep those, and `scc`, `vcc` and `m0` are among them if they matter.
    pub fn live_before(&self) -> impl Iterator<Item = Register> {
        self.subject.live(self.position).before.iter().map(|id| self.subject.flow.register(id))
    }

    /// Returns the registers that are live after it, in the same view.
    pub fn live_after(&self) -> impl Iterator<Item = Register> {
        self.subject.live(self.position).after.iter().map(|id| self.subject.flow.register(id))
    }

    /// Returns the line that it was compiled from. This needs an object with a line table, and the
    /// feature `dwarf`.
    pub fn source_position(&self) -> Option<SourcePosition> {
        let table = self.subject.lines.as_ref()?;
        let row = table.row_at(self.subject.spot(self.position)).filter(|row| row.line != 0)?;
        Some(SourcePosition { path: table.path_of(table.file_of(row)), line: row.line })
    }
}
