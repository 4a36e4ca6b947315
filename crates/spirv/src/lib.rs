//! SPIR-V modules: read, reflect, edit, link, build, assemble and disassemble them.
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
//! makes new modules, [`edit`] changes and links them, and [`analysis`] reflects and checks them.
//! [`parse`] and `Display` use the text of `spirv-as` and `spirv-dis`;
//! [`Assembler`] and [`Disassembler`] have their options.

pub mod analysis;
mod binary;
pub mod edit;
mod error;
#[rustfmt::skip]
mod generated;
#[doc(hidden)]
pub mod generated_v1;
pub mod grammar;
mod id_map;
mod literal;
pub mod parser;
pub mod types;
pub mod unparser;
mod visit;

pub use analysis::{Binding, EntryPoint, Needs};
pub use binary::{
    Block, ByteOrder, Function, Header, Instruction, Instructions, Module, Operand, Operands,
    Section, Value, Version,
};
pub use edit::Builder;
pub use error::{Error, ErrorKind, Errors};
pub use grammar::Descriptor;
pub use isaforge_core::{Flags, Role, Span};
pub use literal::{FloatFormat, NumberType};
pub use parser::{Assembler, parse};
pub use types::Id;
pub use unparser::Disassembler;
pub use visit::{Visit, VisitMut};

/// The name under which the generated code of release 0.1.0 calls [`generated_v1`].
#[doc(hidden)]
pub use generated_v1 as __private;
