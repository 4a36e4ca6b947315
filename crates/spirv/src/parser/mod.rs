//! From text to a [`Module`], and from words to the structs of [`types`](crate::types).
//!
//! [`parse`] reads the text of `spirv-as`, and [`Assembler`] has that tool's options. [`Decode`]
//! reads one instruction or operand from its words.
//!
//! ```
//! use isaforge_spirv::parser::{self, Decode};
//! use isaforge_spirv::types::{Decoration, OpDecorate};
//! let module = parser::parse("OpDecorate %x Binding 2")?;
//! let operands = &module.instruction(0).unwrap().words()[1..];
//! assert_eq!(OpDecorate::from_words(operands).unwrap().decoration, Decoration::Binding(2));
//! # Ok::<(), isaforge_spirv::Errors>(())
//! ```

mod assembler;
mod header;
mod ids;
mod lexer;
mod operands;
mod plain;
mod streaming;
#[rustfmt::skip]
#[allow(clippy::all, unused, reason = "logos wrote it")]
#[path = "../generated/tokens.rs"]
mod tokens;

pub use assembler::Assembler;

pub use crate::binary::reader::Decode;
#[doc(hidden)]
pub use crate::binary::reader::Reader;

use crate::{Errors, Module};

/// Assembles `text` as `spirv-as` does.
///
/// # Errors
/// With every fault in the text.
pub fn parse(text: &str) -> Result<Module, Errors> {
    Assembler::new().parse(text)
}

/// The newest format of a lossless listing.
pub(crate) const LOSSLESS_FORMAT: u64 = 1;

/// Starts a comment that gives names their numbers, as in `%main=4`. A listing has one after raw
/// words, because those may be ids, and would go stale if the assembler chose other numbers.
pub(crate) const KEEP_IDS: &str = "; keep-ids:";
