//! The contract between generated code and the engine, in its first version.
//!
//! Users commit what `isaforge gen` writes, so that code must compile with every later release.
//! It names only this module, the public items of [`bits`](super), and the hidden methods of
//! [`InstructionSet`](super::InstructionSet). Hence these rules:
//!
//! - A struct that generated code writes as a literal never gains or loses a field.
//! - A struct that a `const fn` builds may gain a field, with a `with_` method that sets it.
//! - An enum may gain a variant.
//! - Any other change needs a `v2` beside this module.
//!
//! `codegen/tests/frozen` holds released output, which the tests compile and run.
//!
//! Targets that no fact of the grammar tells apart form a *class*, and a fact carries the classes
//! that it holds for as a bit set.

mod forms;
mod hazards;
mod isa;
mod operands;
mod rows;

pub use super::{Bits, Flags, Role};
pub use crate::__bits_v1_table as table;
pub use crate::names::NameIndex;
pub use forms::*;
pub use hazards::*;
pub use isa::*;
pub use operands::*;
pub use rows::*;
