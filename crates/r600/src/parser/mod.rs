//! From text to programs. `docs/r600.md` describes the syntax of a listing.
//!
//! [`Code::parse`] and [`Program::parse`](crate::Program::parse) read a text that stands alone. A
//! [`Parser`] also reads included files and takes symbols from outside. Macros, conditions and
//! symbols are those of `isaforge-asm`.
//!
//! ```
//! use isaforge_r600::{Target, parser::Parser};
//!
//! let text = "
//!     .macro copy channel
//!         MOV R1.\\channel, (BASE + 1)
//!     .endm
//!         ALU work
//!     work: .alu
//!         copy y";
//! let code = Parser::new().target(Target::CAYMAN).define("BASE", 41).parse(text)?;
//! assert!(code.to_string().contains("{ y: MOV R1.y, (42).x }"));
//! # Ok::<(), isaforge_r600::Errors>(())
//! ```

mod draft;
mod statements;

use std::{fmt, io};

use isaforge_asm::{Assembly, Dialect, IncludedFile};
use isaforge_core::{Diagnostic, SourceMap, Span};

pub use isaforge_asm::MAX_EXPANSION;
pub(crate) use statements::names_target;
use statements::{Statements, no_target};

use crate::tables::ISA;
use crate::{Code, Errors, Target};

type Loader<'a> = Box<dyn FnMut(&str) -> io::Result<Vec<u8>> + 'a>;

/// Reads listings with settings. It keeps the warnings and the included files of its last run.
#[derive(Default)]
pub struct Parser<'a> {
    target: Option<Target>,
    one_program: bool,
    symbols: Vec<(String, i64)>,
    loader: Option<Loader<'a>>,
    warnings: Vec<Diagnostic>,
    included: Vec<IncludedFile>,
}

impl fmt::Debug for Parser<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parser").field("target", &self.target).finish_non_exhaustive()
    }
}

impl<'a> Parser<'a> {
    /// Creates a parser that takes its target from the text, and reads no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the GPU. A `.target` in the text must then be of the same generation.
    #[must_use]
    pub fn target(self, target: impl Into<Option<Target>>) -> Self {
        Self { target: target.into(), ..self }
    }

    /// Defines a symbol before the text is read.
    #[must_use]
    pub fn define(mut self, name: &str, value: i64) -> Self {
        self.symbols.push((name.to_owned(), value));
        self
    }

    /// Lets `.include` and `.incbin` work: `read` returns the bytes of the file that they name.
    #[must_use]
    pub fn files(self, read: impl FnMut(&str) -> io::Result<Vec<u8>> + 'a) -> Self {
        Self { loader: Some(Box::new(read)), ..self }
    }

    pub(crate) fn one_program(self) -> Self {
        Self { one_program: true, ..self }
    }

    /// Reads a listing.
    ///
    /// # Errors
    /// With every mistake in the text, up to a hundred.
    pub fn parse(&mut self, text: &str) -> Result<Code, Errors> {
        let mut assembly = Assembly::new(text, Dialect::new(ISA.dialect.comments));
        if let Some(loader) = &mut self.loader {
            assembly = assembly.files(loader);
        }
        for (name, value) in &self.symbols {
            assembly.symbols_mut().set(name, *value);
        }
        let mut statements = Statements::new(self.target, self.one_program);
        assembly.read(&mut statements);
        let code = statements.finish(&mut assembly);
        let output = assembly.finish();
        (self.warnings, self.included) = (output.warnings, output.included);
        output.result?;
        Ok(code.ok_or_else(|| no_target(Span::default()))?)
    }

    /// The warnings of the last call to [`Parser::parse`], such as those of `.warning`.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The last call's `text` and the files that it included, for showing its messages.
    pub fn sources<'s>(&'s self, name: &str, text: &'s str) -> SourceMap<'s> {
        let mut sources = SourceMap::of(name, text);
        for file in &self.included {
            sources.add(&*file.name, &*file.text);
        }
        sources
    }
}
