//! What `info` says of AMDGPU code objects.

use isaforge_amdgpu::{Argument, CodeObject, Function, Kernel, WaveSize};
use serde_json::{Value, json};

use crate::sheet::instruction_mix;

pub(super) fn describe(objects: &[CodeObject<'_>]) -> Value {
    json!({ "isa": "amdgpu", "code_objects": Value::from_iter(objects.iter().map(code_object)) })
}

fn code_object(object: &CodeObject<'_>) -> Value {
    let kernels: Vec<Kernel<'_>> = object.kernels().collect();
    let names: std::collections::BTreeSet<&str> = kernels.iter().map(|it| it.name()).collect();
    let others = object.functions().filter(|it| !names.contains(it.name()));
    let instructions = object.functions().flat_map(|it| it.instructions().flatten());
    let opcodes =
        instructions.flat_map(|(_, it)| [it.opcode()].into_iter().chain(it.second_opcode()));
    json!({
        "target": object.target_id(),
        "linked": object.is_linked(),
        "kernels": Value::from_iter(kernels.iter().map(kernel)),
        "functions": Value::from_iter(others.map(|it| function(&it))),
        "instruction_mix": instruction_mix(opcodes.map(|it| it.descriptor().name())),
    })
}

fn function(function: &Function<'_>) -> Value {
    json!({
        "name": function.name(),
        "bytes": function.code().len(),
        "instructions": function.instructions().flatten().count(),
        "blocks": function.blocks().len(),
    })
}

fn kernel(kernel: &Kernel<'_>) -> Value {
    let mut sheet = function(kernel);
    sheet["wave_size"] =
        json!(if kernel.target().wave_size() == WaveSize::Wave32 { 32 } else { 64 });
    sheet["vgprs"] = json!(kernel.vgpr_count());
    sheet["agprs"] = json!(kernel.agpr_count());
    sheet["sgprs"] = json!(kernel.sgpr_count());
    sheet["allocated_vgprs"] = json!(kernel.descriptor_field("next_free_vgpr"));
    sheet["lds_bytes"] = json!(kernel.lds_size());
    sheet["scratch_bytes"] = json!(kernel.scratch_size());
    sheet["arguments"] = kernel.arguments().map(argument).collect();
    sheet
}

fn argument(it: Argument<'_>) -> Value {
    json!({
        "name": it.name,
        "type": it.type_name,
        "kind": it.kind,
        "address_space": it.address_space,
        "offset": it.offset,
        "size": it.size,
    })
}
