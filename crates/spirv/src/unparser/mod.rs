//! From the structs of [`types`](crate::types) to words. [`Disassembler`](crate::Disassembler)
//! writes text.

pub(crate) mod disassembler;
mod line;
mod names;
mod nesting;
mod writer;

pub use writer::Encode;
#[doc(hidden)]
pub use writer::Writer;
