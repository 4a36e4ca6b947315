//! Iterates any monotone analysis to its fixed point.
//!
//! Blocks are visited in rounds, in an order in which facts flow along all edges but those that
//! close a cycle. A round visits only the blocks whose inputs have changed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{BlockId, Graph};

/// Which way the facts of an [`Analysis`] flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From the entry, along the edges.
    Forward,
    /// From the exits, against the edges.
    Backward,
}

/// A dataflow problem for [`solve`].
///
/// The facts form a lattice of finite height, and [`Analysis::transfer`] is monotone; otherwise the
/// solver may not stop. This one finds the blocks that may have run before each block:
///
/// ```
/// use isaforge_core::flow::*;
///
/// struct MayHaveRun;
///
/// impl Analysis for MayHaveRun {
///     type Fact = BitSet<BlockId>;
///     const DIRECTION: Direction = Direction::Forward;
///
///     fn bottom(&self) -> Self::Fact {
///         BitSet::new()
///     }
///
///     fn join(&self, fact: &mut Self::Fact, other: &Self::Fact) {
///         fact.union_with(other);
///     }
///
///     fn transfer(&self, block: BlockId, fact: &mut Self::Fact) {
///         fact.insert(block);
///     }
/// }
///
/// let mut splitter = Splitter::new(3);
/// splitter.end_block(2, [Destination::Next, Destination::Position(1)]);
/// let solution = solve(&splitter.finish(), &MayHaveRun);
/// assert_eq!(format!("{:?}", solution.at_start(BlockId::new(1))), "{b0, b1}");
/// ```
pub trait Analysis {
    /// What is known at one point of the program.
    type Fact: Clone + PartialEq;

    /// Which way facts flow.
    const DIRECTION: Direction;

    /// The fact where no path leads. Joining it to another fact leaves that as it is.
    fn bottom(&self) -> Self::Fact;

    /// The fact at the function's entry, or, going backward, at each of its exits.
    fn boundary(&self) -> Self::Fact {
        self.bottom()
    }

    /// Makes `fact` hold for the paths of `other` too.
    fn join(&self, fact: &mut Self::Fact, other: &Self::Fact);

    /// Carries `fact` through `block`: from its start to its end, or the other way going backward.
    fn transfer(&self, block: BlockId, fact: &mut Self::Fact);
}

/// The facts of an [`Analysis`] at both ends of every block.
#[derive(Clone, Debug)]
pub struct Solution<Fact> {
    at_start: Vec<Fact>,
    at_end: Vec<Fact>,
}

impl<Fact> Solution<Fact> {
    /// The fact before the first instruction of `block`.
    pub fn at_start(&self, block: BlockId) -> &Fact {
        &self.at_start[block.index()]
    }

    /// The fact after the last instruction of `block`.
    pub fn at_end(&self, block: BlockId) -> &Fact {
        &self.at_end[block.index()]
    }
}

/// Finds the least solution of `analysis` for every block of `graph`, reachable or not. An unknown
/// jump counts as an exit, and as an edge to every block.
pub fn solve<A: Analysis>(graph: &Graph, analysis: &A) -> Solution<A::Fact> {
    let mut solver = Solver::new(graph, analysis);
    for node in solver.visit_all() {
        solver.queue_stale_dependents(node);
    }
    solver.settle();
    solver.finish()
}

pub(super) struct Solver<'a, A: Analysis> {
    graph: &'a Graph,
    analysis: &'a A,
    boundary: A::Fact,
    /// The nodes in the order of a round.
    order: Vec<BlockId>,
    /// Each node's index in `order`.
    ranks: Vec<usize>,
    inputs: Vec<A::Fact>,
    outputs: Vec<A::Fact>,
    is_queued: Vec<bool>,
    /// The ranks that this round has yet to visit, and those that must wait for the next.
    this_round: BinaryHeap<Reverse<usize>>,
    next_round: BinaryHeap<Reverse<usize>>,
}

impl<'a, A: Analysis> Solver<'a, A> {
    pub(super) fn new(graph: &'a Graph, analysis: &'a A) -> Self {
        let mut order = graph.postorder_from(graph.blocks());
        if A::DIRECTION == Direction::Forward {
            order.reverse();
        }
        let mut ranks = vec![0; order.len()];
        for (rank, node) in order.iter().enumerate() {
            ranks[node.index()] = rank;
        }
        Self {
            graph,
            analysis,
            boundary: analysis.boundary(),
            inputs: vec![analysis.bottom(); order.len()],
            outputs: vec![analysis.bottom(); order.len()],
            is_queued: vec![false; order.len()],
            this_round: BinaryHeap::new(),
            next_round: BinaryHeap::new(),
            order,
            ranks,
        }
    }

    /// Runs the first round, and returns the nodes whose facts it changed, in its order.
    pub(super) fn visit_all(&mut self) -> Vec<BlockId> {
        let mut changed = self.order.clone();
        changed.retain(|&node| self.visit(node));
        changed
    }

    /// Queues the nodes that take `node`'s fact, but that the first round visited before it.
    pub(super) fn queue_stale_dependents(&mut self, node: BlockId) {
        let rank = self.ranks[node.index()];
        for &dependent in self.dependents(node) {
            if self.ranks[dependent.index()] <= rank {
                self.queue(dependent, rank);
            }
        }
    }

    /// Runs rounds until no node is queued.
    pub(super) fn settle(&mut self) {
        while !self.next_round.is_empty() {
            std::mem::swap(&mut self.this_round, &mut self.next_round);
            while let Some(Reverse(rank)) = self.this_round.pop() {
                let node = self.order[rank];
                self.is_queued[node.index()] = false;
                if self.visit(node) {
                    for &dependent in self.dependents(node) {
                        self.queue(dependent, rank);
                    }
                }
            }
        }
    }

    pub(super) fn finish(self) -> Solution<A::Fact> {
        match A::DIRECTION {
            Direction::Forward => Solution { at_start: self.inputs, at_end: self.outputs },
            Direction::Backward => Solution { at_start: self.outputs, at_end: self.inputs },
        }
    }

    fn queue(&mut self, node: BlockId, current_rank: usize) {
        if !std::mem::replace(&mut self.is_queued[node.index()], true) {
            let rank = self.ranks[node.index()];
            let round =
                if rank > current_rank { &mut self.this_round } else { &mut self.next_round };
            round.push(Reverse(rank));
        }
    }

    fn dependents(&self, node: BlockId) -> &'a [BlockId] {
        match A::DIRECTION {
            Direction::Forward => self.graph.node_successors(node),
            Direction::Backward => self.graph.node_predecessors(node),
        }
    }

    /// Computes the facts of `node` from its neighbours', and returns whether its output changed.
    fn visit(&mut self, node: BlockId) -> bool {
        let is_block = !self.graph.is_hub(node);
        let (sources, is_boundary) = match A::DIRECTION {
            Direction::Forward => (self.graph.node_predecessors(node), node.index() == 0),
            Direction::Backward => {
                (self.graph.node_successors(node), is_block && self.graph.is_exit(node))
            }
        };
        let mut fact = if is_boundary { self.boundary.clone() } else { self.analysis.bottom() };
        for source in sources {
            self.analysis.join(&mut fact, &self.outputs[source.index()]);
        }
        self.inputs[node.index()].clone_from(&fact);
        if is_block {
            self.analysis.transfer(node, &mut fact);
        }
        let has_changed = fact != self.outputs[node.index()];
        if has_changed {
            self.outputs[node.index()] = fact;
        }
        has_changed
    }
}
