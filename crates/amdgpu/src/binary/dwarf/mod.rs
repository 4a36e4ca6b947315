//! Line tables and call frames as DWARF, which `gimli` reads and writes.

mod read;
mod write;

pub(crate) use read::read_lines;
pub(crate) use write::{Written, write_frames, write_lines};
