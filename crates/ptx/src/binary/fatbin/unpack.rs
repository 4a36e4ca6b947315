//! Decompressing an entry. Its header states the size of the result, which is not trusted.

use std::fmt::Display;

use super::{Compression, Entry, Error, ErrorKind};

/// One byte of an LZ4 block stands for at most this many.
const LZ4_MAX_RATIO: usize = 255;

/// The decoder copies in wide steps, and would grow a vector that had no room for a last one.
const ZSTD_SLACK: usize = 128;

impl Entry {
    /// Unpacks the entry out of the whole `file` that it was found in.
    ///
    /// # Errors
    /// As for [`Entry::unpack`].
    pub fn unpack_from(&self, file: &[u8]) -> Result<Vec<u8>, Error> {
        let stored = file.get(self.stored.start as usize..self.stored.end as usize);
        let mut unpacked = Vec::new();
        self.unpack_into(stored.unwrap_or_default(), &mut unpacked)?;
        Ok(unpacked)
    }

    /// Unpacks the bytes that the file has at [`Entry::stored`].
    ///
    /// # Errors
    /// If they are damaged, or unpack to another size than the header states.
    pub fn unpack(&self, stored: Vec<u8>) -> Result<Vec<u8>, Error> {
        if self.compression == Compression::None {
            self.check_size(stored.len())?;
            return Ok(stored);
        }
        let mut unpacked = Vec::new();
        self.unpack_into(&stored, &mut unpacked)?;
        Ok(unpacked)
    }

    /// Like [`Entry::unpack`], but replaces the content of `unpacked`. Fresh memory costs more in
    /// page faults than unpacking does, so pass the same vector for one entry after another.
    ///
    /// # Errors
    /// As for [`Entry::unpack`].
    pub fn unpack_into(&self, stored: &[u8], unpacked: &mut Vec<u8>) -> Result<(), Error> {
        let size = self.unpacked_size as usize;
        unpacked.clear();
        match self.compression {
            Compression::None => {
                self.reserve(unpacked, stored.len())?;
                unpacked.extend_from_slice(stored);
            }
            Compression::Lz4 => {
                let room = size.min(stored.len().saturating_mul(LZ4_MAX_RATIO));
                self.reserve(unpacked, room)?;
                unpacked.resize(room, 0);
                let written = lz4_flex::block::decompress_into(stored, unpacked);
                unpacked.truncate(written.map_err(|error| self.damaged(&error))?);
            }
            Compression::Zstd => {
                self.reserve(unpacked, size + ZSTD_SLACK)?;
                let frame = zrip_decode::decompress_frame_into(stored, unpacked, size);
                frame.map_err(|error| self.damaged(&error))?;
            }
        }
        self.check_size(unpacked.len())
    }

    fn reserve(&self, bytes: &mut Vec<u8>, size: usize) -> Result<(), Error> {
        bytes.try_reserve_exact(size).map_err(|_| {
            ErrorKind::Limit.at(self.offset, format!("no memory for the entry's {size} bytes"))
        })
    }

    fn check_size(&self, size: usize) -> Result<(), Error> {
        let stated = self.unpacked_size;
        if size as u64 == stated {
            return Ok(());
        }
        Err(self.damaged(&format_args!("its size is not the {stated} bytes that it states")))
    }

    fn damaged(&self, cause: &dyn Display) -> Error {
        ErrorKind::Damaged.at(self.offset, format!("the entry does not unpack: {cause}"))
    }
}
