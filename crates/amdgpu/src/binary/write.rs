//! A code object as a relocatable ELF file: the names, the symbols, the groups, and then each
//! section followed by its relocations.

use std::borrow::Cow;
use std::collections::BTreeMap;

use object::elf;
use object::write::elf::{Rel, SectionHeader};

use super::elf_file::{ElfFile, Located, Part, Strings, encoder, symbol_table};
use super::object::{CodeObject, Group, Section};
use super::relocation;

/// The most sections of an assembled object. With its relocations and its group, each takes up to
/// three headers, and ELF's plain section numbers end at 0xff00.
pub(crate) const MAX_SECTIONS: usize = 20_000;

/// The numbers of the first two sections.
const STRINGS: u32 = 1;
const SYMBOLS: u32 = 2;

impl CodeObject<'_> {
    /// Returns the ELF file: the bytes that it was decoded from, or else a relocatable object.
    pub fn encode(&self) -> Vec<u8> {
        self.file.map_or_else(|| write(self), <[u8]>::to_vec)
    }
}

fn write(object: &CodeObject<'_>) -> Vec<u8> {
    let groups = object.sections.iter().filter_map(|section| section.group);
    let mut members: BTreeMap<Group, Vec<u32>> = groups.map(|group| (group, Vec::new())).collect();
    let mut numbers = Vec::new();
    let mut next = SYMBOLS + 1 + members.len() as u32;
    for section in &object.sections {
        let own = next..next + 1 + u32::from(!section.relocations.is_empty());
        numbers.push(own.start);
        next = own.end;
        if let Some(group) = section.group {
            members.entry(group).or_default().extend(own);
        }
    }

    let mut names = Strings::new();
    let symbols = symbol_table(&object.symbols, &mut names, |spot| Located {
        section_number: numbers[spot.section],
        value: spot.offset,
    });
    let locals =
        object.symbols.iter().take_while(|symbol| symbol.binding == elf::STB_LOCAL).count();
    let mut parts = vec![
        Part::new(".strtab", encoder().strtab_section_header(), Vec::new()),
        Part::new(".symtab", encoder().symtab_section_header(STRINGS, locals as u32 + 1), symbols),
    ];
    parts.extend(members.iter().map(|(&group, members)| group_part(group, members)));
    for (section, &number) in object.sections.iter().zip(&numbers) {
        // The loaders of Mesa and PAL expect the addends in the bytes.
        let moved = if object.id.is_hsa() { None } else { with_addends(section) };
        let relocations = relocations_part(section, number, moved.is_none());
        let own = Part::of(section);
        parts.push(Part { data: moved.map_or(own.data, Cow::Owned), ..own });
        if !section.relocations.is_empty() {
            parts.push(relocations);
        }
    }
    let (id, version) = (object.id, object.version);
    ElfFile { id, version, segments: Vec::new(), parts, names, names_number: STRINGS }.write()
}

fn group_part(group: Group, members: &[u32]) -> Part<'static> {
    let sh_info = group.signature as u32 + 1;
    let header = SectionHeader { sh_link: SYMBOLS, sh_info, ..encoder().comdat_section_header() };
    let flags = if group.is_comdat { elf::GRP_COMDAT.0 } else { 0 };
    let words = std::iter::once(&flags).chain(members);
    Part::new(".group", header, words.flat_map(|word| word.to_le_bytes()).collect())
}

/// The bytes of `section` with the addends of its relocations in them, if it has any and all fit.
fn with_addends(section: &Section<'_>) -> Option<Vec<u8>> {
    if section.relocations.is_empty() {
        return None;
    }
    let mut data = section.data.to_vec();
    for found in &section.relocations {
        let field = found.field(&mut data)?;
        // Bytes that are not blank would count as a part of the addend.
        if !relocation::holds_addend(found.kind, found.addend)
            || relocation::take_addend(found.kind, field) != 0
        {
            return None;
        }
        relocation::put_addend(found.kind, field, found.addend);
    }
    Some(data)
}

fn relocations_part(section: &Section<'_>, number: u32, has_addends: bool) -> Part<'static> {
    let mut data = Vec::new();
    for relocation in &section.relocations {
        let entry = Rel {
            r_offset: relocation.offset,
            r_sym: relocation.symbol.map_or(0, |index| index as u32 + 1),
            r_type: elf::RelocationType(relocation.kind),
            r_addend: relocation.addend,
        };
        encoder().relocation(&mut data, has_addends, &entry);
    }
    let header = SectionHeader {
        sh_flags: elf::SHF_INFO_LINK | section.flags & elf::SHF_GROUP,
        sh_link: SYMBOLS,
        sh_info: number,
        ..encoder().relocation_section_header(has_addends)
    };
    let prefix = if has_addends { ".rela" } else { ".rel" };
    Part::new(format!("{prefix}{}", section.name), header, data)
}
