//! Dominance frontiers, in linear memory.
//!
//! The *frontier* of a block is where its dominance ends: the blocks that it does not strictly
//! dominate, but of which it dominates a predecessor. Listing every frontier takes quadratic memory
//! for nested loops, where each header lies in the frontiers of all the blocks within its loop.
//!
//! So the edges are kept instead. An edge puts its target into the frontier of its source, and of
//! the source's dominators up to some depth in the tree. With the edges in the preorder of their
//! sources, a frontier is those edges in one range that reach high enough, and a tree of minima
//! finds each in logarithmic time.

use std::ops::Range;

use super::{BlockId, Dominators, Graph};

/// The floor of an edge that has been taken, which no block is deeper than.
const TAKEN: usize = usize::MAX;

struct Edge {
    /// The place of its source in the dominators' preorder.
    source: usize,
    target: BlockId,
    /// The edge counts for those dominators of its source that are deeper than this.
    floor: usize,
}

pub(super) struct Frontiers<'d> {
    dominators: &'d Dominators,
    /// The depth of each block in the dominator tree, which is 1 for the entry.
    depths: Vec<usize>,
    edges: Vec<Edge>,
    /// A binary tree over `edges`, with the lowest floor below each node. Node `n` has the children
    /// `2n` and `2n + 1`, and the second half are the leaves.
    lowest_floors: Vec<usize>,
    /// The edges that have been taken since the last call to `put_back`.
    taken: Vec<usize>,
}

impl<'d> Frontiers<'d> {
    /// `graph` must have no unknown jumps.
    pub(super) fn new(graph: &Graph, dominators: &'d Dominators) -> Self {
        let mut depths = vec![0; graph.block_count()];
        for &block in dominators.preorder() {
            let above = dominators.immediate(block).map_or(0, |parent| depths[parent.index()]);
            depths[block.index()] = above + 1;
        }
        let mut edges = Vec::new();
        let mut latest_source = vec![None; graph.block_count()];
        // The places of the dominators of the block at hand, from the entry down to itself.
        let mut path: Vec<usize> = Vec::new();
        for (source, &block) in dominators.preorder().iter().enumerate() {
            path.truncate(depths[block.index()] - 1);
            path.push(source);
            for &target in graph.successors(block) {
                // A block that also dominates an earlier edge to the target has it from that edge,
                // so no frontier has a block twice.
                let floor = match latest_source[target.index()].replace(source) {
                    Some(earlier) => path.partition_point(|&dominator| dominator <= earlier),
                    None => depths[target.index()] - 1,
                };
                if floor < path.len() {
                    edges.push(Edge { source, target, floor });
                }
            }
        }
        let lowest_floors = vec![TAKEN; 2 * edges.len().next_power_of_two()];
        let taken = (0..edges.len()).collect();
        let mut frontiers = Self { dominators, depths, edges, lowest_floors, taken };
        frontiers.put_back();
        frontiers
    }

    /// Returns the frontier of `block`, but may leave out blocks that were returned since the last
    /// call to [`Frontiers::put_back`]. So a search through many frontiers meets each edge once.
    pub(super) fn take(&mut self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let sources = self.dominators.subtree(block);
        let first_edge = |place| self.edges.partition_point(|edge| edge.source < place);
        let wanted = first_edge(sources.start)..first_edge(sources.end);
        let known = self.taken.len();
        self.take_below(1, 0..self.lowest_floors.len() / 2, &wanted, self.depths[block.index()]);
        self.taken[known..].iter().map(|&edge| self.edges[edge].target)
    }

    /// Takes the `wanted` edges that count at `depth`, among those that are `covered` by `node`.
    fn take_below(
        &mut self,
        node: usize,
        covered: Range<usize>,
        wanted: &Range<usize>,
        depth: usize,
    ) {
        let is_apart = covered.end <= wanted.start || wanted.end <= covered.start;
        if is_apart || self.lowest_floors[node] >= depth {
            return;
        }
        if covered.len() == 1 {
            self.taken.push(covered.start);
            self.lowest_floors[node] = TAKEN;
            return;
        }
        let middle = covered.start.midpoint(covered.end);
        self.take_below(2 * node, covered.start..middle, wanted, depth);
        self.take_below(2 * node + 1, middle..covered.end, wanted, depth);
        self.lowest_floors[node] =
            self.lowest_floors[2 * node].min(self.lowest_floors[2 * node + 1]);
    }

    /// Makes every frontier whole again.
    pub(super) fn put_back(&mut self) {
        for edge in self.taken.drain(..) {
            let floor = self.edges[edge].floor;
            let mut node = self.lowest_floors.len() / 2 + edge;
            while node != 0 && self.lowest_floors[node] > floor {
                self.lowest_floors[node] = floor;
                node /= 2;
            }
        }
    }
}
