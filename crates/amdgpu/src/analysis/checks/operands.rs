//! Rules for operands that their bits could break. The grammar's tags say which instructions have
//! each rule, and its tables what the rule allows.

use super::body::{Body, Channel};
use super::{Finding, FindingKind};
use crate::tables::{table, tag};

/// Says how the instruction at a position breaks a rule, if it does.
type Rule = fn(&Body, usize) -> Option<String>;

/// Each rule, after the tag of the instructions that have it.
const RULES: [(u128, Rule); 4] = [
    (tag::ONE_COMPONENT, one_component),
    (tag::WHOLE_COMPONENTS, whole_components),
    (tag::MFMA, overlap),
    (tag::SCALAR_SOURCE, scalar_source),
];

pub(super) fn check(body: &Body) -> impl Iterator<Item = Finding> {
    body.items.iter().enumerate().filter_map(|(position, item)| {
        let mut rules = RULES.iter().filter(|(tag, _)| item.tags & tag != 0);
        let message = rules.find_map(|(_, rule)| rule(body, position))?;
        Some(Finding::new(FindingKind::OperandRule, body.offset(position), message))
    })
}

fn has_wrong_mask(body: &Body, position: usize, allowed: u8) -> bool {
    let mask = body.steps[position].instruction.and_then(|image| image.modifier("dmask"));
    mask.is_some_and(|mask| body.target.name_in(allowed, mask as u32).is_none())
}

fn one_component(body: &Body, position: usize) -> Option<String> {
    has_wrong_mask(body, position, table::ONE_COMPONENT)
        .then(|| "`dmask` must have exactly one bit set".to_owned())
}

fn whole_components(body: &Body, position: usize) -> Option<String> {
    if !has_wrong_mask(body, position, table::WHOLE_COMPONENTS) {
        return None;
    }
    let allowed = body.target.engine().entries(table::WHOLE_COMPONENTS);
    let names = Vec::from_iter(allowed.map(|mask| mask.name));
    let (last, others) = names.split_last()?;
    Some(format!("the `dmask` of an atomic operation must be {} or {last}", others.join(", ")))
}

fn overlap(body: &Body, position: usize) -> Option<String> {
    // A sparse product accumulates on its own result.
    if body.items[position].tags & tag::SPARSE != 0 {
        return None;
    }
    let uses = body.uses(position);
    let result = uses.iter().find(|used| used.role.writes() && !used.operand.is_empty())?.run;
    let overlaps_in_part = uses.iter().any(|used| {
        let limit = body.target.look_up(table::PARTIAL_OVERLAP, used.operand);
        limit.is_some_and(|limit| u32::from(result.end - result.start) > limit)
            && used.run != result
            && used.run.overlaps(result)
    });
    overlaps_in_part.then(|| {
        "the result must be the same registers as the accumulator, or none of them".to_owned()
    })
}

fn scalar_source(body: &Body, position: usize) -> Option<String> {
    let reads_vgpr = body.uses(position).iter().any(|used| used.channel == Channel::Vector);
    reads_vgpr.then(|| "the source must be a scalar register or a constant".to_owned())
}
