//! Cuts a function into basic blocks.

use super::graph::{BlockEnd, Edge};
use super::{BlockId, Graph};

/// Where control may go from the end of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Destination {
    /// It falls through to the next instruction. After the last one, it leaves the function.
    Next,
    /// It jumps to this position. A position past the function's last leaves the function.
    Position(usize),
    /// It returns, or ends the program.
    Exit,
    /// It goes where the code does not tell: to the start of any block, or out of the function.
    Unknown,
}

/// Collects the labels and branches of one function, in any order, and makes its [`Graph`].
///
/// A block starts at position 0, at each label, at each branch's target, and after each branch.
/// One that ends only because the next one starts falls through.
#[derive(Clone, Debug)]
pub struct Splitter {
    length: usize,
    starts: Vec<usize>,
    branches: Vec<Branch>,
}

/// One way out of the block that ends before `end`.
#[derive(Clone, Copy, Debug)]
struct Branch {
    end: usize,
    /// `None` only records that the block does not fall through by default.
    destination: Option<Destination>,
}

impl Splitter {
    /// Creates a splitter for a function whose instructions have the positions `0..length`.
    pub fn new(length: usize) -> Self {
        Self { length, starts: vec![0], branches: Vec::new() }
    }

    /// Starts a block at `position`, as a label does, whether or not a branch leads there.
    pub fn start_block(&mut self, position: usize) {
        self.starts.push(position);
    }

    /// Ends a block with a branch. `end` is the position *after* the branch, and `destinations` are
    /// all the places where control may go on. With none, it never goes on.
    ///
    /// # Panics
    /// If `end` is 0 or lies past the function's length.
    pub fn end_block(&mut self, end: usize, destinations: impl IntoIterator<Item = Destination>) {
        assert!((1..=self.length).contains(&end), "a block ends within its function");
        self.starts.push(end);
        self.branches.push(Branch { end, destination: None });
        for destination in destinations {
            if let Destination::Position(target) = destination {
                self.starts.push(target);
            }
            self.branches.push(Branch { end, destination: Some(destination) });
        }
    }

    /// Makes the graph.
    pub fn finish(self) -> Graph {
        let Self { length, starts: mut bounds, mut branches } = self;
        bounds.retain(|&start| start < length);
        bounds.sort();
        bounds.dedup();
        let block_count = bounds.len();
        bounds.push(length);
        // A stable sort, because successors keep the order of their destinations.
        branches.sort_by_key(|branch| branch.end);
        let mut branches = branches.chunk_by(|a, b| a.end == b.end).peekable();

        let mut ends = vec![BlockEnd::default(); block_count];
        let mut edges = Vec::new();
        // The latest block with an edge to each block, so that no edge is made twice.
        let mut latest_source = vec![None; block_count];
        for (index, block_end) in ends.iter_mut().enumerate() {
            let from = BlockId::new(index);
            let end = bounds[index + 1];
            let by_default = [Branch { end, destination: Some(Destination::Next) }];
            let own = branches.next_if(|own| own[0].end == end).unwrap_or(&by_default);
            for destination in own.iter().filter_map(|branch| branch.destination) {
                let target = match destination {
                    Destination::Next => index + 1,
                    Destination::Position(position) => bounds.partition_point(|&at| at < position),
                    Destination::Exit | Destination::Unknown => block_count,
                };
                block_end.is_unknown |= destination == Destination::Unknown;
                if target >= block_count {
                    block_end.is_exit = true;
                    continue;
                }
                block_end.falls_through |= destination == Destination::Next;
                if latest_source[target].replace(from) != Some(from) {
                    edges.push(Edge { from, to: BlockId::new(target) });
                }
            }
        }
        Graph::new(bounds, ends, edges)
    }
}
