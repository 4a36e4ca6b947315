//! What the isaforge crates share. Nothing here knows an instruction set.
//!
//! Users meet [`Error`], [`Errors`] and [`Span`] through an ISA crate, and [`SourceMap`] when they
//! show an error with its source. The hidden modules serve generated code and the other isaforge
//! crates, and may change in any release.

pub mod bits;
pub mod flow;

mod diagnostic;
mod effects;
mod error;
#[cfg(feature = "render")]
mod render;
mod source;
mod span;

#[doc(hidden)]
pub mod interner;
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod number;
#[doc(hidden)]
pub mod number_index;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
pub mod sort;
#[doc(hidden)]
pub mod text;

pub use diagnostic::{Diagnostic, Location, Severity};
pub use effects::{Flags, Role};
pub use error::{Error, Errors};
pub use source::{Position, SourceMap};
pub use span::Span;
