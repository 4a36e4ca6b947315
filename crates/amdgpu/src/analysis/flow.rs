//! The flow of control and of values through one function, for `isaforge_core::flow`.

use std::ops::Range;
use std::sync::OnceLock;

use isaforge_core::flow::{Accesses, BitSet, Graph, Liveness, Peak, RegisterId};

use super::accesses::{self, Collected};
use super::control;
use super::decoded::{Decoded, Lanes};
use super::function::Function;
use super::mode::Modes;
use super::registers;
use super::step::{self, Step};
use crate::{Register, RegisterFile};

/// A function's instructions with its graph, and what each does with registers. A position is an
/// index into [`Flow::steps`].
///
/// ```
/// use isaforge_amdgpu::{Assembler, Register, RegisterFile, Target};
/// let text = ".type f,@function
///     f:     v_mov_b32 v1, 0
///     again: v_add_u32 v1, v1, v0
///            s_cbranch_scc1 again
///            s_endpgm";
/// let object = Assembler::new().target(Target::GFX900).parse(text)?;
/// let flow = object.functions().next().unwrap().flow();
/// assert_eq!(flow.graph().block_count(), 3);
///
/// let liveness = flow.liveness();
/// let at_entry = liveness.live_in(flow.graph().entry().unwrap());
/// assert!(at_entry.contains(flow.register_id(Register::Vector(0)).unwrap()));
/// assert_eq!(flow.peak(&liveness, RegisterFile::Vector).unwrap().count, 2);
/// # Ok::<(), isaforge_amdgpu::Errors>(())
/// ```
///
/// | the code has | the flow assumes |
/// |---|---|
/// | `s_set_vgpr_msb` | the registers of the banks that it sets, or any register if paths disagree |
/// | `v_movrel*`, `s_movrel*`, or vector operands after `s_set_gpr_idx_on` | any register |
/// | bytes that do not decode | any register, and a jump to anywhere |
/// | a jump to an address that was built just before, as LLVM and Tensile do | an edge |
/// | `s_setpc_b64 s[30:31]`, outside a kernel | a return, which reads results and preserved registers |
/// | any other jump to a register | a jump to anywhere |
/// | a call that leaves its return address in `s[30:31]` | LLVM's calling convention |
/// | any other call | any register |
///
/// [`Liveness::is_exact`] is false if a function has anything that may touch any register.
#[derive(Clone, Debug)]
pub struct Flow {
    decoded: Decoded,
    /// The accesses take most of the time, and whoever wants only the graph never asks for them.
    collected: OnceLock<Collected>,
}

/// Instructions that run one after another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Block {
    range: Range<usize>,
    successors: Vec<usize>,
}

impl Block {
    /// Returns its bytes within [`Function::code`].
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Returns the indices of the blocks that may run next. A jump that cannot be followed, or one
    /// out of the function, adds none.
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.successors.iter().copied()
    }
}

impl Function<'_> {
    /// Decodes the function and finds its flow, in the view of [one thread](Lanes::Active).
    pub fn flow(&self) -> Flow {
        self.flow_of(Lanes::Active)
    }

    /// Decodes the function and finds its flow, in the view that `lanes` names.
    pub fn flow_of(&self, lanes: Lanes) -> Flow {
        Flow { decoded: Decoded::new(self, lanes), collected: OnceLock::new() }
    }

    /// Returns its basic blocks in order, the entry first. A call does not end a block.
    /// [`Function::flow`] tells more.
    pub fn blocks(&self) -> Vec<Block> {
        let steps = step::decode(self.target(), self.code());
        let graph = control::find(self, &steps).graph;
        let offset =
            |position: usize| steps.get(position).map_or(self.code().len(), |step| step.offset);
        let blocks = graph.blocks().map(|block| Block {
            range: offset(graph.range(block).start)..offset(graph.range(block).end),
            successors: graph.successors(block).iter().map(|next| next.index()).collect(),
        });
        blocks.collect()
    }
}

impl Flow {
    fn collected(&self) -> &Collected {
        self.collected.get_or_init(|| accesses::collect(&self.decoded))
    }

    /// Returns the instructions, by position.
    pub fn steps(&self) -> &[Step] {
        &self.decoded.steps
    }

    /// Returns the position of the instruction that starts at `offset` in [`Function::code`].
    pub fn position_at(&self, offset: usize) -> Option<usize> {
        step::position_at(&self.decoded.steps, offset)
    }

    /// Returns the basic blocks and the edges between them.
    pub fn graph(&self) -> &Graph {
        &self.decoded.control.graph
    }

    /// Returns what each instruction does with registers.
    pub fn accesses(&self) -> &Accesses {
        &self.collected().accesses
    }

    /// Returns which lanes the accesses speak of.
    pub fn lanes(&self) -> Lanes {
        self.decoded.lanes
    }

    /// Computes which registers are live where.
    pub fn liveness(&self) -> Liveness {
        Liveness::new(self.graph(), self.accesses())
    }

    /// Returns the register that has this id.
    ///
    /// # Panics
    /// If the id comes from another function.
    pub fn register(&self, id: RegisterId) -> Register {
        self.collected().numbering.register(id)
    }

    /// Returns the id of `register`. A named one such as `xnack_mask_lo` has one only if the
    /// target has it.
    pub fn register_id(&self, register: Register) -> Option<RegisterId> {
        self.collected().numbering.find(register)
    }

    /// Returns one more than the highest register of `file` that the function names.
    pub fn used(&self, file: RegisterFile) -> usize {
        let highest = self.collected().is_named[registers::indices(file)]
            .iter()
            .rposition(|&is_named| is_named);
        highest.map_or(0, |number| number + 1)
    }

    /// Returns a function that counts the registers of `file` in a set. Where every register is
    /// taken as live, it counts those [up to the highest](Flow::used) that the function names.
    pub fn counter(&self, file: RegisterFile) -> impl Fn(&BitSet<RegisterId>) -> usize + use<> {
        let (start, used) = (registers::indices(file).start, self.used(file));
        move |set| set.count_in(start..start + used)
    }

    /// Returns where the most registers of `file` are live, unless the function is empty.
    pub fn peak(&self, liveness: &Liveness, file: RegisterFile) -> Option<Peak> {
        liveness.peak(self.graph(), self.accesses(), self.counter(file))
    }

    /// Whether any instruction names `register`.
    pub(crate) fn names(&self, register: Register) -> bool {
        self.register_id(register).is_some_and(|id| self.collected().is_named[id.index()])
    }

    pub(crate) fn has_calls(&self) -> bool {
        !self.decoded.control.calls.is_empty() || !self.decoded.control.unknown_calls.is_empty()
    }

    /// The mode before and after each instruction.
    pub(crate) fn modes(&self) -> Vec<Modes> {
        let mut all = Vec::with_capacity(self.steps().len());
        self.decoded.each_step(|_, step, before| {
            let mut after = before;
            after.pass(step, false);
            all.push(Modes { before, after });
        });
        all
    }
}
