//! What `info` says of a PTX module.

use isaforge_core::SourceMap;
use isaforge_ptx::{Argument, Feature, Function, Modifier, Needs, ParameterLayout, Target};
use serde_json::{Value, json};

use crate::sheet::instruction_mix;
use crate::{Input, Job, Outcome};

pub(super) fn describe(job: &Job<'_>, input: &Input) -> Outcome<Value> {
    let text = job.text_with_any_comments(input, super::COMMENTS)?;
    let module = job.accept(input, isaforge_ptx::parse(&text))?;
    Ok(json!({
        "isa": "ptx",
        "version": module.version().map(|version| version.to_string()),
        "target": module.target().map(Target::name),
        "functions": module.functions().filter(|function| function.body.is_some()).count(),
        "instructions": module.instructions().count(),
        "requires": requires(&module.needs(), module.target(), &input.sources()),
        "kernels": Value::from_iter(module.kernels().map(kernel)),
        "instruction_mix": instruction_mix(module.instructions().map(|each| each.opcode())),
    }))
}

fn requires(needs: &Needs, target: Option<Target>, sources: &SourceMap<'_>) -> Value {
    let line = |feature: &Feature| sources.locate(feature.span).map(|(_, position)| position.line);
    let runs_on: Vec<_> = needs.targets().collect();
    let mut obstacles: Vec<&Feature> = Vec::new();
    for other in Target::all().filter(|other| !runs_on.contains(other)) {
        obstacles.extend(needs.deciding(other).filter(|feature| !obstacles.contains(feature)));
    }
    let obstacle = |feature: &Feature| {
        let availability = feature.availability.to_string();
        json!({ "feature": feature.name, "line": line(feature), "availability": availability })
    };
    let version = target.and_then(|target| needs.version(target));
    let deciding = target.filter(|_| version.is_some()).and_then(|target| needs.deciding(target));
    json!({
        "version": version.map(|version| version.to_string()),
        "version_for": deciding.map(|f| f.name.as_str()).or(version.and(target).map(Target::name)),
        "version_line": deciding.and_then(line),
        "targets": Value::from_iter(runs_on.iter().map(|target| target.name())),
        "targets_limited_by": Value::from_iter(obstacles.into_iter().map(obstacle)),
    })
}

fn kernel(kernel: &Function) -> Value {
    let directives = kernel.signature.directives.iter().map(|directive| {
        let numbers = directive.arguments.iter().map(|argument| match argument {
            Argument::Integer(number) => format!(" {number}"),
            Argument::Text(text) => format!(" {text}"),
            _ => String::new(),
        });
        format!(".{}{}", directive.name, numbers.collect::<String>())
    });
    json!({
        "name": kernel.name.as_str(),
        "directives": Value::from_iter(directives),
        "instructions": kernel.instructions().count(),
        "basic_blocks": kernel.blocks().len(),
        "parameters": Value::from_iter(kernel.parameters().map(parameter)),
    })
}

fn parameter(parameter: ParameterLayout<'_>) -> Value {
    let ParameterLayout { name, declaration, size, align, offset, .. } = parameter;
    let pointee = declaration.pointer.as_ref().and_then(|pointer| pointer.space);
    json!({
        "offset": offset,
        "size": size,
        "align": align,
        "type": declaration.ty.as_str(),
        "points_to": pointee.map(Modifier::as_str),
        "name": name.as_str(),
    })
}
