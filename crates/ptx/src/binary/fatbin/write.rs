//! Writing a fat binary, with the bytes that `fatbinary -64` writes on Linux.

use isaforge_core::{Diagnostic, Location};
use object::LittleEndian;
use object::elf::{EM_CUDA, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};

use super::header::{
    ALIGNMENT, ENTRY_HEADER_SIZE, EntryHeader, FILE_HEADER_SIZE, MAGIC, VERSION, flag, kind,
};
use super::{Error, ErrorKind, MAX_UNPACKED};
use crate::Target;

/// From this architecture on, `fatbinary` copies a cubin's `.nv.compat` into its entry.
const FIRST_WITH_COMPATIBILITY: u32 = 100;

/// Collects PTX modules and cubins into a fat binary that `cuModuleLoadFatBinary` takes.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    entries: Vec<u8>,
    compress: bool,
}

impl Builder {
    /// Starts an empty fat binary that is not compressed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether the images that are added from now on are compressed. The method is LZ4.
    #[must_use]
    pub fn compress(mut self, compress: bool) -> Self {
        self.compress = compress;
        self
    }

    /// Adds a PTX module as it is written. Its `.version` and `.target` go into the entry's header.
    ///
    /// # Errors
    /// If the text does not parse, even with unknown instructions allowed, or is too large.
    pub fn add_ptx(self, text: &str) -> Result<Self, Error> {
        let module = crate::parse_lenient(text)
            .map_err(|errors| bad_image(format!("the PTX does not parse: {}", errors.first())))?;
        let (Some(version), Some(target)) = (module.version(), module.target()) else {
            return Err(bad_image("the PTX has no `.version` or no `.target`"));
        };
        if text.contains('\0') {
            return Err(bad_image("the PTX has a zero byte, where the driver would stop reading"));
        }
        let header = EntryHeader {
            kind: kind::PTX,
            major_version: version.major.into(),
            minor_version: version.minor.into(),
            ..header_for(target)
        };
        self.add(header, Some(&[]), &[text.as_bytes(), &[0]].concat())
    }

    /// Adds a cubin that was compiled for `target`. Its code is not looked into.
    ///
    /// # Errors
    /// If it is no ELF file for NVIDIA's GPUs, or is too large.
    pub fn add_cubin(self, target: Target, cubin: &[u8]) -> Result<Self, Error> {
        let elf = FileHeader64::<LittleEndian>::parse(cubin).ok();
        let elf = elf.filter(|elf| elf.e_machine(LittleEndian) == EM_CUDA);
        let elf = elf.ok_or_else(|| bad_image("the bytes are no cubin"))?;
        let damaged = |error| bad_image(format!("the cubin is damaged: {error}"));
        let sections = elf.sections(LittleEndian, cubin).map_err(damaged)?;
        let mut header = EntryHeader {
            kind: kind::CUBIN,
            major_version: 1,
            minor_version: elf.e_ident.abi_version.into(),
            ..header_for(target)
        };
        let mut compatibility = None;
        if header.architecture >= FIRST_WITH_COMPATIBILITY
            && let Some((_, section)) = sections.section_by_name(LittleEndian, b".nv.compat")
        {
            header.flags |= flag::COMPATIBILITY;
            compatibility = Some(section.data(LittleEndian, cubin).map_err(damaged)?);
        }
        self.add(header, compatibility, cubin)
    }

    /// Returns the file's bytes.
    pub fn finish(self) -> Vec<u8> {
        let mut file = MAGIC.to_vec();
        file.extend(VERSION.to_le_bytes());
        file.extend((FILE_HEADER_SIZE as u16).to_le_bytes());
        file.extend((self.entries.len() as u64).to_le_bytes());
        file.extend(self.entries);
        file
    }

    fn add(
        mut self,
        mut header: EntryHeader,
        extra: Option<&[u8]>,
        image: &[u8],
    ) -> Result<Self, Error> {
        if image.len() as u64 > MAX_UNPACKED {
            let diagnostic = Diagnostic::error(Location::Whole, "the image is larger than 1 GiB");
            return Err(Error::new(ErrorKind::Limit, diagnostic));
        }
        let compressed = self.compress.then(|| lz4_flex::block::compress(image));
        if let Some(compressed) = &compressed {
            header.flags |= flag::LZ4;
            header.compressed_size = compressed.len() as u32;
            header.unpacked_size = image.len() as u64;
        }
        let payload = compressed.as_deref().unwrap_or(image);
        header.payload_size = payload.len().next_multiple_of(ALIGNMENT) as u64;

        // The offset and the length of the options come first, then a zero byte, then `extra`.
        let mut options = Vec::new();
        if let Some(extra) = extra {
            header.options_record = ENTRY_HEADER_SIZE as u32;
            options.extend((header.options_record + 8).to_le_bytes());
            options.extend((extra.len() as u32).to_le_bytes());
            options.push(0);
            options.extend(extra);
            options.resize(options.len().next_multiple_of(ALIGNMENT), 0);
        }
        header.payload_offset = (ENTRY_HEADER_SIZE + options.len()) as u32;

        header.encode(&mut self.entries);
        self.entries.extend(options);
        self.entries.extend(payload);
        self.entries.resize(self.entries.len().next_multiple_of(ALIGNMENT), 0);
        Ok(self)
    }
}

fn header_for(target: Target) -> EntryHeader {
    let name = target.name();
    let specific = match name.chars().last() {
        Some('a') => flag::ARCHITECTURE_SPECIFIC,
        Some('f') => flag::FAMILY_SPECIFIC,
        _ => 0,
    };
    let number = name.trim_matches(|character: char| !character.is_ascii_digit());
    EntryHeader {
        architecture: number.parse().expect("a target's name has one number"),
        flags: flag::ADDRESS_64 | flag::HOST_LINUX | specific,
        ..EntryHeader::default()
    }
}

fn bad_image(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::BadImage, Diagnostic::error(Location::Whole, message))
}
