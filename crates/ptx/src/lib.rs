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
mod by_name;
mod edit;
mod error;
#[doc(hidden)]
pub mod extension_v1;
mod form;
#[rustfmt::skip]
mod generated;
mod instruction;
pub mod parser;
#[cfg(feature = "serde")]
mod serial;
mod target;
mod tree;
pub mod unparser;
mod visit;

pub use analysis::{
    Access, Block, CARRY_FLAG, CheckOptions, Definition, Feature, Flow, FlowSite, Needs,
    ParameterLayout, Register, Resources, Scope, check,
};
#[cfg(feature = "fatbin")]
pub use binary::fatbin;
pub use by_name::NamedFields;
pub use edit::{Code, Editor, LinkError, LinkPlace, Site, link};
pub use error::{Error, ErrorKind, Errors};
pub use form::{
    Descriptor, Modifier, ModifierInfo, OperandInfo, OperandMut, OperandRef, PrivateForm,
};
pub use generated::tables::Target;
pub use isaforge_core::{Flags, Role, Span};
pub use parser::{
    MAX_BLOCK_DEPTH, MAX_EXPRESSION_DEPTH, ParseOptions, TokenKind, parse, parse_lenient,
};
pub use target::{Availability, Version};
pub use tree::*;
pub use unparser::{Token, Unparse, format, format_lenient};
pub use visit::{Visit, VisitMut};

/// The instructions: a struct for each form, and an enum for each modifier.
///
/// A form's struct has a public field for each modifier and operand. It is read with
/// [`str::parse`], printed with [`Display`](std::fmt::Display), and converted to and from an
/// [`Instruction`](types::Instruction) with [`From`] and [`TryFrom`].
///
/// ```
/// use isaforge_ptx::types::{Instruction, Prmt, PrmtMode};
///
/// let prmt: Prmt = "prmt.b32 d, a, b, c;".parse()?;
/// let instruction = Instruction::from(prmt.with_mode(PrmtMode::F4e));
/// assert_eq!(Prmt::try_from(instruction)?.to_string(), "prmt.b32.f4e d, a, b, c;");
/// # Ok::<(), isaforge_ptx::Error>(())
/// ```
pub mod types {
    pub use crate::generated::types::*;
}

#[doc(hidden)]
pub use form::sample;
