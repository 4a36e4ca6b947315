//! PTX inside binary files.

pub mod fatbin;
