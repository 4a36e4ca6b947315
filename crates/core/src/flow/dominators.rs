//! Which blocks lie on every path to which.
//!
//! This is Lengauer and Tarjan's algorithm in its simple form, with path compression. The iterative
//! algorithm is shorter, but takes quadratic time on long ladders of branches.

use std::ops::Range;

use super::graph::Step;
use super::lists::Lists;
use super::{BlockId, Graph};

/// The dominator tree of a [`Graph`]. A block *dominates* another if every path from the entry to
/// the other passes through it.
#[derive(Clone, Debug)]
pub struct Dominators {
    parents: Vec<Option<BlockId>>,
    children: Lists<BlockId>,
    /// The reachable blocks, each directly before all those that it dominates.
    preorder: Vec<BlockId>,
    /// What each block dominates, as a range of `preorder`. It is empty for an unreachable block.
    subtrees: Vec<Range<usize>>,
}

impl Dominators {
    /// Computes the dominators of `graph`.
    pub fn new(graph: &Graph) -> Self {
        let mut parents = immediate_dominators(graph);
        // Unknown jumps pass through one extra node, the hub. It is no block, so what it dominates
        // hangs from its own dominator.
        for block in graph.blocks() {
            if let Some(hub) = parents[block.index()].filter(|&parent| graph.is_hub(parent)) {
                parents[block.index()] = parents[hub.index()];
            }
        }
        parents.truncate(graph.block_count());

        let edges = parents.iter().enumerate();
        let edges = edges.filter_map(|(child, parent)| Some(((*parent)?.index(), child)));
        let edges = edges.map(|(parent, child)| (parent, BlockId::new(child)));
        let children = Lists::new(parents.len(), edges);

        let mut preorder = Vec::with_capacity(parents.len());
        let mut subtrees = vec![0..0; parents.len()];
        let mut pending = Vec::from_iter(graph.entry());
        while let Some(block) = pending.pop() {
            subtrees[block.index()] = preorder.len()..preorder.len() + 1;
            preorder.push(block);
            pending.extend(children[block.index()].iter().rev());
        }
        for block in preorder.iter().rev() {
            if let Some(parent) = parents[block.index()] {
                subtrees[parent.index()].end += subtrees[block.index()].len();
            }
        }
        Self { parents, children, preorder, subtrees }
    }

    /// Whether some path may lead from the entry to `block`.
    pub fn is_reachable(&self, block: BlockId) -> bool {
        !self.subtrees[block.index()].is_empty()
    }

    /// The nearest other block that dominates `block`. The entry and unreachable blocks have none.
    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        self.parents[block.index()]
    }

    /// The blocks whose immediate dominator is `block`, in the order of the code.
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        &self.children[block.index()]
    }

    /// Whether `dominator` dominates `block`, in constant time. A reachable block dominates itself,
    /// and the answer is false if either is unreachable.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.is_reachable(block)
            && self.subtrees[dominator.index()].contains(&self.subtrees[block.index()].start)
    }

    /// The blocks that `block` dominates, as a range of the [preorder](Dominators::preorder).
    pub(super) fn subtree(&self, block: BlockId) -> Range<usize> {
        self.subtrees[block.index()].clone()
    }

    /// The reachable blocks, each directly before all those that it dominates.
    pub(super) fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }
}

/// The immediate dominator of each node. Within, a node goes by its number in a depth-first search.
fn immediate_dominators(graph: &Graph) -> Vec<Option<BlockId>> {
    let mut nodes = Vec::new();
    let mut search_parents = Vec::new();
    let mut numbers = vec![None; graph.node_count()];
    graph.search(graph.entry(), |step| {
        if let Step::Enter { node, parent } = step {
            numbers[node.index()] = Some(nodes.len());
            nodes.push(node);
            search_parents.push(parent.and_then(|parent| numbers[parent.index()]).unwrap_or(0));
        }
    });

    let mut forest = Forest::new(nodes.len());
    let mut dominators = vec![0; nodes.len()];
    // For each node, a linked list of those whose semidominator it is.
    let mut first_waiting = vec![None; nodes.len()];
    let mut next_waiting = vec![None; nodes.len()];
    for number in (1..nodes.len()).rev() {
        for predecessor in graph.node_predecessors(nodes[number]) {
            if let Some(predecessor) = numbers[predecessor.index()] {
                let lowest = forest.lowest_on_path(predecessor);
                forest.semi[number] = forest.semi[number].min(forest.semi[lowest]);
            }
        }
        next_waiting[number] = first_waiting[forest.semi[number]].replace(number);
        let parent = search_parents[number];
        forest.ancestors[number] = Some(parent);
        while let Some(waiting) = first_waiting[parent] {
            first_waiting[parent] = next_waiting[waiting];
            let lowest = forest.lowest_on_path(waiting);
            let has_lower = forest.semi[lowest] < forest.semi[waiting];
            dominators[waiting] = if has_lower { lowest } else { parent };
        }
    }

    let mut parents = vec![None; graph.node_count()];
    for number in 1..nodes.len() {
        if dominators[number] != forest.semi[number] {
            dominators[number] = dominators[dominators[number]];
        }
        parents[nodes[number].index()] = Some(nodes[dominators[number]]);
    }
    parents
}

/// The part of the search tree that has been handled so far.
struct Forest {
    /// The semidominator of each node.
    semi: Vec<usize>,
    ancestors: Vec<Option<usize>>,
    /// The node with the lowest semidominator between each node and its entry in `ancestors`.
    lowest: Vec<usize>,
    /// Room for the path that is being compressed, which may be too long for the call stack.
    path: Vec<usize>,
}

impl Forest {
    fn new(count: usize) -> Self {
        Self {
            semi: (0..count).collect(),
            ancestors: vec![None; count],
            lowest: (0..count).collect(),
            path: Vec::new(),
        }
    }

    /// The node with the lowest semidominator from `node` up to, but not with, its root.
    fn lowest_on_path(&mut self, node: usize) -> usize {
        let mut top = node;
        while let Some(ancestor) = self.ancestors[top].filter(|&up| self.ancestors[up].is_some()) {
            self.path.push(top);
            top = ancestor;
        }
        while let Some(below) = self.path.pop() {
            if self.semi[self.lowest[top]] < self.semi[self.lowest[below]] {
                self.lowest[below] = self.lowest[top];
            }
            self.ancestors[below] = self.ancestors[top];
            top = below;
        }
        self.lowest[node]
    }
}
