//! Strips a module's debug instructions, and moves its bindings to another descriptor set.
//!
//! `cargo run --example strip_and_rebind SET < in.spv > out.spv`

use std::collections::HashSet;
use std::io::{Read, Write};

use isaforge_spirv::types::{Decoration, OpDecorate, OpExtInstImport, OpString};
use isaforge_spirv::{Error, Id, Instruction, Module};

/// Removes names, lines, sources and the instructions of the debug-info sets.
pub fn strip(module: &mut Module) {
    let sets = module.all::<OpExtInstImport>().filter(|import| import.name.contains("DebugInfo"));
    let sets: HashSet<Id> = sets.map(|import| import.result).collect();
    let is_debug = |instruction: &Instruction<'_>| {
        let mut ids = instruction.writes().chain(instruction.reads());
        instruction.descriptor().is_some_and(|info| info.class() == "Debug")
            || ids.any(|id| sets.contains(&id))
    };
    module.retain(|instruction| !is_debug(&instruction) || instruction.is::<OpString>());

    // A string stays if something still uses it, as `DebugPrintf` does.
    let used: HashSet<Id> = module.instructions().flat_map(|next| next.reads()).collect();
    module.retain(|next| next.to::<OpString>().is_none_or(|string| used.contains(&string.result)));
}

/// Moves every binding to `set`, and numbers them again so that no two meet.
pub fn rebind(module: &mut Module, set: u32) -> Result<(), Error> {
    // They come in the order of their sets and numbers. Variables that share a slot go on sharing.
    let bindings = module.bindings();
    let mut slots: Vec<_> = bindings.iter().map(|binding| (binding.set, binding.binding)).collect();
    slots.dedup();
    let new_number = |variable: Id| {
        let old = bindings.iter().find(|binding| binding.variable == variable)?;
        slots.binary_search(&(old.set, old.binding)).ok().map(|slot| slot as u32)
    };
    module.update(|op: &mut OpDecorate| match &mut op.decoration {
        Decoration::DescriptorSet(old) => *old = set,
        Decoration::Binding(number) => *number = new_number(op.target).unwrap_or(*number),
        _ => {}
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let set = std::env::args().nth(1).ok_or("usage: strip_and_rebind SET")?.parse()?;
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let mut module = Module::decode(&bytes)?;
    strip(&mut module);
    rebind(&mut module, set)?;
    Ok(std::io::stdout().write_all(&module.encode())?)
}
