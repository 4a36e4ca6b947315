//! A function's code, decoded once for all analyses.

use crate::tables::option;
use crate::{Instruction, Target};

/// One position of a [`Flow`](super::Flow): an instruction, or bytes that are none that we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Where its bytes start in [`Function::code`](super::Function::code).
    pub offset: usize,
    /// The instruction, unless the bytes did not decode.
    pub instruction: Option<Instruction>,
    /// Whether it is an instruction that neither steers control nor changes or needs the wave's
    /// mode. Most are, and every pass would otherwise ask the grammar again.
    pub(super) is_plain: bool,
}

/// The options that the passes over a function look for.
const NOTABLE: u128 = option::GETS_PC | option::INDEXED | CHANGES_NAMING;

/// The options of the instructions that change the banks or the indexing of registers.
pub(super) const CHANGES_NAMING: u128 =
    option::SETS_BANKS | option::STARTS_INDEXING | option::ENDS_INDEXING | option::SETS_HWREG;

#[inline]
fn is_plain(instruction: &Instruction) -> bool {
    let flags = instruction.descriptor().flags();
    !(flags.branch() || flags.call() || flags.ends_program() || instruction.has(NOTABLE))
}

pub(super) fn decode(target: Target, code: &[u8]) -> Vec<Step> {
    // Compiled code has about five bytes an instruction.
    let mut steps = Vec::with_capacity(code.len() / 5);
    for decoded in Instruction::decode_all(target, code) {
        steps.push(match decoded {
            Ok((offset, instruction)) => {
                Step { offset, instruction: Some(instruction), is_plain: is_plain(&instruction) }
            }
            Err(error) => Step { offset: error.offset(), instruction: None, is_plain: false },
        });
    }
    steps
}

/// The position of the step that starts at `offset`.
pub(super) fn position_at(steps: &[Step], offset: usize) -> Option<usize> {
    steps.binary_search_by_key(&offset, |step| step.offset).ok()
}
