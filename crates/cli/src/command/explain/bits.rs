//! The reference of any instruction set that has a grammar of bit fields.

use std::fmt::Display;

use isaforge_core::bits::{Descriptor, FieldInfo, FormInfo, InstructionSet, OperandInfo};
use serde_json::{Value, json};

use super::{Explain, bit_diagram};
use crate::failure::{Failure, Outcome};

/// Says what an operand takes whose kind is written by hand.
type Describe = fn(OperandInfo) -> String;

pub(super) fn names<I: InstructionSet>() -> Vec<&'static str> {
    let isa = I::tables();
    isa.opcodes.iter().map(|it| it.name).chain(isa.aliases.iter().map(|it| it.0)).collect()
}

/// Each opcode that the name stands for: in any case, with a suffix, or as an alias.
pub(super) fn entries<I>(query: &Explain, describe: Describe) -> Outcome<Vec<Value>>
where
    I: InstructionSet<Target: Display>,
{
    let isa = I::tables();
    let meaning = |target| {
        let engine = I::engine(target);
        let (opcode, _) = engine.find_opcode(query.name.as_bytes())?;
        engine.forms_of(opcode).next().map(|_| (opcode, target))
    };
    // A target's first mode is its default, and comes last here.
    let mut targets: Vec<_> = (0..isa.variants.len()).map(|at| I::target(at as u8)).collect();
    let same_name = |a: &I::Target, b: &I::Target| a.to_string() == b.to_string();
    targets.chunk_by_mut(same_name).for_each(<[_]>::reverse);
    let mut meanings: Vec<_> = targets.into_iter().rev().filter_map(meaning).collect();
    if let Some(name) = query.target.as_ref().filter(|_| !meanings.is_empty()) {
        let wanted = isa.find_variant(name).map_err(|error| Failure::Usage(error.to_string()))?;
        let having = spans::<I>(meanings.iter().map(|it| it.1)).join(", ");
        meanings.retain(|it| same_name(&it.1, &I::target(wanted)));
        if meanings.is_empty() {
            return Err(Failure::Usage(format!(
                "`{}` is not on {name}, but on {having}",
                query.name
            )));
        }
    }
    // An opcode of that very name comes before those that it is an alias of.
    let is_alias = |opcode: u16| !query.name.starts_with(isa.opcodes[usize::from(opcode)].name);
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
    let fields = form.fields();
    let labels: Vec<_> = fields.iter().map(label).collect();
    let boxes = fields.iter().zip(&labels).map(|(it, label)| (label.as_str(), it.low, it.width));
    json!({
        "syntax": form.syntax(),
        "encoding": form.encoding(),
        "bytes": form.size(),
        "operands": Value::from_iter(form.operands().map(operand)),
        "modifiers": Value::from_iter(form.modifiers().map(modifier)),
        "bits": bit_diagram(form.size() as u32 * 8, 32, &boxes.collect::<Vec<_>>()),
    })
}

fn label(field: &FieldInfo) -> String {
    let FieldInfo { name, width, part, fixed, .. } = *field;
    let part = part.map_or_else(String::new, |low| match width {
        1 => format!("[{low}]"),
        _ => format!("[{}:{low}]", low + width - 1),
    });
    match fixed {
        Some(value) if name.is_empty() => format!("{value:00$b}", width as usize),
        Some(value) => format!("{name}{part}={value}"),
        None => format!("{name}{part}"),
    }
}
