//! Finding the entries of fat binaries by their headers alone.
//!
//! A linker puts the fat binaries of all its objects one after another, with zeros between them.
//! After a damaged header, the search goes on at the next fat binary.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use super::header::{
    ALIGNMENT, ENTRY_HEADER_SIZE, EntryHeader, FILE_HEADER_SIZE, MAGIC, VERSION, field, flag, kind,
};
use super::{Compression, Entry, Error, ErrorKind, Image, ImageKind, MAX_UNPACKED};

/// Headers lie far apart, so a larger buffer would mostly read payloads.
const BUFFER_SIZE: usize = 512;

/// Lists the entries of the fat binaries in `bytes`. A damaged one is an error in its place, and
/// does not hide the others.
pub fn entries(bytes: &[u8]) -> Vec<Result<Entry, Error>> {
    read_entries(Cursor::new(bytes), 0..bytes.len() as u64)
}

/// Like [`entries`], for the bytes at `range` in a file, such as a library's section `.nv_fatbin`.
/// Only headers are read, and offsets count from the start of the file.
pub fn read_entries(mut file: impl Read + Seek, range: Range<u64>) -> Vec<Result<Entry, Error>> {
    let mut found = Vec::new();
    let outcome = file.seek(SeekFrom::Start(range.start)).and_then(|position| {
        let mut file = BufReader::with_capacity(BUFFER_SIZE, &mut file as &mut dyn ReadSeek);
        Scanner { file: &mut file, position, found: &mut found }.scan(range.clone())
    });
    if let Err(error) = outcome {
        found.push(Err(ErrorKind::Io.at(range.start, format!("cannot read the file: {error}"))));
    }
    found
}

trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

struct Scanner<'a, 'f> {
    file: &'a mut BufReader<&'f mut dyn ReadSeek>,
    position: u64,
    found: &'a mut Vec<Result<Entry, Error>>,
}

impl Scanner<'_, '_> {
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.file.seek_relative(offset.wrapping_sub(self.position).cast_signed())?;
        self.position = offset + bytes.len() as u64;
        self.file.read_exact(bytes)
    }

    fn damaged(&mut self, offset: u64, message: impl Into<String>) {
        self.found.push(Err(ErrorKind::Damaged.at(offset, message)));
    }

    fn scan(&mut self, Range { start: mut at, end }: Range<u64>) -> io::Result<()> {
        // One error is enough for all the bytes up to the next fat binary.
        let mut is_lost = false;
        while at < end {
            let mut buffer = [0; FILE_HEADER_SIZE];
            let head = &mut buffer[..(end - at).min(FILE_HEADER_SIZE as u64) as usize];
            self.read(at, head)?;
            if !head.starts_with(&MAGIC) {
                let is_padding = head.iter().take(ALIGNMENT).all(|&byte| byte == 0);
                if !is_padding && !std::mem::replace(&mut is_lost, true) {
                    self.damaged(at, "expected a fat binary");
                }
                at += ALIGNMENT as u64;
                continue;
            }
            if head.len() < FILE_HEADER_SIZE {
                self.damaged(at, "the fat binary is cut short in its header");
                break;
            }
            let version = u16::from_le_bytes(field(head, 4));
            let header_size = u16::from_le_bytes(field(head, 6));
            let size = u64::from_le_bytes(field(head, 8));
            if version != VERSION || usize::from(header_size) != FILE_HEADER_SIZE {
                self.damaged(
                    at,
                    format!("the header is unknown: version {version}, {header_size} bytes"),
                );
                (at, is_lost) = (at + FILE_HEADER_SIZE as u64, true);
                continue;
            }
            let first = at + u64::from(header_size);
            let stated_end = first.saturating_add(size);
            let reached = self.scan_entries(first..stated_end.min(end))?;
            if reached >= end && stated_end > end {
                let missing = stated_end - end;
                self.damaged(at, format!("the fat binary lacks its last {missing} bytes"));
            }
            is_lost = reached != stated_end;
            // A wrong size may have led to an odd place, from which the search would find nothing.
            at = if is_lost { reached - (reached - first) % ALIGNMENT as u64 } else { reached };
        }
        Ok(())
    }

    /// Adds the entries of one fat binary, and returns where they end or go wrong.
    fn scan_entries(&mut self, Range { start: mut at, end }: Range<u64>) -> io::Result<u64> {
        while at < end {
            let mut bytes = [0; ENTRY_HEADER_SIZE];
            if end - at < ENTRY_HEADER_SIZE as u64 {
                self.damaged(at, "the entry is cut short in its header");
                break;
            }
            self.read(at, &mut bytes)?;
            let header = EntryHeader::decode(&bytes);
            if bytes.starts_with(&MAGIC) || (header.payload_offset as usize) < ENTRY_HEADER_SIZE {
                self.damaged(at, "expected the header of an entry");
                break;
            }
            let payload = at + u64::from(header.payload_offset);
            let next = payload.saturating_add(header.payload_size);
            if next > end {
                let (size, room) = (next - at, end - at);
                self.damaged(at, format!("the entry has {size} bytes, but only {room} are left"));
                break;
            }
            let mut group = Vec::new();
            if header.kind == kind::GROUP {
                group.resize(header.payload_offset as usize - ENTRY_HEADER_SIZE, 0);
                self.read(at + ENTRY_HEADER_SIZE as u64, &mut group)?;
            }
            self.found.push(entry(at, &header, &group));
            at = next;
        }
        Ok(at)
    }
}

/// The entry at `offset`. `group` is the rest of its header, if it is a group.
fn entry(offset: u64, header: &EntryHeader, group: &[u8]) -> Result<Entry, Error> {
    let damaged = |message| ErrorKind::Damaged.at(offset, message);
    let compression = match header.flags & (flag::LZ4 | flag::ZSTD) {
        0 if header.unpacked_size == 0 => Compression::None,
        flag::LZ4 => Compression::Lz4,
        flag::ZSTD => Compression::Zstd,
        _ => return Err(damaged("the entry is compressed by an unknown method")),
    };
    let (stored_size, unpacked_size) = match compression {
        Compression::None => (header.payload_size, header.payload_size),
        _ => (header.compressed_size.into(), header.unpacked_size),
    };
    if stored_size > header.payload_size {
        return Err(damaged("the entry's compressed bytes reach past its end"));
    }
    if unpacked_size > MAX_UNPACKED {
        let message = format!("the entry unpacks to {unpacked_size} bytes, and the limit is 1 GiB");
        return Err(ErrorKind::Limit.at(offset, message));
    }
    let images = match header.kind {
        kind::GROUP => images_of_group(group, unpacked_size)
            .ok_or_else(|| damaged("the entry's list of images is damaged"))?,
        _ => vec![image(header, 0..unpacked_size as usize)],
    };
    let start = offset + u64::from(header.payload_offset);
    Ok(Entry { offset, stored: start..start + stored_size, compression, unpacked_size, images })
}

fn images_of_group(list: &[u8], unpacked_size: u64) -> Option<Vec<Image>> {
    let (counts, mut rest) = list.split_first_chunk::<8>()?;
    let (mut images, mut previous_end) = (Vec::new(), 0);
    for _ in 0..u32::from_le_bytes(field(counts, 0)) {
        let header = EntryHeader::decode(rest.first_chunk()?);
        let start = u64::from(header.payload_offset);
        let end = start.checked_add(header.payload_size)?;
        if start < previous_end || end > unpacked_size {
            return None;
        }
        images.push(image(&header, start as usize..end as usize));
        previous_end = end;

        // These headers do not state their size. Each ends after its name and its options, which
        // have one byte more than their length, and the next starts with a kind, which is not zero.
        let mut size = u64::from(header.name_offset) + u64::from(header.name_length);
        if header.options_record != 0 {
            let record = rest.get(header.options_record as usize..)?.first_chunk::<8>()?;
            let [offset, length] =
                [0, 4].map(|at| u64::from(u32::from_le_bytes(field(record, at))));
            size = size.max(offset + length + 1);
        }
        let size = size.max(ENTRY_HEADER_SIZE as u64).next_multiple_of(ALIGNMENT as u64);
        rest = rest.get(usize::try_from(size).ok()?..)?;
        while let Some(after) = rest.strip_prefix(&[0; ALIGNMENT]) {
            rest = after;
        }
    }
    Some(images)
}

fn image(header: &EntryHeader, range: Range<usize>) -> Image {
    let kind = match header.kind {
        kind::PTX => ImageKind::Ptx,
        kind::CUBIN => ImageKind::Cubin,
        other => ImageKind::Other(other),
    };
    let suffix = if header.flags & flag::ARCHITECTURE_SPECIFIC != 0 {
        "a"
    } else if header.flags & flag::FAMILY_SPECIFIC != 0 {
        "f"
    } else {
        ""
    };
    Image { kind, target: format!("sm_{}{suffix}", header.architecture), range }
}
