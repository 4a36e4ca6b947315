//! The linked file: its sections in order, the loader's tables, and the relocations filled in.
//!
//! A table's size is known before any address is, so each is first made with zeros for addresses,
//! and made again once the layout has given them.

use isaforge_core::sort;
use object::elf;
use object::write::elf::{Rel, SectionHeader};

use super::dynamic::Exports;
use super::inputs::{Platform, error};
use super::layout::{self, Region};
use super::relocations::{Placed, Relocations};
use super::sections::Sections;
use super::symbols::{Resolved, Symbols};
use crate::binary::elf_file::{ElfFile, Located, Part, Strings, encoder, symbol_table};
use crate::binary::relocation::{
    self, ABS32, ABS32_HI, ABS32_LO, ABS64, GOTPCREL, GOTPCREL32_HI, GOTPCREL32_LO, REL16, REL32,
    REL32_HI, REL32_LO, RELATIVE64,
};
use crate::binary::{Home, Spot, Symbol};
use crate::{ErrorKind, Errors};

const SLOT_SIZE: u64 = 8;

/// What a part of the file is. Within a region, parts are in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Note(usize),
    DynamicSymbols,
    GnuHash,
    Hash,
    DynamicNames,
    LoaderRelocations,
    /// The joined section with this index.
    Section(usize),
    Dynamic,
    Got,
    Zeros(usize),
    Symbols,
    Names,
}

struct Image<'i> {
    symbols: &'i Symbols<'i>,
    relocations: &'i Relocations<'i>,
    exports: Exports,
    parts: Vec<Part<'i>>,
    /// What each of `parts` is.
    roles: Vec<Role>,
    /// For each joined section, its index in `parts`.
    part_of_section: Vec<usize>,
}

pub(super) fn write<'i>(
    Platform { id, version }: Platform,
    sections: &'i Sections<'i>,
    symbols: &'i Symbols<'i>,
    relocations: &'i Relocations<'i>,
) -> Result<Vec<u8>, Errors> {
    let mut image = Image::new(sections, symbols, relocations);
    image.make_loader_tables();
    let Some(segments) = layout::place(&mut image.parts) else {
        let message = "the alignment of the sections would add more than 256 MiB".into();
        return Err(error(ErrorKind::Limit, message).into());
    };
    image.make_loader_tables();
    let got_address = image.header(Role::Got).sh_addr;
    let mut errors = Vec::new();
    for placed in &relocations.for_linker {
        if let Err(cause) = image.apply(placed, got_address) {
            errors.push(placed.error(symbols, cause));
        }
    }
    Errors::check(errors)?;
    let names = image.make_symbol_table();
    let names_number = image.number(Role::Names);
    Ok(ElfFile { id, version, segments, parts: image.parts, names, names_number }.write())
}

impl<'i> Image<'i> {
    fn new(
        sections: &'i Sections<'i>,
        symbols: &'i Symbols<'i>,
        relocations: &'i Relocations<'i>,
    ) -> Self {
        let table = |role, name, header| (role, Part::new(name, header, Vec::new()));
        let mut all = vec![
            table(Role::DynamicSymbols, ".dynsym", encoder().dynsym_section_header(0, 1)),
            table(Role::GnuHash, ".gnu.hash", encoder().gnu_hash_section_header(0)),
            table(Role::Hash, ".hash", encoder().hash_section_header(0)),
            table(Role::DynamicNames, ".dynstr", encoder().dynstr_section_header()),
            table(Role::Dynamic, ".dynamic", encoder().dynamic_section_header(0)),
            table(Role::Symbols, ".symtab", encoder().symtab_section_header(0, 0)),
            table(Role::Names, ".strtab", encoder().strtab_section_header()),
        ];
        if !relocations.slots.is_empty() {
            let sh_flags = elf::SHF_ALLOC | elf::SHF_WRITE;
            let header = SectionHeader {
                sh_type: elf::SHT_PROGBITS,
                sh_flags,
                sh_addralign: SLOT_SIZE,
                ..SectionHeader::default()
            };
            all.push(table(Role::Got, ".got", header));
        }
        if !relocations.for_loader.is_empty()
            || relocations.slots.iter().any(|&symbol| symbols.all[symbol].needs_loader())
        {
            let header = SectionHeader {
                sh_flags: elf::SHF_ALLOC,
                ..encoder().relocation_section_header(true)
            };
            all.push(table(Role::LoaderRelocations, ".rela.dyn", header));
        }
        for (index, section) in sections.all.iter().enumerate() {
            let role = match section.kind {
                elf::SHT_NOTE => Role::Note(index),
                elf::SHT_NOBITS => Role::Zeros(index),
                _ => Role::Section(index),
            };
            all.push((role, Part::of(section)));
        }
        sort::by_key(&mut all, |(role, part)| (Region::of(part), *role));
        let (roles, parts): (Vec<Role>, _) = all.into_iter().unzip();
        let mut part_of_section = vec![0; sections.all.len()];
        for (part, role) in roles.iter().enumerate() {
            if let Role::Note(index) | Role::Section(index) | Role::Zeros(index) = *role {
                part_of_section[index] = part;
            }
        }
        Self { symbols, relocations, exports: Exports::new(symbols), parts, roles, part_of_section }
    }

    fn index(&self, role: Role) -> Option<usize> {
        self.roles.iter().position(|&own| own == role)
    }

    /// The number of a section in the file, or 0 if there is none.
    fn number(&self, role: Role) -> u32 {
        self.index(role).map_or(0, |index| index as u32 + 1)
    }

    fn header(&self, role: Role) -> SectionHeader {
        self.index(role).map(|index| self.parts[index].header.clone()).unwrap_or_default()
    }

    /// Gives a table its bytes, and the table that its entries point into.
    fn fill(&mut self, role: Role, data: Vec<u8>, link: Option<Role>) {
        let sh_link = link.map_or(0, |link| self.number(link));
        if let Some(index) = self.index(role) {
            let part = &mut self.parts[index];
            (part.header.sh_size, part.header.sh_link) = (data.len() as u64, sh_link);
            part.data = data.into();
        }
    }

    fn address(&self, spot: Spot) -> u64 {
        self.parts[self.part_of_section[spot.section]].header.sh_addr.wrapping_add(spot.offset)
    }

    /// A weak symbol that is not defined is 0.
    fn value(&self, symbol: usize) -> u64 {
        match self.symbols.all[symbol].symbol.home {
            Home::In(spot) => self.address(spot),
            Home::Absolute(value) => value,
            Home::Undefined | Home::Common { .. } => 0,
        }
    }

    fn encode_symbols<'s>(
        &self,
        symbols: impl IntoIterator<Item = &'s Symbol<'s>>,
        names: &mut Strings,
    ) -> Vec<u8> {
        symbol_table(symbols, names, |spot| Located {
            section_number: self.part_of_section[spot.section] as u32 + 1,
            value: self.address(spot),
        })
    }

    fn make_loader_tables(&mut self) {
        let mut names = Strings::new();
        let exported = self.exports.order.iter().map(|&index| &self.symbols.all[index].symbol);
        let table = self.encode_symbols(exported, &mut names);
        self.fill(Role::DynamicSymbols, table, Some(Role::DynamicNames));
        self.fill(Role::DynamicNames, names.bytes, None);
        self.fill(Role::Hash, self.exports.hash.clone(), Some(Role::DynamicSymbols));
        self.fill(Role::GnuHash, self.exports.gnu_hash.clone(), Some(Role::DynamicSymbols));

        let (mut entries, mut got) = (Vec::new(), Vec::new());
        for placed in &self.relocations.for_loader {
            let address = self.address(placed.spot);
            entries.extend(
                placed.symbol.map(|symbol| self.loader_relocation(address, symbol, placed.addend)),
            );
        }
        let got_address = self.header(Role::Got).sh_addr;
        for &symbol in &self.relocations.slots {
            let needs_loader = self.symbols.all[symbol].needs_loader();
            if needs_loader {
                entries.push(self.loader_relocation(got_address + got.len() as u64, symbol, 0));
            }
            got.extend(if needs_loader { 0 } else { self.value(symbol) }.to_le_bytes());
        }
        // Those without a symbol come first, so that a loader can take them in one run.
        sort::by_key(&mut entries, |entry| (entry.r_sym, entry.r_offset));
        let mut bytes = Vec::new();
        for entry in &entries {
            encoder().relocation(&mut bytes, true, entry);
        }
        self.fill(Role::Got, got, None);
        self.fill(Role::LoaderRelocations, bytes, Some(Role::DynamicSymbols));
        let relative_count = entries.partition_point(|entry| entry.r_sym == 0);
        self.fill(
            Role::Dynamic,
            self.dynamic_section(relative_count as u64),
            Some(Role::DynamicNames),
        );
    }

    /// What has the loader write the address of `symbol`, plus `addend`, at `r_offset`.
    fn loader_relocation(&self, r_offset: u64, symbol: usize, addend: i64) -> Rel {
        let (kind, r_sym, r_addend) = match self.exports.numbers.get(&symbol) {
            Some(&number) if self.symbols.all[symbol].is_replaceable() => (ABS64, number, addend),
            _ => (RELATIVE64, 0, addend.wrapping_add_unsigned(self.value(symbol))),
        };
        Rel { r_offset, r_sym, r_type: elf::RelocationType(kind), r_addend }
    }

    fn dynamic_section(&self, relative_count: u64) -> Vec<u8> {
        let mut entries = Vec::new();
        let relocations = self.header(Role::LoaderRelocations);
        if relocations.sh_size != 0 {
            entries.push((elf::DT_RELA, relocations.sh_addr));
            entries.push((elf::DT_RELASZ, relocations.sh_size));
            entries.push((elf::DT_RELAENT, encoder().rel_size(true)));
        }
        if relative_count != 0 {
            entries.push((elf::DT_RELACOUNT, relative_count));
        }
        entries.extend([
            (elf::DT_SYMTAB, self.header(Role::DynamicSymbols).sh_addr),
            (elf::DT_SYMENT, encoder().sym_size()),
            (elf::DT_STRTAB, self.header(Role::DynamicNames).sh_addr),
            (elf::DT_STRSZ, self.header(Role::DynamicNames).sh_size),
            (elf::DT_GNU_HASH, self.header(Role::GnuHash).sh_addr),
            (elf::DT_HASH, self.header(Role::Hash).sh_addr),
        ]);
        for Part { header, .. } in &self.parts {
            let (start, size) = match header.sh_type {
                elf::SHT_INIT_ARRAY => (elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
                elf::SHT_FINI_ARRAY => (elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
                _ => continue,
            };
            entries.extend([(start, header.sh_addr), (size, header.sh_size)]);
        }
        entries.push((elf::DT_NULL, 0));
        let mut bytes = Vec::new();
        for (tag, value) in entries {
            encoder().dynamic(&mut bytes, tag, value).expect("a 64-bit entry holds any value");
        }
        bytes
    }

    /// Fills in a relocation that needs no loader.
    fn apply(&mut self, placed: &Placed<'_>, got_address: u64) -> Result<(), &'static str> {
        let slot = placed.symbol.and_then(|symbol| self.relocations.slot_of.get(&symbol));
        let slot_address = slot.map(|&slot| got_address + slot as u64 * SLOT_SIZE);
        let (base, kind) = match (placed.kind, slot_address) {
            (GOTPCREL, Some(address)) => (address, REL32),
            (GOTPCREL32_LO, Some(address)) => (address, REL32_LO),
            (GOTPCREL32_HI, Some(address)) => (address, REL32_HI),
            (kind, _) => (placed.symbol.map_or(0, |symbol| self.value(symbol)), kind),
        };
        let target = if self.describes_dropped_code(placed) {
            0
        } else {
            base.wrapping_add_signed(placed.addend)
        };
        let distance = target.wrapping_sub(self.address(placed.spot)) as i64;
        let value = match kind {
            ABS32_LO => target as i64 & 0xffff_ffff,
            ABS32_HI => (target >> 32) as i64,
            _ => relocation::of_distance(kind, distance).unwrap_or(target as i64),
        };
        let fits = match kind {
            REL16 => distance % 4 == 0 && i16::try_from(value).is_ok(),
            REL32 => i32::try_from(value).is_ok(),
            ABS32 => i32::try_from(value).is_ok() || u32::try_from(value).is_ok(),
            _ => true,
        };
        if !fits {
            return Err("cannot reach it");
        }
        let size = usize::from(relocation::size(kind));
        let data = self.parts[self.part_of_section[placed.spot.section]].data.to_mut();
        data[placed.spot.offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }

    /// Whether `placed` is debug information about code that the link has dropped. That points at 0
    /// whatever its addend, so that a debugger cannot take it for the code that was kept.
    fn describes_dropped_code(&self, placed: &Placed<'_>) -> bool {
        let part = &self.parts[self.part_of_section[placed.spot.section]];
        let is_undefined = |symbol: usize| self.symbols.all[symbol].symbol.home == Home::Undefined;
        placed.symbol.is_some_and(is_undefined) && Region::of(part) == Region::NotLoaded
    }

    /// Makes `.symtab`, which only tools read, and returns its names.
    fn make_symbol_table(&mut self) -> Strings {
        let is_local = |resolved: &&Resolved<'_>| {
            let symbol = &resolved.symbol;
            !resolved.is_exported()
                && symbol.home != Home::Undefined
                && symbol.kind != elf::STT_SECTION
                && !symbol.name.starts_with(".L")
        };
        let locals = self.symbols.all.iter().filter(is_local);
        let locals: Vec<Symbol<'_>> = locals
            .map(|resolved| Symbol { binding: elf::STB_LOCAL, ..resolved.symbol.clone() })
            .collect();
        let exported = self.symbols.all.iter().filter(|resolved| resolved.is_exported());
        let mut names = Strings::new();
        let table = self.encode_symbols(
            locals.iter().chain(exported.map(|resolved| &resolved.symbol)),
            &mut names,
        );
        self.fill(Role::Symbols, table, Some(Role::Names));
        if let Some(index) = self.index(Role::Symbols) {
            self.parts[index].header.sh_info = locals.len() as u32 + 1;
        }
        names
    }
}
