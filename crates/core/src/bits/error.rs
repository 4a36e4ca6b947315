//! The errors of decoding, parsing and naming a target.

use std::fmt;

/// The class of a fault in an instruction's bytes or text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes end within the instruction.
    Truncated,
    /// The bytes or the mnemonic name no instruction.
    UnknownOpcode,
    /// The instruction exists, but not on this target.
    WrongTarget,
    /// An operand is not one that the instruction takes.
    BadOperand,
    /// Bits are set that no operand accounts for, so that text would lose them.
    StrayBits,
}

/// Why bytes are no instruction. Making one allocates nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecodeError {
    pub(crate) kind: ErrorKind,
    pub(crate) size: u8,
    /// The form that came nearest, if its operands are valid.
    pub(crate) form: Option<u16>,
    pub(crate) reason: &'static str,
    pub(crate) offset: usize,
}

impl DecodeError {
    pub(crate) fn new(kind: ErrorKind, size: u8, reason: &'static str) -> Self {
        Self { kind, size, form: None, reason, offset: 0 }
    }

    /// The class of fault, for a caller to match.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong, without the place.
    pub fn message(&self) -> &'static str {
        self.reason
    }

    /// The offset of the instruction's first byte.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// How many bytes to skip to reach the next instruction.
    pub fn size(&self) -> usize {
        self.size.into()
    }

    #[doc(hidden)]
    pub fn at(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// The form that the bytes have but for their stray bits.
    #[doc(hidden)]
    pub fn nearest_form(&self) -> Option<u16> {
        self.form
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "byte {:#x}: {}", self.offset, self.reason)
    }
}

impl std::error::Error for DecodeError {}

/// A name that is no target of the instruction set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownTarget {
    name: String,
    nearest: Option<&'static str>,
}

impl UnknownTarget {
    pub(crate) fn new(name: &str, known: impl Iterator<Item = &'static str>) -> Self {
        Self { name: name.to_owned(), nearest: crate::names::nearest(name, known) }
    }
}

impl fmt::Display for UnknownTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown target `{}`", self.name.escape_debug())?;
        self.nearest.iter().try_for_each(|nearest| write!(f, " (did you mean `{nearest}`?)"))
    }
}

impl std::error::Error for UnknownTarget {}
