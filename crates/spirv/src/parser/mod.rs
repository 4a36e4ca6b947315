//! From words to the structs of [`types`](crate::types). [`Assembler`](crate::Assembler) reads text.

pub(crate) mod assembler;
mod header;
mod ids;
mod lexer;
mod operands;
mod reader;

pub use reader::Decode;
#[doc(hidden)]
pub use reader::Reader;

/// The newest format of a lossless listing.
pub(crate) const LOSSLESS_FORMAT: u64 = 1;

/// Starts a comment that gives names their numbers, as in `%main=4`. A listing has one after raw
/// words, because those may be ids, and would go stale if the assembler chose other numbers.
pub(crate) const KEEP_IDS: &str = "; keep-ids:";
