//! How deep each block lies in structured control flow, and an order in which blocks read well.

use foldhash::HashMap;

use crate::types::{OpBranch, OpBranchConditional, OpLoopMerge, OpSelectionMerge, OpSwitch};
use crate::{Id, Instructions};

/// SPIR-V allows 1,023 nested constructs, which take two levels each. The indent grows no
/// further, so that a listing stays linear in its module.
const MAX_LEVEL: usize = 2048;

pub(super) struct Nesting {
    /// How deep each block lies.
    pub(super) levels: Vec<usize>,
    /// The blocks' indexes in structured order. Unreachable blocks come last.
    pub(super) order: Vec<usize>,
}

/// A step of the depth-first search, which has its own stack because blocks may nest deeply.
enum Step {
    Enter(usize),
    Leave(usize),
}

/// Orders and indents `blocks`, the first of which is the entry, as `spirv-dis` does.
pub(super) fn analyse(blocks: &[Instructions<'_>]) -> Nesting {
    let label = |block: &Instructions<'_>| block.clone().next().and_then(|label| label.result());
    let indexes: HashMap<_, _> = blocks.iter().map(label).zip(0..).collect();
    let index_of = |edge: &Edge| indexes.get(&Some(edge.label)).copied();
    let mut levels = vec![None; blocks.len()];
    let mut visited = vec![false; blocks.len()];
    let mut order = Vec::new();
    let mut stack = vec![Step::Enter(0)];
    while let Some(step) = stack.pop() {
        match step {
            Step::Leave(block) => order.push(block),
            Step::Enter(block) if visited[block] => {}
            Step::Enter(block) => {
                visited[block] = true;
                stack.push(Step::Leave(block));
                let level: usize = *levels[block].get_or_insert(0);
                let Edges { declared, targets } = Edges::of(blocks[block].clone());
                for edge in declared.iter().chain(&targets) {
                    if let Some(next) = index_of(edge) {
                        levels[next].get_or_insert((level + edge.deeper).min(MAX_LEVEL));
                    }
                }
                // The merge block is visited first, and so comes last.
                let successors = targets.iter().chain(declared.iter().rev());
                stack.extend(successors.filter_map(index_of).map(Step::Enter));
            }
        }
    }
    order.reverse();
    order.extend((0..blocks.len()).filter(|&block| !visited[block]));
    Nesting { levels: levels.into_iter().map(Option::unwrap_or_default).collect(), order }
}

/// A block that another one names.
struct Edge {
    label: Id,
    /// How many levels deeper it lies.
    deeper: usize,
}

#[derive(Default)]
struct Edges {
    /// The merge block and the continue block, if the block starts a construct.
    declared: Vec<Edge>,
    /// The targets of its branch.
    targets: Vec<Edge>,
}

impl Edges {
    fn of(mut block: Instructions<'_>) -> Self {
        let Some(branch) = block.next_back() else { return Self::default() };
        let mut declared = Vec::new();
        if let Some(before) = block.next_back() {
            if let Some(merge) = before.to::<OpLoopMerge>() {
                declared.push(Edge { label: merge.merge_block, deeper: 0 });
                declared.push(Edge { label: merge.continue_target, deeper: 1 });
            } else if let Some(merge) = before.to::<OpSelectionMerge>() {
                declared.push(Edge { label: merge.merge_block, deeper: 0 });
            }
        }
        let mut targets = Vec::new();
        if branch.is::<OpBranch>() {
            let deeper = if declared.is_empty() { 0 } else { 2 };
            targets.extend(branch.reads().map(|label| Edge { label, deeper }));
        } else if branch.is::<OpBranchConditional>() || branch.is::<OpSwitch>() {
            // The first id is the condition or the selector.
            targets.extend(branch.reads().skip(1).map(|label| Edge { label, deeper: 2 }));
        }
        Self { declared, targets }
    }
}
