//! What `info` says of AMDGPU code objects.

use std::convert::Infallible;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use isaforge_amdgpu::{Argument, CodeObject, Function, Kernel, Opcode, RegisterFile, WaveSize};
use serde_json::{Map, Value, json};

use super::objects::wanted_functions;
use crate::sheet::counted_mix;
use crate::{Input, Job, Outcome, demangle, map_in_order};

/// With more kernels than this, a person gets only a line for each.
const MAX_DETAILED: usize = 8;

/// Functions may overlap, so that a small file could take any time. They are analysed until their
/// sizes add up to this many times the code that they cover.
const MAX_OVERLAP: usize = 4;

/// The keys of the peak of each file of registers, and of its offset in the function.
const PEAKS: [(RegisterFile, &str, &str); 3] = [
    (RegisterFile::Vector, "peak_live_vgprs", "peak_vgprs_offset"),
    (RegisterFile::Accumulation, "peak_live_agprs", "peak_agprs_offset"),
    (RegisterFile::Scalar, "peak_live_sgprs", "peak_sgprs_offset"),
];

pub(super) fn describe(job: &Job<'_>, input: &Input, objects: &[CodeObject<'_>]) -> Outcome<Value> {
    let wanted = wanted_functions(job, input, objects)?;
    let kernel_count = wanted.iter().flatten().filter(|function| function.is_kernel()).count();
    if job.options.brief && job.options.kernel.is_none() && kernel_count > MAX_DETAILED {
        return Ok(json!({
            "isa": "amdgpu",
            "code_objects": objects.len(),
            "more": "`--kernel NAME` describes one kernel, and `--json` all of them",
            "kernels": Value::from_iter(objects.iter().flat_map(summary)),
        }));
    }
    let described = objects
        .iter()
        .zip(&wanted)
        .filter(|(_, functions)| job.options.kernel.is_none() || !functions.is_empty());
    let described = described.map(|(object, functions)| code_object(object, functions));
    Ok(json!({ "isa": "amdgpu", "code_objects": Value::from_iter(described) }))
}

/// A row for each kernel. The name comes last, since it may be very long.
fn summary(object: &CodeObject<'_>) -> Vec<Value> {
    let id = object.target_id();
    let row = |kernel: Kernel<'_>| {
        json!({
            "target": id.rsplit("--").next(),
            "vgprs": kernel.vgpr_count(),
            "agprs": kernel.agpr_count(),
            "sgprs": kernel.sgpr_count(),
            "lds": kernel.lds_size(),
            "scratch": kernel.scratch_size(),
            "occupancy": kernel.occupancy(),
            "name": demangle(kernel.name()).unwrap_or_else(|| kernel.name().to_owned()),
        })
    };
    object.kernels().map(row).collect()
}

/// What only decoding a function tells.
struct Analysed {
    fields: Map<String, Value>,
    /// That of each instruction, and of each second half.
    opcodes: Vec<Opcode>,
    undecoded: usize,
}

fn analyse(function: &Function<'_>) -> Analysed {
    let flow = function.flow();
    let mut opcodes = Vec::with_capacity(flow.steps().len());
    let (mut decoded, mut undecoded) = (0_usize, 0);
    for step in flow.steps() {
        let Some(instruction) = &step.instruction else {
            // Zeros only pad.
            undecoded += usize::from(!function.code()[step.offset..].starts_with(&[0; 4]));
            continue;
        };
        decoded += 1;
        opcodes.push(instruction.opcode());
        if let Some(second) = instruction.second_opcode() {
            opcodes.push(second);
        }
    }
    let mut fields = Map::new();
    fields.insert("instructions".into(), json!(decoded));
    fields.insert("undecoded".into(), json!((undecoded != 0).then_some(undecoded)));
    fields.insert("blocks".into(), json!(flow.graph().block_count()));
    if function.is_kernel() {
        let liveness = flow.liveness();
        for (file, count_key, offset_key) in PEAKS {
            let peak = if flow.used(file) == 0 { None } else { flow.peak(&liveness, file) };
            let offset = |position: usize| {
                flow.steps().get(position).map_or(function.code().len(), |step| step.offset)
            };
            fields.insert(count_key.into(), json!(peak.map(|peak| peak.count)));
            fields.insert(offset_key.into(), json!(peak.map(|peak| offset(peak.position))));
        }
        fields.insert("peak_is_upper_bound".into(), json!((!liveness.is_exact()).then_some(true)));
    }
    Analysed { fields, opcodes, undecoded }
}

/// Functions with the same key have the same analysis.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    code: Range<*const u8>,
    is_kernel: bool,
}

fn key(function: &Function<'_>) -> Key {
    Key { code: function.code().as_ptr_range(), is_kernel: function.is_kernel() }
}

/// Those of `functions`, which are in order, that are worth an analysis of their own.
pub(super) fn distinct<'f>(functions: &[Function<'f>]) -> Vec<Function<'f>> {
    let mut seen = HashSet::new();
    let (mut covered, mut spent, mut end) = (0, 0, 0);
    let mut kept = Vec::new();
    for function in functions.iter().filter(|function| seen.insert(key(function))) {
        let (start, size) = (function.code().as_ptr().addr(), function.code().len());
        // The bytes of a later section may lie lower in memory.
        let overlap = if start < end && end - start <= covered { size.min(end - start) } else { 0 };
        covered += size - overlap;
        end = if overlap == 0 { start + size } else { end.max(start + size) };
        if overlap == 0 || spent + size <= MAX_OVERLAP * covered {
            spent += size;
            kept.push(*function);
        }
    }
    kept
}

fn code_object(object: &CodeObject<'_>, functions: &[Function<'_>]) -> Value {
    let mut analysed = HashMap::new();
    let mut counts: HashMap<Opcode, u64> = HashMap::new();
    let mut undecoded = 0;
    let Ok(()) = map_in_order(&distinct(functions), analyse, |function, found| {
        for &opcode in &found.opcodes {
            *counts.entry(opcode).or_default() += 1;
        }
        undecoded += found.undecoded;
        analysed.insert(key(function), found.fields);
        Ok::<(), Infallible>(())
    });

    let mut by_name: HashMap<&str, Kernel<'_>> =
        object.kernels().map(|kernel| (kernel.name(), kernel)).collect();
    let (mut kernels, mut others) = (Vec::new(), Vec::new());
    for function in functions {
        let mut sheet = Map::new();
        sheet.insert("name".into(), json!(function.name()));
        sheet.extend(
            demangle(function.name()).map(|signature| ("demangled".into(), json!(signature))),
        );
        sheet.insert("bytes".into(), json!(function.code().len()));
        sheet.extend(analysed.get(&key(function)).cloned().unwrap_or_default());
        match by_name.remove(function.name()) {
            Some(kernel) => kernels.push(with_resources(sheet.into(), &kernel)),
            None => others.push(Value::from(sheet)),
        }
    }
    let mix = counts.into_iter().map(|(opcode, count)| (opcode.descriptor().name(), count));
    json!({
        "target": object.target_id(),
        "version": object.version(),
        "linked": object.is_linked(),
        "undecoded": undecoded,
        "kernels": kernels,
        "functions": others,
        "instruction_mix": counted_mix(mix.collect()),
    })
}

fn with_resources(mut sheet: Value, kernel: &Kernel<'_>) -> Value {
    sheet["wave_size"] =
        json!(if kernel.target().wave_size() == WaveSize::Wave32 { 32 } else { 64 });
    sheet["vgprs"] = json!(kernel.vgpr_count());
    sheet["agprs"] = json!(kernel.agpr_count());
    sheet["sgprs"] = json!(kernel.sgpr_count());
    sheet["allocated_vgprs"] = json!(kernel.descriptor_field("next_free_vgpr"));
    sheet["lds_bytes"] = json!(kernel.lds_size());
    sheet["scratch_bytes"] = json!(kernel.scratch_size());
    sheet["occupancy"] = json!(kernel.occupancy());
    sheet["arguments"] = kernel.arguments().map(describe_argument).collect();
    sheet
}

fn describe_argument(argument: Argument<'_>) -> Value {
    json!({
        "name": argument.name,
        "type": argument.type_name,
        "kind": argument.kind,
        "address_space": argument.address_space,
        "offset": argument.offset,
        "size": argument.size,
    })
}
