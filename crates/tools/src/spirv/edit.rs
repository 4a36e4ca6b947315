//! `edit` and `link` for SPIR-V.

use std::io::Write;

use isaforge_spirv::edit::{BindingSlot, Linker};
use isaforge_spirv::{Disassembler, Module};

use super::{accept, is_binary, load, symbols};
use crate::options::BindingPoint;
use crate::{Failure, Input, Job, Outcome};

/// Runs the passes in the order in which each leaves the next the most to remove. A text stays text.
pub(super) fn edit(job: &Job<'_>, input: &Input, out: &mut dyn Write) -> Outcome {
    let (options, mut module) = (job.options, load(job, input)?);
    for specialization in &options.specialize {
        let value: isaforge_spirv::analysis::Literal =
            specialization.value.parse().map_err(|error: isaforge_spirv::Error| {
                Failure::Usage(format!("--specialize: {}", error.message()))
            })?;
        accept(job, input, module.specialize(specialization.id, value))?;
    }
    if options.freeze {
        accept(job, input, module.freeze())?;
    }
    if !options.rebind.is_empty() {
        let slot = |point: BindingPoint| BindingSlot::new(point.set, point.binding);
        let moves: Vec<_> =
            options.rebind.iter().map(|pair| (slot(pair.from), slot(pair.to))).collect();
        accept(job, input, module.rebind(&moves))?;
    }
    if options.strip {
        module.strip();
    }
    if !options.keep.is_empty() {
        keep(job, input, &mut module, &options.keep)?;
    } else if options.prune {
        accept(job, input, module.prune())?;
    }
    if options.compact {
        accept(job, input, module.compact())?;
    }
    if is_binary(input) {
        module.write(out)?;
    } else {
        Disassembler::new().write(&module, out)?;
    }
    Ok(())
}

/// Keeps the entry points and exports that have these mangled or demangled names.
pub(super) fn keep(
    job: &Job<'_>,
    input: &Input,
    module: &mut Module,
    wanted: &[String],
) -> Outcome {
    let known = symbols(module);
    let mut names = Vec::new();
    for name in wanted {
        let found = job.find_named(input, name, &known, |symbol| &symbol.name)?;
        names.extend(found.into_iter().map(|symbol| &symbol.name));
    }
    accept(job, input, module.keep(&names))
}

pub(super) fn link(job: &Job<'_>, inputs: &[Input], out: &mut dyn Write) -> Outcome {
    // Every input's errors are reported before the first is passed on.
    let loaded: Vec<_> = inputs.iter().map(|input| load(job, input)).collect();
    let modules = loaded.into_iter().collect::<Outcome<Vec<_>>>()?;
    match Linker::new().library(job.options.create_library).link(&modules) {
        Ok(module) => Ok(module.write(out)?),
        Err(error) => {
            let numbered =
                inputs.iter().zip(1..).map(|(input, number)| format!("{number} is {}", input.name));
            let help = format!("module {}", numbered.collect::<Vec<_>>().join(", "));
            job.show(&Default::default(), [&error.diagnostic().clone().with_help(help)]);
            Err(Failure::Reported)
        }
    }
}
