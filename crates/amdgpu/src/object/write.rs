//! A code object as a relocatable ELF file.

use std::borrow::Cow;
use std::collections::BTreeMap;

use ::object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use ::object::{LittleEndian, elf};

use super::{CodeObject, Group, Home, Section, Symbol};

/// The most sections of an assembled object. With its relocations and its group, each takes up to
/// three headers, and ELF's plain section numbers end at 0xff00.
pub(crate) const MAX_SECTIONS: usize = 20_000;

/// A section's place in the file needs no more, however it is aligned in memory.
const FILE_ALIGNMENT: u64 = 256;

const STRINGS: u32 = 1;
const SYMBOLS: u32 = 2;

type Part<'a> = (Cow<'a, str>, SectionHeader, Cow<'a, [u8]>);

impl CodeObject<'_> {
    /// The ELF file: the bytes that it was decoded from, or else a relocatable object.
    pub fn encode(&self) -> Vec<u8> {
        self.file.map_or_else(|| Writer::new(self).write(), <[u8]>::to_vec)
    }
}

struct Writer<'o> {
    object: &'o CodeObject<'o>,
    encoder: Encoder<LittleEndian>,
    /// The numbers of each group's sections.
    groups: BTreeMap<Group, Vec<u32>>,
    /// The number of each section. That of its relocations is the next.
    numbers: Vec<u32>,
}

impl<'o> Writer<'o> {
    fn new(object: &'o CodeObject<'o>) -> Self {
        let all = object.sections.iter().filter_map(|section| section.group);
        let mut groups: BTreeMap<Group, Vec<u32>> = all.map(|it| (it, Vec::new())).collect();
        let (mut next, mut numbers) = (SYMBOLS + 1 + groups.len() as u32, Vec::new());
        for section in &object.sections {
            let own = next..next + 1 + u32::from(!section.relocations.is_empty());
            numbers.push(own.start);
            next = own.end;
            if let Some(group) = section.group {
                groups.entry(group).or_default().extend(own);
            }
        }
        Self { object, encoder: Encoder::new(LittleEndian, true, elf::EM_AMDGPU), groups, numbers }
    }

    fn write(&self) -> Vec<u8> {
        let (object, encoder) = (self.object, self.encoder);
        let locals = object.symbols.iter().take_while(|it| it.binding == elf::STB_LOCAL).count();
        let mut parts: Vec<Part<'_>> = vec![
            (".strtab".into(), encoder.strtab_section_header(), Cow::default()),
            (
                ".symtab".into(),
                encoder.symtab_section_header(STRINGS, locals as u32 + 1),
                Cow::default(),
            ),
        ];
        parts.extend(self.groups.iter().map(|(group, members)| self.group(*group, members)));
        for (section, &number) in object.sections.iter().zip(&self.numbers) {
            parts.push(Self::section(section));
            parts.extend(
                (!section.relocations.is_empty()).then(|| self.relocations(section, number)),
            );
        }

        let (mut strings, mut symbols) = (vec![0], Vec::new());
        // The assembler refuses a name with a NUL byte.
        let mut place = |name: &str| {
            let start = if name.is_empty() { 0 } else { strings.len() };
            strings.extend(name.bytes().chain((start != 0).then_some(0)));
            start as u32
        };
        encoder.null_symbol(&mut symbols);
        for symbol in &object.symbols {
            encoder.symbol(&mut symbols, &self.symbol(symbol, place(&symbol.name)));
        }
        let offsets: Vec<u32> = parts.iter().map(|part| place(&part.0)).collect();
        (parts[0].2, parts[1].2) = (strings.into(), symbols.into());
        self.lay_out(&parts, &offsets)
    }

    fn lay_out(&self, parts: &[Part<'_>], names: &[u32]) -> Vec<u8> {
        let (id, encoder) = (self.object.id, self.encoder);
        let (mut end, mut headers) = (encoder.file_header_size(), Vec::new());
        for ((_, header, data), &sh_name) in parts.iter().zip(names) {
            let sh_offset = end.next_multiple_of(header.sh_addralign.clamp(1, FILE_ALIGNMENT));
            end = sh_offset + data.len() as u64;
            let sh_size = header.sh_size.max(data.len() as u64);
            headers.push(SectionHeader { sh_name, sh_offset, sh_size, ..header.clone() });
        }
        let layout = FileHeaderLayout {
            e_shoff: end.next_multiple_of(8),
            section_num: parts.len() as u32 + 1,
            shstrtab_index: STRINGS,
            ..FileHeaderLayout::default()
        };
        let header = FileHeader {
            os_abi: elf::OsAbi(id.system),
            abi_version: if id.is_hsa() { self.object.version - 2 } else { 0 },
            e_type: elf::ET_REL,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(id.flags()),
        };
        let table = u64::from(layout.section_num) * encoder.section_header_size();
        let mut file = Vec::with_capacity((layout.e_shoff + table) as usize);
        encoder.file_header(&mut file, &header, &layout).expect("the layout has a section table");
        for (header, (.., data)) in headers.iter().zip(parts) {
            file.resize(header.sh_offset as usize, 0);
            file.extend_from_slice(data);
        }
        file.resize(layout.e_shoff as usize, 0);
        encoder.null_section_header(&mut file, &layout);
        headers.iter().for_each(|header| encoder.section_header(&mut file, header));
        file
    }

    fn section(section: &'o Section<'_>) -> Part<'o> {
        let header = SectionHeader {
            sh_type: section.kind,
            sh_flags: section.flags,
            sh_size: section.size(),
            sh_addralign: section.align,
            sh_entsize: section.entry_size,
            ..SectionHeader::default()
        };
        (Cow::Borrowed(&section.name), header, Cow::Borrowed(&section.data))
    }

    fn group(&self, group: Group, members: &[u32]) -> Part<'o> {
        let sh_info = group.signature as u32 + 1;
        let header =
            SectionHeader { sh_link: SYMBOLS, sh_info, ..self.encoder.comdat_section_header() };
        let flags = if group.is_comdat { elf::GRP_COMDAT.0 } else { 0 };
        let words = std::iter::once(&flags).chain(members);
        (".group".into(), header, words.flat_map(|word| word.to_le_bytes()).collect())
    }

    fn relocations(&self, section: &Section<'_>, number: u32) -> Part<'o> {
        let mut data = Vec::new();
        for relocation in &section.relocations {
            let entry = Rel {
                r_offset: relocation.offset,
                r_sym: relocation.symbol.map_or(0, |index| index as u32 + 1),
                r_type: elf::RelocationType(relocation.kind),
                r_addend: relocation.addend,
            };
            self.encoder.relocation(&mut data, true, &entry);
        }
        let header = SectionHeader {
            sh_flags: elf::SectionFlags(elf::SHF_INFO_LINK.0 | section.flags.0 & elf::SHF_GROUP.0),
            sh_link: SYMBOLS,
            sh_info: number,
            ..self.encoder.relocation_section_header(true)
        };
        (format!(".rela{}", section.name).into(), header, data.into())
    }

    fn symbol(&self, symbol: &Symbol<'_>, st_name: u32) -> Sym {
        let (section, st_shndx, st_value) = match symbol.home {
            Home::Undefined => (None, elf::SHN_UNDEF, 0),
            Home::Absolute(value) => (None, elf::SHN_ABS, value),
            Home::In(spot) => (Some(self.numbers[spot.section]), elf::SHN_UNDEF, spot.offset),
            Home::Common { index, align } => (None, index, align),
        };
        let st_info = elf::SymbolInfo::new(symbol.binding, symbol.kind);
        let st_other = elf::SymbolOther(symbol.visibility.0);
        Sym { section, st_name, st_info, st_other, st_shndx, st_value, st_size: symbol.size }
    }
}
