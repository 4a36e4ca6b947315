//! Resolves one form: its syntax line, with the modifiers, operands and rules that it names.

use isaforge_core::Diagnostic;

use super::common::{Common, Definitions, definitions};
use super::condition::{Scope, presence};
use super::model::{Condition, Effect, Form, Requirement, Slot, Test};
use super::modifiers::{Modifiers, snake_name, type_name};
use super::notation::{self, Syntax, Word};
use super::operand;
use super::schema::{self, Source};
use crate::load::{File, Report};

/// The parser keeps one bit for each operand, and tries every set of the optional ones.
const MAX_OPERANDS: usize = 32;
const MAX_OPTIONAL_OPERANDS: usize = 10;

const EFFECTS: [(&str, Effect); 8] = [
    ("may_load", Effect::MayLoad),
    ("may_store", Effect::MayStore),
    ("branch", Effect::Branch),
    ("call", Effect::Call),
    ("ends_program", Effect::EndsProgram),
    ("side_effects", Effect::SideEffects),
    ("reads_carry", Effect::ReadsCarry),
    ("writes_carry", Effect::WritesCarry),
];

/// What a form takes from around it.
pub(super) struct Context<'s, 'a> {
    pub(super) common: &'s Common<'a>,
    pub(super) file: &'a File,
    pub(super) family: &'s str,
    pub(super) summary: &'s str,
    pub(super) modifiers: &'s Modifiers<'a>,
    pub(super) operands: &'s Definitions<'a, schema::Operand>,
}

impl<'a> Context<'_, 'a> {
    pub(super) fn form(
        &self,
        form: &'a schema::Form,
        syntax: &Syntax<'a>,
        report: &mut Report,
    ) -> Option<Form> {
        let source = |text| Source::new(self.file, text);
        let mut slots: Vec<_> =
            syntax.words.iter().enumerate().map(|(at, w)| self.slot(at, w)).collect();
        report.take(check_fields(source(&form.syntax), syntax, &slots))?;
        for word in &form.defaults {
            report.take(self.set_default(source(word), &syntax.words, &mut slots));
        }

        let optional = syntax.operands.iter().filter(|operand| operand.optional);
        let optional_operands = optional.map(|operand| operand.name.text).collect();
        let scope = Scope { common: self.common, slots: &slots, optional_operands };

        let mut rules = Vec::new();
        let own = definitions(self.file, &form.operands);
        let tables = [&own, self.operands, &self.common.operands];
        let operands = (syntax.operands.iter())
            .filter_map(|written| {
                report.take(operand::resolve(&scope, written, tables, &mut rules))
            })
            .collect();
        for rule in &form.rules {
            rules.extend(report.take(scope.rules(source(rule))).into_iter().flatten());
        }
        let effects = form.effects.iter().map(|text| effect(&scope, source(text)));
        let effects = effects.filter_map(|effect| report.take(effect)).collect();
        let requirements = report.take(self.requirements(&scope, form));
        let mnemonic = report.take(self.mnemonic(form, &syntax.words));
        Some(Form {
            name: report.take(type_name(source(&form.name)))?,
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

    fn slot(&self, index: usize, word: &Word<'a>) -> Slot {
        let (name, optional) = (snake_name(word.name.text), word.optional);
        match self.modifiers.get(word.name.text).filter(|_| index > 0) {
            Some(modifier) => Slot {
                name,
                words: modifier.words.clone(),
                optional,
                ty: Some(modifier.ty.clone()),
                default: None,
            },
            None => {
                let words = vec![word.name.text.to_owned()];
                Slot { name, words, optional, ty: None, default: None }
            }
        }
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
        let (slot, written) = (slots.iter_mut().zip(words).find(|(slot, _)| is_open(slot)))
            .ok_or_else(|| word.error(format!("no field of the form can be `.{}`", word.text)))?;
        let values = self.modifiers.get(written.name.text).into_iter().flat_map(|m| &m.values);
        let variant =
            values.filter(|value| value.word == word.text).map(|value| &value.variant).next();
        slot.default = Some(variant.cloned().unwrap_or_default());
        Ok(())
    }

    /// How many words the mnemonic has: those of the `mnemonic` key, or else the family's name.
    fn mnemonic(&self, form: &'a schema::Form, words: &[Word<'a>]) -> Result<usize, Diagnostic> {
        let names = words.iter().map(|word| word.name.text);
        let Some(mnemonic) = &form.mnemonic else {
            let shared = names.zip(self.family.split('.')).take_while(|(a, b)| a == b).count();
            return Ok(shared.max(1));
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
        let resolve = |requires| self.common.requirement(self.file, requires);
        let mut all = vec![resolve(&form.requires)?];
        for (table, removed) in [(&form.requires_if, false), (&form.removed_if, true)] {
            for (when, requires) in table {
                let when = scope.condition(Source::new(self.file, when))?;
                all.push(Requirement { when, removed, ..resolve(requires)? });
            }
        }
        for (word, requirement) in &self.common.availability {
            // A form that always has the word states what it needs itself.
            let slots = scope.slots.iter().filter(|slot| slot.has_field() && slot.takes(word.text));
            let test = |slot: &Slot| {
                let words = slot.ty.iter().map(|_| word.text.to_owned()).collect();
                vec![Test { words, ..presence(&slot.name) }]
            };
            let when: Condition = slots.map(test).collect();
            let implied = requirement.version <= all[0].version && requirement.targets.is_empty();
            if !when.is_empty() && !implied {
                all.push(Requirement { when, ..requirement.clone() });
            }
        }
        if let Some(removed) = &form.removed {
            all.push(Requirement { removed: true, ..resolve(removed)? });
        }
        Ok(all)
    }
}

/// The Rust field of a slot or an operand.
pub(super) fn field_name(name: &str) -> &str {
    if name == "type" { "ty" } else { name }
}

fn check_fields(line: Source<'_>, syntax: &Syntax<'_>, slots: &[Slot]) -> Result<(), Diagnostic> {
    let optional = syntax.operands.iter().filter(|operand| operand.optional).count();
    if syntax.operands.len() > MAX_OPERANDS || optional > MAX_OPTIONAL_OPERANDS {
        return Err(line.error(format!(
            "a form has at most {MAX_OPERANDS} operands, {MAX_OPTIONAL_OPERANDS} of them optional"
        )));
    }
    let operands = syntax.operands.iter().map(|operand| operand.name);
    if let Some(name) = operands.clone().find(|name| snake_name(name.text) != name.text) {
        return Err(name.error(format!("the operand `{}` is not in snake_case", name.text)));
    }
    let words = syntax.words.iter().zip(slots).filter(|(_, slot)| slot.has_field());
    let mut fields: Vec<(String, Source<'_>)> = Vec::new();
    for name in words.map(|(word, _)| word.name).chain(operands) {
        let field = field_name(&snake_name(name.text)).to_owned();
        if let Some((_, first)) = fields.iter().find(|(seen, _)| *seen == field) {
            let twice = name.error(format!("the form has two fields called `{field}`"));
            return Err(twice.with_related(first.span(), "the first one"));
        }
        fields.push((field, name));
    }
    Ok(())
}

fn effect<'a>(
    scope: &Scope<'_, 'a>,
    source: Source<'a>,
) -> Result<(Effect, Condition), Diagnostic> {
    let (name, when) = scope.conditional(source)?;
    let found = EFFECTS.iter().find(|(known, _)| *known == name.text);
    let (_, effect) = found.ok_or_else(|| name.unknown("effect", EFFECTS.map(|known| known.0)))?;
    Ok((*effect, when))
}
