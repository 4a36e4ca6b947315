//! Clang's offload bundles, as its manual "Clang Offload Bundler" lays them out.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use ::object::LittleEndian as LE;
use ::object::read::elf::{FileHeader, SectionHeader};
use isaforge_core::{Diagnostic, Location};

use super::read::Header;
use super::{CodeObject, damaged};
use crate::{Error, ErrorKind};

/// The most bytes that the compressed bundles of one file may unpack to.
pub const MAX_UNPACKED: u64 = 2 << 30;

const PLAIN: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";

/// The code objects for several GPUs that `hipcc` packs into one file.
#[derive(Clone, Debug)]
pub struct Bundle<'a> {
    parts: Vec<Cow<'a, [u8]>>,
    /// Each entry's name, and its place in one of `parts`.
    entries: Vec<(String, usize, Range<usize>)>,
}

/// Reads the fields of a header.
struct Fields<'a> {
    bytes: &'a [u8],
    at: usize,
    /// The offset of `bytes` in the file.
    base: usize,
}

impl<'a> Fields<'a> {
    fn wrong(&self, message: &str) -> Error {
        damaged(Location::Offset(self.base + self.at), message)
    }

    fn range(&self, start: u64, size: u64) -> Result<Range<usize>, Error> {
        let end = start.checked_add(size).filter(|&end| end <= self.bytes.len() as u64);
        Ok(start as usize
            ..end.ok_or_else(|| self.wrong("the offload bundle is cut short"))? as usize)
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
        let table = Header::parse(bytes).ok()?.sections(LE, bytes).ok()?;
        table.section_by_name(LE, b".hip_fatbin")?.1.data(LE, bytes).ok()
    };
    section().unwrap_or(bytes)
}

impl<'a> Bundle<'a> {
    /// Whether `bytes` are an offload bundle, or a host's ELF file with some in `.hip_fatbin`.
    pub fn is_bundle(bytes: &[u8]) -> bool {
        let bytes = embedded(bytes);
        bytes.starts_with(PLAIN) || bytes.starts_with(COMPRESSED)
    }

    /// Reads the bundles of a file, and unpacks the compressed ones.
    ///
    /// # Errors
    /// If one is damaged, or they unpack to more than [`MAX_UNPACKED`].
    pub fn decode(file: &'a [u8]) -> Result<Self, Error> {
        let (mut this, mut room) = (Self { parts: Vec::new(), entries: Vec::new() }, MAX_UNPACKED);
        let mut bytes = embedded(file);
        while !bytes.is_empty() || this.parts.is_empty() {
            let base = bytes.as_ptr().addr().saturating_sub(file.as_ptr().addr());
            let mut fields = Fields { bytes, at: 0, base };
            let end = if bytes.starts_with(COMPRESSED) {
                let unpacked = unpack(&mut fields, &mut room)?;
                this.add(unpacked.into(), base).map(|_| fields.at)?
            } else {
                this.add(bytes.into(), base)?
            };
            // A linker pads each bundle to a page.
            let padding = bytes[end..].iter().take_while(|&&byte| byte == 0).count();
            bytes = &bytes[end + padding..];
        }
        Ok(this)
    }

    /// Adds the plain bundle that `part` starts with, and gives its size.
    fn add(&mut self, part: Cow<'a, [u8]>, base: usize) -> Result<usize, Error> {
        let mut fields = Fields { bytes: &part, at: 0, base };
        if !part.starts_with(PLAIN) {
            return Err(fields.wrong("expected an offload bundle"));
        }
        fields.at = PLAIN.len();
        let mut end = 0;
        for _ in 0..fields.number(8)? {
            let (offset, size, length) = (fields.number(8)?, fields.number(8)?, fields.number(8)?);
            let range = fields.range(offset, size)?;
            let name = String::from_utf8_lossy(fields.take(length)?).into_owned();
            end = end.max(range.end);
            self.entries.push((name, self.parts.len(), range));
        }
        let end = end.max(fields.at);
        self.parts.push(part);
        Ok(end)
    }

    /// The name and the bytes of each entry that is a [`CodeObject`]. A name reads as
    /// `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let all =
            self.entries.iter().map(|(name, part, at)| (&**name, &self.parts[*part][at.clone()]));
        all.filter(|(_, bytes)| CodeObject::is_object(bytes))
    }
}

fn unpack(fields: &mut Fields<'_>, room: &mut u64) -> Result<Vec<u8>, Error> {
    fields.at = COMPRESSED.len();
    let (version, method) = (fields.number(2)?, fields.number(2)?);
    let (total, size) = match version {
        1 => (fields.bytes.len() as u64, fields.number(4)?),
        2 => (fields.number(4)?, fields.number(4)?),
        3 => (fields.number(8)?, fields.number(8)?),
        _ => return Err(fields.wrong("the compressed bundle is of an unknown version")),
    };
    *room = room.checked_sub(size).ok_or_else(|| {
        let place = Location::Offset(fields.base);
        Error::new(
            ErrorKind::Limit,
            Diagnostic::error(place, "the bundles unpack to more than 2 GiB"),
        )
    })?;
    let _hash = fields.take(8)?;
    let failure = fields.wrong("the compressed bundle does not unpack to its stated size");
    let packed = fields.take(total.saturating_sub(fields.at as u64))?;
    let unpacked = match method {
        0 => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, size as usize).ok(),
        1 => ruzstd::decoding::StreamingDecoder::new(packed).ok().and_then(|decoder| {
            let mut bytes = Vec::new();
            decoder.take(size).read_to_end(&mut bytes).ok().map(|_| bytes)
        }),
        _ => return Err(fields.wrong("the bundle is compressed by an unknown method")),
    };
    unpacked.filter(|bytes| bytes.len() as u64 == size).ok_or(failure)
}
