//! CUDA fat binaries: the files that carry PTX modules and cubins to the driver.
//!
//! [`Builder`] writes one, and [`entries`] finds what one holds without unpacking any of it.
//!
//! ```
//! use isaforge_ptx::fatbin::{self, Builder, ImageKind};
//!
//! let text = ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() { ret; }\n";
//! let file = Builder::new().compress(true).add_ptx(text)?.finish();
//!
//! for entry in fatbin::entries(&file) {
//!     let entry = entry?;
//!     let unpacked = entry.unpack_from(&file)?;
//!     for image in entry.images() {
//!         assert_eq!((image.kind, &*image.target), (ImageKind::Ptx, "sm_90a"));
//!         assert_eq!(image.content(&unpacked), text.as_bytes());
//!     }
//! }
//! # Ok::<(), fatbin::Error>(())
//! ```
//!
//! NVIDIA does not publish the layout. What is here was read off the output of `fatbinary` 13.5,
//! and agrees with the structs that ZLUDA's reader declares.

mod header;
mod read;
mod unpack;
mod write;

use std::ops::Range;

use isaforge_core::{Diagnostic, Location};

pub use read::{entries, read_entries};
pub use write::Builder;

/// The most bytes that one entry may unpack to.
pub const MAX_UNPACKED: u64 = 1 << 30;

/// Why a fat binary, or one entry of it, cannot be read or written.
pub type Error = isaforge_core::Error<ErrorKind>;

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A header or a compressed stream is wrong or cut short.
    Damaged,
    /// An entry is larger than [`MAX_UNPACKED`], or than the memory that is left.
    Limit,
    /// The reader failed.
    Io,
    /// What was given to the [`Builder`] is not the PTX module or the cubin that it should be.
    BadImage,
}

impl ErrorKind {
    fn at(self, offset: u64, message: impl Into<String>) -> Error {
        let offset = usize::try_from(offset).unwrap_or(usize::MAX);
        Error::new(self, Diagnostic::error(Location::Offset(offset), message))
    }
}

/// Whether `bytes` start as a fat binary does.
pub fn is_fat_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&header::MAGIC)
}

/// How an entry is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// As it is.
    None,
    /// As one LZ4 block.
    Lz4,
    /// As a Zstandard frame.
    Zstd,
}

/// One stored piece of a fat binary. It holds one image, or several if `fatbinary --concat`
/// compressed them together.
#[derive(Clone, Debug)]
pub struct Entry {
    offset: u64,
    stored: Range<u64>,
    compression: Compression,
    unpacked_size: u64,
    images: Vec<Image>,
}

impl Entry {
    /// The offset of its header in the file.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The bytes of the file that [`Entry::unpack`] needs.
    pub fn stored(&self) -> Range<u64> {
        self.stored.clone()
    }

    /// How those bytes are compressed.
    pub fn compression(&self) -> Compression {
        self.compression
    }

    /// What it holds.
    pub fn images(&self) -> &[Image] {
        &self.images
    }
}

/// What an [`Image`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageKind {
    /// The text of a PTX module.
    Ptx,
    /// An ELF file of machine code.
    Cubin,
    /// Something else, such as IR for link-time optimization, with the number of its kind.
    Other(u16),
}

/// A PTX module or a cubin in an [`Entry`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Image {
    /// What it is.
    pub kind: ImageKind,
    /// The architecture that it is for, such as `sm_90a`. It may be newer than any
    /// [`Target`](crate::Target).
    pub target: String,
    /// Its place in the unpacked entry.
    range: Range<usize>,
}

impl Image {
    /// Its size in bytes. For PTX this counts the few zeros that end the text.
    pub fn size(&self) -> usize {
        self.range.len()
    }

    /// Its bytes within its `unpacked` entry. PTX comes without the zeros that end it.
    ///
    /// # Panics
    /// If `unpacked` is not what its own entry unpacked to, and is too short.
    pub fn content<'a>(&self, unpacked: &'a [u8]) -> &'a [u8] {
        let mut bytes = &unpacked[self.range.clone()];
        while let (ImageKind::Ptx, [text @ .., 0]) = (self.kind, bytes) {
            bytes = text;
        }
        bytes
    }
}
