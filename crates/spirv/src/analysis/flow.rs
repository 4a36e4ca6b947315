//! A function's control flow and dataflow, for the engine in `isaforge_core::flow`.
//!
//! The registers are the function's parameters and the results within its blocks. Constants, global
//! variables and labels are none. An `OpPhi` reads each value at the end of the block that the value
//! comes from, so that a value is not live along the phi's other edges.

use foldhash::HashMap;
use isaforge_core::flow::{
    Access, Accesses, BlockId, Destination, Graph, Liveness, RegisterId, Splitter,
};

use crate::types::{OpFunctionEnd, OpLabel, OpPhi};
use crate::{Function, Id, Instruction, Instructions};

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
/// let live: Vec<_> = flow.liveness().live_in(entry).iter().map(|r| flow.register(r)).collect();
/// assert_eq!(live, [function.parameters().next().unwrap().result]);
/// # Ok::<(), isaforge_spirv::Errors>(())
/// ```
#[derive(Clone, Debug)]
pub struct Flow<'m> {
    body: Body<'m>,
    accesses: Accesses,
    registers: Vec<Id>,
    register_ids: HashMap<Id, RegisterId>,
}

/// A function's instructions from its first label, with their graph.
#[derive(Clone, Debug)]
pub(crate) struct Body<'m> {
    pub(crate) instructions: Instructions<'m>,
    pub(crate) graph: Graph,
    /// The block of each label.
    pub(crate) labels: HashMap<Id, BlockId>,
}

impl<'m> Body<'m> {
    pub(crate) fn of(function: &Function<'m>) -> Self {
        let mut instructions = function.instructions();
        if instructions.clone().next_back().is_some_and(|last| last.is::<OpFunctionEnd>()) {
            instructions.next_back();
        }
        while instructions.clone().next().is_some_and(|first| !first.is::<OpLabel>()) {
            instructions.next();
        }
        let first_index = instructions.indexes().start;
        let (mut starts, mut labels) = (Vec::new(), HashMap::default());
        for label in instructions.clone().filter(Instruction::is::<OpLabel>) {
            labels.entry(label.result().unwrap_or_default()).or_insert(BlockId::new(starts.len()));
            starts.push(label.index() - first_index);
        }

        let mut splitter = Splitter::new(instructions.len());
        let mut destinations = Vec::new();
        for (number, block) in function.blocks().enumerate() {
            match block.terminator() {
                Some(terminator) => {
                    let targets = terminator.reads().filter_map(|id| labels.get(&id));
                    destinations
                        .extend(targets.map(|block| Destination::Position(starts[block.index()])));
                    if !terminator.visit_ids(|_, _| {}).is_empty() {
                        destinations.push(Destination::Unknown);
                    } else if destinations.is_empty() {
                        destinations.push(Destination::Exit);
                    }
                }
                // It may end with a terminator that the grammar does not know.
                None => destinations.push(Destination::Unknown),
            }
            // An `OpLine` after the terminator still counts as part of the block.
            let end = starts.get(number + 1).copied().unwrap_or(instructions.len());
            splitter.end_block(end, destinations.drain(..));
        }
        Self { instructions, graph: splitter.finish(), labels }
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

impl<'m> Function<'m> {
    /// Its graph of blocks and its accesses to values, from which liveness and the other analyses
    /// of `isaforge_core::flow` follow.
    pub fn flow(&self) -> Flow<'m> {
        let body = Body::of(self);
        let values = self.instructions().skip(1).filter(|next| !next.is::<OpLabel>());
        let registers: Vec<_> = values.filter_map(|next| next.result()).collect();
        let register_ids: HashMap<_, _> =
            registers.iter().enumerate().map(|(index, &id)| (id, RegisterId::new(index))).collect();

        let mut read_at_end = vec![Vec::new(); body.graph.block_count()];
        for phi in body.instructions.clone().filter_map(|next| next.to::<OpPhi>()) {
            for (value, parent) in phi.incoming {
                if let (Some(&value), Some(parent)) =
                    (register_ids.get(&value), body.labels.get(&parent))
                {
                    read_at_end[parent.index()].push(value);
                }
            }
        }

        let mut accesses = Accesses::new(registers.len());
        let mut instructions = body.instructions.clone();
        for block in body.graph.blocks() {
            let positions = body.graph.range(block);
            for (position, instruction) in positions.clone().zip(&mut instructions) {
                let result_word =
                    instruction.descriptor().map(|info| usize::from(info.result_word));
                let unknown = instruction.visit_ids(|word, id| match register_ids.get(&id) {
                    Some(&register) if Some(word) == result_word => {
                        accesses.push(position, register, Access::Write);
                    }
                    Some(&register) if !instruction.is::<OpPhi>() => {
                        accesses.push(position, register, Access::Read);
                    }
                    _ => {}
                });
                if !unknown.is_empty() || result_word.is_none() {
                    accesses.push_unknown(position);
                }
            }
            for &value in &read_at_end[block.index()] {
                accesses.push(positions.end - 1, value, Access::Read);
            }
        }
        Flow { body, accesses, registers, register_ids }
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

    /// The id that `register` stands for.
    ///
    /// # Panics
    /// If `register` is not one of this function's.
    pub fn register(&self, register: RegisterId) -> Id {
        self.registers[register.index()]
    }

    /// The register that stands for `id`, if that is a parameter or a result within the function.
    pub fn register_id(&self, id: Id) -> Option<RegisterId> {
        self.register_ids.get(&id).copied()
    }

    /// The block that `label` starts.
    pub fn block(&self, label: Id) -> Option<BlockId> {
        self.body.labels.get(&label).copied()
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
