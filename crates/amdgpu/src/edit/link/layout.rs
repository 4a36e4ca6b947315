//! Gives each section its address and its place in the file, and makes the segments.
//!
//! Each kind of access gets pages of its own in memory, but the file has no gaps of that size: a
//! segment starts as far into its page as its bytes lie into a page of the file.

use object::elf;
use object::write::elf::{ProgramHeader, SectionHeader};

use crate::MAX_FILL;
use crate::binary::elf_file::{Part, encoder};

const PAGE: u64 = 0x1000;

/// The groups of sections, in the order of the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Region {
    ReadOnly,
    Code,
    /// The loader writes these, and then protects them.
    Relocated,
    Writable,
    NotLoaded,
}

impl Region {
    pub(super) fn of(part: &Part<'_>) -> Self {
        let has = |flag: elf::SectionFlags| part.header.sh_flags.0 & flag.0 != 0;
        let is_relocated = [elf::SHT_DYNAMIC, elf::SHT_INIT_ARRAY, elf::SHT_FINI_ARRAY]
            .contains(&part.header.sh_type)
            || [".got", ".data.rel.ro"].contains(&&*part.name);
        match (has(elf::SHF_ALLOC), has(elf::SHF_EXECINSTR), has(elf::SHF_WRITE)) {
            (false, ..) => Self::NotLoaded,
            (_, true, _) => Self::Code,
            (_, _, true) if is_relocated => Self::Relocated,
            (_, _, true) => Self::Writable,
            _ => Self::ReadOnly,
        }
    }
}

fn segment(p_type: elf::ProgramType, p_flags: elf::ProgramFlags, p_align: u64) -> ProgramHeader {
    ProgramHeader {
        p_type,
        p_flags,
        p_offset: 0,
        p_vaddr: 0,
        p_paddr: 0,
        p_filesz: 0,
        p_memsz: 0,
        p_align,
    }
}

fn segment_of(
    header: &SectionHeader,
    p_type: elf::ProgramType,
    p_flags: elf::ProgramFlags,
) -> ProgramHeader {
    let (p_offset, p_vaddr, size) = (header.sh_offset, header.sh_addr, header.sh_size);
    ProgramHeader {
        p_type,
        p_flags,
        p_offset,
        p_vaddr,
        p_paddr: p_vaddr,
        p_filesz: size,
        p_memsz: size,
        p_align: header.sh_addralign,
    }
}

/// Places `parts`, which are in the order of their regions, and returns the segments. It fails if
/// alignment would make the file far larger than its contents.
pub(super) fn place(parts: &mut [Part<'_>]) -> Option<Vec<ProgramHeader>> {
    let loaded_count = parts.partition_point(|part| Region::of(part) != Region::NotLoaded);
    let parts = &mut parts[..loaded_count];
    let is_together = |left: &Part<'_>, right: &Part<'_>| Region::of(left) == Region::of(right);
    let is_note = |part: &&Part<'_>| part.header.sh_type == elf::SHT_NOTE;
    // Those that are always there: PHDR, DYNAMIC, GNU_RELRO and GNU_STACK.
    let count = 4 + parts.chunk_by(is_together).count() + parts.iter().filter(is_note).count();
    let start = encoder().file_header_size();
    let size = count as u64 * encoder().program_header_size();
    let own = SectionHeader {
        sh_offset: start,
        sh_addr: start,
        sh_size: size,
        sh_addralign: 8,
        ..SectionHeader::default()
    };
    let mut segments = vec![segment_of(&own, elf::PT_PHDR, elf::PF_R)];

    let mut cursor = Cursor { offset: start + size, address: start + size, padding: 0 };
    let mut relocated = None;
    for (index, region) in parts.chunk_by_mut(is_together).enumerate() {
        let load = cursor.place_region(region, index == 0)?;
        if Region::of(&region[0]) == Region::Relocated {
            relocated = Some(load.clone());
        }
        segments.push(load);
    }

    let dynamic = parts.iter().find(|part| part.header.sh_type == elf::SHT_DYNAMIC)?;
    segments.push(segment_of(&dynamic.header, elf::PT_DYNAMIC, elf::PF_R | elf::PF_W));
    segments.push(ProgramHeader {
        p_type: elf::PT_GNU_RELRO,
        p_flags: elf::PF_R,
        p_align: 1,
        ..relocated?
    });
    segments.push(segment(elf::PT_GNU_STACK, elf::PF_R | elf::PF_W, 0));
    segments.extend(
        parts.iter().filter(is_note).map(|part| segment_of(&part.header, elf::PT_NOTE, elf::PF_R)),
    );
    (cursor.padding <= MAX_FILL).then_some(segments)
}

/// Where the next section goes, in the file and in memory.
struct Cursor {
    offset: u64,
    address: u64,
    /// How many bytes alignment has added to the file.
    padding: u64,
}

impl Cursor {
    /// Places the sections of one region, and returns the segment that loads them. It fails if an
    /// address overflows.
    fn place_region(&mut self, region: &mut [Part<'_>], is_first: bool) -> Option<ProgramHeader> {
        let align = region.iter().map(|part| part.header.sh_addralign).fold(PAGE, u64::max);
        let mut load = segment(elf::PT_LOAD, elf::PF_R, align);
        // The first segment also holds the headers, so it starts at 0.
        if !is_first {
            self.pad_to(
                self.offset.checked_next_multiple_of(region[0].header.sh_addralign.max(1))?,
            );
            let page = self.address.checked_next_multiple_of(align)?;
            self.address = page.checked_add(self.offset % align)?;
            (load.p_offset, load.p_vaddr, load.p_paddr) = (self.offset, self.address, self.address);
        }
        for Part { header, .. } in region.iter_mut() {
            header.sh_addr = self.address.checked_next_multiple_of(header.sh_addralign.max(1))?;
            header.sh_offset = self.offset;
            self.address = header.sh_addr.checked_add(header.sh_size)?;
            if header.sh_type != elf::SHT_NOBITS {
                header.sh_offset = load.p_offset.checked_add(header.sh_addr - load.p_vaddr)?;
                self.pad_to(header.sh_offset);
                self.offset = header.sh_offset.checked_add(header.sh_size)?;
            }
            for (access, flag) in [(elf::SHF_WRITE, elf::PF_W), (elf::SHF_EXECINSTR, elf::PF_X)] {
                if header.sh_flags.0 & access.0 != 0 {
                    load.p_flags |= flag;
                }
            }
        }
        if Region::of(&region[0]) == Region::Relocated {
            // Only whole pages can be protected.
            self.address = self.address.checked_next_multiple_of(PAGE)?;
        }
        (load.p_filesz, load.p_memsz) = (self.offset - load.p_offset, self.address - load.p_vaddr);
        Some(load)
    }

    fn pad_to(&mut self, offset: u64) {
        self.padding = self.padding.saturating_add(offset - self.offset);
        self.offset = offset;
    }
}
