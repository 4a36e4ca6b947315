//! `check`: the findings of each function, as warnings at their lines or offsets.

use std::convert::Infallible;

use isaforge_amdgpu::parser::CodeMap;
use isaforge_amdgpu::{CodeObject, Finding, Function, Instruction};
use isaforge_core::{Diagnostic, Location};

use super::{Amdgpu, info, objects, text};
use crate::{Input, Isa, Job, Outcome, map_in_order};

pub(super) fn check(job: &Job<'_>, input: &Input) -> Outcome {
    if Amdgpu.is_binary(&input.bytes) {
        return objects::with_decoded(job, input, |objects| {
            for object in objects {
                let found =
                    warnings(object, |function, finding| in_binary(input, function, finding));
                job.show(&input.name_as_sources(), &found);
            }
            Ok(())
        });
    }
    text::with_assembler(job, input, |assembler, text| {
        let (object, map) = assembler.parse_with_map(text)?;
        let warnings = warnings(&object, |function, finding| in_text(&map, function, finding));
        job.show(&assembler.sources(&input.name, text), &warnings);
        Ok(())
    })
}

/// The findings of every function. `locate` makes the warning that says where one is.
fn warnings(
    object: &CodeObject<'_>,
    locate: impl Fn(&Function<'_>, &Finding) -> Diagnostic,
) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut add = |function: &Function<'_>, findings: Vec<Finding>| {
        warnings
            .extend(findings.iter().map(|finding| with_remedy(locate(function, finding), finding)));
    };
    for kernel in object.kernels() {
        add(&kernel, kernel.metadata_findings());
    }
    let functions: Vec<Function<'_>> = object.loose_code().chain(object.functions()).collect();
    let Ok(()) =
        map_in_order(&info::distinct(&functions), Function::findings, |function, found| {
            add(function, found);
            Ok::<(), Infallible>(())
        });
    warnings
}

fn with_remedy(warning: Diagnostic, finding: &Finding) -> Diagnostic {
    let warning = warning.with_code(finding.kind.code());
    let remedy: Vec<String> =
        finding.remedy.iter().map(|instruction| format!("`{instruction}`")).collect();
    if remedy.is_empty() {
        warning
    } else {
        warning.with_help(format!("insert {} before it", remedy.join(" and ")))
    }
}

fn in_text(map: &CodeMap, function: &Function<'_>, finding: &Finding) -> Diagnostic {
    // Code that a data directive wrote has no line.
    let Some(line) = map.find(function, finding.offset) else {
        return Diagnostic::warning(Location::Whole, with_places(function, finding));
    };
    let mut warning = Diagnostic::warning(line.span, finding.message.clone());
    if let Some(cause) = finding.cause.and_then(|cause| map.find(function, cause)) {
        warning = warning.with_related(cause.span, "it follows this");
    }
    match line.call {
        Some(call) => warning.with_related(call, "it comes from here"),
        None => warning,
    }
}

fn in_binary(input: &Input, function: &Function<'_>, finding: &Finding) -> Diagnostic {
    // The code of a compressed bundle lies nowhere in the file.
    let start = function.code().as_ptr();
    let location = if input.bytes.as_ptr_range().contains(&start) {
        Location::Offset(start.addr() - input.bytes.as_ptr().addr() + finding.offset)
    } else {
        Location::Whole
    };
    Diagnostic::warning(location, with_places(function, finding))
}

/// The message, with the instructions that no snippet can show.
fn with_places(function: &Function<'_>, finding: &Finding) -> String {
    let place = |offset: usize| {
        let address = function.address().wrapping_add(offset as u64);
        match Instruction::decode(function.target(), &function.code()[offset..]) {
            Ok(instruction) => format!("`{instruction}` at {address:#x}"),
            Err(_) => format!("{address:#x}"),
        }
    };
    let cause = finding.cause.map(|cause| format!(" follows {}", place(cause))).unwrap_or_default();
    let name = match function.name() {
        "" => String::new(),
        name => format!("in `{}`, ", name.escape_debug()),
    };
    format!("{} ({name}{}{cause})", finding.message, place(finding.offset))
}
