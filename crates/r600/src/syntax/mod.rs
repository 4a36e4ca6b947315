//! The text of operands and literals, which both the parser and the unparser need.

pub(crate) mod literals;
mod operands;
mod registers;

pub(crate) use operands::{Label, Operands};
pub(crate) use registers::parse_channel;

/// The letters of the channels, and then those of a swizzle's other selects.
pub(crate) const SELECTS: &[u8; 8] = b"xyzw01?_";
