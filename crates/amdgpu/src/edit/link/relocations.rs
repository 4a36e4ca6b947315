//! Decides who fills in each relocation: the linker, or the loader, which alone knows where the
//! object will lie. The types are those of LLVM's AMDGPUUsage.

use foldhash::{HashMap, HashSet};
use isaforge_core::text::excerpt;
use object::elf;

use super::inputs::{Input, error};
use super::sections::Sections;
use super::symbols::{Resolved, Symbols};
use crate::binary::relocation::{self, ABS32, ABS32_HI, ABS32_LO, ABS64, NONE};
use crate::binary::{Home, Relocation, Section, Spot};
use crate::tables::table;
use crate::{Error, ErrorKind, Errors};

/// A relocation of an input, at its place in the result.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub(super) input: Input<'a>,
    pub(super) spot: Spot,
    pub(super) kind: u32,
    /// An index into the resolved symbols.
    pub(super) symbol: Option<usize>,
    pub(super) addend: i64,
}

impl Placed<'_> {
    pub(super) fn error(&self, symbols: &Symbols<'_>, cause: &str) -> Error {
        let kind = self.input.object.target().name_in(table::RELOCATIONS, self.kind);
        let kind = kind.map_or_else(|| format!("of type {}", self.kind), str::to_owned);
        let against = match self.symbol.map(|symbol| &*symbols.all[symbol].symbol.name) {
            None | Some("") => String::new(),
            Some(name) => format!(" against `{}`", excerpt(name)),
        };
        error(
            ErrorKind::Symbol,
            format!("{}: the relocation {kind}{against} {cause}", self.input.name),
        )
    }
}

#[derive(Default)]
pub(super) struct Relocations<'a> {
    pub(super) for_linker: Vec<Placed<'a>>,
    /// Each is an address of 64 bits.
    pub(super) for_loader: Vec<Placed<'a>>,
    /// The symbol of each slot of the global offset table, and the way back.
    pub(super) slots: Vec<usize>,
    pub(super) slot_of: HashMap<usize, usize>,
}

impl<'a> Relocations<'a> {
    /// Sorts the relocations of all inputs, and fails with those that nobody could fill in.
    pub(super) fn scan(
        inputs: &[Input<'a>],
        sections: &Sections<'_>,
        symbols: &Symbols<'_>,
        allows_undefined: bool,
    ) -> Result<Self, Errors> {
        let mut relocations = Self::default();
        let (mut errors, mut missed) = (Vec::new(), HashSet::default());
        for (number, &input) in inputs.iter().enumerate() {
            for (index, section) in input.object.sections.iter().enumerate() {
                let Some(start) = sections.place(number, Spot { section: index, offset: 0 }) else {
                    continue;
                };
                for &Relocation { offset, kind, symbol, addend } in &section.relocations {
                    let symbol = symbol.map(|symbol| symbols.of_input[number][symbol]);
                    let placed = Placed { input, spot: start.after(offset), kind, symbol, addend };
                    let resolved = symbol.map(|symbol| &symbols.all[symbol]);
                    if let Some(resolved) = resolved
                        && section.has(elf::SHF_ALLOC)
                        && is_missing(resolved, allows_undefined)
                    {
                        if missed.insert((number, symbol)) {
                            errors.push(missing(input, resolved));
                        }
                    } else if let Err(cause) = relocations.add(placed, offset, section, resolved) {
                        errors.push(placed.error(symbols, cause));
                    }
                }
            }
        }
        Errors::check(errors)?;
        Ok(relocations)
    }

    /// `offset` is the relocation's place in the input's `section`.
    fn add(
        &mut self,
        placed: Placed<'a>,
        offset: u64,
        section: &Section<'_>,
        resolved: Option<&Resolved<'_>>,
    ) -> Result<(), &'static str> {
        if offset + u64::from(relocation::size(placed.kind)) > section.data.len() as u64 {
            return Err("lies outside its section");
        }
        // The metadata of several inputs is written anew, so no place in it stays.
        if section.kind == elf::SHT_NOTE {
            return Err("lies in a note");
        }
        let needs_loader =
            section.has(elf::SHF_ALLOC) && resolved.is_some_and(Resolved::needs_loader);
        match placed.kind {
            NONE => return Ok(()),
            ABS64 if needs_loader && section.has(elf::SHF_WRITE) => {
                self.for_loader.push(placed);
                return Ok(());
            }
            ABS64 | ABS32 | ABS32_LO | ABS32_HI if needs_loader => {
                return Err(
                    "needs an address that only the loader knows: use `@rel32@lo` and `@rel32@hi`, or 64 bits in a writable section",
                );
            }
            ABS64 | ABS32 | ABS32_LO | ABS32_HI => {}
            kind if relocation::is_indirect(kind) => {
                let symbol = placed.symbol.ok_or("names no symbol")?;
                if *self.slot_of.entry(symbol).or_insert(self.slots.len()) == self.slots.len() {
                    self.slots.push(symbol);
                }
            }
            kind if relocation::of_distance(kind, 0).is_none() => {
                return Err("is of no type that an object may have");
            }
            _ if resolved.and_then(|resolved| resolved.symbol.spot()).is_none()
                && section.has(elf::SHF_ALLOC) =>
            {
                return Err(
                    "is a distance to something outside the object: use `@gotpcrel32@lo` and `@gotpcrel32@hi`",
                );
            }
            _ => {}
        }
        self.for_linker.push(placed);
        Ok(())
    }
}

fn is_missing(resolved: &Resolved<'_>, allows_undefined: bool) -> bool {
    let may_be_imported = allows_undefined && resolved.is_replaceable();
    resolved.symbol.home == Home::Undefined
        && resolved.symbol.binding != elf::STB_WEAK
        && !may_be_imported
}

fn missing(input: Input<'_>, resolved: &Resolved<'_>) -> Error {
    let (file, name) = (input.name, excerpt(&*resolved.symbol.name));
    let message = match resolved.symbol.binding {
        elf::STB_LOCAL => format!("{file} points into a section that the link drops"),
        _ => format!("`{name}` is used in {file}, but no input defines it"),
    };
    error(ErrorKind::Symbol, message)
}
