//! A code object in memory: its sections, symbols and relocations, without the tables that encode
//! them. The assembler and the reader make one, and everything else works on it.

use std::borrow::Cow;

use isaforge_core::{Diagnostic, Location, sort};
use object::elf;

use super::relocation::Relocation;
use super::target_id::TargetId;
use crate::{Error, ErrorKind, Target, WaveSize};

/// A byte of a section, or the section's end. In this crate an "address" is one in memory.
pub(crate) type Spot = isaforge_asm::Address;

/// The section index of a variable that the linker places in the local data share.
pub(crate) const SHN_AMDGPU_LDS: elf::SymbolSection = elf::SymbolSection(0xff00);

/// The type of a kernel's symbol in code object version 2 and in Mesa's objects. The symbol points
/// at a header, which the code follows.
pub(crate) const STT_AMDGPU_HSA_KERNEL: elf::SymbolType = elf::SymbolType(10);

/// The code object version that LLVM 22 writes unless it is told another.
pub(crate) const VERSION: u8 = 6;

/// The letter that stands for each flag in `.section`.
pub(crate) const SECTION_FLAGS: [(char, elf::SectionFlags); 9] = [
    ('a', elf::SHF_ALLOC),
    ('e', elf::SHF_EXCLUDE),
    ('w', elf::SHF_WRITE),
    ('x', elf::SHF_EXECINSTR),
    ('M', elf::SHF_MERGE),
    ('S', elf::SHF_STRINGS),
    ('G', elf::SHF_GROUP),
    ('T', elf::SHF_TLS),
    ('R', elf::SHF_GNU_RETAIN),
];

/// The word that stands for each type in `.section`.
pub(crate) const SECTION_TYPES: [(&str, elf::SectionType); 5] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
];

/// Whether a section's `name` is `family`, or that with a dot and more, as `.text.f` is for `.text`.
pub(crate) fn is_in_family(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A relocatable or linked ELF file for one GPU. It displays as a listing that assembles back.
///
/// ```
/// use isaforge_amdgpu::CodeObject;
/// let text = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n.type f,@function\nf: s_endpgm";
/// let file = CodeObject::parse(text)?.encode();
/// let object = CodeObject::decode(&file)?;
/// assert_eq!(object.functions().next().unwrap().name(), "f");
/// assert_eq!(CodeObject::parse(&object.to_string())?.encode(), file);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct CodeObject<'a> {
    pub(crate) id: TargetId,
    /// The version of the code object format.
    pub(crate) version: u8,
    pub(crate) is_linked: bool,
    /// Without the tables of symbols, strings, relocations and groups.
    pub(crate) sections: Vec<Section<'a>>,
    pub(crate) symbols: Vec<Symbol<'a>>,
    /// What it was decoded from.
    pub(crate) file: Option<&'a [u8]>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Section<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) kind: elf::SectionType,
    pub(crate) flags: elf::SectionFlags,
    pub(crate) address: u64,
    pub(crate) align: u64,
    pub(crate) entry_size: u64,
    pub(crate) group: Option<Group>,
    pub(crate) data: Cow<'a, [u8]>,
    /// The size of a section that has no bytes in the file.
    pub(crate) reserved: u64,
    /// In the order of their offsets.
    pub(crate) relocations: Vec<Relocation>,
}

/// Sections that the linker keeps or drops together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Group {
    /// The index of the symbol that names the group.
    pub(crate) signature: usize,
    pub(crate) is_comdat: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Symbol<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) home: Home,
    pub(crate) size: u64,
    pub(crate) kind: elf::SymbolType,
    pub(crate) binding: elf::SymbolBind,
    pub(crate) visibility: elf::SymbolVisibility,
}

/// Where a symbol is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Home {
    #[default]
    Undefined,
    Absolute(u64),
    /// It counts from a section. It may lie outside of that, as after `.set base, table - 4`.
    In(Spot),
    /// The linker finds room for it, in memory or in the local data share.
    Common {
        index: elf::SymbolSection,
        align: u64,
    },
}

impl<'a> Section<'a> {
    /// Creates an empty section.
    pub(crate) fn new(
        name: impl Into<Cow<'a, str>>,
        kind: elf::SectionType,
        flags: elf::SectionFlags,
    ) -> Self {
        Self { name: name.into(), kind, flags, align: 1, ..Self::default() }
    }

    /// Whether it holds debug information, which the loader never sees.
    pub(crate) fn is_debug(&self) -> bool {
        !self.has(elf::SHF_ALLOC) && self.name.starts_with(".debug_")
    }

    #[inline]
    pub(crate) fn size(&self) -> u64 {
        self.data.len() as u64 + self.reserved
    }

    pub(crate) fn has(&self, flag: elf::SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }

    pub(crate) fn is_code(&self) -> bool {
        self.has(elf::SHF_EXECINSTR)
    }

    pub(crate) fn relocation_at(&self, offset: u64) -> Option<&Relocation> {
        let index = self.relocations.partition_point(|relocation| relocation.offset < offset);
        self.relocations.get(index).filter(|relocation| relocation.offset == offset)
    }
}

impl Symbol<'_> {
    pub(crate) fn spot(&self) -> Option<Spot> {
        match self.home {
            Home::In(spot) => Some(spot),
            _ => None,
        }
    }
}

impl<'a> CodeObject<'a> {
    pub(crate) fn relocatable(
        id: TargetId,
        version: u8,
        sections: Vec<Section<'a>>,
        symbols: Vec<Symbol<'a>>,
    ) -> Self {
        Self { id, version, is_linked: false, sections, symbols, file: None }
    }

    /// The loaded sections of a linked object by address, to look addresses up in.
    pub(crate) fn memory_map(&self) -> MemoryMap {
        let mut loaded = Vec::new();
        for (index, section) in self.sections.iter().enumerate() {
            if section.has(elf::SHF_ALLOC) {
                loaded.push(Loaded { address: section.address, size: section.size(), index });
            }
        }
        sort::ascending(&mut loaded);
        MemoryMap { loaded }
    }

    /// Returns its processor, system and settings.
    pub fn id(&self) -> TargetId {
        self.id
    }

    /// Returns the version of the code object format, from 2 to 6. Only amdhsa has versions.
    pub fn version(&self) -> Option<u8> {
        self.id.is_hsa().then_some(self.version)
    }

    /// Returns its processor, with the wave size of its first kernel.
    pub fn target(&self) -> Target {
        self.id.target
    }

    /// Returns its [`TargetId`] as text, such as `amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub fn target_id(&self) -> String {
        self.id.to_string()
    }

    /// Returns whether a linker made it, so that a GPU can load it.
    pub fn is_linked(&self) -> bool {
        self.is_linked
    }

    /// Sets the wave size of the functions that have no kernel descriptor to state it. Returns
    /// `None` if the processor lacks that size.
    pub fn with_wave_size(mut self, size: WaveSize) -> Option<Self> {
        self.id.target = self.id.target.with_wave_size(size)?;
        Some(self)
    }

    /// Returns the bytes of the first section with this name.
    pub fn section(&self, name: &str) -> Option<&[u8]> {
        let section = self.sections.iter().find(|section| section.name == name)?;
        Some(&section.data)
    }

    /// Whether `spot` lies within its section, or at its end.
    pub(crate) fn contains(&self, spot: Spot) -> bool {
        spot.offset <= self.sections[spot.section].size()
    }

    /// The bytes from `spot` on, if there are `size` of them.
    pub(crate) fn bytes(&self, spot: Spot, size: u64) -> Option<&[u8]> {
        let rest = self.sections[spot.section].data.get(usize::try_from(spot.offset).ok()?..)?;
        rest.get(..usize::try_from(size).ok()?)
    }
}

/// Finds the section of an address.
pub(crate) struct MemoryMap {
    loaded: Vec<Loaded>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Loaded {
    address: u64,
    size: u64,
    index: usize,
}

impl MemoryMap {
    pub(crate) fn find(&self, address: u64) -> Option<Spot> {
        let count = self.loaded.partition_point(|section| section.address <= address);
        let section = self.loaded[..count].last()?;
        let offset = address - section.address;
        (offset <= section.size).then_some(Spot { section: section.index, offset })
    }
}

pub(super) fn damaged(location: Location, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::BadObject, Diagnostic::error(location, message))
}
