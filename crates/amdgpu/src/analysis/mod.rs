//! What only reads a code object: its functions and kernels, and the flow of control and of values.
//!
//! [`CodeObject::functions`](crate::CodeObject::functions) and
//! [`CodeObject::kernels`](crate::CodeObject::kernels) are the way in, and [`Function::flow`] gives
//! the graph and the live registers. What one instruction reads and writes is told by
//! [`Instruction`](crate::Instruction) itself.

mod accesses;
pub(crate) mod addresses;
mod checks;
mod control;
mod convention;
mod decoded;
mod flow;
mod function;
mod kernel;
pub(crate) mod mode;
mod occupancy;
mod registers;
mod step;

pub use checks::{Finding, FindingKind};
pub use decoded::Lanes;
pub use flow::{Block, Flow};
pub use function::Function;
pub use kernel::{Allocation, Argument, Kernel};
pub(crate) use registers::file_size;
pub use step::Step;
