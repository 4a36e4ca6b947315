//! Gives new names to the private symbols and the labels that would clash in the result.
//!
//! A new name is one that no module has anywhere. Every use of the old spelling in the module gets
//! it, even that of a register which hides the symbol, so no use needs to be resolved.

use foldhash::{HashMap, HashSet};

use super::resolve::{Resolution, is_public};
use super::{LinkError, LinkPlace};
use crate::analysis::scope::split_number;
use crate::analysis::symbols::Symbols;
use crate::edit::statements::{defined_names, named_by_sections};
use crate::{Module, Name, Statement, StatementKind, VisitMut};

/// `primary` is the module with DWARF, whose labels no other may have.
pub(super) fn private_names(
    modules: &mut [Module],
    resolution: &Resolution,
    primary: Option<usize>,
) -> Result<(), LinkError> {
    let mut spelled: HashSet<Name> = HashSet::default();
    for statement in modules.iter().flat_map(|module| &module.statements) {
        spelled
            .extend(defined_names(statement).into_iter().chain(section_labels(statement)).cloned());
    }
    let described = primary.map(|index| named_by_sections(&modules[index])).unwrap_or_default();
    let mut taken: HashSet<Name> = HashSet::default();
    for (index, module) in modules.iter_mut().enumerate() {
        let symbols = Symbols::declared_in(module);
        let private =
            symbols.list.iter().filter(|symbol| !is_public(symbol)).map(|symbol| symbol.name);
        let own: Vec<_> =
            private.chain(module.statements.iter().flat_map(section_labels)).collect();
        let mut clashing: Vec<_> = own
            .iter()
            .copied()
            .filter(|name| taken.contains(name) || resolution.is_public(name))
            .collect();
        if Some(index) != primary && !described.is_empty() {
            let inner = module.statements.iter().flat_map(defined_names);
            clashing.extend(
                inner.filter(|name| described.contains(name) && !resolution.is_public(name)),
            );
        }
        let mut new_names = HashMap::default();
        for name in clashing {
            new_names.entry(name.clone()).or_insert_with(|| unused_name(name, index, &mut spelled));
        }
        taken.extend(own.into_iter().cloned());
        if !new_names.is_empty() {
            refuse_hiding_range(index, module, &new_names)?;
            Renamer { new_names }.visit_module(module);
        }
    }
    Ok(())
}

fn section_labels(statement: &Statement) -> impl Iterator<Item = &Name> {
    let is_section = matches!(statement.kind, StatementKind::Section(_));
    let body = if is_section { statement.children() } else { &[] };
    body.iter().filter_map(|item| match &item.kind {
        StatementKind::Label(name) => Some(name),
        _ => None,
    })
}

fn unused_name(name: &Name, module: usize, spelled: &mut HashSet<Name>) -> Name {
    let mut text = format!("{name}${module}");
    while !spelled.insert(Name::lexed(&text)) {
        text.push('$');
    }
    Name::lexed(&text)
}

/// A member of a range has no declaration of its own that could take the new name.
fn refuse_hiding_range(
    index: usize,
    module: &Module,
    new_names: &HashMap<Name, Name>,
) -> Result<(), LinkError> {
    let mut lowest: HashMap<&str, u64> = HashMap::default();
    for (prefix, number) in new_names.keys().filter_map(|name| split_number(name)) {
        lowest.entry(prefix).and_modify(|least| *least = number.min(*least)).or_insert(number);
    }
    for statement in module.walk() {
        let variables = statement.as_declaration().into_iter().flat_map(|each| &each.variables);
        for range in variables.filter(|variable| variable.count.is_some()) {
            let hides =
                lowest.get(range.name.as_str()).is_some_and(|&number| Some(number) < range.count);
            if hides || new_names.contains_key(&range.name) {
                let message =
                    format!("the range `{}` has a name that must change to be linked", range.name);
                return Err(LinkError::at(
                    LinkPlace { module: index, span: statement.span },
                    message,
                ));
            }
        }
    }
    Ok(())
}

struct Renamer {
    new_names: HashMap<Name, Name>,
}

impl VisitMut for Renamer {
    fn visit_name(&mut self, name: &mut Name) {
        match name.selector() {
            None => {
                if let Some(new) = self.new_names.get(name) {
                    name.clone_from(new);
                }
            }
            Some(selector) => {
                if let Some(new) = self.new_names.get(&Name::lexed(name.symbol())) {
                    *name = Name::lexed(&format!("{new}.{selector}"));
                }
            }
        }
    }
}
