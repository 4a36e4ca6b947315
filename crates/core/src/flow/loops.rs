//! The natural loops of a graph, and how they nest.
//!
//! Inner loops are found first, by walking backward from their latches. Each then counts as its
//! header alone, so the walk of the loop around it does not enter it again.

use super::{BlockId, Dominators, Graph, LoopId};

/// The loops of a [`Graph`].
///
/// A loop has a *header* that dominates all of its blocks, and holds every block on a cycle through
/// the header that the header dominates. Only known edges make loops.
#[derive(Clone, Debug)]
pub struct Loops {
    /// An inner loop comes before the loops around it.
    loops: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
    is_complete: bool,
}

#[derive(Clone, Debug)]
struct Loop {
    header: BlockId,
    parent: Option<LoopId>,
    depth: usize,
}

impl Loops {
    /// Finds the loops of `graph`, which has these `dominators`.
    pub fn new(graph: &Graph, dominators: &Dominators) -> Self {
        let mut loops: Vec<Loop> = Vec::new();
        let mut innermost = vec![None; graph.block_count()];
        // A union-find forest, whose roots are the blocks in no loop and the outermost headers.
        let mut stand_ins: Vec<BlockId> = graph.blocks().collect();
        let mut pending = Vec::new();
        for &header in dominators.preorder().iter().rev() {
            let predecessors = graph.predecessors(header).iter().copied();
            pending.extend(predecessors.filter(|&latch| dominators.dominates(header, latch)));
            if pending.is_empty() {
                continue;
            }
            let id = LoopId::new(loops.len());
            loops.push(Loop { header, parent: None, depth: 1 });
            innermost[header.index()] = Some(id);
            while let Some(block) = pending.pop() {
                let block = find_root(&mut stand_ins, block);
                if block == header || !dominators.is_reachable(block) {
                    continue;
                }
                stand_ins[block.index()] = header;
                match innermost[block.index()] {
                    Some(inner) => loops[inner.index()].parent = Some(id),
                    None => innermost[block.index()] = Some(id),
                }
                pending.extend(graph.predecessors(block));
            }
        }
        for index in (0..loops.len()).rev() {
            if let Some(parent) = loops[index].parent {
                loops[index].depth = loops[parent.index()].depth + 1;
            }
        }
        Self { loops, innermost, is_complete: graph.is_exact() && is_reducible(graph, dominators) }
    }

    /// Every loop, each before the loops within it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = LoopId> + ExactSizeIterator + use<> {
        (0..self.loops.len()).rev().map(LoopId::new)
    }

    /// The only block through which control enters the loop.
    pub fn header(&self, id: LoopId) -> BlockId {
        self.loops[id.index()].header
    }

    /// The loop directly around this one.
    pub fn parent(&self, id: LoopId) -> Option<LoopId> {
        self.loops[id.index()].parent
    }

    /// The smallest loop that holds `block`.
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block.index()]
    }

    /// The number of loops that hold `block`.
    pub fn depth(&self, block: BlockId) -> usize {
        self.innermost(block).map_or(0, |id| self.loops[id.index()].depth)
    }

    /// Whether these loops explain every cycle. They do not if a cycle can be entered at two blocks,
    /// or if the graph has an unknown jump.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}

fn find_root(stand_ins: &mut [BlockId], mut block: BlockId) -> BlockId {
    while stand_ins[block.index()] != block {
        let grandparent = stand_ins[stand_ins[block.index()].index()];
        stand_ins[block.index()] = grandparent;
        block = grandparent;
    }
    block
}

/// Whether every edge that closes a cycle leads to a dominator of its source.
fn is_reducible(graph: &Graph, dominators: &Dominators) -> bool {
    let mut is_passed = vec![false; graph.block_count()];
    graph.reverse_postorder().into_iter().all(|block| {
        is_passed[block.index()] = true;
        let mut successors = graph.successors(block).iter();
        successors.all(|&next| !is_passed[next.index()] || dominators.dominates(next, block))
    })
}
