//! Joins the sections of the inputs into those of the result.
//!
//! Sections of one name and type follow each other in the order of the inputs, and `.text.f` counts
//! as `.text`. Where each part starts is recorded, so that symbols and relocations can be moved.

use foldhash::HashMap;
use isaforge_core::sort;
use object::elf;

use super::inputs::{Input, error};
use crate::binary::{MAX_SECTIONS, Section, Spot, is_in_family};
use crate::{Error, ErrorKind, MAX_FILL};

/// A section with one of these names, or such a name, a dot and more, joins the one of that name.
const FAMILIES: [&str; 7] =
    [".text", ".rodata", ".data.rel.ro", ".data", ".bss", ".init_array", ".fini_array"];

/// It only says that a host's stack need not be executable.
const STACK_NOTE: &str = ".note.GNU-stack";

/// The priority of constructors that state none, which run last.
const DEFAULT_PRIORITY: u32 = 1 << 16;

/// The size of the largest section that holds only zeros. Sums of such sizes cannot overflow.
const MAX_SIZE: u64 = 1 << 48;

pub(super) struct Sections<'a> {
    /// Their relocations stay with the inputs.
    pub(super) all: Vec<Section<'a>>,
    by_name: HashMap<(&'a str, elf::SectionType), usize>,
    /// For each input and each of its sections, where that starts, unless it is dropped.
    starts: Vec<Vec<Option<Spot>>>,
    /// How many bytes alignment has added.
    padding: u64,
}

/// A section that goes into the result, with its input and its index there.
struct Kept<'a> {
    input: usize,
    index: usize,
    section: &'a Section<'a>,
}

/// The name of the section that the one called `name` joins.
fn family(name: &str) -> &str {
    FAMILIES.into_iter().find(|family| is_in_family(name, family)).unwrap_or(name)
}

/// Constructors and destructors are in the order of the number that ends their section's name.
fn priority(section: &Section<'_>) -> u32 {
    let is_array = [elf::SHT_INIT_ARRAY, elf::SHT_FINI_ARRAY].contains(&section.kind);
    let number = section.name.rsplit('.').next().and_then(|number| number.parse().ok());
    number.filter(|_| is_array).unwrap_or(DEFAULT_PRIORITY)
}

impl<'a> Sections<'a> {
    pub(super) fn join(inputs: &[Input<'a>]) -> Result<Self, Error> {
        let starts = inputs.iter().map(|input| vec![None; input.object.sections.len()]).collect();
        let mut sections =
            Self { all: Vec::new(), by_name: HashMap::default(), starts, padding: 0 };
        // Of the comdat groups with one signature, only the first input's is kept.
        let mut owners: HashMap<&str, usize> = HashMap::default();
        let mut kept = Vec::new();
        for (input, Input { object, .. }) in inputs.iter().enumerate() {
            for (index, section) in object.sections.iter().enumerate() {
                let comdat = section.group.filter(|group| group.is_comdat);
                let signature = comdat.map(|group| match &*object.symbols[group.signature].name {
                    "" => &*section.name,
                    name => name,
                });
                let is_repeat = signature
                    .is_some_and(|signature| *owners.entry(signature).or_insert(input) != input);
                if !is_repeat && !section.has(elf::SHF_EXCLUDE) && section.name != STACK_NOTE {
                    kept.push(Kept { input, index, section });
                }
            }
        }
        sort::by_key(&mut kept, |kept| priority(kept.section));
        for Kept { input, index, section } in kept {
            let start = sections.append(family(&section.name), section);
            let start = start.map_err(|cause| {
                error(ErrorKind::Limit, format!("{}: {cause}", inputs[input].name))
            })?;
            sections.starts[input][index] = Some(start);
        }
        Ok(sections)
    }

    /// Adds the bytes of `part` to the section `name`, and returns where they start.
    fn append(&mut self, name: &'a str, part: &'a Section<'a>) -> Result<Spot, &'static str> {
        let index =
            self.find(name, part.kind, elf::SectionFlags(part.flags.0 & !elf::SHF_GROUP.0))?;
        let section = &mut self.all[index];
        let offset = section.size().next_multiple_of(part.align);
        if section.size() == 0 {
            section.entry_size = part.entry_size;
        } else if section.entry_size != part.entry_size {
            section.entry_size = 0;
        }
        section.align = section.align.max(part.align);
        section.flags |= part.flags & (elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_EXECINSTR);
        if section.entry_size == 0 {
            section.flags.0 &= !(elf::SHF_MERGE.0 | elf::SHF_STRINGS.0);
        }
        if part.kind == elf::SHT_NOBITS {
            return self.reserve_in(index, part.size(), part.align);
        }
        self.padding = self.padding.saturating_add(offset - section.size());
        if self.padding > MAX_FILL {
            return Err("the alignment of its sections would add more than 256 MiB");
        }
        if offset == 0 {
            section.data = (*part.data).into();
        } else {
            let data = section.data.to_mut();
            data.resize(offset as usize, 0);
            data.extend_from_slice(&part.data);
        }
        Ok(Spot { section: index, offset })
    }

    /// Returns the index of a section, which is added if it is new.
    fn find(
        &mut self,
        name: &'a str,
        kind: elf::SectionType,
        flags: elf::SectionFlags,
    ) -> Result<usize, &'static str> {
        let index = *self.by_name.entry((name, kind)).or_insert(self.all.len());
        if index == MAX_SECTIONS {
            return Err("the result would have too many sections");
        }
        if index == self.all.len() {
            self.all.push(Section::new(name, kind, flags));
        }
        Ok(index)
    }

    /// Makes room for a variable in `.bss`.
    pub(super) fn reserve(&mut self, size: u64, align: u64) -> Result<Spot, &'static str> {
        let index = self.find(".bss", elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE)?;
        self.reserve_in(index, size, align)
    }

    fn reserve_in(&mut self, index: usize, size: u64, align: u64) -> Result<Spot, &'static str> {
        let section = &mut self.all[index];
        let offset =
            section.reserved.checked_next_multiple_of(align).filter(|_| align.is_power_of_two());
        let end = offset.and_then(|offset| offset.checked_add(size)).filter(|&end| end <= MAX_SIZE);
        section.reserved =
            end.ok_or("a variable is larger than any memory, or its alignment is no power of two")?;
        section.align = section.align.max(align);
        Ok(Spot { section: index, offset: section.reserved - size })
    }

    /// Where `spot` of an input lies in the result, unless its section is dropped.
    pub(super) fn place(&self, input: usize, spot: Spot) -> Option<Spot> {
        Some(self.starts[input][spot.section]?.after(spot.offset))
    }
}
