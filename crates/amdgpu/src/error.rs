//! The errors of this crate. They are those of `isaforge_core`, with a kind of their own.

use std::fmt;

use isaforge_core::bits;

/// One error in a text or a file, with its kind and its place.
pub type Error = isaforge_core::Error<ErrorKind>;

/// Every error in a text or a file, in order.
pub type Errors = isaforge_core::Errors<ErrorKind>;

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes end within an instruction.
    Truncated,
    /// The bytes or the mnemonic name no instruction.
    UnknownOpcode,
    /// The instruction exists, but not on this target.
    WrongTarget,
    /// An operand is not one that the instruction takes.
    BadOperand,
    /// Bits are set that no operand accounts for, so that text would lose them.
    StrayBits,
    /// A directive is unknown or malformed.
    Directive,
    /// A symbol is undefined or defined twice, or its value does not fit where it is used.
    Symbol,
    /// The bytes are no sound code object or offload bundle.
    BadObject,
    /// The input is past a limit of size or nesting.
    Limit,
    /// An edit would not keep the meaning of the code, or there is no room for it.
    Edit,
}

impl From<bits::ErrorKind> for ErrorKind {
    fn from(kind: bits::ErrorKind) -> Self {
        match kind {
            bits::ErrorKind::Truncated => Self::Truncated,
            bits::ErrorKind::UnknownOpcode => Self::UnknownOpcode,
            bits::ErrorKind::WrongTarget => Self::WrongTarget,
            bits::ErrorKind::StrayBits => Self::StrayBits,
            _ => Self::BadOperand,
        }
    }
}

/// Why bytes are no instruction. Unlike an [`Error`], making one allocates nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecodeError(pub(crate) bits::DecodeError);

impl DecodeError {
    /// Returns the kind of error, for a caller to match.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind().into()
    }

    /// Returns what is wrong, without the place.
    pub fn message(&self) -> &'static str {
        self.0.message()
    }

    /// Returns the offset of the instruction's first byte.
    pub fn offset(&self) -> usize {
        self.0.offset()
    }

    /// Returns how many bytes to skip to reach the next instruction.
    pub fn size(&self) -> usize {
        self.0.size()
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for DecodeError {}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        let place = isaforge_core::Location::Offset(error.offset());
        Self::new(error.kind(), isaforge_core::Diagnostic::error(place, error.message()))
    }
}
