//! The assembler of whole files.
//!
//! `assembler` holds the options and starts a run. `machine` hands each statement to the module of
//! its topic, and each of those keeps its own state. After the last statement, `references` fills in
//! what depended on later symbols, and `object` lays out the table of symbols.

mod assembler;
mod code_map;
#[cfg(feature = "dwarf")]
mod debug;
mod frames;
mod functions;
mod instructions;
mod kernels;
mod lines;
mod machine;
mod notes;
mod object;
mod patterns;
mod references;
mod sections;
mod statement;
mod symbols;
mod target;

pub use assembler::{Assembler, assemble_raw, parse_object};
pub use code_map::{CodeMap, SourceLine};
