//! The engine behind grammars of the kind `bits`: it decodes, prints, parses and encodes
//! instructions that are bit fields, from the static tables that the generator writes.
//!
//! A grammar that uses only the built-in operand kinds gets an [`Instruction`] as it is. One that
//! declares hooks has a hand-written frame, which implements `Hooks` and calls the engine itself.

mod descriptor;
mod error;
mod instruction;
mod reference;
mod word;

#[doc(hidden)]
pub mod cursor;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod expression;
mod parse;
#[doc(hidden)]
pub mod sample;
#[doc(hidden)]
pub mod tables;

pub use crate::{Flags, Role};
pub use descriptor::{Descriptor, FormInfo, InstructionSet, OperandInfo};
pub use error::{DecodeError, ErrorKind, UnknownTarget};
pub use instruction::{Instruction, Instructions};
pub use reference::FieldInfo;
#[doc(hidden)]
pub use word::Bits;
pub use word::Encoded;
