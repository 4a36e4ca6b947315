//! Getting code objects out of an input: a binary, a bundle that `--target` picks from, or a text.

use std::collections::BTreeSet;

use isaforge_amdgpu::{Bundle, CodeObject, ErrorKind, Errors, Function, TargetId};
use isaforge_core::{Diagnostic, Location};

use super::{Amdgpu, lacks_wave_size, target_id, text, wave_size};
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

/// Lets `work` see the code objects of a binary that the runtime would load on `--target`, or all
/// of them.
pub(super) fn with_decoded<T>(
    job: &Job<'_>,
    input: &Input,
    work: impl FnOnce(&[CodeObject<'_>]) -> Outcome<T>,
) -> Outcome<T> {
    if Bundle::is_bundle(&input.bytes) {
        let bundle = job.accept(input, Bundle::decode(&input.bytes).map_err(Errors::from))?;
        return work(&pick(job, input, decode_bundle(job, input, &bundle)?)?);
    }
    let object = job.accept(input, CodeObject::decode(&input.bytes).map_err(Errors::from))?;
    work(&pick(job, input, vec![vec![object]])?)
}

/// Takes from each of `groups` what suits `--target`, and gives it the wave size that a flag names.
fn pick<'o>(
    job: &Job<'_>,
    input: &Input,
    groups: Vec<Vec<CodeObject<'o>>>,
) -> Outcome<Vec<CodeObject<'o>>> {
    let ids: BTreeSet<String> = groups.iter().flatten().map(CodeObject::target_id).collect();
    let device = target_id(job)?;
    let mut objects = Vec::new();
    for object in groups.into_iter().flat_map(|group| best_for(device, group)) {
        let own = object.target();
        objects.push(match wave_size(job) {
            Some(size) => object.with_wave_size(size).ok_or_else(|| lacks_wave_size(job, own))?,
            None => object,
        });
    }
    if objects.is_empty() {
        let wanted = job.target().unwrap_or("an AMD GPU that is known");
        let message = format!("the file has no code object for {wanted}");
        return Err(fail_with_targets(job, input, message, &ids));
    }
    Ok(objects)
}

/// The code objects of each bundle. Those for a processor that we do not know get a warning.
fn decode_bundle<'b>(
    job: &Job<'_>,
    input: &Input,
    bundle: &'b Bundle<'_>,
) -> Outcome<Vec<Vec<CodeObject<'b>>>> {
    let (mut groups, mut skipped) = (Vec::new(), BTreeSet::new());
    for entries in bundle.groups() {
        let mut group = Vec::new();
        for (name, bytes) in entries {
            match CodeObject::decode(bytes) {
                Err(error) if error.kind() == ErrorKind::WrongTarget => _ = skipped.insert(name),
                decoded => group.push(job.accept(input, decoded.map_err(Errors::from))?),
            }
        }
        groups.push(group);
    }
    // Whoever names a target does not miss the others.
    if job.target().is_none() {
        for name in skipped {
            let message = format!("skipped `{}`: its processor is not known", name.escape_debug());
            let warning = Diagnostic::warning(Location::Whole, message);
            job.show(&input.name_as_sources(), [&warning.with_code("unknown-processor")]);
        }
    }
    Ok(groups)
}

/// Those of one bundle's objects that suit `device` best. There are several only if it leaves a
/// setting open.
fn best_for<'o>(device: Option<TargetId>, mut group: Vec<CodeObject<'o>>) -> Vec<CodeObject<'o>> {
    if let Some(device) = device {
        let best = group.iter().filter_map(|object| device.fit(object.id())).max();
        group.retain(|object| best.is_some() && device.fit(object.id()) == best);
    }
    group
}

/// For each of `objects`, the functions that `--kernel` names, or all of them.
pub(super) fn wanted_functions<'o>(
    job: &Job<'_>,
    input: &Input,
    objects: &'o [CodeObject<'o>],
) -> Outcome<Vec<Vec<Function<'o>>>> {
    let all = objects
        .iter()
        .enumerate()
        .flat_map(|(index, object)| object.functions().map(move |function| (index, function)));
    let mut wanted = vec![Vec::new(); objects.len()];
    for (index, function) in job.select(input, all, |(_, function)| function.name())? {
        wanted[index].push(function);
    }
    Ok(wanted)
}

/// Fails unless all `objects` are for one target.
pub(super) fn require_one_target(
    job: &Job<'_>,
    input: &Input,
    objects: &[CodeObject<'_>],
) -> Outcome {
    let ids: BTreeSet<String> = objects.iter().map(CodeObject::target_id).collect();
    // With `--target`, each bundle has given what suits it, and those may differ in harmless ways.
    let clashes = |object: &CodeObject<'_>| {
        let (first, own) = (objects[0].id(), object.id());
        first.fit(own).or(own.fit(first)).is_none()
    };
    if ids.len() > 1 && (job.target().is_none() || objects.iter().any(clashes)) {
        let message = "the bundle has code for several targets".to_owned();
        return Err(fail_with_targets(job, input, message, &ids));
    }
    Ok(())
}

/// Reports `message`, and offers the processors of the target `ids`.
fn fail_with_targets(
    job: &Job<'_>,
    input: &Input,
    message: String,
    ids: &BTreeSet<String>,
) -> Failure {
    let names: Vec<&str> = ids.iter().filter_map(|id| id.rsplit("--").next()).collect();
    let mut diagnostic = Diagnostic::error(Location::Whole, message);
    if !names.is_empty() {
        diagnostic =
            diagnostic.with_help(format!("pass --target with one of {}", names.join(", ")));
    }
    job.fail(input, [&diagnostic])
}
