//! Getting code objects out of an input: a binary, a bundle that `--target` picks from, or a text.

use isaforge_amdgpu::{Bundle, CodeObject, Errors, Target};
use isaforge_core::{Diagnostic, Location};

use super::{Amdgpu, lacks_wave_size, processor, text, wave_size};
use crate::{Failure, Input, Isa, Job, Outcome};

/// Lets `work` see the code objects of a binary, or the one that a text assembles to.
pub(super) fn with_objects<T>(
    job: &Job<'_>,
    input: &Input,
    work: impl FnOnce(&[CodeObject<'_>]) -> Outcome<T>,
) -> Outcome<T> {
    if Amdgpu.is_binary(&input.bytes) {
        return with_decoded(job, input, work);
    }
    work(&[text::with_assembler(job, input, |assembler, text| assembler.parse(text))?])
}

/// Lets `work` see the code objects of a binary that are for `--target`, or all of them.
pub(super) fn with_decoded<T>(
    job: &Job<'_>,
    input: &Input,
    work: impl FnOnce(&[CodeObject<'_>]) -> Outcome<T>,
) -> Outcome<T> {
    let bundle = Bundle::is_bundle(&input.bytes).then(|| Bundle::decode(&input.bytes));
    let bundle = job.accept(input, bundle.transpose().map_err(Errors::from))?;
    let files: Vec<&[u8]> = match &bundle {
        Some(bundle) => bundle.entries().map(|(_, bytes)| bytes).collect(),
        None => vec![&input.bytes],
    };
    let (mut objects, mut other_ids) = (Vec::new(), Vec::new());
    for file in files {
        let object = job.accept(input, CodeObject::decode(file).map_err(Errors::from))?;
        if job.target().is_some_and(|wanted| !is_for(&object, wanted)) {
            other_ids.push(object.target_id());
        } else if let Some(size) = wave_size(job) {
            let own = object.target();
            objects.push(object.with_wave_size(size).ok_or_else(|| lacks_wave_size(job, own))?);
        } else {
            objects.push(object);
        }
    }
    if objects.is_empty() {
        let wanted = job.target().unwrap_or("an AMD GPU");
        let message = format!("the file has no code object for {wanted}");
        return Err(fail_with_targets(job, input, message, other_ids));
    }
    work(&objects)
}

/// Whether `object` is for the processor of `wanted`, and has each of its settings such as `xnack-`.
fn is_for(object: &CodeObject<'_>, wanted: &str) -> bool {
    let id = object.target_id();
    processor(wanted).parse().is_ok_and(|target: Target| target.name() == object.target().name())
        && wanted.split(':').skip(1).all(|setting| id.contains(setting))
}

/// Reports `message`, and offers the processors of the target `ids`.
pub(super) fn fail_with_targets(
    job: &Job<'_>,
    input: &Input,
    message: String,
    ids: Vec<String>,
) -> Failure {
    let names: Vec<&str> = ids.iter().filter_map(|id| id.rsplit("--").next()).collect();
    let mut diagnostic = Diagnostic::error(Location::Whole, message);
    if !names.is_empty() {
        diagnostic =
            diagnostic.with_help(format!("pass --target with one of {}", names.join(", ")));
    }
    job.fail(input, [&diagnostic])
}
