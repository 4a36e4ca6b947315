//! Modifiers that offer a choice, and the enums of their values.

use indexmap::IndexMap;
use isaforge_core::Diagnostic;

use super::common::{Common, Definitions};
use super::model::{Enum, Value};
use super::notation::is_word;
use super::schema::{self, ModifierDefinition, Source, StringOr};
use crate::load::{File, Report};

pub(super) type Modifiers<'a> = IndexMap<&'a str, Modifier>;

#[derive(Clone)]
pub(super) struct Modifier {
    pub(super) ty: String,
    /// Every value of the enum.
    pub(super) values: Vec<Value>,
    /// The values that this modifier takes.
    pub(super) words: Vec<String>,
}

/// The enums that one family defines, each with the place that names it first.
pub(super) type OwnEnums<'a> = Vec<(Source<'a>, Enum)>;

/// `outer`, with the modifiers of one more table. A type that is not shared joins `own`.
pub(super) fn resolve<'a>(
    common: &Common<'a>,
    table: &Definitions<'a, schema::Modifier>,
    outer: &Modifiers<'a>,
    mut own: Option<&mut OwnEnums<'a>>,
    report: &mut Report,
) -> Modifiers<'a> {
    let mut modifiers = outer.clone();
    for &(file, name, modifier) in table.values() {
        let resolved = match modifier.get_ref() {
            StringOr::String(values) => {
                narrow(common, name, Source::within(file, modifier, values), outer)
            }
            StringOr::Other(definition) => define(common, file, definition, own.as_deref_mut()),
        };
        modifiers.extend(report.take(resolved).map(|modifier| (name.text, modifier)));
    }
    modifiers
}

fn narrow<'a>(
    common: &Common<'a>,
    name: Source<'a>,
    values: Source<'a>,
    outer: &Modifiers<'a>,
) -> Result<Modifier, Diagnostic> {
    let modifier = outer.get(name.text).ok_or_else(|| {
        name.error(format!("the modifier `{}` has no type", name.text))
            .with_help("write `{ type = \"Name\", values = [...] }`")
            .with_nearest(name.text, outer.keys().copied())
    })?;
    let known: Vec<_> = modifier.values.iter().map(|value| value.word.as_str()).collect();
    Ok(Modifier { words: common.select(values.split("|"), &known)?, ..modifier.clone() })
}

fn define<'a>(
    common: &Common<'a>,
    file: &'a File,
    definition: &'a ModifierDefinition,
    own: Option<&mut OwnEnums<'a>>,
) -> Result<Modifier, Diagnostic> {
    let ty = Source::new(file, &definition.ty);
    let listed = definition.values.iter().flatten().map(|value| Source::new(file, value));
    let values = match (common.shared_enum(ty), own) {
        (Ok(shared), _) => shared.values.clone(),
        (Err(_), Some(own)) if definition.values.is_some() => extend(own, ty, listed.clone())?,
        (Err(unknown), _) => return Err(unknown),
    };
    let known: Vec<_> = values.iter().map(|value| value.word.as_str()).collect();
    let words = match definition.values {
        Some(_) => common.select(listed, &known)?,
        None => known.iter().map(|&word| word.to_owned()).collect(),
    };
    if words.is_empty() {
        return Err(ty.error("a modifier needs at least one value"));
    }
    Ok(Modifier { ty: ty.text.to_owned(), values, words })
}

/// Adds `words` to the family's enum `name`, and returns all its values.
fn extend<'a>(
    own: &mut OwnEnums<'a>,
    name: Source<'a>,
    words: impl Iterator<Item = Source<'a>>,
) -> Result<Vec<Value>, Diagnostic> {
    let index = own.iter().position(|(_, found)| found.name == name.text).unwrap_or(own.len());
    if index == own.len() {
        let summary = String::new();
        own.push((name, Enum { name: type_name(name)?, summary, values: Vec::new() }));
    }
    let (_, extended) = &mut own[index];
    for word in words {
        if !extended.words().any(|known| known == word.text) {
            push_value(extended, word, variant_name(word.text))?;
        }
    }
    Ok(extended.values.clone())
}

pub(super) fn shared_enum(
    file: &File,
    name: Source<'_>,
    definition: &schema::Enum,
) -> Result<Enum, Diagnostic> {
    let summary = definition.summary.clone();
    let mut shared = Enum { name: type_name(name)?, summary, values: Vec::new() };
    for value in &definition.values {
        let word = Source::new(file, value);
        let variant = match definition.names.get(value) {
            Some(name) => type_name(Source::new(file, name))?,
            None => variant_name(word.text.strip_prefix(&definition.prefix).unwrap_or(word.text)),
        };
        push_value(&mut shared, word, variant)?;
    }
    if let Some(stray) = definition.names.keys().find(|word| !definition.values.contains(word)) {
        return Err(Source::new(file, stray).unknown("value", shared.words()));
    }
    if shared.values.is_empty() {
        return Err(name.error("an enum needs at least one value"));
    }
    Ok(shared)
}

fn push_value(target: &mut Enum, source: Source<'_>, variant: String) -> Result<(), Diagnostic> {
    let word = word(source)?;
    if variant.is_empty() {
        return Err(source.error(format!("the prefix leaves `{word}` no name")));
    }
    if let Some(twin) = target.values.iter().find(|value| value.variant == variant) {
        return Err(source.error(format!("`{word}` and `{}` are both `{variant}`", twin.word)));
    }
    target.values.push(Value { word, variant });
    Ok(())
}

pub(super) fn word(source: Source<'_>) -> Result<String, Diagnostic> {
    if !is_word(source.text) {
        let mistake = source.error(format!("`{}` cannot be a modifier", source.text));
        return Err(mistake.with_help("use letters, digits, `_` and `:`, with no dot"));
    }
    Ok(source.text.to_owned())
}

pub(super) fn type_name(source: Source<'_>) -> Result<String, Diagnostic> {
    let text = source.text;
    if !text.starts_with(|c: char| c.is_ascii_uppercase())
        || !text.chars().all(|c| c.is_ascii_alphanumeric())
    {
        return Err(source.error(format!("`{text}` is no type name in UpperCamelCase")));
    }
    Ok(text.to_owned())
}

/// `shared::cta` is `SharedCta`. Digits that would run together keep a `_`: `L2_64B`.
pub(super) fn variant_name(word: &str) -> String {
    let mut name = String::new();
    for part in word.split(['_', ':']).filter(|part| !part.is_empty()) {
        let is_digit = |c: char| c.is_ascii_digit();
        if name.ends_with(is_digit) && part.starts_with(is_digit) {
            name.push('_');
        }
        let mut characters = part.chars();
        name.extend(characters.next().map(|first| first.to_ascii_uppercase()));
        name.extend(characters);
    }
    name
}

/// `L2::cache_hint` is `l2_cache_hint`.
pub(super) fn snake_name(word: &str) -> String {
    let parts = word.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("_").to_ascii_lowercase()
}
