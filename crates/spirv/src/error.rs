//! The errors of this crate, which are those of the core with a class of their own.

use isaforge_core::{Diagnostic, Location};

/// One fault, with its place in the text or the binary.
pub type Error = isaforge_core::Error<ErrorKind>;

/// Every fault in a text or a module.
pub type Errors = isaforge_core::Errors<ErrorKind>;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes do not start with SPIR-V's magic number.
    NotSpirv,
    /// The bytes end within the header, a word or an instruction.
    Truncated,
    /// An instruction's word count is zero.
    BadWordCount,
    /// The text is not laid out as instructions.
    Syntax,
    /// The grammar has no such instruction.
    UnknownOpcode,
    /// An operand is missing, left over, or not what its place calls for.
    BadOperand,
    /// An id is zero, past the bound, defined twice or not at all.
    BadId,
    /// The module lacks a capability, an extension or a version that it needs.
    Undeclared,
    /// An instruction, a module, a text or a listing's format is past its limit.
    TooLarge,
    /// An instruction is out of place, or uses an id where that is not defined.
    Structure,
    /// A pass or the linker cannot do what was asked and keep the module's meaning.
    Refused,
}

impl ErrorKind {
    #[cold]
    pub(crate) fn at(self, location: impl Into<Location>, message: impl Into<String>) -> Error {
        Error::new(self, Diagnostic::error(location, message))
    }
}
