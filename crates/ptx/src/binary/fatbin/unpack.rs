//! Decompressing an entry. Its header states the size of the result, which is not trusted.

use std::io::Read;

use ruzstd::decoding::StreamingDecoder;

use super::{Compression, Entry, Error, ErrorKind, MAX_UNPACKED};

/// One byte of an LZ4 block stands for at most this many.
const LZ4_MAX_RATIO: usize = 255;

impl Entry {
    /// Unpacks the entry out of the whole `file` that it was found in.
    ///
    /// # Errors
    /// As for [`Entry::unpack`].
    pub fn unpack_from(&self, file: &[u8]) -> Result<Vec<u8>, Error> {
        let stored = file.get(self.stored.start as usize..self.stored.end as usize);
        self.unpack(stored.unwrap_or_default().to_vec())
    }

    /// Unpacks the bytes that the file has at [`Entry::stored`].
    ///
    /// # Errors
    /// If they are damaged, or unpack to another size than the header states.
    pub fn unpack(&self, stored: Vec<u8>) -> Result<Vec<u8>, Error> {
        let size = self.unpacked_size as usize;
        let damaged = |cause: &dyn std::fmt::Display| {
            ErrorKind::Damaged.at(self.offset, format!("the entry does not unpack: {cause}"))
        };
        let unpacked = match self.compression {
            Compression::None => stored,
            Compression::Lz4 => {
                let room = size.min(stored.len().saturating_mul(LZ4_MAX_RATIO));
                let mut unpacked = self.allocate(room)?;
                unpacked.resize(room, 0);
                let written = lz4_flex::block::decompress_into(&stored, &mut unpacked);
                unpacked.truncate(written.map_err(|error| damaged(&error))?);
                unpacked
            }
            Compression::Zstd => {
                // One byte more shows a stream that is too long.
                let mut unpacked = self.allocate(size + 1)?;
                let decoder = StreamingDecoder::new_with_max_window_size(&stored[..], MAX_UNPACKED)
                    .map_err(|error| damaged(&error))?;
                let read = decoder.take(size as u64 + 1).read_to_end(&mut unpacked);
                read.map_err(|error| damaged(&error))?;
                unpacked
            }
        };
        if unpacked.len() != size {
            return Err(damaged(&format_args!("its size is not the {size} bytes that it states")));
        }
        Ok(unpacked)
    }

    fn allocate(&self, size: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| {
            ErrorKind::Limit.at(self.offset, format!("no memory for the entry's {size} bytes"))
        })?;
        Ok(bytes)
    }
}
