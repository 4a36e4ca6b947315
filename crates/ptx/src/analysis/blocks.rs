//! Basic blocks as lists of statements. [`Function::flow`] has the same blocks, with dataflow.

use std::sync::Arc;

use isaforge_core::flow::BlockId;

use super::outline::{Outline, Tables};
use crate::form::Readings;
use crate::{Function, Guarded, Name, Scope, Statement, StatementKind};

/// A run of instructions that control enters only at its start, and leaves only at its end.
#[derive(Clone, Debug, Default)]
pub struct Block<'f> {
    statements: Vec<&'f Statement>,
    successors: Vec<usize>,
    /// Further successors, shared by all the blocks that end with a branch through one table.
    table: Option<Arc<[usize]>>,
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
        let mut all = [&self.successors, self.table.as_deref().unwrap_or_default()].concat();
        all.sort_unstable();
        all.dedup();
        all.into_iter()
    }
}

impl Function {
    /// The basic blocks in the order of the text; the first is the entry. A call does not end a
    /// block, and a label that is not declared is no successor.
    pub fn blocks(&self) -> Vec<Block<'_>> {
        let (mut outline, mut readings) = (Outline::default(), Readings::default());
        Scope::walk_function(self, |statement, scope| {
            let read =
                statement.as_instruction().map(|guarded| readings.read(&guarded.instruction));
            outline.add(statement, read, scope);
        });
        let graph = outline.graph(Tables::Omit);
        let block = |id: BlockId| Block {
            statements: outline.statements[graph.range(id)].to_vec(),
            successors: graph.successors(id).iter().map(|next| next.index()).collect(),
            table: None,
        };
        let mut blocks: Vec<_> = graph.blocks().map(block).collect();
        let index_at = |position| graph.block_at(position).map(BlockId::index);
        let tables: Vec<Arc<[usize]>> = (0..outline.table_count())
            .map(|table| outline.table_positions(table).filter_map(index_at).collect())
            .collect();
        for (position, table) in outline.table_jumps() {
            if let Some(from) = index_at(position) {
                blocks[from].table = Some(Arc::clone(&tables[table]));
            }
        }
        blocks
    }
}
