//! Reading a relocatable or linked ELF file. Every index and the place of every relocation is
//! checked here, so that the rest of the crate can index a `CodeObject` without checks.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};
use isaforge_core::{Diagnostic, Location, sort};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex, elf};

use super::legacy;
use super::object::{CodeObject, Group, Home, MemoryMap, Section, Spot, Symbol, damaged};
use super::relocation::{self, Relocation};
use super::target_id::TargetId;
use crate::{Error, ErrorKind, Target};

type Header = elf::FileHeader64<LE>;

/// Names may share their bytes, but together they may be only this many times the file's size.
const NAME_SHARING: usize = 16;

/// The sections that only describe others, or that each link makes anew.
const TABLES: [elf::SectionType; 12] = [
    elf::SHT_NULL,
    elf::SHT_SYMTAB,
    elf::SHT_SYMTAB_SHNDX,
    elf::SHT_STRTAB,
    elf::SHT_REL,
    elf::SHT_RELA,
    elf::SHT_GROUP,
    elf::SHT_DYNSYM,
    elf::SHT_DYNAMIC,
    elf::SHT_HASH,
    elf::SHT_GNU_HASH,
    // LLVM's list of the symbols whose address matters. Without it, a linker assumes that all do.
    elf::SectionType(0x6fff_4c03),
];

/// Where the header has the fields that errors point at.
const MACHINE_FIELD: Location = Location::Offset(0x12);
const SECTION_TABLE_FIELD: Location = Location::Offset(0x28);
const FLAGS_FIELD: Location = Location::Offset(0x30);

fn unsound(error: object::Error) -> Error {
    damaged(Location::Whole, format!("the ELF file is cut or damaged: {error}"))
}

impl<'a> CodeObject<'a> {
    /// Returns whether `bytes` start as a 64-bit ELF file for an AMD GPU does.
    pub fn is_object(bytes: &[u8]) -> bool {
        Header::parse(bytes).is_ok_and(|header| header.e_machine(LE) == elf::EM_AMDGPU)
    }

    /// Reads an ELF file.
    ///
    /// # Errors
    /// If the file is damaged or not for an AMD GPU, and with [`ErrorKind::WrongTarget`] if its
    /// processor is not known.
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Error> {
        let header = Header::parse(bytes).map_err(unsound)?;
        if !Self::is_object(bytes) {
            return Err(damaged(MACHINE_FIELD, "the ELF file is not for an AMD GPU"));
        }
        let (system, flags) = (header.e_ident.os_abi.0, header.e_flags(LE).0);
        let version = header.e_ident.abi_version.saturating_add(2);
        let is_linked = header.e_type(LE) != elf::ET_REL;
        // The sections come first, since an old object names its processor only in a note.
        let (id, sections, symbols) = (Target::GFX900.into(), Vec::new(), Vec::new());
        let mut reader = Reader {
            bytes,
            table: header.sections(LE, bytes).map_err(unsound)?,
            object: Self { id, version, is_linked, sections, symbols, file: Some(bytes) },
            indices: Vec::new(),
            name_room: bytes.len().saturating_mul(NAME_SHARING),
        };
        if reader.table.is_empty() {
            return Err(damaged(SECTION_TABLE_FIELD, "the ELF file has no table of sections"));
        }
        reader.sections()?;
        let machine = flags & 0xff;
        let target = match machine {
            0 => legacy::processor(&reader.object),
            _ => Target::all().find(|target| target.value("elf_mach") == Some(machine.into())),
        };
        let Some(target) = target else {
            let unknown = Diagnostic::error(FLAGS_FIELD, format!("unknown processor {machine:#x}"));
            return Err(Error::new(ErrorKind::WrongTarget, unknown));
        };
        reader.object.id = TargetId::from_header(target, system, version, flags);
        reader.symbols_and_relocations()?;
        let mut object = reader.object;
        object.id.target = object.stated_targets().first().map_or(target, |stated| stated.target);
        Ok(object)
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    table: SectionTable<'a, Header>,
    object: CodeObject<'a>,
    /// For each section of the file, its index in `object`.
    indices: Vec<Option<usize>>,
    /// How many more bytes the names may take.
    name_room: usize,
}

/// A relocation, and the index of the section that it fills in.
struct Found {
    section: usize,
    relocation: Relocation,
}

impl<'a> Reader<'a> {
    /// An error at an entry of one of the file's tables.
    fn wrong<T>(&self, entry: &T, message: impl Into<String>) -> Error {
        let offset = std::ptr::from_ref(entry).addr().wrapping_sub(self.bytes.as_ptr().addr());
        damaged(Location::Offset(offset), message)
    }

    fn name<T>(
        &mut self,
        entry: &T,
        name: object::Result<&'a [u8]>,
    ) -> Result<Cow<'a, str>, Error> {
        let name = name.map_err(|_| self.wrong(entry, "the name lies outside its table"))?;
        let room = self.name_room.checked_sub(name.len());
        self.name_room = room.ok_or_else(|| self.wrong(entry, "the names overlap too much"))?;
        str::from_utf8(name)
            .map(Cow::Borrowed)
            .map_err(|_| self.wrong(entry, "the name is not UTF-8"))
    }

    /// The index in `object` of one of the file's sections, unless that is one of the [`TABLES`].
    fn kept(&self, index: SectionIndex) -> Option<usize> {
        self.indices.get(index.0).copied().flatten()
    }

    fn sections(&mut self) -> Result<(), Error> {
        // Sections that shared their bytes could make a small file take any time to work on.
        let mut room = self.bytes.len();
        for header in self.table.iter() {
            let kind = header.sh_type(LE);
            let data = header.data(LE, self.bytes);
            let data = data.map_err(|_| self.wrong(header, "the section lies outside the file"))?;
            room = room
                .checked_sub(data.len())
                .ok_or_else(|| self.wrong(header, "sections overlap"))?;
            if kind == elf::SHT_CREL {
                return Err(self.wrong(header, "compact relocations are not read"));
            }
            if TABLES.contains(&kind) {
                self.indices.push(None);
                continue;
            }
            self.indices.push(Some(self.object.sections.len()));
            let section = Section {
                name: self.name(header, self.table.section_name(LE, header))?,
                kind,
                flags: header.sh_flags(LE),
                address: if self.object.is_linked { header.sh_addr(LE) } else { 0 },
                align: header.sh_addralign(LE).max(1),
                entry_size: header.sh_entsize(LE),
                data: data.into(),
                reserved: if kind == elf::SHT_NOBITS { header.sh_size(LE) } else { 0 },
                ..Section::default()
            };
            if !section.align.is_power_of_two() {
                return Err(self.wrong(header, "the section's alignment is no power of two"));
            }
            self.object.sections.push(section);
        }
        Ok(())
    }

    fn symbols(&mut self, kind: elf::SectionType) -> Result<Vec<Symbol<'a>>, Error> {
        let table = self.table.symbols(LE, self.bytes, kind).map_err(unsound)?;
        let mut symbols = Vec::new();
        for (index, entry) in table.enumerate().skip(1) {
            let (number, value) = (entry.st_shndx(LE), entry.st_value(LE));
            let section = table.symbol_section(LE, entry, index).map_err(unsound)?;
            let home = match section.map(|index| self.kept(index)) {
                Some(Some(section)) => {
                    let offset = value.wrapping_sub(self.object.sections[section].address);
                    Home::In(Spot { section, offset })
                }
                Some(None) => Home::Undefined,
                None if number == elf::SHN_UNDEF => Home::Undefined,
                None if number == elf::SHN_ABS => Home::Absolute(value),
                None => Home::Common { index: number, align: value },
            };
            symbols.push(Symbol {
                name: self.name(entry, table.symbol_name(LE, entry))?,
                home,
                size: entry.st_size(LE),
                kind: entry.st_type(),
                binding: entry.st_bind(),
                visibility: entry.st_visibility(),
            });
        }
        Ok(symbols)
    }

    fn symbols_and_relocations(&mut self) -> Result<(), Error> {
        let mut symbols = self.symbols(elf::SHT_SYMTAB)?;
        // For each symbol that a relocation may name, its index in `symbols`.
        let mut named: Vec<usize> = (0..symbols.len()).collect();
        if self.object.is_linked {
            // Its relocations name dynamic symbols, which a stripped file has in no other table.
            let mut known = HashMap::new();
            for (index, symbol) in symbols.iter().enumerate() {
                if symbol.binding != elf::STB_LOCAL {
                    known.insert(symbol.name.clone(), index);
                }
            }
            named.clear();
            for symbol in self.symbols(elf::SHT_DYNSYM)? {
                let index = known.get(&symbol.name).copied();
                named.push(index.unwrap_or(symbols.len()));
                if index.is_none() {
                    symbols.push(symbol);
                }
            }
        }
        self.object.symbols = symbols;
        let map = self.object.memory_map();
        for header in self.table.iter() {
            self.relocations(header, &named, &map)?;
            self.group(header, &named)?;
        }
        for section in &mut self.object.sections {
            sort::by_key(&mut section.relocations, |relocation| relocation.offset);
        }
        Ok(())
    }

    fn symbol<T>(&self, entry: &T, index: SymbolIndex, named: &[usize]) -> Result<usize, Error> {
        let found = named.get(index.0.wrapping_sub(1)).copied();
        found.ok_or_else(|| self.wrong(entry, format!("there is no symbol {}", index.0)))
    }

    fn relocations(
        &mut self,
        header: &'a elf::SectionHeader64<LE>,
        named: &[usize],
        map: &MemoryMap,
    ) -> Result<(), Error> {
        // Those that a linker was asked to keep have been applied.
        if self.object.is_linked && header.sh_flags(LE).0 & elf::SHF_ALLOC.0 == 0 {
            return Ok(());
        }
        if let Some((entries, _)) = header.rela(LE, self.bytes).map_err(unsound)? {
            for entry in entries {
                let Found { section, relocation } =
                    self.relocation(header, entry, *entry, named, map)?;
                self.object.sections[section].relocations.push(relocation);
            }
        }
        if let Some((entries, _)) = header.rel(LE, self.bytes).map_err(unsound)? {
            for entry in entries {
                let Found { section, mut relocation } =
                    self.relocation(header, entry, (*entry).into(), named, map)?;
                let outside = self.wrong(entry, "the relocation lies outside its section");
                let section = &mut self.object.sections[section];
                let field = relocation.field(section.data.to_mut()).ok_or(outside)?;
                relocation.addend = relocation::take_addend(relocation.kind, field);
                section.relocations.push(relocation);
            }
        }
        Ok(())
    }

    /// Checks the `fields` of one `entry` of the table `header`, and finds its section.
    fn relocation<T>(
        &self,
        header: &elf::SectionHeader64<LE>,
        entry: &T,
        fields: elf::Rela64<LE>,
        named: &[usize],
        map: &MemoryMap,
    ) -> Result<Found, Error> {
        let offset = fields.r_offset.get(LE);
        let spot = if self.object.is_linked {
            map.find(offset)
        } else {
            self.kept(header.info_link(LE)).map(|section| Spot { section, offset })
        };
        let spot = spot.filter(|spot| self.object.bytes(*spot, 0).is_some());
        let spot = spot.ok_or_else(|| self.wrong(entry, "the relocation lies in no section"))?;
        let symbol = match fields.r_sym(LE, false) {
            0 => None,
            index => Some(self.symbol(entry, SymbolIndex(index as usize), named)?),
        };
        let (kind, addend) = (fields.r_type(LE, false).0, fields.r_addend.get(LE));
        let relocation = Relocation { offset: spot.offset, kind, symbol, addend };
        Ok(Found { section: spot.section, relocation })
    }

    fn group(
        &mut self,
        header: &'a elf::SectionHeader64<LE>,
        named: &[usize],
    ) -> Result<(), Error> {
        if let Some((flags, members)) = header.group(LE, self.bytes).map_err(unsound)? {
            let signature = self.symbol(header, SymbolIndex(header.sh_info(LE) as usize), named)?;
            let group = Group { signature, is_comdat: flags.0 & elf::GRP_COMDAT.0 != 0 };
            for member in members {
                if let Some(section) = self.kept(SectionIndex(member.get(LE) as usize)) {
                    self.object.sections[section].group = Some(group);
                }
            }
        }
        Ok(())
    }
}
