//! What `info` says of a SPIR-V module.

use std::borrow::Cow;
use std::collections::HashMap;

use isaforge_spirv::types::{Enumerated, OpCapability, OpExtInstImport, OpExtension, OpName};
use isaforge_spirv::{Binding, EntryPoint, Id, Instruction, grammar};
use serde_json::{Value, json};

use crate::sheet::instruction_mix;
use crate::{Input, Job, Outcome};

pub(super) fn describe(job: &Job<'_>, input: &Input) -> Outcome<Value> {
    let module = super::load(job, input)?;
    let names: HashMap<Id, String> = module.all().map(|op: OpName| (op.target, op.name)).collect();
    let entry_point = |entry: &EntryPoint| {
        let variable = |id: &Id| json!({ "id": id.0, "name": names.get(id) });
        json!({
            "name": entry.name,
            "stage": name_of(&entry.execution_model),
            "workgroup_size": entry.workgroup_size,
            "modes": Value::from_iter(entry.modes.iter().map(name_of)),
            "interface": Value::from_iter(entry.interface.iter().map(variable)),
        })
    };
    let needs = module.needs();
    Ok(json!({
        "isa": "spirv",
        "version": module.header().version.to_string(),
        "generator": grammar::generator_name((module.header().generator >> 16) as u16),
        "capabilities": Value::from_iter(module.all().map(|op: OpCapability| name_of(&op.capability))),
        "extensions": Value::from_iter(module.all().map(|op: OpExtension| op.name)),
        "imports": Value::from_iter(module.all().map(|op: OpExtInstImport| op.name)),
        "functions": module.functions().count(),
        "instructions": module.instructions().len(),
        "requires": {
            "version": needs.version.to_string(),
            "capabilities": Value::from_iter(needs.capabilities.iter().map(name_of)),
            "extensions": needs.extensions,
        },
        "entry_points": Value::from_iter(module.entry_points().iter().map(entry_point)),
        "bindings": Value::from_iter(module.bindings().iter().map(binding)),
        "instruction_mix": instruction_mix(module.instructions().map(opcode)),
    }))
}

fn binding(binding: &Binding) -> Value {
    json!({
        "set": binding.set,
        "binding": binding.binding,
        "storage_class": name_of(&binding.storage_class),
        "id": binding.variable.0,
        "name": binding.name,
    })
}

fn name_of<T: Enumerated>(enumerant: &T) -> Cow<'static, str> {
    T::KIND.spell(enumerant.value())
}

fn opcode(instruction: Instruction<'_>) -> Cow<'static, str> {
    match (instruction.extended(), instruction.descriptor()) {
        (Some((set, info)), _) => format!("{} {}", set.name(), info.name()).into(),
        (None, Some(info)) => info.name().into(),
        (None, None) => format!("opcode {}", instruction.opcode()).into(),
    }
}
