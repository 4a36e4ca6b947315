//! After the last statement: fixups become bytes or relocations, and symbols a table.

use ::object::elf;

use super::data::range_of;
use super::evaluate::Value;
use super::place::Place;
use super::symbols::{Definition, Id, Term};
use super::{Product, Session};
use crate::ErrorKind;
use crate::object::{CodeObject, Home, Relocation, Spot, Symbol, VERSION, relocation};

/// The size of a LEB128 number whose value comes later.
pub(super) const LEB_SIZE: usize = 5;

/// Bytes whose value was not known when they were written.
pub(super) struct Fixup {
    pub(super) spot: Spot,
    pub(super) kind: Use,
    pub(super) term: Term,
    pub(super) place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// Words from the end of the instruction, which starts here.
    Branch,
    /// A literal of so many bytes, where an address counts from the literal's own.
    Literal(u8),
    Data(u8),
    Leb128 {
        is_signed: bool,
    },
    Relocation(u32),
}

/// `value` in at least `size` bytes.
pub(super) fn leb128(value: i64, is_signed: bool, size: usize) -> Vec<u8> {
    let (mut rest, mut bytes) =
        (if is_signed { value.into() } else { i128::from(value as u64) }, Vec::new());
    loop {
        let (byte, sign) = (rest as u8 & 0x7f, if is_signed { -(rest >> 6 & 1) } else { 0 });
        rest >>= 7;
        let is_last = rest == sign && bytes.len() + 1 >= size;
        bytes.push(if is_last { byte } else { byte | 0x80 });
        if is_last {
            return bytes;
        }
    }
}

/// What a relocation counts from, before the table of symbols is laid out.
#[derive(Clone, Copy)]
enum Anchor {
    None,
    Section(usize),
    Symbol(Id),
}

type Pending = (usize, Anchor, Relocation);

impl Session<'_, '_> {
    pub(super) fn patch(&mut self, spot: Spot, bytes: &[u8]) {
        self.sections.all[spot.section].data.to_mut()[spot.offset as usize..][..bytes.len()]
            .copy_from_slice(bytes);
    }

    pub(super) fn finish(&mut self) -> CodeObject<'static> {
        self.symbols().is_complete = true;
        let mut symbols = Vec::new();
        if !self.gave_up {
            let sections = self.sections.all.iter().enumerate();
            sections.for_each(|(index, section)| {
                self.syntax.symbols.name_section(&section.name, index)
            });
            self.write_descriptors();
            let (homes, mut pending) = (self.homes(), Vec::new());
            for fixup in std::mem::take(&mut self.fixups) {
                match self.resolve(&fixup, &homes) {
                    Ok(relocation) => pending.extend(relocation),
                    Err(message) => self.fail_at(fixup.place, ErrorKind::Symbol, message),
                }
            }
            symbols = self.symbol_table(&homes, pending);
        }
        CodeObject {
            id: self.id.unwrap_or(self.syntax.target().into()),
            version: self.amd.version.unwrap_or(VERSION),
            is_linked: false,
            sections: std::mem::take(&mut self.sections.all),
            symbols,
            file: None,
        }
    }

    /// Where each symbol is. A variable that depends on another object's symbol is nowhere.
    fn homes(&mut self) -> Vec<Home> {
        let home = |symbol: &super::symbols::Symbol| match symbol.definition {
            Definition::Label(spot) => Home::In(spot),
            Definition::Variable(Term::Constant(value)) => Home::Absolute(value as u64),
            Definition::Common { index, align } => Home::Common { index, align },
            _ => Home::Undefined,
        };
        let mut homes: Vec<Home> = self.symbols().all.iter().map(home).collect();
        for (id, place) in std::mem::take(&mut self.symbols().assignments) {
            let symbols = self.symbols();
            match symbols.value(Term::Symbol(id)) {
                Ok(Value { constant, plus, minus: None, specifier: None, .. }) => {
                    let moved = |spot: Spot| Spot {
                        offset: spot.offset.wrapping_add_signed(constant),
                        ..spot
                    };
                    homes[id] = plus.map_or(Home::Absolute(constant as u64), |to| {
                        symbols.spot(to).map(moved).map_or(Home::Undefined, Home::In)
                    });
                    if let (Some(to), elf::STT_NOTYPE) = (plus, symbols.all[id].kind) {
                        symbols.all[id].kind = symbols.all[to].kind;
                    }
                }
                Ok(_) => {}
                Err(problem) => {
                    let message = symbols.explain(problem);
                    self.fail_at(place, ErrorKind::Symbol, message);
                }
            }
        }
        homes
    }

    /// Writes the bytes of a fixup, or gives the relocation that will.
    fn resolve(&mut self, fixup: &Fixup, homes: &[Home]) -> Result<Option<Pending>, String> {
        let (spot, is_raw) = (fixup.spot, self.product == Product::Code && fixup.spot.section == 0);
        if let Use::Leb128 { is_signed } = fixup.kind {
            let bytes = leb128(self.symbols().number(fixup.term)?, is_signed, LEB_SIZE);
            (bytes.len() == LEB_SIZE)
                .then(|| self.patch(spot, &bytes))
                .ok_or("a value that comes later must fit in 35 bits")?;
            return Ok(None);
        }
        let symbols = &mut self.syntax.symbols;
        let mut value = symbols.value(fixup.term).map_err(|problem| symbols.explain(problem))?;
        let mut is_relative =
            value.plus.is_some() && matches!(fixup.kind, Use::Branch | Use::Literal(_));
        if let Some(id) = value.minus {
            let from = symbols
                .spot(id)
                .filter(|from| from.section == spot.section && value.plus.is_some());
            let unplaced = || {
                if homes[id] == Home::Undefined {
                    symbols.undefined(id)
                } else {
                    "only a label of this section can be subtracted here".into()
                }
            };
            value.constant = value
                .constant
                .wrapping_add(spot.offset.wrapping_sub(from.ok_or_else(unplaced)?.offset) as i64);
            is_relative = true;
        }
        let kind = match (fixup.kind, value.specifier) {
            (Use::Relocation(kind), _)
                if spot.offset <= self.sections.all[spot.section].data.len() as u64 =>
            {
                kind
            }
            (Use::Relocation(_), _) => return Err("the place lies outside the section".into()),
            (Use::Branch, None) => relocation::REL16,
            (Use::Literal(size) | Use::Data(size), Some(kind))
                if size >= relocation::size(kind) =>
            {
                kind
            }
            (_, Some(_)) => return Err("the relocation does not fit here".into()),
            (Use::Literal(8) | Use::Data(8), _) => {
                if is_relative {
                    relocation::REL64
                } else {
                    relocation::ABS64
                }
            }
            (Use::Literal(4) | Use::Data(4), _) => {
                if is_relative {
                    relocation::REL32
                } else {
                    relocation::ABS32
                }
            }
            _ if value.plus.is_some() => {
                return Err(symbols.number(fixup.term).err().unwrap_or_default());
            }
            _ => 0,
        };
        let mut relocation =
            Relocation { offset: spot.offset, kind, symbol: None, addend: value.constant };
        let Some(id) = value.plus else {
            return match fixup.kind {
                Use::Relocation(_) => Ok(Some((spot.section, Anchor::None, relocation))),
                _ => self.write_number(fixup, value.constant).map(|()| None),
            };
        };
        let symbol = &symbols.all[id];
        let target = match homes[id] {
            Home::In(target) => Some(target),
            // A misspelt register or label must not become another object's symbol.
            Home::Undefined
                if symbols.is_temporary(id)
                    || symbol.is_local()
                    || !symbol.is_declared
                        && value.specifier.is_none()
                        && matches!(fixup.kind, Use::Branch | Use::Literal(_)) =>
            {
                return Err(symbols.undefined(id));
            }
            _ => None,
        };
        let is_fixed = fixup.kind == Use::Branch && symbol.binding != Some(elf::STB_WEAK)
            || symbol.is_local() && value.specifier.is_none();
        if let Some(target) = target.filter(|it| {
            it.section == spot.section
                && (is_raw || is_fixed)
                && !matches!(fixup.kind, Use::Relocation(_))
        }) {
            let distance =
                (target.offset.wrapping_sub(spot.offset) as i64).wrapping_add(value.constant);
            let number = match kind {
                relocation::REL16 if distance % 4 != 0 => {
                    return Err("the target of the branch is not aligned to 4 bytes".into());
                }
                relocation::REL16 => Some(distance / 4 - 1),
                relocation::REL32 | relocation::REL64 => Some(distance),
                relocation::REL32_LO => Some(distance & 0xffff_ffff),
                relocation::REL32_HI => Some(distance >> 32),
                _ => None,
            };
            if let Some(number) = number {
                return self.write_number(fixup, number).map(|()| None);
            }
        }
        if is_raw {
            return Err(format!(
                "only a linker can fill in the address of `{}`, and bare code has none",
                symbols.name(id).escape_debug()
            ));
        }
        // A linker that merges constants can follow a section's address to their start only.
        let is_merged =
            |it: &Spot| self.sections.all[it.section].has(elf::SHF_MERGE) && value.constant != 0;
        let anchor = match target
            .filter(|it| symbol.is_local() && !relocation::is_indirect(kind) && !is_merged(it))
        {
            Some(target) => {
                relocation.addend = value.constant.wrapping_add_unsigned(target.offset);
                Anchor::Section(target.section)
            }
            None => Anchor::Symbol(id),
        };
        Ok(Some((spot.section, anchor, relocation)))
    }

    fn write_number(&mut self, fixup: &Fixup, number: i64) -> Result<(), String> {
        let (size, (min, max), what) = match fixup.kind {
            Use::Literal(size) | Use::Data(size) => (size, range_of(size), "the value"),
            _ => (2, (i16::MIN.into(), i16::MAX.into()), "the branch's distance in words"),
        };
        if !(min..=max).contains(&number) {
            return Err(format!("{what}, {number}, is out of range: {min} to {max} fit"));
        }
        self.patch(fixup.spot, &number.to_le_bytes()[..size.into()]);
        Ok(())
    }

    /// Lays the symbols out, the local ones first, and points the relocations and groups at them.
    fn symbol_table(&mut self, homes: &[Home], pending: Vec<Pending>) -> Vec<Symbol<'static>> {
        let mut sizes = vec![0; homes.len()];
        for (id, term, place) in std::mem::take(&mut self.symbols().sizes) {
            match self.symbols().number(term) {
                Ok(size) => sizes[id] = size as u64,
                Err(message) => self.fail_at(place, ErrorKind::Symbol, message),
            }
        }
        let (symbols, sections) = (&self.syntax.symbols, &mut self.sections.all);
        let file = |name: &String| Symbol {
            name: name.clone().into(),
            home: Home::Absolute(0),
            kind: elf::STT_FILE,
            ..Symbol::default()
        };
        let mut table: Vec<Symbol<'static>> = symbols.source_files.iter().map(file).collect();
        let (mut of_section, mut is_needed) =
            (vec![None; sections.len()], vec![false; homes.len()]);
        sections
            .iter()
            .filter_map(|it| it.group)
            .for_each(|group| is_needed[group.signature] = true);
        for (_, anchor, _) in &pending {
            match *anchor {
                Anchor::Symbol(id) => is_needed[id] = true,
                Anchor::Section(section) if of_section[section].is_none() => {
                    of_section[section] = Some(table.len());
                    table.push(Symbol {
                        home: Home::In(Spot { section, offset: 0 }),
                        kind: elf::STT_SECTION,
                        ..Symbol::default()
                    });
                }
                _ => {}
            }
        }
        let mut of_symbol = vec![0; homes.len()];
        for is_local in [true, false] {
            for (id, symbol) in
                symbols.all.iter().enumerate().filter(|it| it.1.is_local() == is_local)
            {
                let is_own = homes[id] != Home::Undefined
                    && !symbols.is_temporary(id)
                    && !symbol.is_unlisted;
                let is_imported = matches!(symbol.definition, Definition::None)
                    && !is_local
                    && (symbol.binding.is_some() || symbol.visibility != elf::STV_DEFAULT);
                if is_own || is_imported || is_needed[id] {
                    of_symbol[id] = table.len();
                    table.push(Symbol {
                        name: symbols.name(id).into_owned().into(),
                        home: homes[id],
                        size: sizes[id],
                        kind: symbol.kind,
                        binding: symbol.binding.unwrap_or(if is_local {
                            elf::STB_LOCAL
                        } else {
                            elf::STB_GLOBAL
                        }),
                        visibility: symbol.visibility,
                    });
                }
            }
        }
        for (section, anchor, relocation) in pending {
            let symbol = match anchor {
                Anchor::None => None,
                Anchor::Section(section) => of_section[section],
                Anchor::Symbol(id) => Some(of_symbol[id]),
            };
            sections[section].relocations.push(Relocation { symbol, ..relocation });
        }
        for section in sections {
            section.relocations.sort_by_key(|it| it.offset);
            section.group.iter_mut().for_each(|group| group.signature = of_symbol[group.signature]);
        }
        table
    }
}
