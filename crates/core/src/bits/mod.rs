//! The engine behind grammars of the kind `bits`: it decodes, prints, parses and encodes
//! instructions that are bit fields, from the static tables that the generator writes.
//!
//! A grammar that uses only the built-in operand kinds gets an [`Instruction`] as it is, typed by
//! its generated `Opcode` and `Target`. [`Processor`] and [`AnyInstruction`] offer the same as plain
//! values, for code that serves every grammar, even one that is loaded at run time. A grammar that
//! declares hooks has a hand-written frame, which implements `Hooks` and calls the engine itself.

mod any;
mod architecture;
mod descriptor;
mod error;
mod flow;
mod instruction;
mod reference;
mod register;
mod word;

#[doc(hidden)]
pub mod cursor;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod expression;
#[doc(hidden)]
pub mod v1;

pub use crate::{Flags, Role};
pub use any::AnyInstruction;
pub use architecture::{Architecture, OpcodeInfo, Processor};
pub use descriptor::{Descriptor, FormInfo, InstructionSet, OperandInfo};
pub use error::{DecodeError, ErrorKind, UnknownTarget};
pub use flow::Flow;
pub use instruction::{Instruction, Instructions};
pub use reference::FieldInfo;
pub use register::Register;
/// The name under which the first release's generated code knows [`v1`].
#[doc(hidden)]
pub use v1 as tables;
pub use word::Encoded;
#[doc(hidden)]
pub use word::{Bits, Piece};
