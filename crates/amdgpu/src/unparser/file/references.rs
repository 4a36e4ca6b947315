//! What the bytes of each section point at: by a relocation, a branch, or an address that code
//! builds from its own.

use std::ops::Range;

use foldhash::HashSet;
use isaforge_core::sort;
use object::elf;

use super::names::{Names, is_listed};
use super::sieve::Sieve;
use super::text::signed;
use crate::analysis::addresses::{self, Addend, Sum};
use crate::binary::relocation::{
    self, ABS32, ABS64, GOTPCREL, GOTPCREL32_HI, GOTPCREL32_LO, REL16, REL32, REL32_HI, REL32_LO,
    REL64, RELATIVE64,
};
use crate::binary::{Relocation, Section, Spot, descriptor};
use crate::tables::{option, table};
use crate::{CodeObject, Instruction};

/// How many zeros in code are padding, and no instructions.
pub(super) const LEAST_ZEROS: u64 = 8;

/// Bytes that the listing shows as an expression.
pub(super) struct Reference {
    pub(super) offset: u64,
    pub(super) size: u8,
    /// What stands for them as a literal or a branch's target, and what as data.
    pub(super) operand: Option<String>,
    pub(super) datum: Option<String>,
    /// What follows the place in a `.reloc` that stands for them, if they have a relocation.
    pub(super) directive: Option<String>,
}

/// What one section holds. Each list is in the order of the offsets.
#[derive(Default)]
pub(super) struct Found {
    pub(super) references: Vec<Reference>,
    /// The runs of zero words in code.
    pub(super) zeros: Vec<Range<u64>>,
    /// The words that may use their own address in a way that no expression here stands for.
    pub(super) unfollowed: Vec<u64>,
}

/// A name, and a distance from it.
struct Base {
    name: String,
    rest: i64,
}

impl Base {
    fn exact(name: String) -> Self {
        Self { name, rest: 0 }
    }

    fn with(&self, specifier: &str) -> String {
        format!("{}{specifier}{}", self.name, signed(self.rest))
    }
}

/// One literal or inline constant of a sum, with the type of relocation that gives its bits.
#[derive(Clone, Copy)]
struct Part {
    addend: Addend,
    kind: u32,
}

/// With `has_rows`, the line table is listed as `.loc`, and needs no labels.
pub(super) fn find(object: &CodeObject<'_>, names: &mut Names<'_>, has_rows: bool) -> Vec<Found> {
    let sieve = Sieve::new(object.target());
    let mut all = Vec::new();
    for (index, section) in object.sections.iter().enumerate() {
        let mut finder = Finder { object, names, section, index, found: Found::default() };
        if section.is_code() {
            finder.scan_code(&sieve);
        }
        if is_listed(object, section) && !(has_rows && section.name == ".debug_line") {
            finder.add_relocations();
            finder.add_entries();
        }
        sort::by_key(&mut finder.found.references, |reference| reference.offset);
        all.push(finder.found);
    }
    all
}

struct Finder<'f, 'l> {
    object: &'f CodeObject<'f>,
    names: &'f mut Names<'l>,
    section: &'f Section<'f>,
    index: usize,
    found: Found,
}

impl<'f> Finder<'f, '_> {
    fn spot(&self, offset: u64) -> Spot {
        Spot { section: self.index, offset }
    }

    fn scan_code(&mut self, sieve: &Sieve) {
        let code = &*self.section.data;
        for start in sieve.sift(code) {
            let offset = start as u64;
            if code[start..].starts_with(&[0; 4]) {
                match self.found.zeros.last_mut() {
                    Some(run) if run.end == offset => run.end += 4,
                    _ => self.found.zeros.push(offset..offset + 4),
                }
            } else if let Ok(instruction) =
                Instruction::decode(self.object.target(), &code[start..])
                && !self.follow(&instruction, offset)
            {
                self.found.unfollowed.push(offset);
            }
        }
        self.found.zeros.retain(|run| run.end - run.start >= LEAST_ZEROS);
    }

    /// Names what `instruction` points at, and returns whether an edit would keep that right.
    fn follow(&mut self, instruction: &Instruction, start: u64) -> bool {
        let end = start + instruction.size() as u64;
        if instruction.has(option::GETS_PC) {
            let computed = addresses::follow(instruction, &self.section.data, end);
            return computed.is_some_and(|computed| self.add_sum(end, computed.sum));
        }
        if instruction.has(option::ADDS_TO_PC) {
            return Addend::of(instruction, start)
                .is_some_and(|addend| self.add_sum(end, Sum::Whole(addend)));
        }
        match instruction.branch_target(start) {
            Some(target) if self.section.relocation_at(start).is_none() => {
                self.names.mark(self.spot(target))
            }
            _ => true,
        }
    }

    fn relocation_of(&self, addend: Addend) -> Option<&'f Relocation> {
        self.section.relocation_at(addend.offset()?)
    }

    /// Shows what is added to the address `own` as an expression, and returns whether it could.
    fn add_sum(&mut self, own: u64, sum: Sum) -> bool {
        let (parts, bias) = match sum {
            Sum::Whole(addend) => (vec![Part { addend, kind: REL64 }], 0),
            Sum::Halves { low, high } => (
                vec![Part { addend: low, kind: REL32_LO }, Part { addend: high, kind: REL32_HI }],
                0,
            ),
            Sum::Staged { addend, bias } => (vec![Part { addend, kind: REL32 }], bias),
        };
        if sum.first().literal.is_none() {
            return false;
        }
        let address = self.section.address.wrapping_add(own).wrapping_add(sum.distance());
        let linked = self.names.map.find(address).filter(|_| self.object.is_linked);
        // An inline constant takes no relocation, and neither does a distance that was staged.
        let takes_relocations =
            parts.iter().all(|part| part.addend.literal.is_some() && part.kind != REL32);
        let references = if self.relocation_of(sum.first()).is_some() {
            self.symbolic_parts(own, &parts, None)
        } else if linked.is_some_and(|spot| spot.section != self.index || takes_relocations) {
            self.symbolic_parts(own, &parts, linked)
        } else {
            self.distance_parts(own, sum.distance(), bias, &parts)
        };
        let Some(references) = references else { return false };
        self.found.references.extend(references);
        true
    }

    /// Shows `parts` as a symbol with specifiers: that of their relocations, or the one at `linked`.
    fn symbolic_parts(
        &mut self,
        own: u64,
        parts: &[Part],
        linked: Option<Spot>,
    ) -> Option<Vec<Reference>> {
        let mut references = Vec::new();
        for &Part { addend, kind } in parts {
            let (Some(literal), Some(offset)) = (addend.literal, addend.offset()) else { continue };
            let found = self.relocation_of(addend);
            let way = offset.wrapping_sub(own) as i64;
            let (base, kind) = match (found, linked) {
                (Some(found), None) if addend.value == 0 => (self.base(found, way)?, found.kind),
                (None, Some(spot)) => self.linked_base(spot, kind)?,
                _ => return None,
            };
            let specifier = self.object.target().name_in(table::SPECIFIERS, kind)?;
            let from = self.names.label(self.spot(own))?;
            // The distance to the literal is spelt out, so that code may be put between the two.
            let operand = format!("{}+(.+{}-{from})", base.with(specifier), literal.within);
            let directive = found
                .map(|_| format!("{kind}, {}{}", base.name, signed(base.rest.wrapping_add(way))));
            references.push(Reference {
                offset,
                size: literal.size,
                operand: Some(operand),
                datum: None,
                directive,
            });
        }
        Some(references)
    }

    /// Shows the `parts` of a `distance` within this section as a difference of labels.
    fn distance_parts(
        &mut self,
        own: u64,
        distance: u64,
        bias: i64,
        parts: &[Part],
    ) -> Option<Vec<Reference>> {
        if parts.iter().any(|part| self.relocation_of(part.addend).is_some()) {
            return None;
        }
        let to = self.names.label(self.spot(own.wrapping_add(distance)))?;
        let from = self.names.label(self.spot(own))?;
        let references = parts.iter().filter_map(|part| {
            let operand = match part.kind {
                REL32_LO => format!("({to}-{from})&0xffffffff"),
                REL32_HI => format!("({to}-{from})>>32"),
                _ => format!("{to}-{from}{}", signed(-bias)),
            };
            let (offset, size) = (part.addend.offset()?, part.addend.literal?.size);
            Some(Reference { offset, size, operand: Some(operand), datum: None, directive: None })
        });
        Some(references.collect())
    }

    /// The symbol and the type of relocation that gave a linked object the address `spot`.
    fn linked_base(&mut self, spot: Spot, kind: u32) -> Option<(Base, u32)> {
        let section = &self.object.sections[spot.section];
        if section.name != ".got" {
            return Some((Base::exact(self.names.name(spot)?), kind));
        }
        let base = self.base(section.relocation_at(spot.offset)?, 0)?;
        let kind = match kind {
            REL32_LO => GOTPCREL32_LO,
            REL32_HI => GOTPCREL32_HI,
            _ => GOTPCREL,
        };
        (base.rest == 0).then_some((base, kind))
    }

    /// A name for what `relocation` points at, and what is left of its addend beyond `bias`.
    fn base(&mut self, relocation: &Relocation, bias: i64) -> Option<Base> {
        let rest = relocation.addend.wrapping_sub(bias);
        if relocation.kind == RELATIVE64 && self.object.is_linked {
            return self.names.name(self.names.map.find(rest as u64)?).map(Base::exact);
        }
        let symbol = relocation.symbol?;
        if let Some(name) = self.names.of(symbol) {
            return Some(Base { name: name.to_owned(), rest });
        }
        let start = self.object.symbols[symbol].spot()?;
        match self.names.name(start.after(rest as u64)) {
            Some(name) => Some(Base::exact(name)),
            None => Some(Base { name: self.names.label(start)?, rest }),
        }
    }

    /// Adds the relocations that no sum has taken.
    fn add_relocations(&mut self) {
        let mut taken: HashSet<u64> =
            self.found.references.iter().map(|reference| reference.offset).collect();
        for relocation in &self.section.relocations {
            // A sum takes only the first at its offset.
            if !taken.remove(&relocation.offset) {
                self.add_relocation(relocation);
            }
        }
    }

    fn add_relocation(&mut self, relocation: &Relocation) {
        let (target, offset) = (self.object.target(), relocation.offset);
        let is_rebased = relocation.kind == RELATIVE64 && self.object.is_linked;
        let kind = if is_rebased { ABS64 } else { relocation.kind };
        let (size, base) = (relocation::size(kind), self.base(relocation, 0));
        let with = |specifier: &str| base.as_ref().map(|base| base.with(specifier));
        let specified = target.name_in(table::SPECIFIERS, kind).and_then(with);
        // Without a specifier, the assembler itself would resolve a distance to a local symbol of
        // this section.
        let is_fixed =
            relocation.symbol.map(|symbol| &self.object.symbols[symbol]).is_some_and(|symbol| {
                symbol.binding == elf::STB_LOCAL
                    && symbol.spot().is_some_and(|spot| spot.section == self.index)
            });
        let blank = if kind == REL16 { relocation::BLANK_BRANCH[0] } else { 0 };
        let bytes = self.object.bytes(self.spot(offset), size.into());
        let is_blank = self.object.is_linked
            || bytes.is_some_and(|bytes| bytes.iter().all(|&byte| byte == blank));
        let (operand, datum) = match kind {
            _ if !is_blank => (None, None),
            ABS64 => (specified, with("")),
            ABS32 => (None, with("")),
            REL32 if !is_fixed => (with(""), with("").map(|text| text + "-.")),
            REL16 if !is_fixed => (with(""), None),
            _ => (specified.clone(), specified),
        };
        let name = target.name_in(table::RELOCATIONS, kind).map_or(kind.to_string(), str::to_owned);
        let directive =
            Some(format!("{name}, {}", with("").unwrap_or(relocation.addend.to_string())));
        self.found.references.push(Reference { offset, size, operand, datum, directive });
    }

    /// Points the descriptors of a linked object that are listed as data at their code.
    fn add_entries(&mut self) {
        if !self.object.is_linked {
            return;
        }
        let first = self.names.placed.partition_point(|placed| placed.spot.section < self.index);
        let end = self.names.placed.partition_point(|placed| placed.spot.section <= self.index);
        for index in first..end {
            let placed = self.names.placed[index];
            let symbol = &self.object.symbols[placed.symbol];
            if symbol.kind != elf::STT_OBJECT
                || !symbol.name.ends_with(descriptor::SUFFIX)
                || self.names.blocks.contains_key(&placed.symbol)
            {
                continue;
            }
            let code = self.names.entry_of(placed.spot).and_then(|code| self.names.name(code));
            self.found.references.push(Reference {
                offset: placed.spot.offset + descriptor::ENTRY as u64,
                size: 8,
                operand: None,
                datum: code.map(|code| format!("{code}@rel64+{}", descriptor::ENTRY)),
                directive: None,
            });
        }
    }
}
