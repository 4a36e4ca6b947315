//! What `info` says of R600 code.

use std::collections::BTreeSet;

use isaforge_core::flow::{BitSet, RegisterId};
use isaforge_r600::{Body, Program, Storage, Value as Operand};
use serde_json::{Value, json};

use crate::sheet::instruction_mix;
use crate::{Input, Job, Outcome};

pub(super) fn describe(job: &Job<'_>, input: &Input) -> Outcome<Value> {
    let code = super::selected(job, input, super::load(job, input)?)?;
    let instructions = code.kernels().flat_map(Program::instructions);
    Ok(json!({
        "isa": "r600",
        "target": code.target.name(),
        "kernels": Value::from_iter(code.kernels().map(kernel)),
        "instruction_mix": instruction_mix(instructions.map(|placed| placed.descriptor().name())),
    }))
}

fn kernel(program: &Program) -> Value {
    let groups = program.clauses.iter().map(|clause| match &clause.body {
        Body::Alu(groups) => groups.len(),
        Body::Fetch(_) => 0,
    });
    let operands = program.instructions().flat_map(|placed| placed.operands());
    let buffers = operands.filter_map(|(_, operand)| match operand {
        Operand::CacheLock(lock) if lock.count != 0 => Some(lock.bank),
        _ => None,
    });
    json!({
        "name": program.name,
        "instructions": program.instructions().count(),
        "gprs": program.gpr_count(),
        "peak_live_channels": peak_live_channels(program),
        "blocks": program.blocks().len(),
        "clauses": program.clauses.len(),
        "alu_groups": groups.sum::<usize>(),
        "constant_buffers": BTreeSet::from_iter(buffers),
    })
}

/// The most channels of general-purpose registers that hold a value at once. It is unknown if some
/// instruction, such as a call, may touch any of them.
fn peak_live_channels(program: &Program) -> Option<usize> {
    let flow = program.flow();
    let liveness = flow.liveness();
    let is_channel = |id: &RegisterId| matches!(flow.register(*id), Storage::Gpr { .. });
    let channels = |live: &BitSet<RegisterId>| live.iter().filter(is_channel).count();
    let peak = liveness.peak(flow.graph(), flow.accesses(), channels)?;
    liveness.is_exact().then_some(peak.count)
}
