//! How deep each block lies in structured control flow, and an order in which blocks read well.

use foldhash::HashMap;

use crate::types::{OpBranch, OpBranchConditional, OpLoopMerge, OpSelectionMerge, OpSwitch};
use crate::{Id, Instructions};

/// SPIR-V allows 1,023 nested constructs, which take two levels each. The indent grows no
/// further, so that a listing stays linear in its module.
const MAX_LEVEL: usize = 2048;

/// The level of each block, and the blocks' indexes in structured order.
pub(super) fn analyse(blocks: &[Instructions<'_>]) -> (Vec<usize>, Vec<usize>) {
    let label = |block: &Instructions<'_>| block.clone().next().and_then(|label| label.result());
    let indexes: HashMap<_, _> = blocks.iter().map(label).zip(0..).collect();
    let mut levels = vec![None; blocks.len()];
    let mut visited = vec![false; blocks.len()];
    let mut order = Vec::new();
    let mut stack = vec![(0, false)];
    while let Some((block, is_done)) = stack.pop() {
        if is_done {
            order.push(block);
        } else if !std::mem::replace(&mut visited[block], true) {
            stack.push((block, true));
            let level: usize = *levels[block].get_or_insert(0);
            let (declared, targets) = edges(blocks[block].clone());
            let resolve = |&(id, deeper): &(Id, usize)| Some((*indexes.get(&Some(id))?, deeper));
            for (next, deeper) in declared.iter().chain(&targets).filter_map(resolve) {
                levels[next].get_or_insert((level + deeper).min(MAX_LEVEL));
            }
            // The merge block is visited first, and so comes last.
            stack.extend(
                targets
                    .iter()
                    .chain(declared.iter().rev())
                    .filter_map(resolve)
                    .map(|(next, _)| (next, false)),
            );
        }
    }
    order.reverse();
    order.extend((0..blocks.len()).filter(|&block| !visited[block]));
    (levels.into_iter().map(Option::unwrap_or_default).collect(), order)
}

/// Blocks, each with how many levels deeper it lies.
type Edges = Vec<(Id, usize)>;

/// The merge and continue blocks that `block` declares, and the targets of its branch.
fn edges(mut block: Instructions<'_>) -> (Edges, Edges) {
    let (Some(branch), before) = (block.next_back(), block.next_back()) else {
        return Default::default();
    };
    let declared = match (
        before.and_then(|i| i.to::<OpLoopMerge>()),
        before.and_then(|i| i.to::<OpSelectionMerge>()),
    ) {
        (Some(merge), _) => vec![(merge.merge_block, 0), (merge.continue_target, 1)],
        (_, Some(merge)) => vec![(merge.merge_block, 0)],
        _ => Vec::new(),
    };
    let targets = if branch.is::<OpBranch>() {
        branch.reads().map(|id| (id, if declared.is_empty() { 0 } else { 2 })).collect()
    } else if branch.is::<OpBranchConditional>() || branch.is::<OpSwitch>() {
        branch.reads().skip(1).map(|id| (id, 2)).collect()
    } else {
        Vec::new()
    };
    (declared, targets)
}
