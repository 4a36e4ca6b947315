//! A function's control flow and dataflow, in the terms of [`isaforge_core::flow`].
//!
//! One walk resolves every name, so a register is an identity and not a spelling: the `t` of an inner
//! block is not the outer one. Registers are numbered as they are first used, so `%r<2000000000>`
//! costs nothing.

use std::sync::OnceLock;

use foldhash::HashMap;
use isaforge_core::flow::{Access, Accesses, BitSet, BlockId, Graph, Liveness, Peak, RegisterId};

use super::effects::for_each_use;
use super::outline::{Outline, Tables, has_position};
use crate::form::{Reading, Readings};
use crate::types::StateSpace;
use crate::{
    CARRY_FLAG, Declaration, Definition, Function, Guarded, Name, OperandRef, Scope,
    SourcePosition, Statement, StatementKind, Variable,
};

/// With more results, they count as read after every exit and not by each `ret`, which would take
/// quadratic memory.
const MAX_RESULTS_AT_RET: usize = 64;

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

/// One register of a [`Flow`].
#[derive(Clone, Copy, Debug)]
pub struct Register<'f> {
    /// None for the carry flag.
    declared: Option<(&'f Declaration, &'f Variable)>,
    /// Its number within a range.
    index: u64,
}

impl<'f> Register<'f> {
    /// Its name, such as `%r5`, or [`CARRY_FLAG`].
    pub fn name(&self) -> Name {
        match self.declared {
            None => Name::lexed(CARRY_FLAG),
            Some((_, Variable { name, count: None, .. })) => name.clone(),
            Some((_, range)) => Name::lexed(&format!("{}{}", range.name, self.index)),
        }
    }

    /// The declaration that gives its type. The carry flag has none.
    pub fn declaration(&self) -> Option<&'f Declaration> {
        self.declared.map(|(declaration, _)| declaration)
    }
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
        let mut builder = FlowBuilder::new(function, &scope);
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
        let mut is_reachable = vec![false; self.graph.block_count()];
        let mut pending = Vec::from_iter(self.graph.entry());
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reachable[block.index()], true) {
                pending.extend(self.graph.successors(block));
            }
        }
        is_reachable
    }

    /// Whether control can run past the function's closing brace.
    pub(crate) fn falls_off_end(&self) -> bool {
        self.falls_off_end
    }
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

/// Numbers the registers of a function as they are first used.
#[derive(Default)]
struct Numbering<'f> {
    registers: Vec<Register<'f>>,
    /// Where each definition's registers start in `dense`, by the definition's serial number.
    starts: Vec<Option<usize>>,
    dense: Vec<Option<RegisterId>>,
    /// How long `dense` may grow. It follows the size of the function, not that of its ranges.
    dense_limit: usize,
    /// The registers of the ranges that are too long for `dense`, by serial number and index.
    sparse: HashMap<(u32, u64), Option<RegisterId>>,
    carry: Option<RegisterId>,
}

impl<'f> Numbering<'f> {
    /// The register that `name` stands for, if it is one.
    #[inline]
    fn id_of(&mut self, name: &Name, scope: &Scope<'f>) -> Option<RegisterId> {
        // Few names have a selector, so it is searched for only when the whole name is unknown.
        let binding = scope
            .binding(name)
            .or_else(|| name.selector().and_then(|_| scope.binding(name.symbol())))?;
        let Definition::Variable(declaration, variable) = binding.definition else { return None };
        if declaration.space != StateSpace::Reg {
            return None;
        }
        let slot = match self.start_of(binding.serial as usize, variable) {
            Some(start) => &mut self.dense[start + binding.index as usize],
            None => self.sparse.entry((binding.serial, binding.index)).or_default(),
        };
        let register = Register { declared: Some((declaration, variable)), index: binding.index };
        Some(*slot.get_or_insert_with(|| push(&mut self.registers, register)))
    }

    #[inline]
    fn start_of(&mut self, serial: usize, variable: &Variable) -> Option<usize> {
        if serial >= self.starts.len() {
            self.starts.resize(serial + 1, None);
        }
        let count = variable.count.unwrap_or(1);
        if self.starts[serial].is_none() && count <= (self.dense_limit - self.dense.len()) as u64 {
            self.starts[serial] = Some(self.dense.len());
            self.dense.resize(self.dense.len() + count as usize, None);
        }
        self.starts[serial]
    }

    fn carry(&mut self) -> RegisterId {
        let carry = Register { declared: None, index: 0 };
        *self.carry.get_or_insert_with(|| push(&mut self.registers, carry))
    }
}

fn push<'f>(registers: &mut Vec<Register<'f>>, register: Register<'f>) -> RegisterId {
    registers.push(register);
    RegisterId::new(registers.len() - 1)
}

/// Makes a [`Flow`] from the statements of a walk.
struct FlowBuilder<'f> {
    outline: Outline<'f>,
    accesses: Accesses,
    numbering: Numbering<'f>,
    results: Vec<RegisterId>,
    locs: Vec<(usize, SourcePosition)>,
}

impl<'f> FlowBuilder<'f> {
    /// `scope` is that at the start of the function's body.
    fn new(function: &'f Function, scope: &Scope<'f>) -> Self {
        let dense_limit = 1024 + 8 * function.body.as_ref().map_or(0, Vec::len);
        let mut numbering = Numbering { dense_limit, ..Numbering::default() };
        let results = function.signature.outputs().flat_map(|result| &result.variables);
        let results = results.filter_map(|result| numbering.id_of(&result.name, scope)).collect();
        Self {
            outline: Outline::default(),
            accesses: Accesses::new(0),
            numbering,
            results,
            locs: Vec::new(),
        }
    }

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
                self.instruction(position, guarded, reading, operands, scope);
            }
            (StatementKind::Loc(loc), _) => self.locs.push((position, loc.position)),
            (StatementKind::Verbatim(_), _) if has_position(statement) => {
                self.accesses.push_unknown(position);
            }
            _ => {}
        }
    }

    fn instruction(
        &mut self,
        position: usize,
        guarded: &Guarded,
        reading: &Reading,
        operands: &[OperandRef<'f>],
        scope: &Scope<'f>,
    ) {
        let write = if guarded.guard.is_some() { Access::PartialWrite } else { Access::Write };
        let mut record = |name: &Name, access| {
            if let Some(id) = self.numbering.id_of(name, scope) {
                self.accesses.push(
                    position,
                    id,
                    if access == Access::Write { write } else { access },
                );
            }
        };
        if let Some(guard) = &guarded.guard {
            record(&guard.predicate, Access::Read);
        }
        for (expected, &operand) in reading.plan.operands.iter().zip(operands) {
            for_each_use(expected.spec.role, operand, &mut record);
        }
        if reading.reads_carry {
            self.accesses.push(position, self.numbering.carry(), Access::Read);
        }
        if reading.writes_carry {
            self.accesses.push(position, self.numbering.carry(), write);
        }
        if reading.returns && self.results.len() <= MAX_RESULTS_AT_RET {
            self.results.iter().for_each(|&id| self.accesses.push(position, id, Access::Read));
        }
    }

    fn finish(mut self) -> Flow<'f> {
        let falls_off_end = self.outline.falls_off_end();
        if falls_off_end || self.results.len() > MAX_RESULTS_AT_RET {
            self.results.iter().for_each(|&id| self.accesses.read_at_exit(id));
        }
        Flow {
            graph: self.outline.graph(Tables::Expand),
            statements: self.outline.statements,
            accesses: self.accesses,
            registers: self.numbering.registers,
            locs: self.locs,
            results: self.results,
            falls_off_end,
            liveness: OnceLock::new(),
        }
    }
}
