//! Listings. `docs/r600.md` describes their syntax.

mod assembler;
mod draft;
mod listing;
mod literals;
mod operands;

pub(crate) use assembler::{names_target, parse};
pub(crate) use operands::Operands;

/// The letters of the channels, and then those of a swizzle's other selects.
const SELECTS: &[u8; 8] = b"xyzw01?_";
