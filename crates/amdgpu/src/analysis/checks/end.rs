//! Finds a path that goes on after a kernel's last instruction.

use isaforge_core::flow::{BitSet, BlockId};

use super::body::Body;
use super::{Finding, FindingKind};
use crate::tables::tag;

pub(super) fn check(body: &Body) -> Option<Finding> {
    let last = body.steps.len().checked_sub(1)?;
    let flags = body.steps[last].instruction?.flags();
    let stops = flags.ends_program() || flags.branch() && !flags.conditional();
    if stops || !is_reached(body, body.graph.block_at(last)?) {
        return None;
    }
    let message = "the kernel may run past its last instruction".to_owned();
    Some(Finding::new(FindingKind::RunsOffEnd, body.offset(last), message))
}

/// Whether a path leads from the entry to the end of `goal`, on which each instruction surely lets
/// the wave go on. A compiler puts nothing after a call or a trap that does not return.
fn is_reached(body: &Body, goal: BlockId) -> bool {
    let (graph, mut seen) = (&body.graph, BitSet::new());
    let mut waiting: Vec<BlockId> = graph.entry().into_iter().collect();
    while let Some(block) = waiting.pop() {
        let items = &body.items[graph.range(block)];
        let last = items.iter().rfind(|item| item.tags & (tag::IDLES | tag::WAITS) == 0);
        if last.is_some_and(|item| item.is_opaque || item.tags & tag::MAY_NOT_RETURN != 0) {
            continue;
        }
        if block == goal {
            return true;
        }
        waiting.extend(graph.successors(block).iter().filter(|&&next| seen.insert(next)));
    }
    false
}
