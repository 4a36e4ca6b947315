//! The enums that families share, and the named sets that pick some of an enum's words.

use isaforge_core::Diagnostic;

use super::model::{Enum, Value};
use super::naming::{checked_type_name, checked_word, variant_name};
use super::schema::{self, Files};
use super::source::{Definition, Definitions, Source, common_table};
use crate::load::Report;

/// The enum of data types, which the hand-written code of the crate names.
pub(super) const DATA_TYPE: &str = "Type";

/// The enum of state spaces, likewise.
pub(super) const STATE_SPACE: &str = "StateSpace";

pub(super) struct SharedEnums<'a> {
    pub(super) enums: Vec<Enum>,
    /// Where each enum is named, those with errors included.
    pub(super) names: Vec<Source<'a>>,
    sets: Definitions<'a, schema::Text>,
}

impl<'a> SharedEnums<'a> {
    pub(super) fn resolve(files: &'a Files<'a>, report: &Report) -> Self {
        let sets = common_table(files, |common| &common.sets, report);
        let mut shared = Self { enums: Vec::new(), names: Vec::new(), sets };
        for definition in common_table(files, |common| &common.enums, report).values() {
            shared.enums.extend(report.take(resolve_enum(definition)));
            shared.names.push(definition.name);
        }
        shared
    }

    pub(super) fn find(&self, name: Source<'_>) -> Result<&Enum, Diagnostic> {
        match self.enums.iter().find(|shared| shared.name == name.text) {
            Some(found) => Ok(found),
            None => Err(name.unknown("enum", self.enums.iter().map(|known| known.name.as_str()))),
        }
    }

    pub(super) fn words_of(&self, name: &str) -> impl Iterator<Item = &str> {
        self.enums.iter().filter(move |shared| shared.name == name).flat_map(Enum::words)
    }

    /// The text of `word`, if it is a value of the enum `name`.
    pub(super) fn value_of(&self, name: &str, word: Source<'_>) -> Result<String, Diagnostic> {
        if !self.words_of(name).any(|known| known == word.text) {
            return Err(word.unknown(name, self.words_of(name)));
        }
        Ok(word.text.to_owned())
    }

    /// The words of `known` that `items` name, each once: as they are, by `$set`, or by `*suffix`.
    pub(super) fn select(
        &self,
        items: impl IntoIterator<Item = Source<'a>>,
        known: &[&str],
    ) -> Result<Vec<String>, Diagnostic> {
        let mut selected: Vec<String> = Vec::new();
        for item in items {
            let matching = self.matching(item, known)?;
            if matching.is_empty() {
                let message = format!("`{}` is not among this modifier's values", item.text);
                return Err(item.error(message).with_nearest(item.text, known.iter().copied()));
            }
            for word in matching {
                if !selected.iter().any(|seen| seen == word) {
                    selected.push(word.to_owned());
                }
            }
        }
        Ok(selected)
    }

    fn matching<'w>(
        &'w self,
        item: Source<'a>,
        known: &[&'w str],
    ) -> Result<Vec<&'w str>, Diagnostic> {
        if let Some(name) = item.text.strip_prefix('$') {
            let Some(set) = self.sets.get(name) else {
                return Err(item.part(name).unknown("set", self.sets.keys().copied()));
            };
            let members = set.value.get_ref().split('|').map(str::trim);
            return Ok(members.filter(|word| known.contains(word)).collect());
        }
        let known = known.iter().copied();
        Ok(match item.text.strip_prefix('*') {
            Some(suffix) => known.filter(|word| word.ends_with(suffix)).collect(),
            None => known.filter(|word| *word == item.text).collect(),
        })
    }
}

fn resolve_enum(definition: &Definition<'_, schema::Enum>) -> Result<Enum, Diagnostic> {
    let Definition { file, name, value: written } = *definition;
    let mut resolved = Enum {
        name: checked_type_name(name)?,
        summary: written.summary.clone(),
        values: Vec::new(),
    };
    for value in &written.values {
        let word = Source::new(file, value);
        let variant = match written.names.get(value) {
            Some(name) => checked_type_name(Source::new(file, name))?,
            None => variant_name(word.text.strip_prefix(&written.prefix).unwrap_or(word.text)),
        };
        push_value(&mut resolved, word, variant)?;
    }
    if let Some(stray) = written.names.keys().find(|word| !written.values.contains(word)) {
        return Err(Source::new(file, stray).unknown("value", resolved.words()));
    }
    if resolved.values.is_empty() {
        return Err(name.error("an enum needs at least one value"));
    }
    Ok(resolved)
}

/// Appends the value that is spelled `source` and called `variant` in Rust.
pub(super) fn push_value(
    target: &mut Enum,
    source: Source<'_>,
    variant: String,
) -> Result<(), Diagnostic> {
    let word = checked_word(source)?;
    if variant.is_empty() {
        return Err(source.error(format!("the prefix leaves `{word}` no name")));
    }
    if let Some(twin) = target.values.iter().find(|value| value.variant == variant) {
        return Err(source.error(format!("`{word}` and `{}` are both `{variant}`", twin.word)));
    }
    target.values.push(Value { word, variant });
    Ok(())
}
