//! What only reads a program: effects, places, blocks and dataflow.

mod access;
mod blocks;
mod flow;
mod placed;

pub use access::Storage;
pub use blocks::Block;
pub use flow::{Flow, Step};
pub use placed::Placed;
