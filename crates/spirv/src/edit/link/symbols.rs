//! Matching imports with exports.

use foldhash::HashMap;
use isaforge_core::text::excerpt;

use super::{Unit, refuse};
use crate::types::{Decoration, LinkageType, OpFunction};
use crate::{Error, Header, Id, Instruction};

/// A function or a variable with a linkage decoration.
#[derive(Clone, Copy)]
struct Symbol<'m> {
    /// The index of its module among the units.
    unit: usize,
    definition: Instruction<'m>,
    id: Id,
    name: &'m str,
    linkage: LinkageType,
}

/// A symbol that goes, and the one that stands for it.
pub(super) struct Resolution<'m> {
    from: Symbol<'m>,
    to: Symbol<'m>,
}

/// Gives every symbol of one name the id of its definition, or else of its first import.
pub(super) fn resolve<'m>(
    units: &mut [Unit<'m>],
    header: &mut Header,
    is_library: bool,
) -> Result<Vec<Resolution<'m>>, Error> {
    let mut symbols = Vec::new();
    for (unit, &Unit { module, .. }) in units.iter().enumerate() {
        let variables = module.globals().filter(|next| next.variable_class().is_some());
        for definition in
            variables.chain(module.instructions().filter(Instruction::is::<OpFunction>))
        {
            let id = definition.result().unwrap_or_default();
            let like = Decoration::LinkageAttributes(String::new(), LinkageType::Import);
            if let Some(Decoration::LinkageAttributes(name, linkage)) = module.decoration(id, like)
            {
                symbols.push(Symbol { unit, definition, id, name, linkage: *linkage });
            }
        }
    }

    // An export wins over a definition that may come many times, and that over an import.
    let strength = |symbol: &Symbol<'_>| match symbol.linkage {
        LinkageType::Export => 2,
        LinkageType::Import => 0,
        _ => 1,
    };
    let mut winners = HashMap::<&str, Symbol<'m>>::default();
    for &symbol in &symbols {
        let winner = winners.entry(symbol.name).or_insert(symbol);
        let is_itself = (winner.unit, winner.id) == (symbol.unit, symbol.id);
        if !is_itself
            && symbol.linkage == LinkageType::Export
            && winner.linkage == LinkageType::Export
        {
            let (first, second) = (units[winner.unit].number, units[symbol.unit].number);
            return refuse(format!(
                "modules {first} and {second} both export `{}`",
                excerpt(symbol.name)
            ));
        } else if strength(&symbol) > strength(winner) {
            *winner = symbol;
        }
    }

    let mut resolutions = Vec::new();
    for symbol in symbols {
        let (winner, module) = (winners[symbol.name], units[symbol.unit].module);
        // OpenCL imports its built-in variables from the driver.
        if winner.linkage == LinkageType::Import
            && !is_library
            && module.built_in(symbol.id).is_none()
        {
            let number = units[symbol.unit].number;
            return refuse(format!(
                "module {number} imports `{}`, which no module exports",
                excerpt(symbol.name)
            ));
        }
        if (winner.unit, winner.id) == (symbol.unit, symbol.id) {
            continue;
        }
        let new_id = units[winner.unit].new_id(winner.id, header)?;
        let unit = &mut units[symbol.unit];
        let within =
            module.function(symbol.id).into_iter().flat_map(|function| function.instructions());
        within.filter_map(|next| next.result()).for_each(|id| *unit.is_merged.slot(id.0) = true);
        unit.merge(symbol.id, new_id);
        resolutions.push(Resolution { from: symbol, to: winner });
    }
    Ok(resolutions)
}

/// Refuses a symbol whose type is not that of the one that stands for it. Equal types are one by now.
pub(super) fn check_types(
    units: &mut [Unit<'_>],
    resolutions: &[Resolution<'_>],
    header: &mut Header,
) -> Result<(), Error> {
    for Resolution { from, to } in resolutions {
        let mut new_type = |symbol: &Symbol<'_>| {
            let function =
                symbol.definition.to::<OpFunction>().map(|function| function.function_type);
            let type_id = function.or(symbol.definition.result_type()).unwrap_or_default();
            units[symbol.unit].new_id(type_id, header)
        };
        if new_type(from)? != new_type(to)? {
            let (first, second) = (units[from.unit].number, units[to.unit].number);
            return refuse(format!(
                "`{}` has one type in module {first} and another in module {second}",
                excerpt(from.name)
            ));
        }
    }
    Ok(())
}
