//! The effects of a whole AMDGPU instruction.

use isaforge_amdgpu::Instruction;
use isaforge_amdgpu::types::Isa as Tables;
use isaforge_core::{Diagnostic, Location};

use crate::{Effects, Job, bits};

pub(super) fn effects(job: &Job<'_>, text: &str) -> Result<Effects, Diagnostic> {
    let chosen = super::target(job);
    let chosen =
        chosen.map_err(|failure| Diagnostic::error(Location::Whole, failure.to_string()))?;
    let instruction = bits::parse_on_any::<Tables, _>(chosen, text, |target| {
        Instruction::parse(target, text).map_err(|error| error.diagnostic().clone())
    })?;
    let (reads, writes) = (instruction.reads(), instruction.writes());
    Ok(Effects::new(instruction, reads, writes, instruction.flags()).on(instruction.target()))
}
