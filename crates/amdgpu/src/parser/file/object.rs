//! The table of symbols of an assembled object, and the relocations and groups that point into it.

use isaforge_asm::{SymbolId, Symbols};
use isaforge_core::sort;
use object::elf;

use super::references::{Anchor, Pending};
use super::statement::Assembly;
use super::symbols::{Attributes, is_temporary};
use crate::ErrorKind;
use crate::binary::{Home, Relocation, Section, Spot, Symbol};

/// What a relocation names in the table.
#[derive(Clone, Copy)]
enum Named {
    Section(usize),
    Symbol(SymbolId),
}

/// Lays the symbols out, the local ones first, and gives `sections` their relocations.
pub(super) fn symbol_table(
    assembly: &mut Assembly<'_>,
    attributes: &Attributes,
    sections: &mut [Section<'static>],
    mut relocations: Vec<Pending>,
) -> Vec<Symbol<'static>> {
    let sizes = sizes(assembly, attributes);
    let symbols = assembly.symbols();
    let named: Vec<Option<Named>> =
        relocations.iter_mut().map(|pending| choose_name(pending, sections)).collect();

    let mut table = Vec::new();
    for name in &attributes.source_files {
        let (name, home) = (name.clone().into(), Home::Absolute(0));
        table.push(Symbol { name, home, kind: elf::STT_FILE, ..Symbol::default() });
    }
    // A temporary symbol gets into the table only if a group or a relocation names it.
    let mut is_needed = vec![false; sizes.len()];
    for group in sections.iter().filter_map(|section| section.group) {
        is_needed[group.signature] = true;
    }
    let mut of_section = vec![None; sections.len()];
    for &name in named.iter().flatten() {
        match name {
            Named::Symbol(symbol) => is_needed[symbol.index()] = true,
            Named::Section(section) if of_section[section].is_none() => {
                of_section[section] = Some(table.len());
                let home = Home::In(Spot { section, offset: 0 });
                table.push(Symbol { home, kind: elf::STT_SECTION, ..Symbol::default() });
            }
            Named::Section(_) => {}
        }
    }
    // ELF wants every local symbol before the first global one.
    let mut of_symbol = vec![0; sizes.len()];
    for is_local in [true, false] {
        for symbol in symbols.ids() {
            if attributes.is_local(symbols, symbol) == is_local
                && (is_needed[symbol.index()] || is_listed(symbols, attributes, symbol))
            {
                of_symbol[symbol.index()] = table.len();
                table.push(entry(symbols, attributes, &sizes, symbol));
            }
        }
    }

    for (Pending { spot, kind, addend, .. }, name) in relocations.into_iter().zip(named) {
        let symbol = name.and_then(|name| match name {
            Named::Section(section) => of_section[section],
            Named::Symbol(symbol) => Some(of_symbol[symbol.index()]),
        });
        let relocation = Relocation { offset: spot.offset, kind, symbol, addend };
        sections[spot.section].relocations.push(relocation);
    }
    for section in sections {
        sort::by_key(&mut section.relocations, |relocation| relocation.offset);
        if let Some(group) = &mut section.group {
            group.signature = of_symbol[group.signature];
        }
    }
    table
}

/// Picks what a relocation names, and makes its addend count from there.
fn choose_name(pending: &mut Pending, sections: &[Section<'_>]) -> Option<Named> {
    match pending.anchor {
        Anchor::Nothing => None,
        #[cfg(feature = "dwarf")]
        Anchor::Section(section) => Some(Named::Section(section)),
        Anchor::Symbol(symbol) => Some(Named::Symbol(symbol)),
        // A linker that merges constants can follow a section's address to their start only.
        Anchor::Local { symbol, spot }
            if sections[spot.section].has(elf::SHF_MERGE) && pending.addend != 0 =>
        {
            Some(Named::Symbol(symbol))
        }
        Anchor::Local { spot, .. } => {
            pending.addend = pending.addend.wrapping_add_unsigned(spot.offset);
            Some(Named::Section(spot.section))
        }
    }
}

/// What `.size` gave each symbol.
fn sizes(assembly: &mut Assembly<'_>, attributes: &Attributes) -> Vec<Option<u64>> {
    let mut sizes = vec![None; assembly.symbols().ids().len()];
    for size in &attributes.sizes {
        match assembly.symbols().number(size.term) {
            Ok(number) => sizes[size.symbol.index()] = Some(number as u64),
            Err(error) => {
                assembly.report(size.place, ErrorKind::Symbol, assembly.symbols().explain(error));
            }
        }
    }
    sizes
}

/// Whether `symbol` is in the table even if nothing points at it.
fn is_listed(symbols: &Symbols, attributes: &Attributes, symbol: SymbolId) -> bool {
    let attribute = attributes.get(symbol);
    if !symbols.is_defined(symbol) {
        return match attribute.binding {
            Some(binding) => binding != elf::STB_LOCAL,
            None => attribute.visibility != elf::STV_DEFAULT,
        };
    }
    !is_temporary(symbols, symbol)
        && !symbols.is_predefined(symbol)
        && !attribute.is_section
        && attributes.home(symbols, symbol) != Home::Undefined
}

fn entry(
    symbols: &Symbols,
    attributes: &Attributes,
    sizes: &[Option<u64>],
    symbol: SymbolId,
) -> Symbol<'static> {
    let attribute = attributes.get(symbol);
    // An alias has the type and the size of the label that it stands for, unless it has its own.
    let value = symbols.value(symbols.term(symbol));
    let label = value.ok().and_then(|value| value.plus).unwrap_or(symbol);
    let has_type = attribute.kind != elf::STT_NOTYPE;
    let is_local = attributes.is_local(symbols, symbol);
    let implied_binding = if is_local { elf::STB_LOCAL } else { elf::STB_GLOBAL };
    Symbol {
        name: symbols.name(symbol).to_owned().into(),
        home: attributes.home(symbols, symbol),
        size: sizes[symbol.index()].or(sizes[label.index()]).unwrap_or(0),
        kind: if has_type { attribute.kind } else { attributes.get(label).kind },
        binding: attribute.binding.unwrap_or(implied_binding),
        visibility: attribute.visibility,
    }
}
