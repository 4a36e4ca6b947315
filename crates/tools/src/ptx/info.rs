//! What `info` says of a PTX module.

use isaforge_core::SourceMap;
use isaforge_ptx::{
    Argument, Feature, Linkage, Modifier, Module, Name, Needs, ParameterLayout, Resources,
    Statement, Target,
};
use serde_json::{Value, json};

use crate::sheet::instruction_mix;
use crate::{Input, Job, Outcome, demangle};

pub(super) fn describe(job: &Job<'_>, input: &Input) -> Outcome<Value> {
    let module = super::parse(job, input)?;
    let sources = input.sources();
    // The driver may compile a module for a later target, whose parameters lie elsewhere.
    let target = super::chosen_target(job)?.or(module.target());
    let kernels = job.select(input, module.resources(), |resources| &resources.kernel.name)?;
    Ok(json!({
        "isa": "ptx",
        "version": module.version().map(|version| version.to_string()),
        "target": module.target().map(Target::name),
        "functions": module.functions().filter(|function| function.body.is_some()).count(),
        "instructions": module.instructions().count(),
        "requires": requires(&module.needs(), module.target(), &sources),
    "globals": globals(&module),
    "externs": Value::from_iter(module.externs().into_iter().map(Name::as_str)),
        "kernels": Value::from_iter(kernels.iter().map(|each| kernel(each, target, &sources))),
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

/// The variables that the module defines.
fn globals(module: &Module) -> Value {
    let mut globals = Vec::new();
    for declaration in module.statements.iter().filter_map(Statement::as_declaration) {
        for variable in
            declaration.variables.iter().filter(|_| declaration.linkage != Some(Linkage::Extern))
        {
            globals.push(json!({
                "space": declaration.space.as_str(),
                "size": declaration.size_of(variable),
                "name": variable.name.as_str(),
                "demangled": demangle(&variable.name),
            }));
        }
    }
    globals.into()
}

fn kernel(resources: &Resources<'_>, target: Option<Target>, sources: &SourceMap<'_>) -> Value {
    let kernel = resources.kernel;
    let flow = kernel.flow();
    let peak = flow.peak();
    let at_peak = peak.and_then(|peak| flow.statements().get(peak.position));
    let parameters: Vec<_> = match target {
        Some(target) => kernel.parameters_on(target).collect(),
        None => kernel.parameters().collect(),
    };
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
        "demangled": demangle(&kernel.name),
        "directives": Value::from_iter(directives),
        "instructions": kernel.instructions().count(),
        "basic_blocks": flow.graph().block_count(),
        "peak_live_registers": peak.map(|peak| peak.count),
        "peak_line": at_peak.and_then(|statement| sources.locate(statement.span())).map(|(_, at)| at.line),
        "peak_is_upper_bound": (!flow.liveness().is_exact()).then_some(true),
        "shared_bytes": resources.shared_bytes,
        "local_bytes": resources.local_bytes,
        "constant_bytes": resources.constant_bytes,
        "callees": Value::from_iter(resources.callees.iter().map(|name| name.as_str())),
        "parameters": Value::from_iter(parameters.into_iter().map(parameter)),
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
