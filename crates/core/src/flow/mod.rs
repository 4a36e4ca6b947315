//! Control-flow graphs and dataflow, for any instruction set.
//!
//! The engine never sees an instruction. It is told where control goes, through a [`Splitter`], and
//! which registers are touched, through [`Accesses`]. Both name an instruction by its *position*,
//! which is any number that grows through the function, such as an index or a byte offset.
//!
//! ```text
//! b0:  0  sum = 0                  b0
//! b1:  1  sum = sum + count         |
//!      2  count = count - 1        b1 <-+
//!      3  if count != 0 goto 1      |---+
//! b2:  4  return sum               b2
//! ```
//!
//! ```
//! use isaforge_core::flow::*;
//!
//! let mut splitter = Splitter::new(5);
//! splitter.end_block(4, [Destination::Next, Destination::Position(1)]);
//! splitter.end_block(5, [Destination::Exit]);
//! let graph = splitter.finish();
//!
//! let [b0, b1, b2] = [0, 1, 2].map(BlockId::new);
//! assert_eq!(graph.range(b1), 1..4);
//! assert_eq!(graph.successors(b1), [b2, b1]);
//! assert_eq!(graph.predecessors(b1), [b0, b1]);
//!
//! let dominators = Dominators::new(&graph);
//! assert!(dominators.dominates(b1, b2));
//! let loops = Loops::new(&graph, &dominators);
//! assert_eq!((loops.depth(b1), loops.depth(b2)), (1, 0));
//!
//! let [sum, count] = [0, 1].map(RegisterId::new);
//! let mut accesses = Accesses::new(2);
//! accesses.push(0, sum, Access::Write);
//! accesses.push(1, sum, Access::Write);
//! accesses.push(1, sum, Access::Read);
//! accesses.push(1, count, Access::Read);
//! accesses.push(2, count, Access::Write);
//! accesses.push(2, count, Access::Read);
//! accesses.push(3, count, Access::Read);
//! accesses.push(4, sum, Access::Read);
//!
//! let liveness = Liveness::new(&graph, &accesses);
//! assert_eq!(Vec::from_iter(liveness.live_in(b0).iter()), [count]);
//!
//! let definitions = Definitions::new(&graph, &accesses, &dominators, &liveness);
//! assert_eq!(definitions.reaching(1, count), [Definition::Entry, Definition::At(2)]);
//! assert_eq!(definitions.uses(1, sum), [Use::At(1), Use::At(4)]);
//! ```
//!
//! Each analysis is a value of its own that borrows nothing, so it can be stored beside the code,
//! and it is computed anew when the code changes. [`solve`] runs an analysis of your own.
//!
//! What cannot be known is said with [`Destination::Unknown`] and [`Accesses::push_unknown`], and
//! every analysis then assumes the worst. None of them recurses over the graph.

mod accesses;
mod bit_set;
mod definitions;
mod dominators;
mod frontiers;
mod graph;
mod ids;
mod lists;
mod liveness;
mod loops;
mod solver;
mod splitter;

pub use accesses::{Access, Accesses};
pub use bit_set::BitSet;
pub use definitions::{Definition, Definitions, Use};
pub use dominators::Dominators;
pub use graph::Graph;
pub use ids::{BlockId, DenseId, LoopId, RegisterId};
pub use liveness::{LiveCursor, Liveness, Peak};
pub use loops::Loops;
pub use solver::{Analysis, Direction, Solution, solve};
pub use splitter::{Destination, Splitter};
