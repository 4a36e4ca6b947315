//! The five words at the start of a binary, and the byte order that the first of them tells.

use std::fmt;

use isaforge_core::{Diagnostic, Location};

use crate::generated::tables::LATEST;
use crate::{Error, ErrorKind};

pub(crate) const HEADER_WORDS: usize = 5;

const MAGIC: u32 = 0x0723_0203;

/// A version of SPIR-V, as the word of a header.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Version(pub u32);

impl Version {
    /// The newest that the grammar describes.
    pub const LATEST: Self = LATEST;

    /// The version `major.minor`.
    pub const fn new(major: u8, minor: u8) -> Self {
        Self(u32::from_be_bytes([0, major, minor, 0]))
    }

    /// The number before the point.
    pub const fn major(self) -> u8 {
        self.0.to_be_bytes()[1]
    }

    /// The number after the point.
    pub const fn minor(self) -> u8 {
        self.0.to_be_bytes()[2]
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major(), self.minor())
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The order of the bytes in each word of a binary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum ByteOrder {
    /// The lowest byte first.
    #[default]
    Little,
    /// The highest byte first.
    Big,
}

impl ByteOrder {
    pub(super) fn of(binary: &[u8]) -> Option<Self> {
        [Self::Little, Self::Big]
            .into_iter()
            .find(|order| binary.first_chunk().is_some_and(|&word| order.read(word) == MAGIC))
    }

    fn read(self, bytes: [u8; 4]) -> u32 {
        match self {
            Self::Little => u32::from_le_bytes(bytes),
            Self::Big => u32::from_be_bytes(bytes),
        }
    }

    /// Appends the whole words of `bytes`.
    pub(super) fn decode(self, bytes: &[u8], words: &mut Vec<u32>) {
        let whole = bytes.as_chunks().0.iter();
        match self {
            Self::Little => words.extend(whole.map(|&word| u32::from_le_bytes(word))),
            Self::Big => words.extend(whole.map(|&word| u32::from_be_bytes(word))),
        }
    }

    /// The bytes of `parts`, one after the other.
    pub(crate) fn encode(self, parts: &[&[u32]]) -> Vec<u8> {
        let mut words = Vec::with_capacity(parts.iter().map(|part| part.len()).sum());
        for part in parts {
            match self {
                Self::Little => words.extend(part.iter().map(|word| word.to_le_bytes())),
                Self::Big => words.extend(part.iter().map(|word| word.to_be_bytes())),
            }
        }
        words.into_flattened()
    }
}

/// What stands before a module's instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Header {
    /// How the magic number, and every other word, is laid out.
    pub byte_order: ByteOrder,
    /// The version of SPIR-V.
    pub version: Version,
    /// The tool that made the module in the upper half, and its version in the lower.
    pub generator: u32,
    /// Every id is less than this.
    pub bound: u32,
    /// Reserved, and zero.
    pub schema: u32,
}

impl Default for Header {
    fn default() -> Self {
        Self {
            byte_order: ByteOrder::Little,
            version: Version::LATEST,
            generator: 0,
            bound: 1,
            schema: 0,
        }
    }
}

impl Header {
    pub(super) fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let Some(byte_order) = ByteOrder::of(bytes) else {
            let message = match bytes.first_chunk() {
                Some(&word) => format!(
                    "not a SPIR-V binary: it starts with {:#010x}, not {MAGIC:#010x}",
                    u32::from_le_bytes(word)
                ),
                None => format!("not a SPIR-V binary: it has only {} bytes", bytes.len()),
            };
            return Err(Error::new(
                ErrorKind::NotSpirv,
                Diagnostic::error(Location::Offset(0), message),
            ));
        };
        let Some(words) = bytes.as_chunks().0.first_chunk::<HEADER_WORDS>() else {
            let message = format!("the module ends after {} of its header's 20 bytes", bytes.len());
            return Err(ErrorKind::Truncated.at(Location::Offset(bytes.len()), message));
        };
        let [_, version, generator, bound, schema] = words.map(|word| byte_order.read(word));
        Ok(Self { byte_order, version: Version(version), generator, bound, schema })
    }

    pub(crate) fn to_words(self) -> [u32; HEADER_WORDS] {
        [MAGIC, self.version.0, self.generator, self.bound, self.schema]
    }
}
