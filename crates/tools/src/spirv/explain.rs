//! What `explain` says of the names of SPIR-V.

use isaforge_spirv::grammar::{
    self, Category, Descriptor, EnumerantInfo, InstructionSet, KindInfo, OperandInfo, Quantifier,
    Requirements,
};
use isaforge_spirv::types::{Capability, Enumerated, Op, OpExtInst};
use serde_json::{Value, json};

use super::info::name_of;
use crate::diagram::{Field, bit_diagram};

fn sets() -> impl Iterator<Item = &'static InstructionSet> {
    [grammar::core()].into_iter().chain(grammar::extended_sets().iter().copied())
}

pub(super) fn spellings(
    set: &InstructionSet,
) -> impl Iterator<Item = (&'static str, &'static Descriptor)> {
    set.instructions().iter().map(|info| (info.name(), info)).chain(set.aliases())
}

fn kinds() -> impl Iterator<Item = &'static KindInfo> {
    sets().flat_map(|set| set.kinds()).copied().filter(|kind| !kind.enumerants().is_empty())
}

pub(super) fn names() -> Vec<&'static str> {
    let instructions = sets().flat_map(spellings).map(|(name, _)| name);
    let enumerants = kinds().flat_map(enumerant_spellings).map(|(name, _)| name);
    instructions.chain(kinds().map(KindInfo::name)).chain(enumerants).collect()
}

fn enumerant_spellings(
    kind: &KindInfo,
) -> impl Iterator<Item = (&'static str, &'static EnumerantInfo)> {
    kind.enumerants().iter().map(|info| (info.name(), info)).chain(kind.aliases())
}

/// Instructions and operand kinds, in any case and with or without `Op`. Then enumerants, which
/// must have their own case, since many are common words.
pub(super) fn entries(query: &str) -> Vec<Value> {
    let matches = |name: &str| {
        let bare = name.strip_prefix("Op").filter(|rest| !rest.starts_with(char::is_lowercase));
        [name].into_iter().chain(bare).any(|name| name.eq_ignore_ascii_case(query))
    };
    let instructions = sets().flat_map(|set| {
        let found = spellings(set).filter(|(name, _)| matches(name));
        found.map(move |(_, info)| instruction(set, info))
    });
    let mut entries: Vec<_> =
        instructions.chain(kinds().filter(|kind| matches(kind.name())).map(kind)).collect();
    for kind in kinds() {
        let found = enumerant_spellings(kind).filter(|(name, _)| *name == query);
        entries.extend(found.map(|(_, info)| enumerant(kind, info)));
    }
    // The debug sets have several kinds in common.
    let mut seen = std::collections::HashSet::new();
    entries.retain(|entry| entry.get("kind").is_none() || seen.insert(entry.to_string()));
    entries
}

fn enumerant(kind: &'static KindInfo, info: &'static EnumerantInfo) -> Value {
    let aliases = kind.aliases().filter(|(_, of)| std::ptr::eq(*of, info)).map(|(alias, _)| alias);
    let mut requires = requirements(info.requirements());
    // The capabilities of a capability are those that it declares too.
    let is_capability = std::ptr::eq(kind, Capability::KIND);
    let implies = if is_capability { requires["any_capability"].take() } else { Value::Null };
    json!({
        "name": info.name(),
        "aliases": Value::from_iter(aliases),
        "kind": kind.name(),
        "value": info.value(),
        "syntax": format!("{} {}", info.name(), placeholders(info.parameters())).trim_end(),
        "implies": implies,
        "operands": Value::from_iter(info.parameters().iter().map(operand)),
        "requires": requires,
    })
}

fn instruction(set: &'static InstructionSet, info: &'static Descriptor) -> Value {
    let (mut syntax, mut words) = (placeholders(info.operands()), placeholders(info.operands()));
    let (mut name, mut opcode) = (info.name(), info.opcode());
    if !std::ptr::eq(set, grammar::core()) {
        syntax = format!("<result type> <result> <set> {name} {syntax}");
        words = format!("<result type> <result> <set> {opcode} {words}");
        (name, opcode) = ("OpExtInst", OpExtInst::OPCODE);
    }
    let syntax = match syntax.split_once("<result>") {
        Some((before, after)) => format!("<result> = {name} {before}{}", after.trim_start()),
        None => format!("{name} {syntax}"),
    };
    let head = format!("{opcode} ({name})");
    let mut encoding =
        bit_diagram(32, &[Field::named("word count", 16, 16), Field::named(head, 0, 16)]);
    if !words.is_empty() {
        encoding += &format!("then {}\n", words.trim_end());
    }
    let aliases = set.aliases().filter(|(_, of)| std::ptr::eq(*of, info)).map(|(alias, _)| alias);
    json!({
        "name": info.name(),
        "aliases": Value::from_iter(aliases),
        "set": set.name(),
        "class": info.class(),
        "opcode": info.opcode(),
        "syntax": syntax.trim_end(),
        "flags": Value::from_iter(info.flags().names()),
        "operands": Value::from_iter(info.operands().iter().map(operand)),
        "requires": requirements(info.requirements()),
        "encoding": encoding,
    })
}

fn placeholders(operands: &[OperandInfo]) -> String {
    operands.iter().map(placeholder).collect::<Vec<_>>().join(" ")
}

fn placeholder(operand: &OperandInfo) -> String {
    let name = match (operand.kind().category(), operand.name().split(',').next()) {
        (Category::Result, _) => "result",
        (Category::ResultType, _) => "result type",
        (_, Some(name)) if !name.is_empty() => name,
        _ => operand.kind().name(),
    };
    match operand.quantifier() {
        Quantifier::One => format!("<{name}>"),
        Quantifier::Optional => format!("[<{name}>]"),
        Quantifier::Repeated => format!("<{name}>..."),
    }
}

fn operand(operand: &OperandInfo) -> Value {
    let occurs = match operand.quantifier() {
        Quantifier::One => "once",
        Quantifier::Optional => "optional",
        Quantifier::Repeated => "repeated",
    };
    json!({ "name": operand.name().replace('\n', " "), "kind": operand.kind().name(), "occurs": occurs })
}

fn requirements(needs: &Requirements) -> Value {
    json!({
        "version": needs.version().map(|version| version.to_string()),
        "last_version": needs.last_version().map(|version| version.to_string()),
        "any_capability": Value::from_iter(needs.capabilities().map(|capability| name_of(&capability))),
        "any_extension": needs.extensions(),
    })
}

fn kind(kind: &'static KindInfo) -> Value {
    let enumerant = |info: &EnumerantInfo| {
        let needs = info.requirements();
        json!({
            "value": info.value(),
            "name": info.name(),
            "version": needs.version().map(|version| version.to_string()),
            "parameters": placeholders(info.parameters()),
            "capability": needs.capabilities().map(|capability| name_of(&capability)).collect::<Vec<_>>().join(" or "),
        })
    };
    json!({
        "name": kind.name(),
        "is_mask": kind.category() == Category::Mask,
        "enumerants": Value::from_iter(kind.enumerants().iter().map(enumerant)),
    })
}
