//! `graph` for AMDGPU. Each line of a block has the offset of its instruction in the function.

use isaforge_amdgpu::analysis::Step;

use super::info::distinct;
use super::objects::{require_one_target, wanted_functions, with_objects};
use crate::{Dot, Input, Job, Outcome};

pub(super) fn draw(job: &Job<'_>, input: &Input, dot: &mut Dot) -> Outcome {
    with_objects(job, input, |objects| {
        require_one_target(job, input, objects)?;
        for functions in wanted_functions(job, input, objects)? {
            for function in distinct(&functions) {
                let flow = function.flow();
                dot.function(function.name(), flow.graph(), |range| {
                    flow.steps()[range].iter().map(line)
                });
            }
        }
        Ok(())
    })
}

fn line(step: &Step) -> String {
    match step.instruction {
        Some(instruction) => format!("{:04x}  {instruction}", step.offset),
        None => format!("{:04x}  (unknown)", step.offset),
    }
}
