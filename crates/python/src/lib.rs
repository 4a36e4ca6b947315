//! The native part of the Python package `isaforge`. `docs/python.md` is its guide.
//!
//! There is one native class for the instructions of each ISA. The classes of single instructions,
//! such as `isaforge.ptx.Prmt`, are made in Python when they are first named, from the [`catalog`]
//! that also gives their stubs. So a new instruction needs no code here.

pub mod catalog;
pub mod stubs;

/// Declares modules that need Python.
macro_rules! with_bindings {
    ($($name:ident),*) => {$(
        #[cfg(feature = "bindings")]
        mod $name;
    )*};
}

with_bindings!(amdgpu, commands, convert, error, extension, flow, grammar, ptx, r600, spirv);
