//! The types of `isaforge-asm`, with this crate's classes of error.

use isaforge_asm::StatementError;
use isaforge_core::Span;

use crate::ErrorKind;

pub(super) type Assembly<'a> = isaforge_asm::Assembly<'a, ErrorKind>;

/// The result of reading a statement, or a part of one.
pub(super) type Result<T = ()> = isaforge_asm::Result<T, ErrorKind>;

impl From<isaforge_asm::ErrorKind> for ErrorKind {
    fn from(kind: isaforge_asm::ErrorKind) -> Self {
        match kind {
            isaforge_asm::ErrorKind::Symbol => Self::Symbol,
            isaforge_asm::ErrorKind::Limit => Self::Limit,
            isaforge_asm::ErrorKind::Instruction => Self::BadOperand,
            _ => Self::Directive,
        }
    }
}

pub(super) fn error(
    kind: ErrorKind,
    span: Span,
    message: impl Into<String>,
) -> StatementError<ErrorKind> {
    StatementError::new(kind, span, message)
}

pub(super) fn defined_twice(name: &str, span: Span) -> StatementError<ErrorKind> {
    error(ErrorKind::Symbol, span, format!("`{}` is already defined", name.escape_debug()))
}
