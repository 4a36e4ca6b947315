//! What ptxas accepts in silence, though it is likely a slip.
//!
//! A read is uninitialized if no path has written its register. Most reads follow a write within one
//! *stretch*, a run of statements that each may go on to the next, so there is such a path. Only the
//! registers of the remaining reads are followed through the graph.

use isaforge_core::flow::{Access, Analysis, BitSet, BlockId, Direction, Graph, RegisterId, solve};
use isaforge_core::{Diagnostic, Span, sort};

use crate::analysis::flow::reachable_blocks;
use crate::analysis::outline::{Outline, Tables, has_position};
use crate::analysis::registers::Registers;
use crate::analysis::scope::Binding;
use crate::form::{Reading, Readings};
use crate::parser::sketch::is_placeholder;
use crate::{Function, Module, OperandRef, Scope, Statement, StatementKind};

impl Module {
    /// What ptxas accepts but is likely a slip, in the order of the text. Each has one of these codes:
    ///
    /// | code | found |
    /// |---|---|
    /// | `idle-modifier` | a modifier that has no effect |
    /// | `uninitialized` | the first read of a register that no path has written |
    /// | `unreachable` | the first of a run of instructions that no path reaches |
    pub fn warnings(&self) -> impl Iterator<Item = Diagnostic> {
        let (mut linter, mut readings) = (Linter::default(), Readings::default());
        self.walk_with_scope(|statement, scope| {
            let read =
                statement.as_instruction().map(|guarded| readings.read(&guarded.instruction));
            linter.add(statement, read, scope);
        });
        linter.finish().into_iter()
    }
}

/// Finds the warnings of a module in one walk.
#[derive(Default)]
pub(super) struct Linter<'m> {
    /// The function at hand.
    pub(super) body: Option<Body<'m>>,
    warnings: Vec<Diagnostic>,
}

impl<'m> Linter<'m> {
    /// Takes in the next statement, with its reading and operands if it is an instruction.
    pub(super) fn add(
        &mut self,
        statement: &'m Statement,
        read: Option<(&Reading, &[OperandRef<'m>])>,
        scope: &Scope<'m>,
    ) {
        if let (Some(body), Some(_)) = (&mut self.body, scope.function()) {
            self.warnings.extend(idle_modifier(statement));
            body.add(statement, read, scope);
        } else if let Some(function) = statement.as_function().filter(|own| own.body.is_some()) {
            self.finish_function();
            self.body = Some(Body::new(function, statement.span, scope));
        }
    }

    fn finish_function(&mut self) {
        if let Some(body) = self.body.take() {
            body.finish(&mut self.warnings);
        }
    }

    /// The warnings, in the order of the text.
    pub(super) fn finish(mut self) -> Vec<Diagnostic> {
        self.finish_function();
        sort::by_key(&mut self.warnings, |warning| warning.location);
        self.warnings
    }
}

fn idle_modifier(statement: &Statement) -> Option<Diagnostic> {
    let idle = statement.as_instruction()?.idle_modifiers.as_ref()?;
    let warning = Diagnostic::warning(statement.span, format!("`{idle}` has no effect here"));
    Some(warning.with_code("idle-modifier"))
}

/// What is known of one function so far.
pub(super) struct Body<'m> {
    /// The function, until its first statement shows the scope in which its results are.
    unopened: Option<&'m Function>,
    outline: Outline<'m>,
    registers: Registers<'m>,
    log: Log,
    /// Whether an instruction was kept as text, and so may write any register.
    has_unknown: bool,
    /// The writes of the instruction at hand, which count after its reads.
    pending_writes: Vec<RegisterId>,
}

/// The writes of a function, and the reads that may lack one.
struct Log {
    events: Vec<Event>,
    /// Counts the stretches from 1.
    stretch: u32,
    /// The latest stretch that has written each register.
    written_in: Vec<u32>,
    /// The registers of the reads among `events`.
    suspects: BitSet<RegisterId>,
}

#[derive(Clone, Copy)]
struct Event {
    position: u32,
    register: RegisterId,
    /// The instruction, if this is a read.
    read_by: Option<Span>,
}

impl Log {
    #[inline]
    fn read(&mut self, position: usize, register: RegisterId, span: Span) {
        if self.written_in.get(register.index()) != Some(&self.stretch) {
            self.events.push(Event { position: position as u32, register, read_by: Some(span) });
            self.suspects.insert(register);
        }
    }

    #[inline]
    fn write(&mut self, position: usize, register: RegisterId) {
        if register.index() >= self.written_in.len() {
            self.written_in.resize(2 * register.index() + 64, 0);
        }
        self.written_in[register.index()] = self.stretch;
        self.events.push(Event { position: position as u32, register, read_by: None });
    }
}

impl<'m> Body<'m> {
    fn new(function: &'m Function, span: Span, scope: &Scope<'m>) -> Self {
        Self {
            unopened: Some(function),
            outline: Outline::default(),
            registers: Registers::new(function, scope.next_serial(), span.range().len()),
            log: Log {
                events: Vec::new(),
                stretch: 1,
                written_in: Vec::new(),
                suspects: BitSet::new(),
            },
            has_unknown: false,
            pending_writes: Vec::new(),
        }
    }

    fn add(
        &mut self,
        statement: &'m Statement,
        read: Option<(&Reading, &[OperandRef<'m>])>,
        scope: &Scope<'m>,
    ) {
        if let Some(function) = self.unopened.take() {
            self.registers.add_results(function, scope);
        }
        let position = self.outline.statements.len();
        self.outline.add(statement, read, scope);
        match (&statement.kind, read) {
            (StatementKind::Instruction(guarded), Some((reading, operands))) => {
                self.registers.visit(guarded, reading, operands, scope, |register, access| {
                    match access {
                        Access::Read => self.log.read(position, register, statement.span),
                        _ => self.pending_writes.push(register),
                    }
                });
                self.pending_writes
                    .drain(..)
                    .for_each(|register| self.log.write(position, register));
                let leaves = reading.flags.branch() || reading.flags.ends_program();
                self.log.stretch += u32::from(leaves && guarded.guard.is_none());
            }
            (StatementKind::Verbatim(_), _) => {
                self.has_unknown |= has_position(statement) && !is_placeholder(statement);
            }
            _ => {}
        }
    }

    /// Takes in an access by one of the instructions that the latest statement stands for. Those of
    /// one instruction come with the reads first.
    #[inline(always)]
    pub(super) fn access_bound(&mut self, binding: Binding<'m>, access: Access, span: Span) {
        let Some(register) = self.registers.bound(binding) else { return };
        let position = self.outline.statements.len() - 1;
        match access {
            Access::Read => self.log.read(position, register, span),
            _ => self.log.write(position, register),
        }
    }

    fn finish(mut self, warnings: &mut Vec<Diagnostic>) {
        let graph = self.outline.graph(Tables::Expand);
        if !graph.is_exact() {
            return;
        }
        let is_reachable = reachable_blocks(&graph);
        self.unreachable(&graph, &is_reachable, warnings);
        let Log { events, suspects, .. } = &mut self.log;
        events.retain(|event| {
            suspects.contains(event.register)
                && !self.registers.list[event.register.index()].is_parameter
        });
        if !self.has_unknown && !events.is_empty() {
            self.uninitialized(&graph, &is_reachable, warnings);
        }
    }

    fn unreachable(&self, graph: &Graph, is_reachable: &[bool], warnings: &mut Vec<Diagnostic>) {
        // Compilers leave a `ret` or a `bra` after a `trap`, and that hides no work.
        let does_work = |statement: &Statement| {
            let flags = statement.as_instruction().map(|guarded| guarded.instruction.flags());
            is_placeholder(statement)
                || flags.is_some_and(|flags| !flags.branch() && !flags.ends_program())
        };
        let mut is_reported = false;
        for block in graph.blocks() {
            is_reported &= !is_reachable[block.index()];
            if is_reported || is_reachable[block.index()] {
                continue;
            }
            let statements = &self.outline.statements[graph.range(block)];
            if let Some(first) = statements.iter().find(|statement| does_work(statement)) {
                let warning = Diagnostic::warning(first.span, "no path reaches this instruction");
                warnings.push(warning.with_code("unreachable"));
                is_reported = true;
            }
        }
    }

    fn uninitialized(&self, graph: &Graph, is_reachable: &[bool], warnings: &mut Vec<Diagnostic>) {
        let analysis = Written::new(graph, &self.log.events);
        let solution = solve(graph, &analysis);
        let mut reported = BitSet::new();
        for block in graph.blocks().filter(|block| is_reachable[block.index()]) {
            // A block lies within a stretch, so none of these reads follows a write of its own block.
            for &Event { register, read_by, .. } in analysis.events[block.index()] {
                let Some(span) = read_by else { continue };
                if !solution.at_start(block).contains(register) && reported.insert(register) {
                    let name = self.registers.list[register.index()].name();
                    let message = format!("`{name}` is read before anything writes it");
                    warnings.push(Diagnostic::warning(span, message).with_code("uninitialized"));
                }
            }
        }
    }
}

/// The registers that some path from the entry has written.
struct Written<'a> {
    /// Those of each block.
    events: Vec<&'a [Event]>,
}

impl<'a> Written<'a> {
    fn new(graph: &Graph, mut events: &'a [Event]) -> Self {
        let of_block = |block| {
            let end = graph.range(block).end;
            let count = events.iter().take_while(|event| (event.position as usize) < end).count();
            events.split_off(..count).unwrap_or_default()
        };
        Self { events: graph.blocks().map(of_block).collect() }
    }
}

impl Analysis for Written<'_> {
    type Fact = BitSet<RegisterId>;
    const DIRECTION: Direction = Direction::Forward;

    fn bottom(&self) -> Self::Fact {
        BitSet::new()
    }

    fn join(&self, fact: &mut Self::Fact, other: &Self::Fact) {
        fact.union_with(other);
    }

    fn transfer(&self, block: BlockId, fact: &mut Self::Fact) {
        for write in self.events[block.index()].iter().filter(|event| event.read_by.is_none()) {
            fact.insert(write.register);
        }
    }
}
