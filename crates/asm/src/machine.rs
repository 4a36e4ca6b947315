//! What an instruction set adds to the assembler.

use isaforge_core::Span;
use isaforge_core::bits::cursor::Cursor;

use crate::assembly::Assembly;
use crate::error::{ErrorKind, Result, StatementError};

/// The name that starts a directive, and where that stands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Directive<'t> {
    /// The name with its dot, in lower case.
    pub name: &'t str,
    /// The name's range in the text of the cursor.
    pub span: Span,
}

impl Directive<'_> {
    /// Creates an error that points at the directive's name.
    pub fn error<K: From<ErrorKind>>(self, message: impl Into<String>) -> StatementError<K> {
        StatementError::new(ErrorKind::Directive, self.span, message)
    }
}

/// The instructions of an assembly language, and any directives of its own.
///
/// Only [`Machine::instruction`] is required. A method that reads a statement leaves the cursor at
/// its end, which is the end of the line or a comment. If it returns an error, the assembler records
/// that and goes on with the next line.
pub trait Machine {
    /// The classes of error. [`ErrorKind`] itself will do if the machine has none of its own.
    type ErrorKind: Copy + PartialEq + From<ErrorKind>;

    /// Reads the instruction at the cursor, and [emits](Assembly::emit) its bytes. Every statement
    /// comes here that is no label, assignment, macro or directive.
    ///
    /// # Errors
    /// If the text is no instruction.
    fn instruction(
        &mut self,
        assembly: &mut Assembly<'_, Self::ErrorKind>,
        cursor: &mut Cursor<'_>,
    ) -> Result<(), Self::ErrorKind>;

    /// Carries out a directive whose name has been read, and returns whether the machine knows it.
    /// The machine is asked before the assembler, so it may replace a directive such as `.long`.
    ///
    /// # Errors
    /// If the directive is the machine's, and is wrong.
    fn directive(
        &mut self,
        _assembly: &mut Assembly<'_, Self::ErrorKind>,
        _directive: Directive<'_>,
        _cursor: &mut Cursor<'_>,
    ) -> Result<bool, Self::ErrorKind> {
        Ok(false)
    }

    /// Returns the names of the machine's directives, to suggest one for a misspelt name.
    fn directive_names(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Defines the label `name`, whose colon has been read. Replace this if labels name something
    /// other than bytes.
    ///
    /// # Errors
    /// If the name is taken.
    fn label(
        &mut self,
        assembly: &mut Assembly<'_, Self::ErrorKind>,
        name: &str,
        span: Span,
    ) -> Result<(), Self::ErrorKind> {
        assembly.define_label(name, span).map(drop)
    }

    /// Returns whether `name = ...` is an instruction that writes a register, and no assignment.
    fn is_register(&self, _name: &str) -> bool {
        false
    }

    /// Tells of a macro that has been defined. It hides an instruction of the same name, which
    /// matters to a machine that reads instructions in [`Machine::line`].
    fn note_macro(&mut self, _name: &str) {}

    /// Gets the first look at each line, before labels, macros and directives are recognised, and
    /// returns whether it has read all of it. If not, the assembler goes on from the cursor, so the
    /// machine may also read just a prefix of its own, such as a brace.
    ///
    /// # Errors
    /// If the line is the machine's, and is wrong.
    #[inline]
    fn line(
        &mut self,
        _assembly: &mut Assembly<'_, Self::ErrorKind>,
        _cursor: &mut Cursor<'_>,
    ) -> Result<bool, Self::ErrorKind> {
        Ok(false)
    }
}
