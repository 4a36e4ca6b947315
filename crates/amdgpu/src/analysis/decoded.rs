//! A function with its instructions, its graph and the wave's mode at each block. The flow of values
//! and the checks both start from this.

use super::control::{self, Control};
use super::function::Function;
use super::mode::{self, Mode};
use super::step::{self, Step};
use crate::Target;

/// Which lanes of a vector register an analysis speaks of.
///
/// A vector instruction writes only the lanes that `exec` has switched on, and the others keep
/// their values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lanes {
    /// The view of one thread, and of a compiler: a write replaces the register. Use it to see which
    /// values a program needs. A register that is dead in this view may still hold a value for the
    /// lanes that are off.
    Active,
    /// The view of the whole wave: a vector write replaces the register only while every lane is
    /// surely on, which is in a kernel until it first writes `exec`. Use it to overwrite a register.
    All,
}

#[derive(Clone, Debug)]
pub(super) struct Decoded {
    pub(super) target: Target,
    pub(super) steps: Vec<Step>,
    pub(super) control: Control,
    /// The mode at the start of each block.
    pub(super) modes: Vec<Mode>,
    pub(super) lanes: Lanes,
    /// Whether the modes tell which lanes are on and which arguments are set, which takes longer.
    follows_writes: bool,
}

impl Decoded {
    pub(super) fn new(function: &Function<'_>, lanes: Lanes) -> Self {
        let target = function.target();
        let steps = step::decode(target, function.code());
        let control = control::find(function, &steps);
        let follows_writes =
            function.is_kernel() && (lanes == Lanes::All || !control.calls.is_empty());
        let modes = mode::at_blocks(function, &control.graph, &steps, follows_writes);
        Self { target, steps, control, modes, lanes, follows_writes }
    }

    /// Tells `visit` of each step in order, with its position and the mode before it.
    #[inline]
    pub(super) fn each_step(&self, mut visit: impl FnMut(usize, &Step, Mode)) {
        let graph = &self.control.graph;
        for (block, mut mode) in graph.blocks().zip(self.modes.iter().copied()) {
            for position in graph.range(block) {
                let step = &self.steps[position];
                visit(position, step, mode);
                mode.pass(step, self.follows_writes);
            }
        }
    }
}
