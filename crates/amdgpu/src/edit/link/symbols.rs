//! Picks the one definition of each global name, by ELF's rules: a global one beats a common one,
//! which beats a weak one, and the strictest visibility that any input gives the name holds.

use foldhash::HashMap;
use isaforge_core::text::excerpt;
use object::elf;

use super::inputs::{Input, error};
use super::sections::Sections;
use crate::binary::{Home, Symbol};
use crate::{ErrorKind, Errors};

pub(super) struct Resolved<'a> {
    /// Its home is one of the result. In the file it is local if it is hidden.
    pub(super) symbol: Symbol<'a>,
    /// The input that defines it, or else the first that names it.
    pub(super) input: usize,
}

impl Resolved<'_> {
    /// Whether the loader sees it.
    pub(super) fn is_exported(&self) -> bool {
        self.symbol.binding != elf::STB_LOCAL
            && [elf::STV_DEFAULT, elf::STV_PROTECTED].contains(&self.symbol.visibility)
    }

    /// Whether only the loader knows its address.
    pub(super) fn needs_loader(&self) -> bool {
        self.is_replaceable() || matches!(self.symbol.home, Home::In(_))
    }

    /// Whether the loader may bind it to another module's definition.
    pub(super) fn is_replaceable(&self) -> bool {
        self.symbol.binding != elf::STB_LOCAL && self.symbol.visibility == elf::STV_DEFAULT
    }
}

pub(super) struct Symbols<'a> {
    pub(super) all: Vec<Resolved<'a>>,
    /// For each input and each of its symbols, an index into `all`.
    pub(super) of_input: Vec<Vec<usize>>,
    /// The same for each global name.
    by_name: HashMap<&'a str, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Undefined,
    Weak,
    Common,
    Strong,
}

fn strength(symbol: &Symbol<'_>) -> Strength {
    match symbol.home {
        Home::Undefined => Strength::Undefined,
        Home::Common { .. } => Strength::Common,
        _ if symbol.binding == elf::STB_WEAK => Strength::Weak,
        _ => Strength::Strong,
    }
}

fn stricter(left: elf::SymbolVisibility, right: elf::SymbolVisibility) -> elf::SymbolVisibility {
    let by_strictness = [elf::STV_INTERNAL, elf::STV_HIDDEN, elf::STV_PROTECTED];
    by_strictness
        .into_iter()
        .find(|&visibility| visibility == left || visibility == right)
        .unwrap_or(left)
}

impl<'a> Symbols<'a> {
    pub(super) fn resolve(
        inputs: &[Input<'a>],
        sections: &mut Sections<'a>,
    ) -> Result<Self, Errors> {
        let (mut all, mut of_input): (Vec<Resolved<'a>>, _) = (Vec::new(), Vec::new());
        let mut by_name: HashMap<&str, usize> = HashMap::default();
        let mut errors = Vec::new();
        for (input, Input { name: file, object }) in inputs.iter().enumerate() {
            let mut indices = Vec::with_capacity(object.symbols.len());
            for own in &object.symbols {
                let home = match own.home {
                    Home::In(spot) => sections.place(input, spot).map_or(Home::Undefined, Home::In),
                    home => home,
                };
                let symbol = Symbol { name: (*own.name).into(), home, ..*own };
                let index = match own.binding {
                    elf::STB_LOCAL => all.len(),
                    _ => *by_name.entry(&own.name).or_insert(all.len()),
                };
                indices.push(index);
                match all.get_mut(index) {
                    None => all.push(Resolved { symbol, input }),
                    Some(earlier)
                        if strength(&earlier.symbol).min(strength(&symbol)) == Strength::Strong =>
                    {
                        let (name, other) = (excerpt(&*own.name), inputs[earlier.input].name);
                        errors.push(error(
                            ErrorKind::Symbol,
                            format!("`{name}` is defined in both {other} and {file}"),
                        ));
                    }
                    Some(earlier) => earlier.merge(Resolved { symbol, input }),
                }
            }
            of_input.push(indices);
        }
        for Resolved { symbol, input } in &mut all {
            if let Err(cause) = place_common(symbol, sections) {
                let (file, name) = (inputs[*input].name, excerpt(&*symbol.name));
                let message = format!("{file}: cannot place `{name}`: {cause}");
                errors.push(error(ErrorKind::Symbol, message));
            }
        }
        Errors::check(errors)?;
        Ok(Self { all, of_input, by_name })
    }

    /// The input whose definition of the global `name` counts.
    pub(super) fn definer_of(&self, name: &str) -> Option<usize> {
        let resolved = &self.all[*self.by_name.get(name)?];
        (resolved.symbol.home != Home::Undefined).then_some(resolved.input)
    }
}

/// Gives a variable that has only a size its room in `.bss`. Any other symbol stays as it is.
fn place_common(symbol: &mut Symbol<'_>, sections: &mut Sections<'_>) -> Result<(), &'static str> {
    if let Home::Common { index, align } = symbol.home {
        if index != elf::SHN_COMMON {
            return Err(
                "it lies in the local data share, where only a graphics driver places variables",
            );
        }
        symbol.home = Home::In(sections.reserve(symbol.size, align.max(1))?);
    }
    Ok(())
}

impl Resolved<'_> {
    /// Takes in what another input says of the same name.
    fn merge(&mut self, other: Self) {
        let visibility = stricter(self.symbol.visibility, other.symbol.visibility);
        let is_stronger = strength(&other.symbol) > strength(&self.symbol);
        match (&mut self.symbol.home, other.symbol.home) {
            (Home::Common { align, .. }, Home::Common { align: wanted, .. }) => {
                *align = wanted.max(*align);
                self.symbol.size = self.symbol.size.max(other.symbol.size);
            }
            // It may stay undefined only if every input names it as weak.
            (Home::Undefined, Home::Undefined) if other.symbol.binding != elf::STB_WEAK => {
                self.symbol.binding = other.symbol.binding;
            }
            _ if is_stronger => *self = other,
            _ => {}
        }
        self.symbol.visibility = visibility;
    }
}
