//! Makes a module count its global loads and stores as it runs, in the variable `global_accesses`.
//!
//! `cargo run --example count_accesses -- kernels.ptx`

use std::error::Error;

use isaforge_ptx::types::{Isspacep, Mov, Operation, Red, StateSpace, Type};
use isaforge_ptx::{Declaration, Guard, Guarded, Linkage, Module, Name, Site};

pub(crate) fn instrument(module: &mut Module) -> Result<(), Box<dyn Error>> {
    let counter: Name = "global_accesses".parse()?;
    let mut declaration = Declaration::new(StateSpace::Global, Type::U64, counter.clone());
    declaration.linkage = Some(Linkage::Visible);
    module.declare(declaration);
    let count = Red::new(Operation::Add, Type::U64, &counter, 1).with_space(StateSpace::Global);
    for function in module.functions_mut() {
        function.rewrite(|site| count_at(site, &count));
    }
    Ok(())
}

fn count_at(site: &mut Site<'_>, count: &Red) {
    let Guarded { guard, instruction, .. } = site.guarded.clone();
    for access in instruction.accesses() {
        if access.space == Some(StateSpace::Global) {
            site.insert_before(Guarded::new(guard.clone(), count.clone()));
        } else if access.is_generic
            && let Some(base) = &access.address.base
        {
            // Only the running kernel knows where a generic address points.
            let is_global = site.fresh_register(Type::Pred);
            let test = Isspacep::new(StateSpace::Global, &is_global, base);
            site.insert_before(Mov::new(Type::Pred, &is_global, 0));
            site.insert_before(Guarded::new(guard.clone(), test));
            site.insert_before(Guarded::new(Guard::when(&is_global), count.clone()));
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: count_accesses FILE")?;
    let mut module = isaforge_ptx::parse(&std::fs::read_to_string(path)?)?;
    instrument(&mut module)?;
    Ok(module.write(std::io::stdout().lock())?)
}
