//! Makes each kernel log the global addresses that its own body accesses, through a new last
//! parameter. That points at a `u64` count, followed by room for `CAPACITY` addresses.
//!
//! `cargo run --example log_addresses -- kernels.ptx`

use std::error::Error;

use isaforge_ptx::types::{StateSpace, Type};
use isaforge_ptx::{FunctionKind, Module};

const CAPACITY: u64 = 1 << 20;

pub(crate) fn instrument(module: &mut Module) -> Result<(), Box<dyn Error>> {
    for kernel in module.functions_mut().filter(|function| function.kind == FunctionKind::Kernel) {
        let mut editor = kernel.editor();
        let parameter = editor.add_parameter(Type::U64, "address_log".parse()?);
        if kernel.body.is_some() {
            let [log, address, slot] = [Type::U64; 3].map(|ty| editor.fresh_register(ty));
            let on = editor.fresh_register(Type::Pred);
            editor.at_entry(format!("ld.param.u64 {log}, [{parameter}];"));
            for site in kernel.flow().sites() {
                let guarded = site.guarded();
                let runs = guarded.guard.as_ref().map_or(1.into(), |guard| guard.to_operand());
                for access in guarded.instruction.accesses() {
                    let test = match access.space {
                        Some(StateSpace::Global) => format!("mov.pred {on}, {runs};"),
                        // Only the running kernel knows where a generic address points.
                        None if access.is_generic => {
                            format!("isspacep.global {on}, {address}; and.pred {on}, {on}, {runs};")
                        }
                        _ => continue,
                    };
                    let value = access.address.to_operand();
                    let code = format!(
                        "mov.u64 {address}, {value}; {test}
                         @{on} atom.add.u64 {slot}, [{log}], 1;
                         @{on} setp.lt.u64 {on}, {slot}, {CAPACITY};
                         @{on} mad.lo.u64 {slot}, {slot}, 8, {log};
                         @{on} st.u64 [{slot}+8], {address};"
                    );
                    editor.insert_before(site.position(), code);
                }
            }
        }
        editor.apply(kernel)?;
    }
    Ok(module.check()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: log_addresses FILE")?;
    let mut module = isaforge_ptx::parse(&std::fs::read_to_string(path)?)?;
    instrument(&mut module)?;
    Ok(module.write(std::io::stdout().lock())?)
}
