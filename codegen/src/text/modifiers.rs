//! Modifiers that offer a choice of words.
//!
//! They are defined in three nested tables: the common one, a family's and a form's. An inner
//! definition either names an enum, or keeps only some words of the outer one with its name.

use indexmap::IndexMap;
use isaforge_core::Diagnostic;

use super::enums::{SharedEnums, push_value};
use super::model::{Enum, Value};
use super::naming::{checked_type_name, variant_name};
use super::schema::{self, ModifierDefinition, StringOr};
use super::source::{Definition, Definitions, Source};
use crate::load::{File, Report};

pub(super) type Modifiers<'a> = IndexMap<&'a str, Modifier>;

#[derive(Clone)]
pub(super) struct Modifier {
    /// The name of its enum.
    pub(super) ty: String,
    /// Every value of the enum.
    pub(super) values: Vec<Value>,
    /// The values that this modifier takes.
    pub(super) words: Vec<String>,
}

/// An enum that one family defines for itself. Each of its forms may add values.
pub(super) struct FamilyEnum<'a> {
    /// The place that names it first.
    pub(super) name: Source<'a>,
    pub(super) definition: Enum,
}

/// Returns `outer` with the modifiers of one more table. An enum that is not shared joins
/// `family_enums`, and is an error where there is no family.
pub(super) fn resolve<'a>(
    shared: &SharedEnums<'a>,
    table: &Definitions<'a, schema::Modifier>,
    outer: &Modifiers<'a>,
    mut family_enums: Option<&mut Vec<FamilyEnum<'a>>>,
    report: &Report,
) -> Modifiers<'a> {
    let mut modifiers = outer.clone();
    for &Definition { file, name, value } in table.values() {
        let resolved = match value.get_ref() {
            StringOr::String(words) => {
                narrow(shared, name, Source::within(file, value, words), outer)
            }
            StringOr::Other(definition) => {
                define(shared, file, definition, family_enums.as_deref_mut())
            }
        };
        if let Some(modifier) = report.take(resolved) {
            modifiers.insert(name.text, modifier);
        }
    }
    modifiers
}

fn narrow<'a>(
    shared: &SharedEnums<'a>,
    name: Source<'a>,
    words: Source<'a>,
    outer: &Modifiers<'a>,
) -> Result<Modifier, Diagnostic> {
    let Some(modifier) = outer.get(name.text) else {
        return Err(name
            .error(format!("the modifier `{}` has no type", name.text))
            .with_help("write `{ type = \"Name\", values = [...] }`")
            .with_nearest(name.text, outer.keys().copied()));
    };
    let known: Vec<_> = modifier.values.iter().map(|value| value.word.as_str()).collect();
    Ok(Modifier { words: shared.select(words.split("|"), &known)?, ..modifier.clone() })
}

fn define<'a>(
    shared: &SharedEnums<'a>,
    file: &'a File,
    definition: &'a ModifierDefinition,
    family_enums: Option<&mut Vec<FamilyEnum<'a>>>,
) -> Result<Modifier, Diagnostic> {
    let ty = Source::new(file, &definition.ty);
    let listed = definition.values.iter().flatten().map(|value| Source::new(file, value));
    let values = match (shared.find(ty), family_enums) {
        (Ok(found), _) => found.values.clone(),
        (Err(_), Some(own)) if definition.values.is_some() => extend(own, ty, listed.clone())?,
        (Err(unknown), _) => return Err(unknown),
    };
    let known: Vec<_> = values.iter().map(|value| value.word.as_str()).collect();
    let words = match definition.values {
        Some(_) => shared.select(listed, &known)?,
        None => known.iter().map(|&word| word.to_owned()).collect(),
    };
    if words.is_empty() {
        return Err(ty.error("a modifier needs at least one value"));
    }
    Ok(Modifier { ty: ty.text.to_owned(), values, words })
}

/// Adds `words` to the family's enum `name`, which may be new, and returns all its values.
fn extend<'a>(
    family_enums: &mut Vec<FamilyEnum<'a>>,
    name: Source<'a>,
    words: impl Iterator<Item = Source<'a>>,
) -> Result<Vec<Value>, Diagnostic> {
    let index = match family_enums.iter().position(|own| own.name.text == name.text) {
        Some(index) => index,
        None => {
            let definition =
                Enum { name: checked_type_name(name)?, summary: String::new(), values: Vec::new() };
            family_enums.push(FamilyEnum { name, definition });
            family_enums.len() - 1
        }
    };
    let extended = &mut family_enums[index].definition;
    for word in words {
        if !extended.words().any(|known| known == word.text) {
            push_value(extended, word, variant_name(word.text))?;
        }
    }
    Ok(extended.values.clone())
}
