//! AMD GPU instructions from gfx6 to gfx12, in LLVM's syntax and without LLVM.
//!
//! ```
//! use isaforge_amdgpu::{Instruction, Target};
//! let target: Target = "gfx600".parse()?;
//! let add = Instruction::parse(target, "ds_add_u32 v2, v4 offset:16")?;
//! assert_eq!(add.encode()[..], [0x10, 0, 0, 0xd8, 2, 4, 0, 0]);
//! assert_eq!(Instruction::decode(target, &add.encode())?.to_string(), "ds_add_u32 v2, v4 offset:16");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An [`Instruction`] is small and `Copy`, and decoding allocates nothing:
//!
//! ```
//! use isaforge_amdgpu::{Instruction, RegisterFile, Target, Value};
//! let code = isaforge_amdgpu::assemble_raw(Target::GFX1100, "v_add_f32 v7, v1, v2\ns_endpgm")?;
//! let mut highest = 0;
//! for decoded in Instruction::decode_all(Target::GFX1100, &code) {
//!     let (_offset, instruction) = decoded?;
//!     for operand in instruction.operands() {
//!         if let Value::Registers(it) = operand.value && it.file == RegisterFile::Vector {
//!             highest = highest.max(it.first + it.count - 1);
//!         }
//!     }
//! }
//! assert_eq!(highest, 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(not(feature = "elf"), allow(dead_code, reason = "symbols serve whole files only"))]

#[cfg(feature = "elf")]
pub mod analysis;
#[cfg(feature = "elf")]
pub mod binary;
#[cfg(feature = "elf")]
pub mod edit;
mod error;
#[rustfmt::skip]
mod generated;
mod instruction;
pub mod parser;
mod syntax;
mod target;
pub mod unparser;

#[doc(hidden)]
pub use generated::tables;
pub use generated::types;
pub use isaforge_core::Span;
pub use isaforge_core::bits::{
    Encoded, FieldInfo, Flags, FormInfo, OperandInfo, Role, UnknownTarget,
};
pub use types::{Format, Opcode, Target};

#[cfg(feature = "elf")]
pub use analysis::{Argument, Block, Finding, FindingKind, Flow, Function, Kernel, Lanes};
#[cfg(feature = "elf")]
pub use binary::{Bundle, CodeObject, MAX_UNPACKED, TargetId};
#[cfg(feature = "elf")]
pub use edit::{Editor, Linker};
pub use error::{DecodeError, Error, ErrorKind, Errors};
pub use instruction::effects::{AddressSpace, Register};
pub use instruction::operand::{Modifier, Operand, RegisterFile, Registers, Value};
pub use instruction::typed::{Constant, DataType, Delay, Dpp, HardwareRegister, Wait};
pub use instruction::visit::{Visit, VisitMut};
pub use instruction::{Instruction, Instructions};
#[cfg(feature = "elf")]
pub use parser::{Assembler, assemble_raw};
#[doc(hidden)]
pub use syntax::describe_hooked;
pub use target::WaveSize;
#[cfg(feature = "elf")]
pub use unparser::Disassembler;
pub use unparser::{disassemble_one, disassemble_raw};

/// The facts about one opcode.
pub type Descriptor = isaforge_core::bits::Descriptor<types::Isa>;

/// How deep macros, repetitions and included files may nest.
#[cfg(feature = "elf")]
pub const MAX_NESTING: usize = isaforge_asm::MAX_NESTING;

/// How many bytes of text all macros, repetitions and included files together may add.
#[cfg(feature = "elf")]
pub const MAX_EXPANSION: u64 = isaforge_asm::MAX_EXPANSION;

/// How many bytes `.fill`, `.zero`, alignment and their like together may add.
#[cfg(feature = "elf")]
pub const MAX_FILL: u64 = isaforge_asm::MAX_FILL;
