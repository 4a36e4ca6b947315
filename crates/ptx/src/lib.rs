//! Parses, checks, edits and prints NVIDIA PTX, up to ISA 9.5.
//!
//! [`parse`] gives a [`Module`], whose instructions are the structs of [`types`]. It prints with
//! [`Display`](std::fmt::Display), comments included.
//!
//! ```
//! # let source = String::from(".version 9.0 .target sm_90
//! # .entry k() { .reg .b32 %r<4>; prmt.b32 %r0, %r1, %r2, %r3; }");
//! use isaforge_ptx::types::{Instruction, PrmtMode};
//! let mut module = isaforge_ptx::parse(&source)?;
//! for instruction in module.instructions_mut() {
//!     if let Instruction::Prmt(prmt) = instruction {
//!         prmt.mode = Some(PrmtMode::Rc16);
//!     }
//! }
//! println!("{module}");
//! # assert!(module.to_string().contains("prmt.b32.rc16 %r0, %r1, %r2, %r3;"));
//! # Ok::<(), isaforge_ptx::Errors>(())
//! ```

mod analysis;
#[cfg(feature = "fatbin")]
mod binary;
mod edit;
mod error;
mod form;
#[rustfmt::skip]
mod generated;
mod instruction;
mod lexer;
mod parse;
mod print;
#[cfg(feature = "serde")]
mod serial;
mod target;
mod tree;
mod visit;

pub use analysis::{
    Access, Block, CARRY_FLAG, Definition, Feature, Needs, ParameterLayout, Scope, check,
};
#[cfg(feature = "fatbin")]
pub use binary::fatbin;
pub use edit::Site;
pub use error::{Error, ErrorKind, Errors};
pub use form::{Descriptor, Modifier, ModifierInfo, OperandInfo, OperandMut, OperandRef};
pub use generated::tables::Target;
pub use generated::types;
pub use isaforge_core::{Flags, Role, Span};
pub use lexer::TokenKind;
pub use parse::{MAX_BLOCK_DEPTH, MAX_EXPRESSION_DEPTH, parse, parse_lenient};
pub use print::{Token, Unparse, format, format_lenient};
pub use target::{Availability, Version};
pub use tree::*;
pub use visit::{Visit, VisitMut};

#[doc(hidden)]
pub use form::sample;
