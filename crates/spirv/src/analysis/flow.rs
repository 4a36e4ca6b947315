//! A function's control flow and dataflow, for the engine in `isaforge_core::flow`.
//!
//! The registers are the function's parameters and the results within its blocks. Constants, global
//! variables and labels are none. An `OpPhi` reads each value at the end of the block that the value
//! comes from, so that a value is not live along the phi's other edges.

use std::ops::Range;

use isaforge_core::flow::{
    Access, Accesses, BitSet, BlockId, Destination, Graph, Liveness, Peak, RegisterId, Splitter,
};

use crate::id_map::IdMap;
use crate::types::{OpFunctionEnd, OpLabel, OpPhi};
use crate::{Function, Id, Instruction, Instructions};

/// The word of an `OpPhi` at which its pairs of a value and a block start.
pub(super) const FIRST_INCOMING: usize = 3;

/// The blocks of one function and what its instructions read and write.
///
/// Positions count instructions from the function's first `OpLabel`.
///
/// ```
/// let module = isaforge_spirv::parse(
///     "%f = OpFunction %void None %type
///      %more = OpFunctionParameter %bool
///      %entry = OpLabel OpBranch %loop
///      %loop = OpLabel OpBranchConditional %more %loop %done
///      %done = OpLabel OpReturn
///      OpFunctionEnd",
/// )?;
/// let function = module.functions().next().unwrap();
/// let flow = function.flow();
/// let [entry, again, done] = flow.graph().blocks().collect::<Vec<_>>()[..] else { panic!() };
/// assert_eq!(flow.graph().successors(again), [again, done]);
/// let live: Vec<_> = flow.liveness().live_in(entry).iter().map(|id| flow.register(id)).collect();
/// assert_eq!(live, [function.parameters().next().unwrap().result]);
/// # Ok::<(), isaforge_spirv::Errors>(())
/// ```
#[derive(Clone, Debug)]
pub struct Flow<'m> {
    body: Body<'m>,
    accesses: Accesses,
}

/// What an id stands for within one function.
#[derive(Clone, Copy)]
enum Local {
    Label(BlockId),
    Value(RegisterId),
}

/// The ids that one function defines.
#[derive(Clone, Debug)]
struct Locals {
    /// Zero for an id of the module. Any other is one more than its index, which is negated for a
    /// label. With plain integers the map starts as zeroed pages, which cost nothing until used.
    entries: IdMap<i32>,
}

impl Locals {
    /// Compilers number a function's results in a row, so a window around a result in the middle
    /// holds most or all of them.
    fn with_room_for(instructions: &Instructions<'_>) -> Self {
        let count = instructions.len();
        let middle = instructions.clone().skip(count / 2).find_map(|next| next.result());
        let Id(middle) = middle.unwrap_or_default();
        let first = middle.saturating_sub(count as u32);
        Self { entries: IdMap::starting_at(first, 2 * count) }
    }

    #[inline]
    fn get(&self, id: Id) -> Option<Local> {
        match self.entries.get(id.0) {
            0 => None,
            entry @ 1.. => Some(Local::Value(RegisterId::new(entry as usize - 1))),
            entry => Some(Local::Label(BlockId::new(entry.unsigned_abs() as usize - 1))),
        }
    }

    #[inline]
    fn set(&mut self, id: Id, local: Local) {
        *self.entries.slot(id.0) = match local {
            Local::Value(register) => register.index() as i32 + 1,
            Local::Label(block) => -(block.index() as i32 + 1),
        };
    }
}

/// A function's instructions from its first label, with their graph and the ids that they define.
#[derive(Clone, Debug)]
pub(crate) struct Body<'m> {
    pub(crate) instructions: Instructions<'m>,
    pub(crate) graph: Graph,
    locals: Locals,
    /// The id of each register.
    values: Vec<Id>,
    phis: Vec<Instruction<'m>>,
}

/// A block, before the graph is made.
struct Outline<'m> {
    /// The index of its label in the module.
    start: usize,
    terminator: Option<Instruction<'m>>,
}

impl<'m> Body<'m> {
    pub(crate) fn of(function: &Function<'m>) -> Self {
        let mut instructions = function.instructions();
        if instructions.clone().next_back().is_some_and(|last| last.is::<OpFunctionEnd>()) {
            instructions.next_back();
        }
        let mut locals = Locals::with_room_for(&instructions);
        let mut values = Vec::with_capacity(instructions.len());
        let (mut blocks, mut phis) = (Vec::<Outline<'_>>::new(), Vec::new());
        for instruction in instructions.clone().skip(1) {
            let Some(info) = instruction.descriptor() else { continue };
            let result = info.result_in(instruction.words());
            if instruction.is::<OpLabel>() {
                let label = Id(result.unwrap_or_default());
                if !matches!(locals.get(label), Some(Local::Label(_))) {
                    locals.set(label, Local::Label(BlockId::new(blocks.len())));
                }
                blocks.push(Outline { start: instruction.index(), terminator: None });
            } else if let Some(id) = result {
                locals.set(Id(id), Local::Value(RegisterId::new(values.len())));
                values.push(Id(id));
                if instruction.is::<OpPhi>() {
                    phis.push(instruction);
                }
            } else if let Some(block) = blocks.last_mut().filter(|_| info.is_terminator()) {
                block.terminator.get_or_insert(instruction);
            }
        }
        let end = instructions.indexes().end;
        let start = blocks.first().map_or(end, |first| first.start);
        let graph = graph_of(&blocks, start..end, &locals);
        Self { instructions: instructions.within(start..end), graph, locals, values, phis }
    }

    /// The block that `label` starts.
    pub(crate) fn block(&self, label: Id) -> Option<BlockId> {
        match self.locals.get(label)? {
            Local::Label(block) => Some(block),
            Local::Value(_) => None,
        }
    }

    #[inline]
    fn register(&self, id: Id) -> Option<RegisterId> {
        match self.locals.get(id)? {
            Local::Value(register) => Some(register),
            Local::Label(_) => None,
        }
    }

    /// The values that phis read at the end of each block, in the order of the blocks.
    fn reads_of_phis(&self) -> Vec<(BlockId, RegisterId)> {
        let mut reads = Vec::new();
        for phi in &self.phis {
            let (incoming, _) = phi.words().get(FIRST_INCOMING..).unwrap_or_default().as_chunks();
            for &[value, parent] in incoming {
                reads.extend(self.block(Id(parent)).zip(self.register(Id(value))));
            }
        }
        reads.sort_unstable();
        reads
    }

    pub(crate) fn instruction(&self, position: usize) -> Option<Instruction<'m>> {
        self.instructions.clone().nth(position)
    }

    /// The position of `instruction`, if it is one of these.
    pub(crate) fn position(&self, instruction: Instruction<'_>) -> Option<usize> {
        let indexes = self.instructions.indexes();
        indexes.contains(&instruction.index()).then(|| instruction.index() - indexes.start)
    }
}

/// The graph of `blocks`, which together hold the instructions at `indexes` of the module.
fn graph_of(blocks: &[Outline<'_>], indexes: Range<usize>, locals: &Locals) -> Graph {
    let position = |block: &Outline<'_>| block.start - indexes.start;
    let mut splitter = Splitter::new(indexes.len());
    let mut destinations = Vec::new();
    for (number, block) in blocks.iter().enumerate() {
        // With no terminator, it may end with one that the grammar does not know.
        let is_understood = block.terminator.is_some_and(|terminator| {
            let unknown_words = terminator.visit_ids(|_, id| {
                if let Some(Local::Label(target)) = locals.get(id) {
                    destinations.push(Destination::Position(position(&blocks[target.index()])));
                }
            });
            unknown_words.is_empty()
        });
        if !is_understood {
            destinations.push(Destination::Unknown);
        } else if destinations.is_empty() {
            destinations.push(Destination::Exit);
        }
        // An `OpLine` after the terminator still counts as part of the block.
        let end = blocks.get(number + 1).map_or(indexes.len(), position);
        splitter.end_block(end, destinations.drain(..));
    }
    splitter.finish()
}

impl<'m> Function<'m> {
    /// Its graph of blocks and its accesses to values, from which liveness and the other analyses
    /// of `isaforge_core::flow` follow.
    pub fn flow(&self) -> Flow<'m> {
        let body = Body::of(self);
        let mut reads_of_phis = body.reads_of_phis().into_iter().peekable();
        let mut accesses = Accesses::new(body.values.len());
        // An instruction has about two accesses.
        accesses.reserve(2 * body.instructions.len());
        let mut instructions = body.instructions.clone();
        for block in body.graph.blocks() {
            let positions = body.graph.range(block);
            for (position, instruction) in positions.clone().zip(&mut instructions) {
                record(instruction, position, &body, &mut accesses);
            }
            while let Some((_, value)) = reads_of_phis.next_if(|&(parent, _)| parent == block) {
                accesses.push(positions.end - 1, value, Access::Read);
            }
        }
        Flow { body, accesses }
    }
}

/// Adds what `instruction` reads and writes where it stands, which for a phi is its result alone.
#[inline(always)]
fn record(instruction: Instruction<'_>, position: usize, body: &Body<'_>, accesses: &mut Accesses) {
    let Some(info) = instruction.descriptor() else { return accesses.push_unknown(position) };
    let unknown_words = instruction.visit_ids(
        #[inline(always)]
        |word, id| {
            let Some(register) = body.register(id) else { return };
            if word == usize::from(info.result_word) {
                accesses.push(position, register, Access::Write);
            } else if !instruction.is::<OpPhi>() {
                accesses.push(position, register, Access::Read);
            }
        },
    );
    if !unknown_words.is_empty() {
        accesses.push_unknown(position);
    }
}

impl<'m> Flow<'m> {
    /// The blocks, which are those of [`Function::blocks`], and the edges between them.
    pub fn graph(&self) -> &Graph {
        &self.body.graph
    }

    /// The values that each instruction reads and writes.
    pub fn accesses(&self) -> &Accesses {
        &self.accesses
    }

    /// Computes which values are live where.
    pub fn liveness(&self) -> Liveness {
        Liveness::new(self.graph(), &self.accesses)
    }

    /// The most values that are live at once, whatever their types, and where. A variable counts as
    /// one value, its pointer, because what it holds is in memory.
    pub fn peak(&self) -> Option<Peak> {
        self.liveness().peak(self.graph(), &self.accesses, BitSet::len)
    }

    /// Calls `visit` with each instruction's index in the module, and how many values are live
    /// before it.
    pub(crate) fn visit_live_counts(&self, mut visit: impl FnMut(usize, usize)) {
        let (liveness, first) = (self.liveness(), self.body.instructions.indexes().start);
        for block in self.graph().blocks() {
            let mut cursor = liveness.cursor(self.graph(), &self.accesses, block);
            for position in self.graph().range(block).rev() {
                visit(first + position, cursor.move_before(position).len());
            }
        }
    }

    /// The id that `register` stands for.
    ///
    /// # Panics
    /// If `register` is not one of this function's.
    pub fn register(&self, register: RegisterId) -> Id {
        self.body.values[register.index()]
    }

    /// The register that stands for `id`, if that is a parameter or a result within the function.
    pub fn register_id(&self, id: Id) -> Option<RegisterId> {
        self.body.register(id)
    }

    /// The block that `label` starts.
    pub fn block(&self, label: Id) -> Option<BlockId> {
        self.body.block(label)
    }

    /// The instruction at `position`.
    pub fn instruction(&self, position: usize) -> Option<Instruction<'m>> {
        self.body.instruction(position)
    }

    /// The position of `instruction`, if it stands in one of the function's blocks.
    pub fn position(&self, instruction: Instruction<'_>) -> Option<usize> {
        self.body.position(instruction)
    }
}
