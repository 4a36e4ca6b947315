//! Rules for operands that their bits could break.

use super::body::Body;
use super::{Finding, FindingKind};
use crate::tables::tag;

/// An MFMA reads an accumulator of up to this many registers before it writes any of its result.
const READ_AT_ONCE: u16 = 4;

pub(super) fn check(body: &Body) -> impl Iterator<Item = Finding> {
    (0..body.items.len()).filter_map(|position| {
        let message = broken_rule(body, position)?.to_owned();
        Some(Finding::new(FindingKind::OperandRule, body.offset(position), message))
    })
}

fn broken_rule(body: &Body, position: usize) -> Option<&'static str> {
    let tags = body.items[position].tags;
    let dmask = || body.steps[position].instruction?.modifier("dmask");
    if tags & tag::ONE_COMPONENT != 0 && dmask()?.count_ones() != 1 {
        return Some("`dmask` must have exactly one bit set");
    }
    if tags & tag::WHOLE_COMPONENTS != 0 && ![1, 3, 15].contains(&dmask()?) {
        return Some("the `dmask` of an atomic operation must be 0x1, 0x3 or 0xf");
    }
    if tags & (tag::MFMA | tag::SPARSE) == tag::MFMA {
        let run = |name| {
            body.uses(position).iter().find(|used| used.operand == name).map(|used| used.run)
        };
        let (result, accumulator) = (run("vdst")?, run("src2")?);
        if result.end - result.start > READ_AT_ONCE
            && result != accumulator
            && result.overlaps(accumulator)
        {
            return Some(
                "the result must be the same registers as the accumulator, or none of them",
            );
        }
    }
    None
}
