//! SPIR-V modules: read, query, change, build, assemble and disassemble them, and lose nothing.
//!
//! ```
//! # let bytes = isaforge_spirv::parse("OpDecorate %x Binding 2")?.encode();
//! use isaforge_spirv::{Module, types::OpDecorate};
//! let module = Module::decode(&bytes)?;
//! for decorate in module.all::<OpDecorate>() {
//!     println!("{:?}: {:?}", decorate.target, decorate.decoration);
//! }
//! assert_eq!(module.encode(), bytes);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Module`] holds its words as they came, so that what the grammar does not list survives.
//! The structs of [`types`] are read from those words and written to them on demand, and
//! [`Instruction::operands`] reads any instruction by the tables of [`grammar`]. A [`Builder`]
//! makes new modules. [`parse`] and `Display` use the text of `spirv-as` and `spirv-dis`;
//! [`Assembler`] and [`Disassembler`] have their options.

mod builder;
mod check;
mod error;
#[rustfmt::skip]
mod generated;
pub mod grammar;
mod id_map;
mod literal;
mod module;
mod needs;
pub mod parser;
mod reflect;
pub mod types;
pub mod unparser;
mod visit;

pub use builder::Builder;
pub use error::{Error, ErrorKind, Errors};
pub use grammar::Descriptor;
pub use isaforge_core::{Flags, Role, Span};
pub use literal::{FloatFormat, NumberType};
pub use module::{
    Block, ByteOrder, Function, Header, Instruction, Instructions, Module, Operand, Operands,
    Section, Value, Version,
};
pub use needs::Needs;
pub use parser::assembler::Assembler;
pub use reflect::{Binding, EntryPoint};
pub use types::Id;
pub use unparser::disassembler::Disassembler;
pub use visit::{Visit, VisitMut};

/// Assembles `text` as `spirv-as` does.
///
/// # Errors
/// With every fault in the text.
pub fn parse(text: &str) -> Result<Module, Errors> {
    Assembler::new().parse(text)
}

/// What generated code uses. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub mod tables {
        pub use crate::grammar::construct::*;
        pub use crate::grammar::{Category, Descriptor, InstructionSet, KindInfo};
        pub use crate::{FloatFormat, Section, Version};

        pub mod kinds {
            pub use crate::generated::tables::core::*;
        }
    }

    pub mod types {
        pub use crate::grammar::{InstructionSet, KindInfo};
        pub use crate::types::*;

        pub fn mask_of(bits: &[(bool, u32)]) -> u32 {
            bits.iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum()
        }
    }
}
