//! The labels, instructions and jumps of a function, laid out in one line for the core's splitter.
//!
//! Each label and each instruction gets a position, in the order of the text, whichever braces it
//! stands in. Labels are resolved through the scope, so two blocks may each have one called `L`.

use foldhash::HashMap;
use isaforge_core::flow::{Destination, Graph, Splitter};

use super::effects::scalars;
use crate::form::Reading;
use crate::parser::lexer::Lexer;
use crate::{
    BranchTarget, Definition, Operand, OperandRef, Role, Scope, Statement, StatementKind, TokenKind,
};

/// How many edges from tables a graph may have for each position. Compilers stay far below this,
/// and it keeps a graph linear in the size of its function.
const TABLE_EDGES_PER_POSITION: usize = 64;

/// How many labels the `.branchtargets` of a function may stand for. A range such as `L<1000>` is
/// short, so without a limit a small text could name very many.
pub(super) const MAX_TABLE_LABELS: u64 = 1 << 20;

/// How many labels `targets` stand for.
pub(super) fn label_count(targets: &[BranchTarget]) -> u64 {
    targets.iter().map(|target| target.count.unwrap_or(1)).fold(0, u64::saturating_add)
}

/// Tells labels apart that have one name in different braces.
type LabelId = usize;

fn id_of(label: &Statement) -> LabelId {
    std::ptr::from_ref(label).addr()
}

#[derive(Clone, Copy)]
enum Goal {
    Label(LabelId),
    /// An index into [`Outline::tables`].
    Table(usize),
    Exit,
    Unknown,
}

struct Jump {
    position: usize,
    goal: Goal,
    falls_through: bool,
}

/// What a graph does with branches through a `.branchtargets` table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tables {
    /// They get an edge to each label, or count as unknown jumps if that would be too many edges.
    Expand,
    /// They get no edge.
    Omit,
}

#[derive(Default)]
pub(super) struct Outline<'f> {
    /// The labels, the instructions, and the instructions that a lenient parse kept as text.
    pub(super) statements: Vec<&'f Statement>,
    positions: HashMap<LabelId, usize>,
    jumps: Vec<Jump>,
    tables: Vec<Vec<LabelId>>,
    table_numbers: HashMap<LabelId, usize>,
    table_labels: u64,
}

/// Whether `statement` has a position in a [`Flow`](crate::Flow).
pub(crate) fn has_position(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Label(_) | StatementKind::Instruction(_) => true,
        StatementKind::Verbatim(text) => !text.starts_with('.') && !text.starts_with("@@"),
        _ => false,
    }
}

impl<'f> Outline<'f> {
    /// Takes in the next statement, with its reading and operands if it is an instruction.
    #[inline]
    pub(super) fn add(
        &mut self,
        statement: &'f Statement,
        read: Option<(&Reading, &[OperandRef<'f>])>,
        scope: &Scope<'f>,
    ) {
        let position = self.statements.len();
        if has_position(statement) {
            self.statements.push(statement);
        }
        match (&statement.kind, read) {
            (StatementKind::Instruction(guarded), Some((reading, operands)))
                if reading.flags.branch() || reading.flags.ends_program() =>
            {
                let goal = self.goal_of(reading, operands, scope);
                let falls_through = guarded.guard.is_some();
                self.jumps.push(Jump { position, goal, falls_through });
            }
            (StatementKind::Label(_), _) => drop(self.positions.insert(id_of(statement), position)),
            (StatementKind::BranchTargets(_, targets), _) => {
                self.table_labels = self.table_labels.saturating_add(label_count(targets));
                if self.table_labels > MAX_TABLE_LABELS {
                    // A branch through a table that has no number is an unknown jump.
                    return;
                }
                let names = targets.iter().map(BranchTarget::labels);
                let labels = names.flat_map(|names| names.map_while(|name| label(&name, scope)));
                self.table_numbers.insert(id_of(statement), self.tables.len());
                self.tables.push(labels.collect());
            }
            (StatementKind::Verbatim(text), _) if has_position(statement) => {
                self.add_unknown(position, text, scope);
            }
            _ => {}
        }
    }

    fn goal_of(&self, reading: &Reading, operands: &[OperandRef<'_>], scope: &Scope<'_>) -> Goal {
        let mut pairs = reading.plan.operands.iter().zip(operands);
        let Some((_, &operand)) = pairs.find(|(expected, _)| expected.spec.role == Role::Named)
        else {
            return Goal::Exit;
        };
        let name = scalars(operand).find_map(Operand::as_name);
        name.and_then(|name| self.goal_named(name, scope)).unwrap_or(Goal::Unknown)
    }

    fn goal_named(&self, name: &str, scope: &Scope<'_>) -> Option<Goal> {
        let id = label(name, scope)?;
        Some(self.table_numbers.get(&id).map_or(Goal::Label(id), |&table| Goal::Table(table)))
    }

    /// PTX can only jump to a label that it names, so an unknown instruction that names none goes on.
    fn add_unknown(&mut self, position: usize, text: &str, scope: &Scope<'_>) {
        let mut lexer = Lexer::new(text);
        let lexemes = std::iter::from_fn(|| Some(lexer.next()).filter(|next| next.kind.is_some()));
        for name in lexemes.filter(|lexeme| lexeme.kind == Some(TokenKind::Name)) {
            if let Some(named) = self.goal_named(&text[name.span.range()], scope) {
                let jump = |goal| Jump { position, goal, falls_through: true };
                self.jumps.extend([jump(named), jump(Goal::Unknown)]);
            }
        }
    }

    pub(super) fn table_count(&self) -> usize {
        self.tables.len()
    }

    pub(super) fn table_positions(&self, table: usize) -> impl Iterator<Item = usize> {
        self.tables[table].iter().filter_map(|label| self.positions.get(label).copied())
    }

    /// The position of each branch through a table, and the table's number.
    pub(super) fn table_jumps(&self) -> impl Iterator<Item = (usize, usize)> {
        self.jumps.iter().filter_map(|jump| match jump.goal {
            Goal::Table(table) => Some((jump.position, table)),
            _ => None,
        })
    }

    /// Whether the last statement lets control run past the closing brace.
    pub(super) fn falls_off_end(&self) -> bool {
        let is_last = |jump: &Jump| jump.position + 1 == self.statements.len();
        !self.jumps.last().is_some_and(|jump| is_last(jump) && !jump.falls_through)
    }

    pub(super) fn graph(&self, tables: Tables) -> Graph {
        let table_edges: usize =
            self.table_jumps().map(|(_, table)| self.tables[table].len()).sum();
        let is_too_dense = table_edges > TABLE_EDGES_PER_POSITION * self.statements.len();
        let mut splitter = Splitter::new(self.statements.len());
        self.positions.values().for_each(|&position| splitter.start_block(position));
        let mut destinations = Vec::new();
        for jump in &self.jumps {
            destinations.extend(jump.falls_through.then_some(Destination::Next));
            match jump.goal {
                Goal::Label(label) => destinations.push(match self.positions.get(&label) {
                    Some(&position) => Destination::Position(position),
                    None => Destination::Unknown,
                }),
                Goal::Table(_) if tables == Tables::Omit => {}
                Goal::Table(table) if !is_too_dense => {
                    destinations.extend(self.table_positions(table).map(Destination::Position));
                }
                Goal::Table(_) | Goal::Unknown => destinations.push(Destination::Unknown),
                Goal::Exit => destinations.push(Destination::Exit),
            }
            splitter.end_block(jump.position + 1, destinations.drain(..));
        }
        splitter.finish()
    }
}

fn label(name: &str, scope: &Scope<'_>) -> Option<LabelId> {
    match scope.binding(name)?.definition {
        Definition::Label(statement) => Some(id_of(statement)),
        _ => None,
    }
}
