//! `graph` for SPIR-V: the blocks of each function.

use std::collections::HashMap;

use isaforge_spirv::Function;

use super::{load, symbols};
use crate::{Dot, Input, Job, Outcome};

/// A function goes by the name of its entry point or export, by its debug name, or else by its id.
pub(super) fn draw(job: &Job<'_>, input: &Input, dot: &mut Dot) -> Outcome {
    let module = load(job, input)?;
    let mut public_names = HashMap::<_, Vec<String>>::new();
    for symbol in symbols(&module) {
        public_names.entry(symbol.id).or_default().push(symbol.name);
    }
    let mut named: Vec<(String, Function<'_>)> = Vec::new();
    for function in module.functions().filter(|function| function.blocks().next().is_some()) {
        let id = function.id();
        let own_name = || module.name(id).map_or_else(|| id.to_string(), str::to_owned);
        let names = public_names.remove(&id).unwrap_or_else(|| vec![own_name()]);
        named.extend(names.into_iter().map(|name| (name, function.clone())));
    }
    let mut chosen = job.select(input, named, |(name, _)| name)?;
    chosen.dedup_by_key(|(_, function)| function.id());
    for (name, function) in chosen {
        let flow = function.flow();
        dot.function(&name, flow.graph(), |positions| {
            positions.filter_map(|at| flow.instruction(at))
        });
    }
    Ok(())
}
