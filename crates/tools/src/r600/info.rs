//! What `info` says of R600 code.

use std::collections::BTreeSet;

use isaforge_r600::{Body, Program, Value as Operand};
use serde_json::{Value, json};

use crate::sheet::instruction_mix;
use crate::{Input, Job, Outcome};

pub(super) fn describe(job: &Job<'_>, input: &Input) -> Outcome<Value> {
    let code = super::load(job, input)?;
    let instructions = code.kernels().flat_map(Program::instructions);
    Ok(json!({
        "isa": "r600",
        "target": code.target.name(),
        "kernels": Value::from_iter(code.kernels().map(kernel)),
        "instruction_mix": instruction_mix(instructions.map(|it| it.descriptor().name())),
    }))
}

fn kernel(program: &Program) -> Value {
    let groups = program.clauses.iter().map(|clause| match &clause.body {
        Body::Alu(groups) => groups.len(),
        Body::Fetch(_) => 0,
    });
    let operands = program.instructions().flat_map(|it| it.operands());
    let buffers = operands.filter_map(|(_, operand)| match operand {
        Operand::CacheLock(lock) if lock.count != 0 => Some(lock.bank),
        _ => None,
    });
    json!({
        "name": program.name,
        "instructions": program.instructions().count(),
        "gprs": program.gpr_count(),
        "blocks": program.blocks().len(),
        "clauses": program.clauses.len(),
        "alu_groups": groups.sum::<usize>(),
        "constant_buffers": BTreeSet::from_iter(buffers),
    })
}
