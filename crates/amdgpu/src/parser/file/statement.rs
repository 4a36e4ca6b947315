//! What the modules that read directives share: the types of `isaforge-asm` with this crate's kinds
//! of error, and a few small helpers.

use isaforge_asm::{Cursor, Directive, StatementError};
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

/// Reads an expression whose value is known by now, and fits 32 bits without a sign.
pub(super) fn read_u32(assembly: &mut Assembly<'_>, cursor: &mut Cursor<'_>) -> Result<u32> {
    Ok(assembly.bounded(cursor, 0, u32::MAX.into())? as u32)
}

/// Gives only the first warning about a topic, since a compiler repeats its directives for every
/// function.
#[derive(Default)]
pub(super) struct FirstWarning {
    is_given: bool,
}

impl FirstWarning {
    pub(super) fn give(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
        message: &str,
    ) {
        if !self.is_given {
            self.is_given = true;
            assembly.warn(directive.span, message);
        }
    }
}
