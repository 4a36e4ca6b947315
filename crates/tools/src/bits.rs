//! The reference of any instruction set that has a grammar of bit fields.

use isaforge_core::bits::{
    Architecture, FieldInfo, FormInfo, InstructionSet, OpcodeInfo, OperandInfo, Processor,
};
use isaforge_core::{Diagnostic, sort};
use serde_json::{Value, json};

use crate::diagram::{Field, bit_diagram};
use crate::{Failure, Outcome};

/// Says what an operand takes whose kind is written by hand.
type Describe = fn(OperandInfo) -> String;

pub(crate) fn names<I: InstructionSet>() -> Vec<&'static str> {
    mnemonics(Architecture::of::<I>())
}

pub(crate) fn entries<I: InstructionSet>(
    query: &str,
    target: Option<&str>,
    describe: Describe,
) -> Outcome<Vec<Value>> {
    reference(Architecture::of::<I>(), query, target, describe)
}

/// The names of the opcodes, and their aliases.
pub(crate) fn mnemonics(architecture: Architecture) -> Vec<&'static str> {
    let aliases = architecture.default_processor().engine().isa.aliases.iter();
    architecture.opcodes().map(OpcodeInfo::name).chain(aliases.map(|alias| alias.name())).collect()
}

/// Each opcode that the name stands for: in any case, with a suffix, or as an alias.
pub(crate) fn reference(
    architecture: Architecture,
    query: &str,
    target: Option<&str>,
    describe: Describe,
) -> Outcome<Vec<Value>> {
    let meaning = |processor: Processor| Some((processor.opcode(query)?, processor));
    let mut meanings: Vec<_> = newest_first(architecture).filter_map(meaning).collect();
    if let Some(name) = target.filter(|_| !meanings.is_empty()) {
        let wanted = architecture.processor(name).map_err(Failure::usage)?;
        let having =
            spans(architecture, meanings.iter().map(|&(_, processor)| processor)).join(", ");
        meanings.retain(|(_, processor)| processor.name() == wanted.name());
        if meanings.is_empty() {
            return Err(Failure::Usage(format!("`{query}` is not on {name}, but on {having}")));
        }
    }
    // An opcode of that very name comes before those that it is an alias of.
    sort::by_key(&mut meanings, |(opcode, _)| (!query.starts_with(opcode.name()), opcode.name()));
    meanings.dedup_by_key(|(opcode, _)| *opcode);
    Ok(meanings.into_iter().map(|(opcode, processor)| entry(opcode, processor, describe)).collect())
}

fn entry(opcode: OpcodeInfo, processor: Processor, describe: Describe) -> Value {
    let implicit = |(name, role): (_, isaforge_core::Role)| format!("{name} ({})", role.name());
    json!({
        "name": opcode.name(),
        "summary": opcode.summary(),
        "flags": Value::from_iter(opcode.flags().names()),
        "targets": spans(processor.architecture(), opcode.processors()),
        "shown_for": format!("{} {}", processor.name(), processor.mode()).trim_end(),
        "aliases": Value::from_iter(opcode.aliases(processor)),
        "implicit": Value::from_iter(opcode.implicit(processor).map(implicit)),
        "forms": Value::from_iter(opcode.forms(processor).map(|info| form(info, describe))),
    })
}

/// The names of `processors`, where more than two neighbours in the grammar are `first to last`.
fn spans(architecture: Architecture, processors: impl Iterator<Item = Processor>) -> Vec<String> {
    let having: Vec<_> = processors.map(Processor::name).collect();
    let mut all: Vec<_> = architecture.processors().map(Processor::name).collect();
    all.dedup();
    let runs = all.chunk_by(|a, b| having.contains(a) == having.contains(b));
    let spell = |run: &[&str]| match run {
        [first, _, .., last] => vec![format!("{first} to {last}")],
        few => few.iter().map(|&name| name.to_owned()).collect(),
    };
    runs.filter(|run| having.contains(&run[0])).flat_map(spell).collect()
}

fn form(form: FormInfo, describe: Describe) -> Value {
    let takes = |info: OperandInfo| form.describe(info).unwrap_or_else(|| describe(info));
    let operand = |info: OperandInfo| json!({ "name": info.name(), "role": info.role().name(), "takes": takes(info) });
    let modifier = |info: OperandInfo| json!({ "name": info.name(), "takes": takes(info) });
    let fields: Vec<Field> = form.fields().iter().map(field).collect();
    json!({
        "syntax": form.syntax(),
        "encoding": form.encoding(),
        "bytes": form.size(),
        "operands": Value::from_iter(form.operands().map(operand)),
        "modifiers": Value::from_iter(form.modifiers().map(modifier)),
        "tags": Value::from_iter(form.tags()),
        "hazards": Value::from_iter(form.hazards().map(|(summary, wait)| json!({ "wait_states": wait, "when": summary }))),
        "bits": bit_diagram(form.size() as u32 * 8, &fields),
    })
}

fn field(info: &FieldInfo) -> Field {
    let FieldInfo { name, low, width, part, fixed, .. } = *info;
    let part = part.map_or_else(String::new, |low| match width {
        1 => format!("[{low}]"),
        _ => format!("[{}:{low}]", low + width - 1),
    });
    match fixed {
        Some(value) if name.is_empty() => Field::fixed(value.into(), low, width),
        Some(value) => Field::named(format!("{name}{part}={value}"), low, width),
        None => Field::named(format!("{name}{part}"), low, width),
    }
}

/// Every target from the newest to the oldest, each with its default mode first.
fn newest_first(architecture: Architecture) -> impl Iterator<Item = Processor> {
    let mut all: Vec<_> = architecture.processors().collect();
    all.chunk_by_mut(|a, b| a.name() == b.name()).for_each(<[_]>::reverse);
    all.into_iter().rev()
}

/// Reads an instruction for the `chosen` target, or else for the newest that takes it. If none
/// does, the error is that of the newest target which has its opcode.
pub(crate) fn parse_on_any<I: InstructionSet, T>(
    chosen: Option<I::Target>,
    text: &str,
    parse: impl Fn(I::Target) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    if let Some(target) = chosen {
        return parse(target);
    }
    let processors = || newest_first(Architecture::of::<I>());
    if let Some(instruction) =
        processors().find_map(|processor| parse(I::target_of(processor)).ok())
    {
        return Ok(instruction);
    }
    let mnemonic = text.split_whitespace().next().unwrap_or_default();
    let having = processors().find(|processor| processor.opcode(mnemonic).is_some());
    parse(having.map_or(I::target(0), I::target_of))
}
