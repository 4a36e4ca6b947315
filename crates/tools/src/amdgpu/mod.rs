//! The commands for AMDGPU.

mod check;
mod explain;
mod graph;
mod info;
mod link;
mod listing;
mod objects;
mod text;

use std::io::Write;

use isaforge_amdgpu::types::Isa as Tables;
use isaforge_amdgpu::{Bundle, CodeObject, Target, TargetId, WaveSize, describe_hooked};
use isaforge_core::Diagnostic;
use serde_json::Value;

use crate::{Dot, Effects, Failure, Flag, Input, Isa, Job, Options, Outcome, Representation, bits};

pub(crate) struct Amdgpu;

impl Isa for Amdgpu {
    fn name(&self) -> &str {
        "amdgpu"
    }

    fn title(&self) -> &str {
        "AMDGPU"
    }

    fn file_description(&self, representation: Representation) -> Option<&'static str> {
        Some(match representation {
            Representation::Text => "AMDGPU assembly",
            Representation::Binary => "an AMDGPU code object",
        })
    }

    fn extensions(&self) -> &[&'static str] {
        &["s", "hsaco", "co"]
    }

    fn is_binary(&self, bytes: &[u8]) -> bool {
        CodeObject::is_object(bytes) || Bundle::is_bundle(bytes)
    }

    fn is_telling_line(&self, line: &str) -> bool {
        line.starts_with(".amdgcn_target")
    }

    fn has_target(&self, name: &str) -> Outcome<bool> {
        processor(name).parse::<Target>().map(|_| true).map_err(Failure::usage)
    }

    fn flags(&self) -> &[Flag] {
        &[
            Flag::Kernel,
            Flag::Lines,
            Flag::Live,
            Flag::Defsym,
            Flag::Raw,
            Flag::Hex,
            Flag::Offsets,
            Flag::Wave32,
            Flag::Wave64,
            Flag::Legacy,
            Flag::Include,
            Flag::ShowEncoding,
        ]
    }

    fn check(&self, job: &Job<'_>, input: &Input) -> Outcome {
        check::check(job, input)
    }

    fn info(&self, job: &Job<'_>, input: &Input) -> Outcome<Value> {
        objects::with_objects(job, input, |objects| info::describe(job, input, objects))
    }

    fn disassemble(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        listing::disassemble(job, input, out)
    }

    fn assemble(&self, job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
        text::assemble(job, input, out)
    }

    fn graph(&self, job: &Job<'_>, input: &Input, dot: &mut Dot) -> Outcome {
        graph::draw(job, input, dot)
    }

    fn link(&self, job: &Job<'_>, inputs: &[Input], out: &mut dyn Write) -> Outcome {
        link::link(job, inputs, out)
    }

    fn default_output(&self, options: &Options) -> &'static str {
        if options.show_encoding {
            "-"
        } else if options.raw {
            "out.bin"
        } else {
            "out.o"
        }
    }

    fn names(&self) -> Vec<&str> {
        bits::names::<Tables>()
    }

    fn entries(&self, job: &Job<'_>, name: &str) -> Outcome<Vec<Value>> {
        bits::entries::<Tables>(name, job.target(), describe_hooked)
    }

    fn effects(&self, job: &Job<'_>, text: &str) -> Result<Effects, Diagnostic> {
        explain::effects(job, text)
    }
}

/// The processor of a target such as `gfx90a:xnack-`.
fn processor(target: &str) -> &str {
    target.split(':').next().unwrap_or_default()
}

/// The size of a wavefront, if a flag says it.
fn wave_size(job: &Job<'_>) -> Option<WaveSize> {
    job.options.wave_size.map(|lanes| if lanes == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 })
}

fn lacks_wave_size(job: &Job<'_>, target: Target) -> Failure {
    let lanes = job.options.wave_size.unwrap_or_default();
    Failure::Usage(format!("{target} has no wavefronts of {lanes} lanes"))
}

/// What `--target` names, with its settings.
fn target_id(job: &Job<'_>) -> Outcome<Option<TargetId>> {
    job.target().map(|name| name.parse().map_err(Failure::usage)).transpose()
}

/// The processor that `--target` names, with the size of wavefront that the flags ask for.
fn target(job: &Job<'_>) -> Outcome<Option<Target>> {
    let Some(target) = target_id(job)?.map(TargetId::target) else { return Ok(None) };
    match wave_size(job) {
        Some(size) => {
            target.with_wave_size(size).map(Some).ok_or_else(|| lacks_wave_size(job, target))
        }
        None => Ok(Some(target)),
    }
}
