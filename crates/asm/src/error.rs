//! Why a statement was not carried out.

use isaforge_core::bits::cursor::SyntaxError;
use isaforge_core::{Diagnostic, Error, Span};

/// The class of an error. A [`Machine`](crate::Machine) may have classes of its own, which these
/// convert to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A directive is unknown, or a statement is malformed.
    Directive,
    /// A symbol is undefined or defined twice, or its value does not fit where it is used.
    Symbol,
    /// The text is past a limit of size or nesting. Such an error ends the run.
    Limit,
    /// The machine refused an instruction. This crate never reports it by itself.
    Instruction,
}

/// The result of reading a statement, or a part of one. `K` is the machine's class of error.
pub type Result<T, K = ErrorKind> = std::result::Result<T, StatementError<K>>;

/// An error in the statement that is being read.
///
/// Its span counts within the text of the cursor, which may be the expansion of a macro. The
/// assembler moves it to the right line of the right file, and goes on with the next statement.
#[derive(Debug)]
pub struct StatementError<K = ErrorKind> {
    /// Every statement returns a `Result` of this, which the box keeps as small as a register.
    cause: Box<Cause<K>>,
}

#[derive(Debug)]
enum Cause<K> {
    /// The message quotes the text, so it is only written once the text is at hand.
    Syntax(SyntaxError),
    Described(Error<K>),
}

impl<K> StatementError<K> {
    /// Creates an error of the class `kind` at `span`.
    #[cold]
    pub fn new(kind: impl Into<K>, span: Span, message: impl Into<String>) -> Self {
        Error::new(kind.into(), Diagnostic::error(span, message)).into()
    }
}

impl<K: Copy + From<ErrorKind>> StatementError<K> {
    /// The finished error, where `text` is what the cursor read.
    pub(crate) fn describe(self, text: &str) -> Error<K> {
        match *self.cause {
            Cause::Syntax(fault) => Error::new(ErrorKind::Directive.into(), fault.diagnostic(text)),
            Cause::Described(error) => error,
        }
    }
}

impl<K> From<SyntaxError> for StatementError<K> {
    #[cold]
    fn from(fault: SyntaxError) -> Self {
        Self { cause: Box::new(Cause::Syntax(fault)) }
    }
}

impl<K> From<Error<K>> for StatementError<K> {
    #[cold]
    fn from(error: Error<K>) -> Self {
        Self { cause: Box::new(Cause::Described(error)) }
    }
}
