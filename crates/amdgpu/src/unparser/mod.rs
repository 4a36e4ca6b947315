//! To text: one instruction, bare code, or a whole code object as a listing that assembles back.
//!
//! ```
//! use isaforge_amdgpu::{Instruction, Target, unparser};
//! let end = Instruction::decode(Target::GFX900, &[0, 0, 0x81, 0xbf])?;
//! assert_eq!(unparser::unparse_instruction(&end), "s_endpgm");
//! # Ok::<(), isaforge_amdgpu::DecodeError>(())
//! ```
//!
//! With the feature `elf`, `Disassembler` writes the listing of a code object.

pub(crate) mod bare;
#[cfg(feature = "elf")]
mod file;

pub use bare::{disassemble_one, disassemble_raw};
#[cfg(feature = "elf")]
pub use file::{Disassembler, unparse_object};
#[cfg(feature = "elf")]
pub(crate) use file::{EditedListing, Insertion, Slot, edited_listing};

use crate::Instruction;

/// Returns the text of `instruction`, as LLVM prints it.
pub fn unparse_instruction(instruction: &Instruction) -> String {
    instruction.to_string()
}
