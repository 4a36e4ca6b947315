//! Metadata as text: the YAML between `.amdgpu_metadata` and its end, read as LLVM reads it.
//!
//! LLVM sorts keys, and gives a scalar its type by its spelling alone, so quotes do not keep `'1'` a
//! string and only the tag `!str` does.

mod parse;
mod print;
mod source;

pub(crate) use parse::parse;
pub(crate) use print::print;
pub(crate) use source::Source;
