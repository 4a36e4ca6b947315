//! The native part of the Python package `isaforge`. `docs/python.md` is its guide.
//!
//! There is one native class for the instructions of each ISA. The classes of single instructions,
//! such as `isaforge.ptx.Prmt`, are made in Python when they are first named, from the [`catalog`]
//! that also gives their stubs. So a new instruction needs no code here.

pub mod catalog;
pub mod stubs;

// These need Python. A macro could declare them, but rustfmt would then not find their files.
#[cfg(feature = "bindings")]
mod amdgpu;
#[cfg(feature = "bindings")]
mod commands;
#[cfg(feature = "bindings")]
mod convert;
#[cfg(feature = "bindings")]
mod error;
#[cfg(feature = "bindings")]
mod extension;
#[cfg(feature = "bindings")]
mod flow;
#[cfg(feature = "bindings")]
mod grammar;
#[cfg(feature = "bindings")]
mod ptx;
#[cfg(feature = "bindings")]
mod r600;
#[cfg(feature = "bindings")]
mod spirv;
