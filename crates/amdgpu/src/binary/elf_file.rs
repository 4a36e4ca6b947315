//! Writes an ELF file from its parts. The assembler's objects and the linker's both end here.

use std::borrow::Cow;

use object::write::elf::{
    Encoder, FileHeader, FileHeaderLayout, ProgramHeader, SectionHeader, Sym,
};
use object::{LittleEndian, elf};

use super::object::{Home, Section, Spot, Symbol};
use super::target_id::TargetId;

/// A section is aligned in the file to at most this, whatever it needs in memory.
const FILE_ALIGNMENT: u64 = 256;

pub(crate) fn encoder() -> Encoder<LittleEndian> {
    Encoder::new(LittleEndian, true, elf::EM_AMDGPU)
}

/// A table of names, which starts with the empty one.
pub(crate) struct Strings {
    pub(crate) bytes: Vec<u8>,
}

impl Strings {
    pub(crate) fn new() -> Self {
        Self { bytes: vec![0] }
    }

    /// Returns the offset of `name`, which has no NUL.
    pub(crate) fn add(&mut self, name: &str) -> u32 {
        if name.is_empty() {
            return 0;
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(name.as_bytes());
        self.bytes.push(0);
        start as u32
    }
}

/// How a file tells where a symbol is.
pub(crate) struct Located {
    pub(crate) section_number: u32,
    /// An offset in a relocatable file, and an address in a linked one.
    pub(crate) value: u64,
}

/// Encodes a table of symbols, and adds their names to `names`.
pub(crate) fn symbol_table<'s>(
    symbols: impl IntoIterator<Item = &'s Symbol<'s>>,
    names: &mut Strings,
    locate: impl Fn(Spot) -> Located,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder().null_symbol(&mut bytes);
    for symbol in symbols {
        let (section, st_shndx, st_value) = match symbol.home {
            Home::Undefined => (None, elf::SHN_UNDEF, 0),
            Home::Absolute(value) => (None, elf::SHN_ABS, value),
            Home::In(spot) => {
                let Located { section_number, value } = locate(spot);
                (Some(section_number), elf::SHN_UNDEF, value)
            }
            Home::Common { index, align } => (None, index, align),
        };
        let entry = Sym {
            section,
            st_name: names.add(&symbol.name),
            st_info: elf::SymbolInfo::new(symbol.binding, symbol.kind),
            st_other: elf::SymbolOther(symbol.visibility.0),
            st_shndx,
            st_value,
            st_size: symbol.size,
        };
        encoder().symbol(&mut bytes, &entry);
    }
    bytes
}

/// A section as the file has it. If its header has no offset, it follows the one before.
pub(crate) struct Part<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) header: SectionHeader,
    pub(crate) data: Cow<'a, [u8]>,
}

impl<'a> Part<'a> {
    pub(crate) fn new(name: impl Into<Cow<'a, str>>, header: SectionHeader, data: Vec<u8>) -> Self {
        let header = SectionHeader { sh_size: data.len() as u64, ..header };
        Self { name: name.into(), header, data: data.into() }
    }

    pub(crate) fn of(section: &'a Section<'_>) -> Self {
        let header = SectionHeader {
            sh_type: section.kind,
            sh_flags: section.flags,
            sh_size: section.size(),
            sh_addralign: section.align,
            sh_entsize: section.entry_size,
            ..SectionHeader::default()
        };
        Self { name: Cow::Borrowed(&section.name), header, data: Cow::Borrowed(&section.data) }
    }
}

pub(crate) struct ElfFile<'a> {
    pub(crate) id: TargetId,
    pub(crate) version: u8,
    /// A file with segments is a shared object, and one without is relocatable.
    pub(crate) segments: Vec<ProgramHeader>,
    /// The first has the number 1.
    pub(crate) parts: Vec<Part<'a>>,
    /// The names of the symbols. Those of the sections are added, and all go into the part with the
    /// number `names_number`.
    pub(crate) names: Strings,
    pub(crate) names_number: u32,
}

impl ElfFile<'_> {
    pub(crate) fn write(mut self) -> Vec<u8> {
        let encoder = encoder();
        for part in &mut self.parts {
            part.header.sh_name = self.names.add(&part.name);
        }
        let names = &mut self.parts[self.names_number as usize - 1];
        names.header.sh_size = self.names.bytes.len() as u64;
        names.data = self.names.bytes.into();

        let mut end = encoder.file_header_size();
        for Part { header, data, .. } in &mut self.parts {
            if header.sh_offset == 0 {
                header.sh_offset =
                    end.next_multiple_of(header.sh_addralign.clamp(1, FILE_ALIGNMENT));
            }
            end = end.max(header.sh_offset + data.len() as u64);
        }
        let is_linked = !self.segments.is_empty();
        let layout = FileHeaderLayout {
            e_phoff: if is_linked { encoder.file_header_size() } else { 0 },
            segment_num: self.segments.len() as u32,
            e_shoff: end.next_multiple_of(8),
            section_num: self.parts.len() as u32 + 1,
            shstrtab_index: self.names_number,
        };
        let header = FileHeader {
            os_abi: elf::OsAbi(self.id.system),
            abi_version: if self.id.is_hsa() { self.version - 2 } else { 0 },
            e_type: if is_linked { elf::ET_DYN } else { elf::ET_REL },
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(self.id.flags()),
        };
        let table_size = u64::from(layout.section_num) * encoder.section_header_size();
        let mut file = Vec::with_capacity((layout.e_shoff + table_size) as usize);
        encoder.file_header(&mut file, &header, &layout).expect("the layout has a section table");
        for segment in &self.segments {
            encoder.program_header(&mut file, segment);
        }
        for part in self.parts.iter().filter(|part| !part.data.is_empty()) {
            file.resize(part.header.sh_offset as usize, 0);
            file.extend_from_slice(&part.data);
        }
        file.resize(layout.e_shoff as usize, 0);
        encoder.null_section_header(&mut file, &layout);
        for part in &self.parts {
            encoder.section_header(&mut file, &part.header);
        }
        file
    }
}
