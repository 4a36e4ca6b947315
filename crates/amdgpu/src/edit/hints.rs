//! The instructions that speak of their neighbours by distance, which an edit would outdate.
//!
//! `s_clause` says how many of the next instructions belong together, and `s_delay_alu` how far back
//! the producer of an operand lies. Both only make code faster, so a stale one is removed.

use std::collections::BTreeSet;

use super::subject::Subject;
use crate::tables::option;
use crate::{Instruction, Register, Value};

/// The bits of `s_clause` that hold its length less one.
const CLAUSE_LENGTH: i64 = 0x3f;

/// `s_delay_alu` counts back over at most this many vector instructions, unless it counts only the
/// transcendental ones, as these values of its two dependencies do.
const MAX_VECTOR_DISTANCE: usize = 4;
const TRANSCENDENTAL: std::ops::RangeInclusive<u8> = 5..=7;

fn immediate(instruction: &Instruction) -> i64 {
    match instruction.operands().next().map(|operand| operand.value) {
        Some(Value::Integer(value)) => value,
        _ => 0,
    }
}

/// The positions of the hints that are stale once the code changes in each of `gaps`. A gap has the
/// number of the instruction after it.
pub(super) fn stale(subject: &Subject<'_>, gaps: &BTreeSet<usize>) -> Vec<usize> {
    let mut stale = Vec::new();
    // How many vector instructions have come since the last gap in this block.
    let mut since_gap: Option<usize> = None;
    for block in subject.flow.graph().blocks() {
        // A hint cannot count exactly across a branch in any case, so only a gap just before
        // the block still matters.
        since_gap = since_gap.filter(|&count| count < MAX_VECTOR_DISTANCE);
        for position in subject.flow.graph().range(block) {
            if gaps.contains(&position) {
                since_gap = Some(0);
            }
            let Some(instruction) = &subject.flow.steps()[position].instruction else { continue };
            let has_gap_within =
                |count: usize| gaps.range(position + 1..=position + count).next().is_some();
            if instruction.has(option::STARTS_CLAUSE) {
                let length = (immediate(instruction) & CLAUSE_LENGTH) as usize + 1;
                if has_gap_within(length) {
                    stale.push(position);
                }
            } else if let Some(delay) = instruction.delay() {
                let skip = usize::from(delay.skip);
                let counts_far =
                    [delay.first, delay.second].iter().any(|kind| TRANSCENDENTAL.contains(kind));
                let looks_over_gap =
                    since_gap.is_some_and(|count| count < MAX_VECTOR_DISTANCE || counts_far);
                if looks_over_gap || has_gap_within(skip + 1) {
                    stale.push(position);
                }
            } else if let Some(count) = &mut since_gap {
                let is_vector =
                    instruction.reads().any(|register| register == Register::Special("exec_lo"));
                *count += usize::from(is_vector && instruction.address_space().is_none());
            }
        }
    }
    stale
}
