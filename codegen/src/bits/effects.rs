//! `[[effects]]`: what an opcode always does, and the rules for what only some instructions do.

use isaforge_core::bits::v1::Shape;
use isaforge_core::bits::{Bits, Flags, Role};

use super::encodings::{Encoding, extract, mask, pieces};
use super::glob::matches;
use super::hazards::tag_set;
use super::model::{Effects, Entry, Implicit, Kind, Operand, Rule, Test};
use super::schema::{Effect, Text};
use super::signatures::option_set;
use super::source::{Item, Section, Source, Word, report_unknown};
use super::targets::{Set, View};

/// Whether an entry holds only for some forms or some bits, or gives tags, and so becomes a rule of their layouts.
pub(super) fn is_conditional(effect: &Effect) -> bool {
    effect.tests.is_some()
        || effect.having.is_some()
        || !effect.encodings.is_empty()
        || !effect.tags.is_empty()
}

/// Whether an entry changes anything within its opcodes' forms.
pub(super) fn bears_on_forms(effect: &Effect) -> bool {
    is_conditional(effect)
        || !(effect.with.is_empty() && effect.modifies.is_empty() && effect.roles.is_empty())
}

/// Reports the patterns that match nothing, which are most likely misspelt.
pub(super) fn check_patterns(source: &Source<'_>) {
    for effect in &source.effects {
        check_matches(source, effect, &effect.value.opcodes, "opcode", &source.opcodes);
        check_matches(source, effect, &effect.value.encodings, "encoding", &source.encodings);
    }
}

fn check_matches<'a, T>(
    source: &Source<'_>,
    effect: &Item<'a, Effect>,
    patterns: &'a [Text],
    sort: &str,
    section: &Section<'_, T>,
) {
    let names = || section.items.keys().copied();
    for pattern in patterns.iter().map(|pattern| effect.word(pattern)) {
        if !names().any(|name| matches(pattern.text.trim_start_matches('!'), name)) {
            report_unknown(source.report, sort, pattern, names());
        }
    }
}

/// Adds an entry that holds on `set`, whatever the form, to the effects of an opcode.
pub(super) fn add(source: &Source<'_>, effect: &Item<'_, Effect>, set: Set, effects: &mut Effects) {
    effects.flags = effects.flags | flags(source, effect);
    for (name, role) in implicit(effect.value) {
        match effects.implicit.iter_mut().find(|known| known.name == name && known.set == set) {
            Some(known) if known.role != role => known.role = Role::ReadWrite,
            Some(_) => {}
            None => effects.implicit.push(Implicit { name, role, set }),
        }
    }
}

fn flags(source: &Source<'_>, effect: &Item<'_, Effect>) -> Flags {
    let mut flags = Flags::NONE;
    for name in effect.value.flags.iter().map(|flag| effect.word(flag)) {
        match Flags::from_name(name.text) {
            Some(flag) => flags = flags | flag,
            None => report_unknown(source.report, "flag", name, Flags::NAMES.iter().copied()),
        }
    }
    flags
}

fn implicit(effect: &Effect) -> impl Iterator<Item = (String, Role)> {
    let reads = effect.reads.iter().map(|name| (name.clone(), Role::Read));
    reads.chain(effect.writes.iter().map(|name| (name.clone(), Role::Write)))
}

/// What the rules need to know of one form on one target.
pub(super) struct FormView<'f, 'a> {
    pub(super) view: &'f View<'f, 'a>,
    pub(super) encoding: &'f Encoding<'a>,
    pub(super) tables: &'f [Vec<Entry>],
    /// The bits that are the same in every instruction of the form, and their values.
    pub(super) constant: Bits,
    pub(super) value: Bits,
    pub(super) operands: &'f [(Operand, Kind)],
}

/// What a test comes to for one form.
enum Outcome {
    Constant(bool),
    Depends(Test),
}

impl<'a> FormView<'_, 'a> {
    /// The rule that an entry makes for the form; nothing if its tests can never hold there.
    pub(super) fn rule(&self, effect: &Item<'a, Effect>) -> Option<Rule> {
        let source = self.view.source();
        let mut tests = Vec::new();
        if let Some(all) = effect.value.tests.as_ref().map(|tests| effect.word(tests)) {
            for text in all.text.split('&') {
                match self.test(all.part(text))? {
                    Outcome::Constant(true) => {}
                    Outcome::Constant(false) => return None,
                    Outcome::Depends(test) => tests.push(test),
                }
            }
        }
        let mut by_name: Vec<_> =
            effect.value.modifies.iter().map(|name| (name, Role::ReadWrite)).collect();
        for (name, role) in &effect.value.roles {
            let (word, known) =
                (effect.word(role), [Role::Read, Role::Write, Role::ReadWrite, Role::Named]);
            match known.into_iter().find(|role| role.name() == word.text) {
                Some(role) => by_name.push((name.get_ref(), role)),
                None => report_unknown(source.report, "role", word, known.map(Role::name)),
            }
        }
        let mut roles = Vec::new();
        for (place, (operand, _)) in self.operands.iter().enumerate() {
            let own = by_name.iter().rfind(|(name, _)| **name == operand.name);
            roles.extend(own.map(|&(_, role)| (place, role)));
        }
        let mut rule = Rule { tests, roles, ..Rule::default() };
        // The rest of an entry that holds for every form is already in the opcode's effects.
        if is_conditional(effect.value) {
            rule.flags = flags(source, effect);
            rule.options =
                option_set(source, effect.value.with.iter().map(|name| effect.word(name)));
            rule.tags = tag_set(source, effect.value.tags.iter().map(|name| effect.word(name)));
            rule.implicit = implicit(effect.value).collect();
        }
        Some(rule)
    }

    /// Reads `bits`, `!bits`, `bits == value` or `bits != value`. A field that the form's encoding
    /// lacks counts as zero.
    fn test(&self, text: Word<'_>) -> Option<Outcome> {
        let (bits, is_equal, value) = if let Some((bits, value)) = text.text.split_once("==") {
            (bits, true, value)
        } else if let Some((bits, value)) = text.text.split_once("!=") {
            (bits, false, value)
        } else if let Some(bits) = text.text.strip_prefix('!') {
            (bits, true, "0")
        } else {
            (text.text, false, "0")
        };
        let (source, bits) = (self.view.source(), text.part(bits));
        let field = bits.part(bits.text.split('[').next().unwrap_or_default());
        let is_declared = source.encodings.items.values().any(|encoding| {
            encoding.value.fields.contains_key(field.text)
                || encoding.value.views.contains_key(field.text)
        });
        let places = match self.encoding.named(field.text) {
            Some(_) => self.encoding.places(bits, 0, source.report)?,
            None if is_declared => Vec::new(),
            None => {
                report_unknown(source.report, "field", field, self.encoding.names());
                return None;
            }
        };
        let Some(value) = self.value_of(field.text, text.part(value)) else {
            return Some(Outcome::Constant(!is_equal));
        };
        if (mask(&places) & !self.constant).is_zero() {
            return Some(Outcome::Constant((extract(self.value, &places) == value) == is_equal));
        }
        Some(Outcome::Depends(Test { pieces: pieces(&places, 0), value, is_equal }))
    }

    /// A number, or a name from the table of the operand in `field`. Nothing if the form or the
    /// target has no such name.
    fn value_of(&self, field: &str, text: Word<'_>) -> Option<u64> {
        if let Ok(number) = isaforge_core::number::parse_integer(text.text.as_bytes()) {
            return Some(number);
        }
        let (_, kind) = self.operands.iter().find(|(operand, _)| operand.name == field)?;
        let table = match kind.shape {
            Shape::Names { .. } | Shape::Hook(_) => self.tables.get(usize::from(kind.table)),
            _ => None,
        };
        let value_in = |entry: &Entry| match entry.numbers {
            None => (entry.name == text.text).then_some(entry.value.into()),
            Some((first, last)) => {
                let number: u16 = text.text.strip_prefix(entry.name.as_str())?.parse().ok()?;
                (first..=last)
                    .contains(&number)
                    .then(|| u64::from(entry.value) + u64::from(number - first))
            }
        };
        let entries = table.into_iter().flatten();
        if entries.clone().all(|entry| value_in(entry).is_none()) {
            let known = entries.clone().map(|entry| entry.name.as_str());
            report_unknown(self.view.source().report, "value", text, known);
        }
        entries
            .filter(|entry| value_in(entry).is_some())
            .find(|entry| self.view.is_in(entry.set))
            .and_then(value_in)
    }
}
