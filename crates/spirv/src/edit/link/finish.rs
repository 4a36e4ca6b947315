//! The repairs that a linked module needs as a whole.

use foldhash::{HashMap, HashSet};
use isaforge_core::{Location, sort};

use crate::analysis::budget::Budget;
use crate::analysis::usage::{Usage, belongs_in_interface};
use crate::types::{Capability, Decoration, OpCapability, OpDecorate, OpEntryPoint};
use crate::{Error, ErrorKind, Id, Instruction, Module, Section};

pub(super) fn finish(mut module: Module, is_library: bool) -> Result<Module, Error> {
    order_declarations(&mut module);
    complete_interfaces(&mut module)?;
    let has_linkage = module
        .globals()
        .filter_map(|next| next.to::<OpDecorate>())
        .any(|op| matches!(op.decoration, Decoration::LinkageAttributes(..)));
    // Vulkan refuses the capability.
    let is_linkage = |next: &Instruction<'_>| {
        next.to::<OpCapability>().is_some_and(|op| op.capability == Capability::Linkage)
    };
    if let Some(index) = module.globals().find(is_linkage).map(|found| found.index())
        && !is_library
        && !has_linkage
    {
        module.remove(index);
    }
    Ok(module)
}

/// Delays each declaration that uses a variable of a later module until that variable is declared.
fn order_declarations(module: &mut Module) {
    let declarations = module.section(Section::Declarations);
    let mut pending: HashSet<Id> = declarations
        .clone()
        .filter(|next| next.variable_class().is_some())
        .filter_map(|next| next.result())
        .collect();
    // The instructions that wait for each pending id.
    let mut waiting = HashMap::<Id, Vec<Instruction<'_>>>::default();
    let mut order = Vec::with_capacity(declarations.len());
    for instruction in declarations.clone() {
        let mut ready = vec![instruction];
        while let Some(next) = ready.pop() {
            if let Some(missing) = next.reads().find(|id| pending.contains(id)) {
                pending.extend(next.result());
                waiting.entry(missing).or_default().push(next);
                continue;
            }
            order.push(next.index());
            if let Some(result) = next.result().filter(|result| pending.remove(result)) {
                ready.extend(waiting.remove(&result).into_iter().flatten().rev());
            }
        }
    }
    // Variables whose initializers point to each other have no valid order.
    let mut cyclic: Vec<_> = waiting.into_values().flatten().map(|next| next.index()).collect();
    sort::ascending(&mut cyclic);
    order.extend(cyclic);
    if !order.is_sorted() {
        let indexes = declarations.indexes();
        let starts: Vec<_> = order.into_iter().map(|index| module.starts[index]).collect();
        module.starts[indexes].copy_from_slice(&starts);
        module.is_scattered = true;
        module.retain(|_| true);
    }
}

/// Adds to each entry point the variables that it now reaches in other modules.
fn complete_interfaces(module: &mut Module) -> Result<(), Error> {
    let entries: Vec<_> = module
        .globals()
        .filter_map(|next| Some((next.index(), next.to::<OpEntryPoint>()?)))
        .collect();
    if entries.is_empty() {
        return Ok(());
    }
    let (mut usage, mut budget) = (Usage::of(module), Budget::of(module));
    let mut completed = Vec::new();
    for (index, mut entry) in entries {
        let used = usage.variables(entry.entry_point, &mut budget).map_err(|_| {
            ErrorKind::TooLarge
                .at(Location::Whole, "the entry points use too many variables to list")
        })?;
        let is_listable = |id: &&Id| {
            let class = module.definition(**id).and_then(|found| found.variable_class());
            class.is_some_and(|class| belongs_in_interface(module, class))
        };
        entry.interface.extend(used.iter().filter(is_listable));
        let mut seen = HashSet::default();
        entry.interface.retain(|&id| seen.insert(id));
        completed.push((index, entry));
    }
    completed.into_iter().try_for_each(|(index, entry)| module.replace(index, entry))
}
