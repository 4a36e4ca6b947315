//! Turns a folder of grammar files into Rust.
//!
//! The folder's `isa.toml` names one of the kinds of grammar. Every kind goes through the same
//! steps: *load* the files, *check* them, resolve them into a *model*, and *emit* code from it.
//!
//! A build script calls [`build`]:
//!
//! ```no_run
//! fn main() -> Result<(), isaforge_codegen::Error> {
//!     isaforge_codegen::build("grammar")
//! }
//! ```
//!
//! The crate then has `include!(concat!(env!("OUT_DIR"), "/grammar/mod.rs"));`. To commit the code
//! instead, write what [`generate`] gives, or run `isaforge gen`. [`load()`] uses a `bits` grammar
//! with no code at all.

mod bits;
mod emit;
mod error;
mod json;
#[cfg(feature = "schema")]
mod json_schema;
mod load;
mod output;
mod report;
mod spanned;
mod text;
mod words;

use std::io;
use std::path::{Path, PathBuf};

use isaforge_core::bits::Architecture;

#[doc(hidden)]
pub use bits::survey;
pub use error::Error;
#[cfg(feature = "schema")]
#[doc(hidden)]
pub use json_schema::schemas;
pub use output::Output;
pub use report::Messages;

use load::{Grammar, Kind, Report};

/// Reads the grammar in `folder` and returns the files that it becomes. Nothing is written.
///
/// # Errors
/// If the folder cannot be read, or with every mistake in the grammar.
pub fn generate(folder: impl AsRef<Path>) -> Result<Output, Error> {
    let mut grammar = Grammar::read(folder.as_ref())?;
    let mut report = Report::default();
    let output: Option<Output> = grammar.kind(&report).and_then(|kind| match kind {
        Kind::Words => words::generate(&grammar, &mut report),
        Kind::Bits => bits::generate(&grammar, &report),
        Kind::Text => text::generate(&mut grammar, &report),
    });
    grammar.finish(output, report).map(|(output, warnings)| output.with_warnings(warnings))
}

/// A `bits` grammar that was read at run time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The instruction set, which does all that its generated code would.
    pub architecture: Architecture,
    /// What is doubtful in the grammar.
    pub warnings: Messages,
}

/// Reads the `bits` grammar in `folder` into the engine, with nothing to compile.
///
/// The tables stay in memory until the program ends, as those of generated code do.
///
/// # Errors
/// As for [`generate`], and if the grammar is of another kind or needs hand-written hooks.
pub fn load(folder: impl AsRef<Path>) -> Result<Loaded, Error> {
    let grammar = Grammar::read(folder.as_ref())?;
    let report = Report::default();
    let architecture = grammar.kind(&report).and_then(|kind| match kind {
        Kind::Bits => bits::load(&grammar, &report),
        Kind::Words | Kind::Text => {
            let message = "only a grammar of the kind `bits` can be used without compiling it";
            report.fail(grammar.manifest.span(0..0), message)
        }
    });
    let (architecture, warnings) = grammar.finish(architecture, report)?;
    Ok(Loaded { architecture, warnings })
}

/// For a build script: writes the code for the grammar in `folder` to a folder of the same name
/// under `OUT_DIR`, and tells Cargo to run the script again when the grammar changes.
///
/// # Errors
/// As for [`generate`], or if the code cannot be written. Return it from `main`, and Cargo shows it.
pub fn build(folder: impl AsRef<Path>) -> Result<(), Error> {
    let folder = folder.as_ref();
    println!("cargo::rerun-if-changed={}", folder.display());
    let no_script =
        || Error::io(Path::new("OUT_DIR"), io::Error::other("only a build script has it"));
    let out = PathBuf::from(std::env::var_os("OUT_DIR").ok_or_else(no_script)?);
    let output = generate(folder)?;
    for line in output.warnings().to_string().lines() {
        println!("cargo::warning={line}");
    }
    output.write(out.join(folder.file_name().unwrap_or_default())).map(drop)
}
