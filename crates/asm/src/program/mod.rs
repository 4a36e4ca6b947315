//! Whole programs for any `bits` grammar that has no hooks.
//!
//! [`assemble`] turns a text with labels, data and macros into bare bytes, and [`disassemble`] turns
//! any bytes into a listing that assembles to the same bytes. Both take a generated `Target`, or a
//! [`Processor`](isaforge_core::bits::Processor) of a grammar that was loaded at run time.
//!
//! A program starts at address 0. Where an operand is `relative`, a plain number is the distance
//! itself, as the listing of a single instruction shows it, and a label is the place to go to.

mod assembler;
mod listing;

pub use assembler::{Assembler, assemble};
pub use listing::disassemble;
