//! What `info` says of a SPIR-V module.

use std::borrow::Cow;
use std::collections::HashMap;

use isaforge_core::{Diagnostic, Location};
use isaforge_spirv::types::{Enumerated, OpCapability, OpExtInstImport, OpExtension};
use isaforge_spirv::{Id, Instruction, Module, grammar};
use serde_json::{Value, json};

use crate::sheet::instruction_mix;
use crate::{Input, Job, Outcome};

pub(super) fn describe(job: &Job<'_>, input: &Input) -> Outcome<Value> {
    let module = super::only_kernel(job, input, super::load(job, input)?)?;
    let reflection = super::accept(job, input, module.reflect())?;
    let Some(reflected) = super::reflection::describe(&module, &reflection) else {
        let message = "the description of the module's interface would take more than 256 MiB";
        return Err(job.fail(input, [&Diagnostic::error(Location::Whole, message)]));
    };
    let needs = module.needs();
    let mut sheet = json!({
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
    });
    for (key, value) in reflected {
        sheet[key] = value;
    }
    // Many entry points may name one function.
    let mut peaks = HashMap::new();
    for (index, stage) in reflection.stages.iter().enumerate() {
        let function = stage.entry_point.function;
        let peak = *peaks.entry(function).or_insert_with(|| Peak::of(&module, function));
        let entry = &mut sheet["entry_points"][index];
        entry["peak_live_values"] = peak.map(|peak| peak.count).into();
        entry["peak_offset"] = peak.and_then(|peak| peak.offset).into();
    }
    sheet["instruction_mix"] = instruction_mix(module.instructions().map(opcode));
    Ok(sheet)
}

/// The most values that are live at once in a function, without those of its callees.
#[derive(Clone, Copy)]
struct Peak {
    count: usize,
    /// The byte offset of the instruction before which they are.
    offset: Option<usize>,
}

impl Peak {
    fn of(module: &Module, function: Id) -> Option<Self> {
        let flow = module.function(function)?.flow();
        let peak = flow.peak()?;
        let offset = flow.instruction(peak.position).map(|instruction| instruction.offset());
        Some(Self { count: peak.count, offset })
    }
}

pub(super) fn name_of<T: Enumerated>(enumerant: &T) -> Cow<'static, str> {
    T::KIND.spell(enumerant.value())
}

fn opcode(instruction: Instruction<'_>) -> Cow<'static, str> {
    match (instruction.extended(), instruction.descriptor()) {
        (Some((set, info)), _) => format!("{} {}", set.name(), info.name()).into(),
        (None, Some(info)) => info.name().into(),
        (None, None) => format!("opcode {}", instruction.opcode()).into(),
    }
}
