//! Clang's offload bundles, as its manual "Clang Offload Bundler" lays them out.
//!
//! A library has one bundle for each file that it was linked from, one after another. Each is plain
//! or compressed as a whole, and has an entry for each target.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use isaforge_core::{Diagnostic, Location};
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};
use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};

use super::object::{CodeObject, damaged};
use crate::{Error, ErrorKind};

/// The most bytes that the compressed bundles of one file may unpack to.
pub const MAX_UNPACKED: u64 = 2 << 30;

const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";

const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

/// The code objects for several GPUs that `hipcc` packs into one file.
#[derive(Clone, Debug)]
pub struct Bundle<'a> {
    /// The bytes of each plain bundle.
    parts: Vec<Cow<'a, [u8]>>,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    name: String,
    part: usize,
    range: Range<usize>,
}

/// Reads the fields of a header.
struct Fields<'a> {
    bytes: &'a [u8],
    at: usize,
    /// The offset of `bytes` in the file.
    base: usize,
}

impl<'a> Fields<'a> {
    fn error(&self, message: &str) -> Error {
        damaged(Location::Offset(self.base + self.at), message)
    }

    fn range(&self, start: u64, size: u64) -> Result<Range<usize>, Error> {
        match start.checked_add(size) {
            Some(end) if end <= self.bytes.len() as u64 => Ok(start as usize..end as usize),
            _ => Err(self.error("the offload bundle is cut short")),
        }
    }

    fn take(&mut self, size: u64) -> Result<&'a [u8], Error> {
        let range = self.range(self.at as u64, size)?;
        self.at = range.end;
        Ok(&self.bytes[range])
    }

    fn number(&mut self, size: u64) -> Result<u64, Error> {
        Ok(self.take(size)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }
}

/// The bundles of a host's object or library, or else all of `bytes`.
fn embedded(bytes: &[u8]) -> &[u8] {
    let section = || {
        let table = FileHeader64::<LE>::parse(bytes).ok()?.sections(LE, bytes).ok()?;
        let (_, header) = table.section_by_name(LE, b".hip_fatbin")?;
        header.data(LE, bytes).ok()
    };
    section().unwrap_or(bytes)
}

impl<'a> Bundle<'a> {
    /// Returns whether `bytes` are an offload bundle, or a host's ELF file with some in
    /// `.hip_fatbin`.
    pub fn is_bundle(bytes: &[u8]) -> bool {
        let bytes = embedded(bytes);
        bytes.starts_with(PLAIN) || bytes.starts_with(COMPRESSED)
    }

    /// Reads the bundles of a file, and unpacks the compressed ones.
    ///
    /// # Errors
    /// If one is damaged, or they unpack to more than [`MAX_UNPACKED`].
    pub fn decode(file: &'a [u8]) -> Result<Self, Error> {
        let mut bundle = Self { parts: Vec::new(), entries: Vec::new() };
        let mut room = MAX_UNPACKED;
        let mut bytes = embedded(file);
        while !bytes.is_empty() || bundle.parts.is_empty() {
            let base = bytes.as_ptr().addr().saturating_sub(file.as_ptr().addr());
            let end = if bytes.starts_with(COMPRESSED) {
                let mut fields = Fields { bytes, at: 0, base };
                bundle.add(unpack(&mut fields, &mut room)?.into(), base)?;
                fields.at
            } else {
                bundle.add(bytes.into(), base)?
            };
            // A linker pads each bundle to a page.
            let padding = bytes[end..].iter().take_while(|&&byte| byte == 0).count();
            bytes = &bytes[end + padding..];
        }
        Ok(bundle)
    }

    /// Adds the plain bundle that `part` starts with, and returns its size.
    fn add(&mut self, part: Cow<'a, [u8]>, base: usize) -> Result<usize, Error> {
        let mut fields = Fields { bytes: &part, at: 0, base };
        if !part.starts_with(PLAIN) {
            return Err(fields.error("expected an offload bundle"));
        }
        fields.at = PLAIN.len();
        let (mut end, mut total) = (0, 0);
        for _ in 0..fields.number(8)? {
            let (offset, size, length) = (fields.number(8)?, fields.number(8)?, fields.number(8)?);
            let range = fields.range(offset, size)?;
            let name = String::from_utf8_lossy(fields.take(length)?).into_owned();
            end = end.max(range.end);
            // Entries that shared their bytes could make a small file take any time to read.
            total += range.len();
            if total > end {
                return Err(fields.error("the entries of the offload bundle overlap"));
            }
            self.entries.push(Entry { name, part: self.parts.len(), range });
        }
        let end = end.max(fields.at);
        self.parts.push(part);
        Ok(end)
    }

    /// Returns the name and the bytes of each entry that is a [`CodeObject`]. A name reads as
    /// `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.objects(&self.entries)
    }

    /// Returns the [entries](Bundle::entries) of each bundle in the file apart. The runtime loads
    /// one entry of each, which [`TargetId::fit`](crate::TargetId::fit) picks.
    pub fn groups(&self) -> impl Iterator<Item = impl Iterator<Item = (&str, &[u8])>> {
        let groups = self.entries.chunk_by(|left, right| left.part == right.part);
        groups.map(|entries| self.objects(entries))
    }

    fn objects<'s>(&'s self, entries: &'s [Entry]) -> impl Iterator<Item = (&'s str, &'s [u8])> {
        let all = entries
            .iter()
            .map(|entry| (&*entry.name, &self.parts[entry.part][entry.range.clone()]));
        all.filter(|(_, bytes)| CodeObject::is_object(bytes))
    }
}

/// Unpacks the bundle at the start of `fields`, and leaves them at its end.
fn unpack(fields: &mut Fields<'_>, room: &mut u64) -> Result<Vec<u8>, Error> {
    fields.at = COMPRESSED.len();
    let (version, method) = (fields.number(2)?, fields.number(2)?);
    let (total, size) = match version {
        1 => (None, fields.number(4)?),
        2 => (Some(fields.number(4)?), fields.number(4)?),
        3 => (Some(fields.number(8)?), fields.number(8)?),
        _ => return Err(fields.error("the compressed bundle is of an unknown version")),
    };
    let Some(left) = room.checked_sub(size) else {
        let message = "the bundles unpack to more than 2 GiB";
        let diagnostic = Diagnostic::error(Location::Offset(fields.base), message);
        return Err(Error::new(ErrorKind::Limit, diagnostic));
    };
    *room = left;
    let _hash = fields.take(8)?;
    let failure = fields.error("the compressed bundle does not unpack to its stated size");
    let end = total.unwrap_or(fields.bytes.len() as u64);
    let mut packed = fields.take(end.saturating_sub(fields.at as u64))?;
    let unpacked = match method {
        ZLIB => unpack_zlib(&mut packed, size),
        ZSTD => unpack_zstd(&mut packed, size),
        _ => return Err(fields.error("the bundle is compressed by an unknown method")),
    };
    // Version 1 does not state its own size, so it ends where its stream does.
    if total.is_none() {
        fields.at -= packed.len();
    }
    unpacked.filter(|bytes| bytes.len() as u64 == size).ok_or(failure)
}

/// Reads one stream from `packed`, or stops once it has given more than `size` bytes.
fn unpack_zstd(packed: &mut &[u8], size: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let decoder = ruzstd::decoding::StreamingDecoder::new(packed).ok()?;
    decoder.take(size + 1).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn unpack_zlib(packed: &mut &[u8], size: u64) -> Option<Vec<u8>> {
    let mut state = InflateState::new_boxed(DataFormat::Zlib);
    let (mut bytes, mut chunk) = (Vec::new(), vec![0; 1 << 16]);
    while bytes.len() as u64 <= size {
        let step = inflate(&mut state, packed, &mut chunk, MZFlush::None);
        *packed = &packed[step.bytes_consumed..];
        bytes.extend_from_slice(&chunk[..step.bytes_written]);
        if step.status.ok()? == MZStatus::StreamEnd {
            break;
        }
    }
    Some(bytes)
}
