//! A code object as a listing that assembles back, also after an edit.
//!
//! `references` first finds what each section's bytes point at, and `names` gives those places
//! their symbols and labels. A `walk` then goes through each section from its start to its end,
//! and `contents` has `code` and `data` write what lies between its `marks`.

mod code;
mod comments;
mod contents;
mod data;
mod deferred;
mod disassembler;
mod headers;
mod insertion;
mod listing;
mod marks;
mod names;
mod references;
mod sieve;
mod text;
mod walk;

pub use disassembler::{Disassembler, unparse_object};
pub(crate) use disassembler::{EditedListing, edited_listing};
pub(crate) use insertion::{Insertion, Slot};
