//! Basic blocks.

use foldhash::HashMap;

use super::{Definition, Scope};
use crate::{Function, Guarded, Name, OperandRef, Role, Statement, StatementKind};

/// A run of instructions that control enters only at its start, and leaves only at its end.
#[derive(Clone, Debug, Default)]
pub struct Block<'f> {
    statements: Vec<&'f Statement>,
    successors: Vec<usize>,
}

impl<'f> Block<'f> {
    /// The label that it starts with.
    pub fn label(&self) -> Option<&'f Name> {
        match &self.statements.first()?.kind {
            StatementKind::Label(name) => Some(name),
            _ => None,
        }
    }

    /// Its label and its instructions, whichever braces they stand in.
    pub fn statements(&self) -> &[&'f Statement] {
        &self.statements
    }

    /// Its instructions.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = &'f Guarded> {
        self.statements.iter().filter_map(|statement| statement.as_instruction())
    }

    /// The blocks that may run next, as ascending indices into [`Function::blocks`].
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.successors.iter().copied()
    }
}

/// Tells labels apart that have one name in different braces.
type LabelId = *const Statement;

#[derive(Default)]
struct Builder<'f> {
    blocks: Vec<Block<'f>>,
    /// Whether the last block has ended with a branch or an exit.
    is_closed: bool,
    /// Whether the next block cannot be reached from the last one.
    is_cut_off: bool,
    /// Sorted in the end: near labels lie near each other in memory, which a hash would undo.
    starts: Vec<(LabelId, usize)>,
    jumps: Vec<(usize, LabelId)>,
    /// The labels of each `.branchtargets`.
    tables: HashMap<LabelId, Vec<LabelId>>,
}

impl Function {
    /// The basic blocks in the order of the text; the first is the entry. A call does not end a
    /// block, and a label that is not declared is no successor.
    pub fn blocks(&self) -> Vec<Block<'_>> {
        let mut builder = Builder::default();
        let body = self.body.as_deref().unwrap_or_default();
        Scope::default().walk(body, |statement, scope| builder.add(statement, scope));
        builder.finish()
    }
}

impl<'f> Builder<'f> {
    fn add(&mut self, statement: &'f Statement, scope: &Scope<'f>) {
        let label = |name: &str| match scope.resolve(name)? {
            Definition::Label(label) => Some(std::ptr::from_ref(label)),
            _ => None,
        };
        match &statement.kind {
            StatementKind::Label(_) => {
                self.is_closed = true;
                let block = self.push(statement);
                self.starts.push((statement, block));
            }
            StatementKind::BranchTargets(_, targets) => {
                let labels =
                    targets.iter().flat_map(|target| target.labels().map_while(|l| label(&l)));
                self.tables.insert(statement, labels.collect());
            }
            StatementKind::Instruction(guarded) => {
                let (block, flags) = (self.push(statement), guarded.flags());
                self.is_closed = flags.branch() || flags.ends_program();
                self.is_cut_off = self.is_closed && !flags.conditional();
                for operand in guarded.instruction.operands().filter(|_| flags.branch()) {
                    if let (Role::Named, OperandRef::Value(value)) = operand {
                        self.jumps
                            .extend(value.as_name().and_then(|n| label(n)).map(|to| (block, to)));
                    }
                }
            }
            _ => {}
        }
    }

    /// Adds `statement` to the open block or to a new one, and returns the block's index.
    fn push(&mut self, statement: &'f Statement) -> usize {
        if std::mem::take(&mut self.is_closed) || self.blocks.is_empty() {
            let (next, is_cut_off) = (self.blocks.len(), std::mem::take(&mut self.is_cut_off));
            if let Some(last) = self.blocks.last_mut().filter(|_| !is_cut_off) {
                last.successors.push(next);
            }
            self.blocks.push(Block::default());
        }
        let index = self.blocks.len() - 1;
        self.blocks[index].statements.push(statement);
        index
    }

    fn finish(mut self) -> Vec<Block<'f>> {
        self.starts.sort_unstable();
        let start = |label: &LabelId| {
            Some(self.starts[self.starts.binary_search_by_key(label, |it| it.0).ok()?].1)
        };
        for (from, label) in &self.jumps {
            let labels = self.tables.get(label).map_or(std::slice::from_ref(label), Vec::as_slice);
            let successors = &mut self.blocks[*from].successors;
            successors.extend(labels.iter().filter_map(start));
            successors.sort_unstable();
            successors.dedup();
        }
        self.blocks
    }
}
