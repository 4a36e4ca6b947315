//! What the bytes of each section point at: by a relocation, a branch, or an address that code
//! builds from its own.

use ::object::elf;
use foldhash::HashSet;
use isaforge_core::bits::v1::{Layout, Operand, Shape};

use super::names::Names;
use crate::object::descriptor;
use crate::object::relocation::{
    self, ABS32, ABS64, GOTPCREL32_HI, GOTPCREL32_LO, REL16, REL32, REL32_HI, REL32_LO, REL64,
    RELATIVE64,
};
use crate::object::{Relocation, Spot};
use crate::tables::{option, table};
use crate::{CodeObject, Instruction, Registers, Target, Value};

/// How many instructions after it reads its own address code may take to add to it.
const REACH: usize = 12;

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

/// The references of each section, in the order of their offsets.
pub(super) fn find(object: &CodeObject<'_>, names: &mut Names<'_>) -> Vec<Vec<Reference>> {
    let mut finder = Finder { object, names, section: 0, found: Vec::new() };
    let sieve = Sieve::new(object.target());
    let of_section = |(index, section): (usize, &crate::object::Section<'_>)| {
        finder.section = index;
        if section.is_code() {
            finder.scan_code(&sieve);
        }
        if super::is_listed(object, section) {
            let shown: HashSet<u64> = finder.found.iter().map(|it| it.offset).collect();
            let is_shown = |it: &&Relocation| {
                shown.contains(&it.offset)
                    && section
                        .relocation_at(it.offset)
                        .is_some_and(|first| std::ptr::eq(first, *it))
            };
            section
                .relocations
                .iter()
                .filter(|it| !is_shown(it))
                .for_each(|it| finder.add_relocation(it));
            finder.add_entries();
        }
        finder.found.sort_by_key(|it| it.offset);
        std::mem::take(&mut finder.found)
    };
    object.sections.iter().enumerate().map(of_section).collect()
}

/// Tells the words that may start an instruction which branches or reads its own address. Looking
/// only at these is far faster than decoding all, and a literal that looks like one costs no more
/// than a label that nothing uses.
struct Sieve {
    /// For each of a word's three highest bytes and each value, a bit for each form that allows it.
    forms: [[u32; 256]; 3],
}

impl Sieve {
    fn new(target: Target) -> Self {
        let (engine, mut forms) = (target.engine(), [[0; 256]; 3]);
        let is_relative = |it: &Operand| matches!(it.kind.shape, Shape::Number(it) if it.relative);
        let is_wanted = |layout: &'static Layout| {
            layout.options & (option::GETS_PC | option::ADDS_TO_PC) != 0
                || engine.operands(layout).any(is_relative)
        };
        let wanted = engine.all_forms().filter(|&form| is_wanted(engine.layout(form)));
        for (index, form) in wanted.enumerate() {
            let [key, blank] =
                [engine.pattern(form).key, engine.blank(form)].map(|it| it.encode(4));
            for (at, by_value) in (1..).zip(&mut forms) {
                for (value, set) in (0..=u8::MAX).zip(by_value) {
                    *set |= u32::from((value ^ blank[at]) & key[at] == 0) << (index % 32);
                }
            }
        }
        Self { forms }
    }

    /// The indices of such words.
    fn sift(&self, code: &[u8]) -> Vec<usize> {
        let passes = |word: &[u8; 4]| {
            (0..3).fold(!0, |all, at| all & self.forms[at][usize::from(word[at + 1])]) != 0
        };
        code.as_chunks().0.iter().enumerate().filter(|it| passes(it.1)).map(|it| it.0).collect()
    }
}

/// `+4`, `-4` or nothing.
fn signed(number: i64) -> String {
    if number == 0 { String::new() } else { format!("{number:+}") }
}

/// A constant that is added to an address.
#[derive(Clone, Copy)]
struct Addend {
    value: u64,
    /// Where its instruction starts.
    start: u64,
    /// Its offset in that instruction and its size, unless it is an inline constant.
    literal: Option<(u64, u8)>,
}

impl Addend {
    fn of(instruction: &Instruction, start: u64) -> Option<Self> {
        let size = instruction.form().size();
        instruction.operands().find_map(|operand| match operand.value {
            Value::Literal(value) => Some(Self {
                value,
                start,
                literal: Some((size as u64, (instruction.size() - size) as u8)),
            }),
            Value::Integer(value) => Some(Self { value: value as u64, start, literal: None }),
            _ => None,
        })
    }

    /// Its value, where it is the whole of a 64-bit distance.
    fn whole(self) -> u64 {
        if self.literal.is_some_and(|it| it.1 == 4) { self.value as i32 as u64 } else { self.value }
    }
}

struct Finder<'f, 'l> {
    object: &'f CodeObject<'f>,
    names: &'f mut Names<'l>,
    section: usize,
    found: Vec<Reference>,
}

impl Finder<'_, '_> {
    fn spot(&self, offset: u64) -> Spot {
        Spot { section: self.section, offset }
    }

    fn scan_code(&mut self, sieve: &Sieve) {
        let (section, target) = (&self.object.sections[self.section], self.object.target());
        for index in sieve.sift(&section.data) {
            let (rest, offset) = (&section.data[4 * index..], 4 * index as u64);
            let Ok(instruction) = Instruction::decode(target, rest) else { continue };
            let end = offset + instruction.size() as u64;
            if instruction.has(option::GETS_PC) {
                self.follow_address(&instruction, end);
            } else if instruction.has(option::ADDS_TO_PC) {
                let addend = Addend::of(&instruction, offset).filter(|it| it.literal.is_some());
                addend.and_then(|it| self.add_distance(end, it.whole(), &[(it, REL64)]));
            } else if let (Some(to), None) =
                (instruction.branch_target(offset), section.relocation_at(offset))
            {
                self.names.mark(self.spot(to));
            }
        }
    }

    /// Finds what is added to the address `own`, which `reader` has just put in two registers.
    fn follow_address(&mut self, reader: &Instruction, own: u64) -> Option<()> {
        let Value::Registers(pair) = reader.operands().next()?.value else { return None };
        let [lower, upper] = [0, 1].map(|half| Registers::new(pair.file, pair.first + half, 1));
        let (rest, mut low) =
            (&self.object.sections[self.section].data[own as usize..], None::<Addend>);
        for (offset, next) in
            Instruction::decode_all(reader.target(), rest).take(REACH).map_while(Result::ok)
        {
            let adds_to = |options, registers: Registers| {
                let is_source =
                    |it: crate::Operand| it.role.reads() && it.value == registers.into();
                (next.has(options) && next.operands().any(is_source)).then_some(())?;
                Addend::of(&next, own + offset as u64)
            };
            if let Some(whole) = adds_to(option::ADDS_LOW, pair) {
                return self.add_address(own, whole.whole(), &[(whole, REL64)]);
            } else if let Some((low, high)) = low.zip(adds_to(option::ADDS_HIGH, upper)) {
                return self.add_address(
                    own,
                    high.value << 32 | low.value & 0xffff_ffff,
                    &[(low, REL32_LO), (high, REL32_HI)],
                );
            } else if next.descriptor().flags().branch() || next.has(option::GETS_PC) {
                return None;
            }
            low = low.or(adds_to(option::ADDS_LOW, lower));
        }
        None
    }

    fn add_operand(
        &mut self,
        addend: Addend,
        directive: Option<String>,
        text: impl FnOnce(u64) -> String,
    ) {
        if let Some((within, size)) = addend.literal {
            let (offset, operand) = (addend.start + within, Some(text(within)));
            self.found.push(Reference { offset, size, operand, datum: None, directive });
        }
    }

    /// Shows the `parts` of the `distance` from the address `own` as a symbol.
    fn add_address(&mut self, own: u64, distance: u64, parts: &[(Addend, u32)]) -> Option<()> {
        parts[0].0.literal?;
        let (section, target) = (&self.object.sections[self.section], self.object.target());
        let relocation = |part: &Addend| section.relocation_at(part.start + part.literal?.0);
        let is_relocated = relocation(&parts[0].0).is_some();
        let linked = self
            .names
            .map
            .find(section.address.wrapping_add(own).wrapping_add(distance))
            .filter(|_| self.object.is_linked);
        if !is_relocated
            && linked.is_none_or(|it| {
                it.section == self.section && parts.iter().any(|part| part.0.literal.is_none())
            })
        {
            return self.add_distance(own, distance, parts);
        }
        for &(part, kind) in parts {
            let (base, rest, kind) = match relocation(&part) {
                Some(relocation) if part.value == 0 => {
                    let (base, rest) =
                        self.base(relocation, relocation.offset.wrapping_sub(own) as i64)?;
                    (base, rest, relocation.kind)
                }
                None if !is_relocated => self.linked_base(linked?, kind)?,
                _ => return None,
            };
            let (specifier, from) =
                (target.name_in(table::SPECIFIERS, kind)?, self.names.label(self.spot(own))?);
            // The distance to the literal is spelt out, so that code may be put between the two.
            let directive = relocation(&part).map(|it| {
                format!(
                    "{kind}, {base}{}",
                    signed(rest.wrapping_add(it.offset.wrapping_sub(own) as i64))
                )
            });
            self.add_operand(part, directive, |within| {
                format!("{base}{specifier}{}+(.+{within}-{from})", signed(rest))
            });
        }
        Some(())
    }

    /// Shows the `parts` of a `distance` within this section as a difference of labels.
    fn add_distance(&mut self, own: u64, distance: u64, parts: &[(Addend, u32)]) -> Option<()> {
        let section = &self.object.sections[self.section];
        let is_plain = |part: &(Addend, u32)| {
            part.0.literal.is_none_or(|it| section.relocation_at(part.0.start + it.0).is_none())
        };
        parts.iter().all(is_plain).then_some(())?;
        let to = self.names.label(self.spot(own.wrapping_add(distance)))?;
        let from = self.names.label(self.spot(own))?;
        for &(part, kind) in parts {
            self.add_operand(part, None, |_| match (kind, part.literal) {
                (REL32_LO, _) => format!("({to}-{from})&0xffffffff"),
                (REL32_HI, _) => format!("({to}-{from})>>32"),
                _ => format!("{to}-{from}"),
            });
        }
        Some(())
    }

    /// The symbol, the addend and the type that gave a linked object the address `spot`.
    fn linked_base(&mut self, spot: Spot, kind: u32) -> Option<(String, i64, u32)> {
        let section = &self.object.sections[spot.section];
        if section.name != ".got" {
            return Some((self.names.name(spot)?, 0, kind));
        }
        let (base, rest) = self.base(section.relocation_at(spot.offset)?, 0)?;
        let kind = match kind {
            REL32_LO => GOTPCREL32_LO,
            REL32_HI => GOTPCREL32_HI,
            _ => relocation::GOTPCREL,
        };
        (rest == 0).then_some((base, 0, kind))
    }

    /// A name for what `relocation` points at, and what is left of its addend beyond `bias`.
    fn base(&mut self, relocation: &Relocation, bias: i64) -> Option<(String, i64)> {
        let rest = relocation.addend.wrapping_sub(bias);
        if relocation.kind == RELATIVE64 && self.object.is_linked {
            return Some((self.names.name(self.names.map.find(rest as u64)?)?, 0));
        }
        let index = relocation.symbol?;
        if let Some(name) = self.names.of(index) {
            return Some((name.to_owned(), rest));
        }
        let start = self.object.symbols[index].spot()?;
        let exact =
            self.names.name(Spot { offset: start.offset.wrapping_add_signed(rest), ..start });
        exact.map(|name| (name, 0)).or_else(|| Some((self.names.label(start)?, rest)))
    }

    fn add_relocation(&mut self, relocation: &Relocation) {
        let (target, offset) = (self.object.target(), relocation.offset);
        let kind = if relocation.kind == RELATIVE64 && self.object.is_linked {
            ABS64
        } else {
            relocation.kind
        };
        let (size, base) = (relocation::size(kind), self.base(relocation, 0));
        let with = |specifier: &str| {
            base.as_ref().map(|(base, rest)| format!("{base}{specifier}{}", signed(*rest)))
        };
        let specified = target.name_in(table::SPECIFIERS, kind).and_then(with);
        // Without a specifier, the assembler itself would resolve a distance within one section.
        let is_far = relocation
            .symbol
            .and_then(|it| self.object.symbols[it].spot())
            .is_none_or(|it| it.section != self.section);
        let (operand, datum) = match kind {
            ABS64 => (specified, with("")),
            ABS32 => (None, with("")),
            REL32 if is_far => (with(""), with("").map(|it| it + "-.")),
            REL16 if is_far => (with(""), None),
            _ => (specified.clone(), specified),
        };
        let name = target.name_in(table::RELOCATIONS, kind).map_or(kind.to_string(), str::to_owned);
        let directive =
            Some(format!("{name}, {}", with("").unwrap_or(relocation.addend.to_string())));
        let is_blank = self.object.is_linked
            || self
                .object
                .bytes(self.spot(offset), size.into())
                .is_some_and(|it| it.iter().all(|&byte| byte == 0));
        let (operand, datum) = if is_blank { (operand, datum) } else { (None, None) };
        self.found.push(Reference { offset, size, operand, datum, directive });
    }

    /// Points the linked descriptors that print as data at their code.
    fn add_entries(&mut self) {
        let placed = &self.names.placed;
        let own = &placed[placed.partition_point(|it| it.0.section < self.section)
            ..placed.partition_point(|it| it.0.section <= self.section)];
        let is_raw = |index: &usize| {
            let symbol = &self.object.symbols[*index];
            symbol.kind == elf::STT_OBJECT
                && symbol.name.ends_with(descriptor::SUFFIX)
                && !self.names.blocks.contains_key(index)
        };
        let spots: Vec<Spot> =
            own.iter().filter(|it| self.object.is_linked && is_raw(&it.1)).map(|it| it.0).collect();
        for spot in spots {
            let code = self.names.entry_of(spot).and_then(|code| self.names.name(code));
            let (offset, datum) = (
                spot.offset + descriptor::ENTRY as u64,
                code.map(|code| format!("{code}@rel64+{}", descriptor::ENTRY)),
            );
            self.found.push(Reference { offset, size: 8, operand: None, datum, directive: None });
        }
    }
}
