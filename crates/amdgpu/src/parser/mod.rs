//! From text: one instruction, or a whole file in the syntax of `llvm-mc`.
//!
//! ```
//! use isaforge_amdgpu::{Target, parser};
//! let add = parser::parse_instruction(Target::GFX900, "v_add_f32 v0, v1, v2")?;
//! assert_eq!(add.size(), 4);
//! # Ok::<(), isaforge_amdgpu::Error>(())
//! ```
//!
//! With the feature `elf`, `Assembler` reads whole files. Labels, expressions, macros, conditions
//! and data come from the crate `isaforge-asm`. This module adds instructions, ELF's sections and
//! symbols, kernel descriptors, metadata and line tables. The text is read once, and what depends
//! on a later symbol is filled in at the end, or becomes a relocation.

#[cfg(feature = "elf")]
mod file;

#[cfg(feature = "elf")]
pub use file::{Assembler, CodeMap, SourceLine, assemble_raw, parse_object};

use crate::{Error, Instruction, Target};

/// Reads the text of one instruction, whose expressions must be constant.
///
/// # Errors
/// If the target has no such instruction, or cannot encode its operands.
pub fn parse_instruction(target: Target, text: &str) -> Result<Instruction, Error> {
    Instruction::parse(target, text)
}
