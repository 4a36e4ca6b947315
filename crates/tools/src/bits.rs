//! The reference of any instruction set that has a grammar of bit fields.

use std::fmt::Display;

use isaforge_core::Diagnostic;
use isaforge_core::bits::{Descriptor, FieldInfo, FormInfo, InstructionSet, OperandInfo};
use serde_json::{Value, json};

use crate::diagram::{Field, bit_diagram};
use crate::{Failure, Outcome};

/// Says what an operand takes whose kind is written by hand.
type Describe = fn(OperandInfo) -> String;

pub(crate) fn names<I: InstructionSet>() -> Vec<&'static str> {
    let isa = I::tables();
    isa.opcodes.iter().map(|it| it.name).chain(isa.aliases.iter().map(|it| it.0)).collect()
}

/// Each opcode that the name stands for: in any case, with a suffix, or as an alias.
pub(crate) fn entries<I>(
    query: &str,
    target: Option<&str>,
    describe: Describe,
) -> Outcome<Vec<Value>>
where
    I: InstructionSet<Target: Display>,
{
    let isa = I::tables();
    let meaning = |target| {
        let engine = I::engine(target);
        let opcode = engine.find_mnemonic(query.as_bytes())?.opcode;
        engine.forms_of(opcode).next().map(|_| (opcode, target))
    };
    let mut meanings: Vec<_> = newest_first::<I>().filter_map(meaning).collect();
    if let Some(name) = target.filter(|_| !meanings.is_empty()) {
        let wanted = isa.find_variant(name).map_err(|error| Failure::Usage(error.to_string()))?;
        let having = spans::<I>(meanings.iter().map(|it| it.1)).join(", ");
        meanings.retain(|it| it.1.to_string() == I::target(wanted).to_string());
        if meanings.is_empty() {
            return Err(Failure::Usage(format!("`{query}` is not on {name}, but on {having}")));
        }
    }
    // An opcode of that very name comes before those that it is an alias of.
    let is_alias = |opcode: u16| !query.starts_with(isa.opcodes[usize::from(opcode)].name);
    meanings.sort_by_key(|&(opcode, _)| (is_alias(opcode), opcode));
    meanings.dedup_by_key(|it| it.0);
    let entry = |(opcode, target)| entry(Descriptor::<I>::new(opcode), target, describe);
    Ok(meanings.into_iter().map(entry).collect())
}

fn entry<I>(opcode: Descriptor<I>, target: I::Target, describe: Describe) -> Value
where
    I: InstructionSet<Target: Display>,
{
    let implicit = |(name, role): (_, isaforge_core::Role)| format!("{name} ({})", role.name());
    let mode = I::engine(target).variant.mode;
    json!({
        "name": opcode.name(),
        "summary": opcode.summary(),
        "flags": Value::from_iter(opcode.flags().names()),
        "targets": spans::<I>(opcode.targets()),
        "shown_for": format!("{target} {mode}").trim_end(),
        "aliases": Value::from_iter(opcode.aliases(target)),
        "implicit": Value::from_iter(opcode.implicit(target).map(implicit)),
        "forms": Value::from_iter(opcode.forms(target).map(|it| form(it, describe))),
    })
}

/// The names of `targets`, where more than two neighbours in the grammar are `first to last`.
fn spans<I: InstructionSet>(targets: impl Iterator<Item = I::Target>) -> Vec<String> {
    let having: Vec<_> = targets.map(|target| I::engine(target).variant.name).collect();
    let mut all: Vec<_> = I::tables().variants.iter().map(|variant| variant.name).collect();
    all.dedup();
    let runs = all.chunk_by(|a, b| having.contains(a) == having.contains(b));
    let spell = |run: &[&str]| match run {
        [first, _, .., last] => vec![format!("{first} to {last}")],
        few => few.iter().map(|&name| name.to_owned()).collect(),
    };
    runs.filter(|run| having.contains(&run[0])).flat_map(spell).collect()
}

fn form(form: FormInfo, describe: Describe) -> Value {
    let takes = |it: OperandInfo| form.describe(it).unwrap_or_else(|| describe(it));
    let operand = |it: OperandInfo| json!({ "name": it.name(), "role": it.role().name(), "takes": takes(it) });
    let modifier = |it: OperandInfo| json!({ "name": it.name(), "takes": takes(it) });
    let fields: Vec<Field> = form.fields().iter().map(field).collect();
    json!({
        "syntax": form.syntax(),
        "encoding": form.encoding(),
        "bytes": form.size(),
        "operands": Value::from_iter(form.operands().map(operand)),
        "modifiers": Value::from_iter(form.modifiers().map(modifier)),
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
fn newest_first<I: InstructionSet>() -> impl Iterator<Item = I::Target> {
    let variants = I::tables().variants;
    let mut numbers: Vec<usize> = (0..variants.len()).collect();
    numbers.chunk_by_mut(|&a, &b| variants[a].name == variants[b].name).for_each(<[_]>::reverse);
    numbers.into_iter().rev().map(|number| I::target(number as u8))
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
    if let Some(instruction) = newest_first::<I>().find_map(|target| parse(target).ok()) {
        return Ok(instruction);
    }
    let mnemonic = text.split_whitespace().next().unwrap_or_default();
    let has_opcode = |&target: &I::Target| {
        let engine = I::engine(target);
        let found = engine.find_mnemonic(mnemonic.as_bytes());
        found.is_some_and(|found| engine.forms_of(found.opcode).next().is_some())
    };
    parse(newest_first::<I>().find(has_opcode).unwrap_or(I::target(0)))
}
