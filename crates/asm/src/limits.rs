//! The limits that keep a short text from taking much time or memory.
//!
//! Plain text costs in proportion to its length. Only expansions and fills can multiply it, so
//! those are what is limited.

/// How deep macros, repetitions and included files may nest.
pub const MAX_NESTING: usize = 300;

/// How many bytes of text all macros, repetitions and included files together may add.
pub const MAX_EXPANSION: u64 = 128 << 20;

/// How many bytes `.fill`, `.zero`, alignment and the data in macros and repetitions may add.
pub const MAX_FILL: u64 = 256 << 20;

/// How many symbols, unfinished expressions and references to symbols a run may keep until its
/// end. Every eight bytes of source files allow one more.
pub const MAX_RECORDS: usize = 3_000_000;

pub(crate) const SOURCE_BYTES_PER_RECORD: usize = 8;

/// So many errors within expansions end the run, since each of them may repeat without bound.
pub(crate) const MAX_NESTED_ERRORS: usize = 100;

/// The size of the largest section that holds only zeros, which takes no memory here.
pub(crate) const MAX_RESERVED: u64 = 1 << 60;

/// What an expansion and each of its arguments count as beyond their text, so that empty ones are
/// limited too.
pub(crate) const EXPANSION_OVERHEAD: usize = 16;
