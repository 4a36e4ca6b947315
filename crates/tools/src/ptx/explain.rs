//! What `explain` says of PTX instructions.

use isaforge_core::{Diagnostic, Span};
use isaforge_ptx::types::Instruction;
use isaforge_ptx::{Descriptor, Statement, StatementKind, sample};
use serde_json::{Value, json};

use crate::Effects;

pub(super) fn effects(text: &str) -> Result<Effects, Diagnostic> {
    let ended = if text.contains(';') { text.to_owned() } else { format!("{text};") };
    let statement = ended.parse::<Statement>().map_err(|error| error.diagnostic().clone())?;
    let StatementKind::Instruction(guarded) = &statement.kind else {
        return Err(Diagnostic::error(Span::new(0, text.len()), "expected an instruction"));
    };
    Ok(Effects::new(guarded, guarded.reads(), guarded.writes(), guarded.flags()))
}

pub(super) fn names() -> Vec<&'static str> {
    Descriptor::all().map(Descriptor::opcode).collect()
}

/// The forms of an opcode. With modifiers, as in `mul.wide.s32`, only those that take them all.
pub(super) fn entries(name: &str) -> Vec<Value> {
    let words: Vec<_> = name.split('.').collect();
    let is_match = |form: &&Descriptor| {
        let name_words = form.syntax().split(' ').next().unwrap_or_default().split(['.', '{', '}']);
        let known: Vec<_> =
            name_words.chain(form.modifiers().flat_map(|modifier| modifier.values)).collect();
        known[0] == words[0] && words.iter().all(|word| known.contains(word))
    };
    let mut forms: Vec<_> = Descriptor::all().filter(is_match).collect();
    // `ld` means itself, and `cp.async` does not mean `cp.async.bulk`.
    let named = |form: &Descriptor| {
        let count = form.opcode().split('.').count();
        if form.opcode().split('.').eq(words.iter().copied().take(count)) { count } else { 0 }
    };
    let longest = forms.iter().map(|form| named(form)).max();
    forms.retain(|form| Some(named(form)) == longest);
    forms.into_iter().map(form).collect()
}

fn form(form: &'static Descriptor) -> Value {
    let modifiers = form.modifiers().map(|modifier| {
        let values = modifier.values.iter().map(|word| format!(".{word}"));
        let values = values.collect::<Vec<_>>().join(" ");
        json!({ "name": modifier.name, "optional": modifier.optional, "values": values })
    });
    let operands = form.operands().map(|operand| {
        let (name, role, optional) = (operand.name, operand.role.name(), operand.optional);
        json!({ "name": name, "role": role, "optional": optional, "type": operand.description })
    });
    let restrictions = (form.restrictions()).map(
        |(with, availability)| json!({ "with": with, "availability": availability.to_string() }),
    );
    let example = sample::covering(form).into_iter().next();
    let flags = example
        .iter()
        .filter_map(|text| text.parse().ok())
        .map(|example: Instruction| example.flags());
    json!({
        "syntax": form.syntax(),
        "summary": form.summary(),
        "struct": form.name(),
        "availability": form.availability().to_string(),
        "flags": Value::from_iter(flags.flat_map(|flags| flags.names())),
        "example": example,
        "modifiers": Value::from_iter(modifiers),
        "operands": Value::from_iter(operands),
        "rules": Value::from_iter(form.rules().map(|rule| json!({ "rule": rule }))),
        "restrictions": Value::from_iter(restrictions),
    })
}
