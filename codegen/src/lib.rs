//! Turns a folder of grammar files into Rust.
//!
//! The folder's `isa.toml` names one of the kinds of grammar. Every kind goes through the same
//! steps: *load* the files, *check* them, resolve them into a *model*, and *emit* code from it.
//!
//! ```no_run
//! let output = isaforge_codegen::generate("grammars/ptx")?;
//! output.write("crates/ptx/src/generated")?;
//! # Ok::<(), isaforge_codegen::Error>(())
//! ```

mod bits;
mod emit;
mod error;
mod load;
mod output;
mod text;
mod words;

use std::path::Path;

#[doc(hidden)]
pub use bits::survey;
pub use error::Error;
pub use output::Output;

use load::{Grammar, Kind, Report};

/// Reads the grammar in `folder` and returns the files that it becomes. Nothing is written.
///
/// # Errors
/// If the folder cannot be read, or with every mistake in the grammar.
pub fn generate(folder: impl AsRef<Path>) -> Result<Output, Error> {
    let grammar = Grammar::read(folder.as_ref())?;
    let mut report = Report::default();
    let output: Option<Output> = grammar.kind(&mut report).and_then(|kind| match kind {
        Kind::Words => words::generate(&grammar, &mut report),
        Kind::Bits => bits::generate(&grammar, &mut report),
        Kind::Text => text::generate(&grammar, &mut report),
    });
    grammar.finish(output, report)
}
