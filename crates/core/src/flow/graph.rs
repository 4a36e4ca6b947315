//! The control-flow graph of one function.
//!
//! A jump to an unknown place could have an edge to every block, and a function full of such jumps
//! a quadratic number. They all lead to one extra node instead, the *hub*, which leads to every
//! block. The analyses walk *nodes*, which are the blocks and the hub; users see only blocks.

use std::ops::Range;

use super::BlockId;
use super::lists::Lists;

/// The basic blocks of a function and the edges between them. A [`Splitter`](super::Splitter)
/// makes one.
///
/// A method that takes a [`BlockId`] panics if the graph has no such block.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The first position of each block, and then the function's length.
    bounds: Vec<usize>,
    ends: Vec<BlockEnd>,
    /// By node. An edge to the hub comes last in its list, so that it is easy to leave off.
    successors: Lists<BlockId>,
    /// The same edges turned round, since half of all analyses run backward.
    predecessors: Lists<BlockId>,
    hub: Option<BlockId>,
}

/// How control may leave a block, beside its edges.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockEnd {
    pub(super) falls_through: bool,
    pub(super) is_exit: bool,
    pub(super) is_unknown: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: BlockId,
    pub(super) to: BlockId,
}

/// A step of a depth-first search.
pub(super) enum Step {
    Enter { node: BlockId, parent: Option<BlockId> },
    Leave(BlockId),
}

impl Graph {
    pub(super) fn new(bounds: Vec<usize>, ends: Vec<BlockEnd>, mut edges: Vec<Edge>) -> Self {
        let hub = ends.iter().any(|end| end.is_unknown).then(|| BlockId::new(ends.len()));
        if let Some(hub) = hub {
            for (index, end) in ends.iter().enumerate() {
                let block = BlockId::new(index);
                edges.push(Edge { from: hub, to: block });
                if end.is_unknown {
                    edges.push(Edge { from: block, to: hub });
                }
            }
        }
        let node_count = ends.len() + usize::from(hub.is_some());
        let forward = edges.iter().map(|edge| (edge.from.index(), edge.to));
        let backward = edges.iter().map(|edge| (edge.to.index(), edge.from));
        let successors = Lists::new(node_count, forward);
        let predecessors = Lists::new(node_count, backward);
        Self { bounds, ends, successors, predecessors, hub }
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.ends.len()
    }

    /// Every block, in the order of the code.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + ExactSizeIterator + use<> {
        (0..self.block_count()).map(BlockId::new)
    }

    /// The first block, unless the function is empty.
    pub fn entry(&self) -> Option<BlockId> {
        self.blocks().next()
    }

    /// The blocks from whose end control may leave the function.
    pub fn exits(&self) -> impl Iterator<Item = BlockId> {
        self.blocks().filter(|&block| self.is_exit(block))
    }

    /// The positions of a block's instructions.
    pub fn range(&self, block: BlockId) -> Range<usize> {
        self.bounds[block.index()]..self.bounds[block.index() + 1]
    }

    /// The block that holds `position`, unless that lies past the function's end.
    pub fn block_at(&self, position: usize) -> Option<BlockId> {
        let index = self.bounds.partition_point(|&start| start <= position) - 1;
        (index < self.block_count()).then(|| BlockId::new(index))
    }

    /// The blocks that are known to run next, each once, in the order of their destinations. If
    /// [`Graph::has_unknown_successors`] holds, any other block may run next too.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.without_hub(self.node_successors(block))
    }

    /// The blocks that have `block` among their [`Graph::successors`], in the order of the code.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.without_hub(self.node_predecessors(block))
    }

    /// Whether control may run from the end of `block` into the block after it with no jump.
    pub fn falls_through(&self, block: BlockId) -> bool {
        self.ends[block.index()].falls_through
    }

    /// Whether control may leave the function from the end of `block`.
    pub fn is_exit(&self, block: BlockId) -> bool {
        self.ends[block.index()].is_exit
    }

    /// Whether `block` ends with a jump to a place that the code does not tell.
    pub fn has_unknown_successors(&self, block: BlockId) -> bool {
        self.ends[block.index()].is_unknown
    }

    /// Whether every edge is known. If not, analyses assume the worst of the unknown jumps.
    pub fn is_exact(&self) -> bool {
        self.hub.is_none()
    }

    /// The blocks that the entry may reach, each before its successors except along the edges that
    /// close a cycle.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut order = self.reachable_postorder();
        order.retain(|&node| !self.is_hub(node));
        order.reverse();
        order
    }

    fn without_hub<'a>(&self, nodes: &'a [BlockId]) -> &'a [BlockId] {
        match nodes.split_last() {
            Some((&last, blocks)) if self.is_hub(last) => blocks,
            _ => nodes,
        }
    }

    pub(super) fn is_hub(&self, node: BlockId) -> bool {
        self.hub == Some(node)
    }

    pub(super) fn node_count(&self) -> usize {
        self.block_count() + usize::from(self.hub.is_some())
    }

    pub(super) fn node_successors(&self, node: BlockId) -> &[BlockId] {
        &self.successors[node.index()]
    }

    pub(super) fn node_predecessors(&self, node: BlockId) -> &[BlockId] {
        &self.predecessors[node.index()]
    }

    pub(super) fn reachable_postorder(&self) -> Vec<BlockId> {
        self.postorder_from(self.entry())
    }

    /// The nodes that `roots` reach, each after its successors except round a cycle.
    pub(super) fn postorder_from(&self, roots: impl IntoIterator<Item = BlockId>) -> Vec<BlockId> {
        let mut order = Vec::with_capacity(self.node_count());
        self.search(roots, |step| {
            if let Step::Leave(node) = step {
                order.push(node);
            }
        });
        order
    }

    /// Searches the nodes depth first, from each root in turn.
    pub(super) fn search(
        &self,
        roots: impl IntoIterator<Item = BlockId>,
        mut visit: impl FnMut(Step),
    ) {
        let mut is_seen = vec![false; self.node_count()];
        let mut path = Vec::new();
        for root in roots {
            if std::mem::replace(&mut is_seen[root.index()], true) {
                continue;
            }
            visit(Step::Enter { node: root, parent: None });
            path.push((root, self.node_successors(root).iter()));
            while let Some((current, untried)) = path.last_mut() {
                let current = *current;
                if let Some(&node) = untried.find(|node| !is_seen[node.index()]) {
                    is_seen[node.index()] = true;
                    visit(Step::Enter { node, parent: Some(current) });
                    path.push((node, self.node_successors(node).iter()));
                } else {
                    visit(Step::Leave(current));
                    path.pop();
                }
            }
        }
    }
}
