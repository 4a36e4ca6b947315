//! A function's code, decoded once for all analyses.

use crate::{Instruction, Target};

/// One position of a [`Flow`](super::Flow): an instruction, or bytes that are none that we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Where its bytes start in [`Function::code`](super::Function::code).
    pub offset: usize,
    /// The instruction, unless the bytes did not decode.
    pub instruction: Option<Instruction>,
}

pub(super) fn decode(target: Target, code: &[u8]) -> Vec<Step> {
    // Compiled code has about five bytes an instruction.
    let mut steps = Vec::with_capacity(code.len() / 5);
    steps.extend(Instruction::decode_all(target, code).map(|decoded| match decoded {
        Ok((offset, instruction)) => Step { offset, instruction: Some(instruction) },
        Err(error) => Step { offset: error.offset(), instruction: None },
    }));
    steps
}

/// The position of the step that starts at `offset`.
pub(super) fn position_at(steps: &[Step], offset: usize) -> Option<usize> {
    steps.binary_search_by_key(&offset, |step| step.offset).ok()
}
