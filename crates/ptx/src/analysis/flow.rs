//! A function's control flow and dataflow, in the terms of [`isaforge_core::flow`].
//!
//! One walk resolves every name, so a register is an identity and not a spelling: the `t` of an inner
//! block is not the outer one.

use std::sync::OnceLock;

use isaforge_core::flow::{Accesses, BitSet, BlockId, Graph, Liveness, Peak, RegisterId};

use super::outline::{Outline, Tables, has_position};
use super::registers::{Register, Registers};
use crate::form::{Reading, Readings};
use crate::{Function, Guarded, OperandRef, Scope, SourcePosition, Statement, StatementKind};

/// The control-flow graph of one function, and what its instructions do with its registers.
///
/// A *position* counts the function's labels and instructions from 0, in the order of the text. The
/// registers are those that the function declares, its `.reg` parameters and results, and the carry
/// flag.
///
/// The answers are sound. A guarded write, or one to a component of a vector, leaves the old value
/// live. An instruction that a lenient parse kept as text may touch any register, and may jump if it
/// names a label; [`Liveness::is_exact`] and [`Graph::is_exact`] then say `false`.
///
/// ```
/// let module = isaforge_ptx::parse(
///     ".version 8.0 .target sm_80 .func (.reg .u32 sum) total(.reg .u32 n) {
///         .reg .pred more;
///         mov.u32 sum, 0;
///     again:
///         add.u32 sum, sum, n;
///         sub.u32 n, n, 1;
///         setp.ne.u32 more, n, 0;
///         @more bra again;
///         ret;
///     }",
/// )?;
/// let flow = module.functions().next().unwrap().flow();
/// assert_eq!(flow.graph().block_count(), 3);
///
/// let ret = flow.sites().last().unwrap();
/// let live: Vec<_> = ret.live_before().iter().map(|id| flow.register(id).name()).collect();
/// assert_eq!(live, ["sum"]);
/// # Ok::<(), isaforge_ptx::Errors>(())
/// ```
#[derive(Debug)]
pub struct Flow<'f> {
    statements: Vec<&'f Statement>,
    graph: Graph,
    accesses: Accesses,
    registers: Vec<Register<'f>>,
    /// Each `.loc`, after the first position that it covers.
    locs: Vec<(usize, SourcePosition)>,
    results: Vec<RegisterId>,
    falls_off_end: bool,
    liveness: OnceLock<Liveness>,
}

impl Function {
    /// Finds the function's basic blocks, and the registers that each instruction touches.
    pub fn flow(&self) -> Flow<'_> {
        Flow::new(self, &mut Readings::default())
    }
}

impl<'f> Flow<'f> {
    /// `readings` may be shared by the functions of a module, which have much the same ones.
    pub(crate) fn new(function: &'f Function, readings: &mut Readings<'f>) -> Self {
        let mut scope = Scope::of_function(function);
        let mut builder = FlowBuilder {
            outline: Outline::default(),
            accesses: Accesses::new(0),
            registers: Registers::new(function, 0, 0),
            locs: Vec::new(),
        };
        builder.registers.add_results(function, &scope);
        scope.walk(function.body.as_deref().unwrap_or_default(), |statement, scope| {
            let read =
                statement.as_instruction().map(|guarded| readings.read(&guarded.instruction));
            builder.add(statement, read, scope);
        });
        builder.finish()
    }

    /// The basic blocks and the edges between them. A call does not end a block.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The registers that each position reads and writes. `ret` reads the `.reg` results.
    pub fn accesses(&self) -> &Accesses {
        &self.accesses
    }

    /// Which registers hold a value that may still be read. It is computed on the first call.
    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Liveness::new(&self.graph, &self.accesses))
    }

    /// The most registers that are live at once, whatever their types, and where.
    pub fn peak(&self) -> Option<Peak> {
        self.liveness().peak(&self.graph, &self.accesses, BitSet::len)
    }

    /// The register that has the number `id`.
    ///
    /// # Panics
    /// If `id` is not one of this flow's.
    pub fn register(&self, id: RegisterId) -> Register<'f> {
        self.registers[id.index()]
    }

    /// The label or the instruction at each position.
    pub fn statements(&self) -> &[&'f Statement] {
        &self.statements
    }

    /// The instructions, in the order of the text.
    pub fn sites(&self) -> impl DoubleEndedIterator<Item = FlowSite<'_, 'f>> {
        (0..self.statements.len()).filter_map(|position| self.site(position))
    }

    /// The instruction at `position`, unless that holds a label or an unknown instruction.
    pub fn site(&self, position: usize) -> Option<FlowSite<'_, 'f>> {
        let guarded = self.statements.get(position)?.as_instruction()?;
        Some(FlowSite { flow: self, position, guarded })
    }

    /// The function's `.reg` results.
    pub(crate) fn results(&self) -> &[RegisterId] {
        &self.results
    }

    /// For each block, whether a path of known edges leads to it from the entry.
    pub(crate) fn reachable_blocks(&self) -> Vec<bool> {
        reachable_blocks(&self.graph)
    }

    /// Whether control can run past the function's closing brace.
    pub(crate) fn falls_off_end(&self) -> bool {
        self.falls_off_end
    }
}

pub(super) fn reachable_blocks(graph: &Graph) -> Vec<bool> {
    let mut is_reachable = vec![false; graph.block_count()];
    let mut pending = Vec::from_iter(graph.entry());
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reachable[block.index()], true) {
            pending.extend(graph.successors(block));
        }
    }
    is_reachable
}

/// An instruction with its place in a [`Flow`].
#[derive(Clone, Copy, Debug)]
pub struct FlowSite<'a, 'f> {
    flow: &'a Flow<'f>,
    position: usize,
    guarded: &'f Guarded,
}

impl<'f> FlowSite<'_, 'f> {
    /// Its position, by which the graph and the editor name it.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The instruction with its guard.
    pub fn guarded(&self) -> &'f Guarded {
        self.guarded
    }

    /// The block that it is in.
    pub fn block(&self) -> BlockId {
        self.flow.graph.block_at(self.position).expect("every position is in a block")
    }

    /// What the last `.loc` before it says.
    pub fn source_position(&self) -> Option<SourcePosition> {
        let earlier = self.flow.locs.partition_point(|&(start, _)| start <= self.position);
        self.flow.locs[..earlier].last().map(|&(_, place)| place)
    }

    /// The registers that are live just before it. This walks back from the end of its block, so use
    /// [`Liveness::cursor`] to ask at every instruction of a long block.
    pub fn live_before(&self) -> BitSet<RegisterId> {
        self.live_at(self.position)
    }

    /// The registers that are live just after it, at the cost of [`FlowSite::live_before`].
    pub fn live_after(&self) -> BitSet<RegisterId> {
        self.live_at(self.position + 1)
    }

    fn live_at(&self, position: usize) -> BitSet<RegisterId> {
        let Flow { graph, accesses, .. } = self.flow;
        self.flow.liveness().cursor(graph, accesses, self.block()).move_before(position).clone()
    }
}

/// Makes a [`Flow`] from the statements of a walk.
struct FlowBuilder<'f> {
    outline: Outline<'f>,
    accesses: Accesses,
    registers: Registers<'f>,
    locs: Vec<(usize, SourcePosition)>,
}

impl<'f> FlowBuilder<'f> {
    #[inline]
    fn add(
        &mut self,
        statement: &'f Statement,
        read: Option<(&Reading, &[OperandRef<'f>])>,
        scope: &Scope<'f>,
    ) {
        let position = self.outline.statements.len();
        self.outline.add(statement, read, scope);
        match (&statement.kind, read) {
            (StatementKind::Instruction(guarded), Some((reading, operands))) => {
                self.registers.visit(guarded, reading, operands, scope, |register, access| {
                    self.accesses.push(position, register, access);
                });
            }
            (StatementKind::Loc(loc), _) => self.locs.push((position, loc.position)),
            (StatementKind::Verbatim(_), _) if has_position(statement) => {
                self.accesses.push_unknown(position);
            }
            _ => {}
        }
    }

    fn finish(mut self) -> Flow<'f> {
        let falls_off_end = self.outline.falls_off_end();
        if falls_off_end || !self.registers.ret_reads_results() {
            self.registers.results.iter().for_each(|&id| self.accesses.read_at_exit(id));
        }
        Flow {
            graph: self.outline.graph(Tables::Expand),
            statements: self.outline.statements,
            accesses: self.accesses,
            registers: self.registers.list,
            locs: self.locs,
            results: self.registers.results,
            falls_off_end,
            liveness: OnceLock::new(),
        }
    }
}
