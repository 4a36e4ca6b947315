//! From and to bytes: code objects, and the offload bundles that hold them.
//!
//! [`CodeObject::decode`] reads a relocatable or linked ELF file, and [`CodeObject::encode`] writes
//! one. [`Bundle`] opens what `hipcc` packs. A single instruction has
//! [`decode`](crate::Instruction::decode) and [`encode`](crate::Instruction::encode) of its own.

mod bundle;
pub(crate) mod descriptor;
#[cfg(feature = "dwarf")]
pub(crate) mod dwarf;
pub(crate) mod elf_file;
pub(crate) mod entries;
pub(crate) mod frames;
pub(crate) mod legacy;
pub(crate) mod lines;
pub(crate) mod metadata;
pub(crate) mod note;
mod object;
pub(crate) mod padding;
mod read;
pub(crate) mod relocation;
mod target_id;
mod write;
pub(crate) mod yaml;

pub use bundle::{Bundle, MAX_UNPACKED};
pub use object::CodeObject;
pub(crate) use object::{
    Group, Home, MemoryMap, SECTION_FLAGS, SECTION_TYPES, SHN_AMDGPU_LDS, STT_AMDGPU_HSA_KERNEL,
    Section, Spot, Symbol, VERSION, is_in_family,
};
pub(crate) use relocation::Relocation;
pub use target_id::{TargetId, TargetIdError};
pub(crate) use write::MAX_SECTIONS;
