//! The errors of reading and encoding programs.

use isaforge_core::{Diagnostic, Location, bits};

/// One fault, with its place in the text or the binary.
pub type Error = isaforge_core::Error<ErrorKind>;

/// Every fault in a text.
pub type Errors = isaforge_core::Errors<ErrorKind>;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes end within an instruction.
    Truncated,
    /// The mnemonic names no instruction.
    UnknownOpcode,
    /// The instruction or the text is for another target.
    WrongTarget,
    /// An operand is not one that the instruction takes.
    BadOperand,
    /// The text is not laid out as a program.
    Syntax,
    /// A label or a [`Link`](crate::Link) leads nowhere, or to the wrong sort of thing.
    BadLink,
    /// A clause does not lie within its program.
    ClauseOutside,
    /// A clause shares bytes with another, or with the control-flow instructions.
    Overlap,
    /// A fetch clause or a program does not start where the hardware needs it.
    Misaligned,
    /// A clause ends within an ALU group or its literals.
    CutGroup,
    /// The instructions or the literals of an ALU group do not go together.
    BadGroup,
    /// A clause is empty, or holds an instruction of another sort.
    BadClause,
    /// A clause, an address or a text is past its limit.
    TooLarge,
    /// The file is no ELF object for these GPUs, or is damaged.
    BadObject,
}

impl ErrorKind {
    #[cold]
    pub(crate) fn at(self, location: impl Into<Location>, message: impl Into<String>) -> Error {
        Error::new(self, Diagnostic::error(location, message))
    }
}

impl From<bits::ErrorKind> for ErrorKind {
    fn from(kind: bits::ErrorKind) -> Self {
        match kind {
            bits::ErrorKind::Truncated => Self::Truncated,
            bits::ErrorKind::UnknownOpcode => Self::UnknownOpcode,
            bits::ErrorKind::WrongTarget => Self::WrongTarget,
            _ => Self::BadOperand,
        }
    }
}

impl From<isaforge_asm::ErrorKind> for ErrorKind {
    fn from(kind: isaforge_asm::ErrorKind) -> Self {
        match kind {
            isaforge_asm::ErrorKind::Limit => Self::TooLarge,
            isaforge_asm::ErrorKind::Instruction => Self::BadOperand,
            _ => Self::Syntax,
        }
    }
}
