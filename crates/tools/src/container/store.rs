//! The bytes of a container, which several threads read piece by piece.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

pub(super) enum Store {
    File { file: Mutex<File>, size: u64 },
    Memory(Vec<u8>),
}

impl Store {
    pub(super) fn file(file: File) -> io::Result<Self> {
        Ok(Self::File { size: file.metadata()?.len(), file: Mutex::new(file) })
    }

    pub(super) fn size(&self) -> u64 {
        match self {
            Self::File { size, .. } => *size,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// A stream of the bytes at `range`, whose positions count from the start of that.
    pub(super) fn window(&self, range: Range<u64>) -> Window<'_> {
        Window { store: self, position: range.start, range }
    }

    pub(super) fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let (mut bytes, size) = (Vec::new(), (range.end - range.start) as usize);
        bytes.try_reserve_exact(size)?;
        bytes.resize(size, 0);
        self.window(range).read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

pub(super) struct Window<'a> {
    store: &'a Store,
    range: Range<u64>,
    /// Counts from the start of the store.
    position: u64,
}

impl Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.range.end.saturating_sub(self.position);
        let count = match self.store {
            Store::Memory(bytes) => {
                bytes.get(self.position as usize..).unwrap_or_default().take(left).read(buffer)?
            }
            Store::File { file, .. } => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(self.position))?;
                (&*file).take(left).read(buffer)?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Window<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => self.range.start.checked_add(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.range.end.checked_add_signed(offset),
        };
        let position = position.filter(|&position| position >= self.range.start);
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position - self.range.start)
    }
}
