//! The errors of this crate, which are the core's errors with a kind of PTX's own.

use isaforge_core::{Diagnostic, Location};

/// One fault in a PTX text or tree.
pub type Error = isaforge_core::Error<ErrorKind>;

/// Every fault in a PTX text or tree.
pub type Errors = isaforge_core::Errors<ErrorKind>;

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A token cannot stand where it does.
    Syntax,
    /// A number is malformed or too large, or a constant expression has no value.
    Constant,
    /// No instruction has this name.
    UnknownInstruction,
    /// No directive has this name.
    UnknownDirective,
    /// No form of the instruction has these modifiers.
    Modifiers,
    /// No form of the instruction has these operands.
    Operands,
    /// The input is past a limit of size or nesting.
    Limit,
    /// A name is not declared, or is declared twice.
    Name,
    /// An operand's declared type does not fit its instruction.
    Type,
    /// The version or the target lacks a feature.
    Unavailable,
    /// An instruction was converted to the struct of another form.
    Form,
    /// A declaration or a directive is not allowed where it stands, or contradicts another.
    Declaration,
    /// A call does not agree with what it calls.
    Call,
    /// Modules cannot be linked, or an edit cannot keep a module's meaning.
    Edit,
}

impl ErrorKind {
    #[cold]
    pub(crate) fn at(self, location: impl Into<Location>, message: impl Into<String>) -> Error {
        self.of(Diagnostic::error(location, message))
    }

    pub(crate) fn of(self, diagnostic: Diagnostic) -> Error {
        Error::new(self, diagnostic)
    }
}

/// `error`, at another place.
pub(crate) fn moved(error: &Error, location: impl Into<Location>) -> Error {
    let mut diagnostic = error.diagnostic().clone();
    diagnostic.location = location.into();
    error.kind().of(diagnostic)
}

/// Joins `items` for a message, as in "a, b or c". A long list is cut short.
pub(crate) fn one_of(items: impl IntoIterator<Item = String>) -> String {
    const MOST: usize = 16;
    let mut items: Vec<_> = items.into_iter().collect();
    if items.len() > MOST {
        let others = items.split_off(MOST / 2).len();
        items.push(format!("{others} others"));
    }
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} or {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
