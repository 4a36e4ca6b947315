//! Resolves one form: its syntax line, with the modifiers, operands and rules that it names.

use isaforge_core::Diagnostic;

use super::common::{Common, WordRequirement};
use super::condition::{Scope, presence};
use super::model::{Condition, ConditionalEffect, Effect, Form, Requirement, Slot, Test};
use super::modifiers::Modifiers;
use super::naming::{checked_snake_name, checked_type_name, field_name, snake_name};
use super::notation::{self, Syntax, Word};
use super::operand;
use super::schema;
use super::source::{Definitions, Source, definitions};
use crate::load::{File, Report};

/// The parser keeps one bit for each operand, and tries every set of the optional ones.
const MAX_OPERANDS: usize = 32;
const MAX_OPTIONAL_OPERANDS: usize = 10;

const EFFECTS: [(&str, Effect); 9] = [
    ("may_load", Effect::MayLoad),
    ("may_store", Effect::MayStore),
    ("branch", Effect::Branch),
    ("call", Effect::Call),
    ("ends_program", Effect::EndsProgram),
    ("side_effects", Effect::SideEffects),
    ("reads_carry", Effect::ReadsCarry),
    ("writes_carry", Effect::WritesCarry),
    ("returns", Effect::Returns),
];

/// What a form takes from its family and from the common files.
pub(super) struct Context<'s, 'a> {
    pub(super) common: &'s Common<'a>,
    pub(super) file: &'a File,
    pub(super) family: &'s str,
    pub(super) summary: &'s str,
    /// The form's own modifiers are among these.
    pub(super) modifiers: &'s Modifiers<'a>,
    /// The family's operands.
    pub(super) operands: &'s Definitions<'a, schema::Operand>,
}

impl<'a> Context<'_, 'a> {
    /// Reports as many errors as it can find, and returns the form if it has the parts of one.
    pub(super) fn form(
        &self,
        form: &'a schema::Form,
        syntax: &Syntax<'a>,
        report: &Report,
    ) -> Option<Form> {
        let source = |text| Source::new(self.file, text);
        let mut slots = self.slots(&syntax.words);
        report.take(check_fields(source(&form.syntax), syntax, &slots))?;
        for word in &form.defaults {
            report.take(self.set_default(source(word), &syntax.words, &mut slots));
        }

        let optional = syntax.operands.iter().filter(|operand| operand.optional);
        let optional_operands = optional.map(|operand| operand.name.text).collect();
        let scope = Scope { common: self.common, slots: &slots, optional_operands };

        let own_operands = definitions(self.file, &form.operands);
        let tables = [&own_operands, self.operands, &self.common.operands];
        let mut rules = Vec::new();
        let mut operands = Vec::new();
        for written in &syntax.operands {
            operands.extend(report.take(operand::resolve(&scope, written, tables, &mut rules)));
        }
        for rule in &form.rules {
            rules.extend(report.take(scope.rules(source(rule))).unwrap_or_default());
        }
        let mut effects = Vec::new();
        for text in &form.effects {
            effects.extend(report.take(effect(&scope, source(text))));
        }
        let requirements = report.take(self.requirements(&scope, form));
        let mnemonic = report.take(self.mnemonic_length(form, &syntax.words));
        Some(Form {
            name: report.take(checked_type_name(source(&form.name)))?,
            summary: form.summary.as_deref().unwrap_or(self.summary).to_owned(),
            syntax: form.syntax.get_ref().split_whitespace().collect::<Vec<_>>().join(" "),
            span: source(&form.syntax).span(),
            mnemonic: mnemonic?,
            requirements: requirements?,
            slots,
            operands,
            rules,
            effects,
        })
    }

    fn slots(&self, words: &[Word<'a>]) -> Vec<Slot> {
        let mut slots = Vec::new();
        for word in words {
            // The instruction's own name is a fixed word, even if a modifier is called the same.
            let modifier = self.modifiers.get(word.name.text).filter(|_| !slots.is_empty());
            slots.push(Slot {
                name: snake_name(word.name.text),
                words: match modifier {
                    Some(modifier) => modifier.words.clone(),
                    None => vec![word.name.text.to_owned()],
                },
                optional: word.optional,
                ty: modifier.map(|modifier| modifier.ty.clone()),
                default: None,
            });
        }
        slots
    }

    /// Makes `word` the default of the first slot that takes it and has none.
    fn set_default(
        &self,
        word: Source<'_>,
        words: &[Word<'_>],
        slots: &mut [Slot],
    ) -> Result<(), Diagnostic> {
        let is_open =
            |slot: &Slot| slot.has_field() && slot.default.is_none() && slot.takes(word.text);
        let Some(index) = slots.iter().position(is_open) else {
            return Err(word.error(format!("no field of the form can be `.{}`", word.text)));
        };
        let modifier = self.modifiers.get(words[index].name.text);
        let mut values = modifier.into_iter().flat_map(|modifier| &modifier.values);
        // A flag has no enum, and so no variant.
        let value = values.find(|value| value.word == word.text);
        slots[index].default = Some(value.map(|value| value.variant.clone()).unwrap_or_default());
        Ok(())
    }

    /// How many words the mnemonic has: those of the `mnemonic` key, or else the family's name.
    fn mnemonic_length(
        &self,
        form: &'a schema::Form,
        words: &[Word<'a>],
    ) -> Result<usize, Diagnostic> {
        let names = words.iter().map(|word| word.name.text);
        let Some(mnemonic) = &form.mnemonic else {
            let pairs = names.zip(self.family.split('.'));
            return Ok(pairs.take_while(|(word, of_family)| word == of_family).count().max(1));
        };
        let source = Source::new(self.file, mnemonic);
        let prefix = notation::parse_words(source)?;
        if !prefix.iter().map(|word| word.name.text).eq(names.take(prefix.len())) {
            return Err(source.error("the mnemonic is not how the syntax starts"));
        }
        Ok(prefix.len())
    }

    fn requirements(
        &self,
        scope: &Scope<'_, 'a>,
        form: &'a schema::Form,
    ) -> Result<Vec<Requirement>, Diagnostic> {
        let resolve = |requires| self.common.platforms.requirement(self.file, requires);
        let own = resolve(&form.requires)?;
        let first_version = own.version;
        let mut all = vec![own];
        for (table, removed) in [(&form.requires_if, false), (&form.removed_if, true)] {
            for (when, requires) in table {
                let when = scope.condition(Source::new(self.file, when))?;
                all.push(Requirement { when, removed, ..resolve(requires)? });
            }
        }
        for WordRequirement { word, requirement } in &self.common.availability {
            let when = is_chosen(scope.slots, word.text);
            let is_implied = requirement.version <= first_version && requirement.targets.is_empty();
            if !when.is_empty() && !is_implied {
                all.push(Requirement { when, ..requirement.clone() });
            }
        }
        if let Some(removed) = &form.removed {
            all.push(Requirement { removed: true, ..resolve(removed)? });
        }
        Ok(all)
    }
}

/// The condition that some field has `word`. A fixed word does not count, because a form that
/// always has the word states what it needs itself.
fn is_chosen(slots: &[Slot], word: &str) -> Condition {
    let mut alternatives = Condition::new();
    for slot in slots.iter().filter(|slot| slot.has_field() && slot.takes(word)) {
        let words = if slot.ty.is_some() { vec![word.to_owned()] } else { Vec::new() };
        alternatives.push(vec![Test { words, ..presence(&slot.name) }]);
    }
    alternatives
}

/// Checks that the form's struct can be written: its fields are few enough, and differ in name.
fn check_fields(line: Source<'_>, syntax: &Syntax<'_>, slots: &[Slot]) -> Result<(), Diagnostic> {
    let optional = syntax.operands.iter().filter(|operand| operand.optional).count();
    if syntax.operands.len() > MAX_OPERANDS || optional > MAX_OPTIONAL_OPERANDS {
        return Err(line.error(format!(
            "a form has at most {MAX_OPERANDS} operands, {MAX_OPTIONAL_OPERANDS} of them optional"
        )));
    }
    let mut names = Vec::new();
    for (word, slot) in syntax.words.iter().zip(slots) {
        if slot.has_field() {
            names.push(word.name);
        }
    }
    for operand in &syntax.operands {
        checked_snake_name("operand", operand.name)?;
        names.push(operand.name);
    }
    let field_of = |name: &Source<'_>| field_name(&snake_name(name.text)).to_owned();
    for (index, name) in names.iter().enumerate() {
        let field = field_of(name);
        if let Some(first) = names[..index].iter().find(|earlier| field_of(earlier) == field) {
            let twice = name.error(format!("the form has two fields called `{field}`"));
            return Err(twice.with_related(first.span(), "the first one"));
        }
    }
    Ok(())
}

/// Reads `side_effects` or `writes_carry if cc`.
fn effect<'a>(scope: &Scope<'_, 'a>, source: Source<'a>) -> Result<ConditionalEffect, Diagnostic> {
    let (name, when) = scope.conditional(source)?;
    match EFFECTS.into_iter().find(|&(known, _)| known == name.text) {
        Some((_, effect)) => Ok(ConditionalEffect { effect, when }),
        None => Err(name.unknown("effect", EFFECTS.map(|(known, _)| known))),
    }
}
