//! From a module to text, and from the structs of [`types`](crate::types) to words.

mod disassembler;
mod line;
mod names;
mod nesting;
mod writer;

pub use disassembler::Disassembler;
pub use writer::Encode;
#[doc(hidden)]
pub use writer::Writer;
