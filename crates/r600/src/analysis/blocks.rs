//! The control-flow graph of a program, from the flags of its control-flow instructions.

use std::ops::Range;

use isaforge_core::flow::{Destination, Graph, Splitter};

use crate::binary::layout::{Content, Layout};
use crate::tables::option;
use crate::{Control, Link, Program, Value};

/// Control-flow instructions that run one after another, with the clauses that they start.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Block {
    control: Range<usize>,
    successors: Vec<usize>,
}

impl Block {
    /// Its indices into [`Program::control`].
    pub fn control(&self) -> Range<usize> {
        self.control.clone()
    }

    /// The blocks that may run next, as indices into [`Program::blocks`].
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.successors.iter().copied()
    }
}

impl Program {
    /// The basic blocks, in the order of their addresses. A call returns within its block.
    pub fn blocks(&self) -> Vec<Block> {
        let graph = self.graph(&Vec::from_iter(0..=self.control.len()));
        let block = |id| Block {
            control: graph.range(id),
            successors: graph.successors(id).iter().map(|next| next.index()).collect(),
        };
        graph.blocks().map(block).collect()
    }

    /// The graph in which control-flow instruction `n` has the positions from `starts[n]` up to
    /// `starts[n + 1]`.
    pub(super) fn graph(&self, starts: &[usize]) -> Graph {
        let layout = Layout::new(self);
        let mut splitter = Splitter::new(starts[self.control.len()]);
        for part in &layout.parts {
            let Content::Control(run) = &part.content else { continue };
            for index in run.clone() {
                let control = &self.control[index];
                let target =
                    target_of(control, &layout).and_then(|target| starts.get(target).copied());
                // A callee starts a block too.
                if let Some(position) = target {
                    splitter.start_block(position);
                }
                let mut exits = exits_of(control, target);
                // What follows the last instruction of a run is no code.
                let is_cut_off = index + 1 == run.end && run.end < self.control.len();
                if is_cut_off {
                    let all = exits.get_or_insert_with(|| vec![Destination::Next]);
                    for exit in all.iter_mut().filter(|exit| **exit == Destination::Next) {
                        *exit = Destination::Unknown;
                    }
                }
                if let Some(exits) = exits {
                    splitter.end_block(starts[index + 1], exits);
                }
            }
        }
        splitter.finish()
    }
}

/// The index of the instruction that `control` branches to or calls.
fn target_of(control: &Control, layout: &Layout<'_>) -> Option<usize> {
    match (control.link, control.word.instruction()?.operand("addr")) {
        (Some(Link::Control(index)), _) => Some(index),
        (None, Some(Value::Address(address))) => layout.control_at(address),
        _ => None,
    }
}

/// Where control may go after `control`, or `None` if it just goes on.
fn exits_of(control: &Control, target: Option<usize>) -> Option<Vec<Destination>> {
    let Some(instruction) = control.word.instruction() else {
        return Some(vec![Destination::Next, Destination::Unknown]);
    };
    let flags = instruction.flags();
    if !flags.branch() && !flags.ends_program() {
        return None;
    }
    let mut exits = Vec::new();
    if flags.ends_program() {
        exits.push(Destination::Exit);
    } else if flags.conditional() {
        exits.push(Destination::Next);
    }
    if flags.branch() {
        exits.push(match (target, instruction.operand("addr")) {
            (Some(position), _) => Destination::Position(position),
            // `RETURN` has no address.
            (None, None) => Destination::Exit,
            // An address outside the program, or a clause such as that of `ALU_BREAK`, whose
            // branch goes where the stack says.
            (None, Some(_)) => Destination::Unknown,
        });
    }
    if instruction.engine().layout(instruction.raw.form).options & option::COMPUTED != 0 {
        exits.push(Destination::Unknown);
    }
    Some(exits)
}
