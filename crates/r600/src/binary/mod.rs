//! From bytes to programs, and back.

pub(crate) mod decode;
pub(crate) mod elf;
pub(crate) mod layout;
