//! Puts a `DebugPrintf` before each store. It shows the value too, if that is a 32-bit scalar.
//!
//! `cargo run --example trace_stores < in.spv > out.spv`

use std::io::{Read, Write};

use isaforge_spirv::analysis::Type;
use isaforge_spirv::types::debug_printf::DebugPrintf;
use isaforge_spirv::types::{OpStore, OpString, OpTypeVoid};
use isaforge_spirv::{Error, Module, NumberType};

/// The module with its stores traced. The editor adds the import and the extension that this needs.
pub fn trace(module: &Module) -> Result<Module, Error> {
    let mut editor = module.editor();
    for instruction in module.instructions() {
        let Some(store) = instruction.to::<OpStore>() else { continue };
        let value_type = module.definition(store.object).and_then(|value| value.result_type());
        let specifier = match value_type.and_then(|id| module.type_of(id)) {
            Some(Type::Number(NumberType::Unsigned(32))) => " = %u",
            Some(Type::Number(NumberType::Signed(32))) => " = %d",
            Some(Type::Number(number)) if number.width() == 32 => " = %f",
            _ => "",
        };
        let place = module.name(store.pointer).unwrap_or("memory").replace('%', "%%");
        let format =
            editor.add(OpString::new(format!("{:#x}: {place}{specifier}", instruction.offset())));
        let void = editor.add(OpTypeVoid::new());
        let values = (!specifier.is_empty()).then_some(store.object);
        editor.insert_before(instruction, DebugPrintf::new(void, format).with_id_ref(values));
    }
    editor.apply()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let traced = trace(&Module::decode(&bytes)?)?;
    Ok(std::io::stdout().write_all(&traced.encode())?)
}
