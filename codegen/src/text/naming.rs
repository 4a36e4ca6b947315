//! What counts as a word of a grammar, and which Rust name each word gets.

use std::collections::HashMap;

use heck::ToShoutySnakeCase;
use isaforge_core::{Diagnostic, Span};

use super::source::Source;
use crate::load::Report;

/// Names that generated code uses for other things.
const RESERVED_TYPES: &[&str] = &[
    "Private",
    "Address",
    "Box",
    "Descriptor",
    "Fields",
    "Forms",
    "From",
    "Instruction",
    "Into",
    "Modifier",
    "None",
    "Opcode",
    "Operand",
    "Option",
    "Parsed",
    "Self",
    "Sink",
    "Some",
    "Target",
    "Vec",
];
const RESERVED_MODULES: &[&str] = &["modifiers"];

pub(super) fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(is_word_character)
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == ':'
}

/// The text of `source`, if a modifier can be spelled so.
pub(super) fn checked_word(source: Source<'_>) -> Result<String, Diagnostic> {
    if !is_word(source.text) {
        let error = source.error(format!("`{}` cannot be a modifier", source.text));
        return Err(error.with_help("use letters, digits, `_` and `:`, with no dot"));
    }
    Ok(source.text.to_owned())
}

/// The text of `source`, if a Rust type can be called so.
pub(super) fn checked_type_name(source: Source<'_>) -> Result<String, Diagnostic> {
    let text = source.text;
    if !text.starts_with(|first: char| first.is_ascii_uppercase())
        || !text.chars().all(|character| character.is_ascii_alphanumeric())
    {
        return Err(source.error(format!("`{text}` is no type name in UpperCamelCase")));
    }
    Ok(text.to_owned())
}

/// The text of `source`, if it is in snake case. `what` says what it names.
pub(super) fn checked_snake_name(what: &str, source: Source<'_>) -> Result<String, Diagnostic> {
    if source.text.is_empty() || snake_name(source.text) != source.text {
        return Err(source.error(format!("the {what} `{}` is not in snake_case", source.text)));
    }
    Ok(source.text.to_owned())
}

/// `shared::cta` is `SharedCta`. Digits that would run together keep a `_`: `L2_64B`.
pub(super) fn variant_name(word: &str) -> String {
    let is_digit = |character: char| character.is_ascii_digit();
    let mut name = String::new();
    for part in word.split(['_', ':']).filter(|part| !part.is_empty()) {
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
    let parts = word.split(|character: char| !character.is_ascii_alphanumeric());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_").to_ascii_lowercase()
}

/// The Rust field of a slot or an operand.
pub(super) fn field_name(name: &str) -> &str {
    if name == "type" { "ty" } else { name }
}

/// The names that are taken in one Rust namespace. Names that differ only in case count as one,
/// since each form also names a constant.
pub(super) struct Namespace {
    /// `type` or `module`, for messages.
    what: &'static str,
    /// Where each name is defined. A reserved name has no place.
    taken: HashMap<String, Option<Span>>,
}

impl Namespace {
    pub(super) fn of_types() -> Self {
        Self::reserving("type", RESERVED_TYPES)
    }

    pub(super) fn of_modules() -> Self {
        Self::reserving("module", RESERVED_MODULES)
    }

    fn reserving(what: &'static str, reserved: &[&str]) -> Self {
        let taken = reserved.iter().map(|name| (name.to_shouty_snake_case(), None)).collect();
        Self { what, taken }
    }

    /// Takes `name` for the definition at `span`, or reports why it cannot.
    pub(super) fn claim(&mut self, name: &str, span: Span, report: &Report) {
        let key = name.to_shouty_snake_case();
        let what = self.what;
        let error = |why| Diagnostic::error(span, format!("the {what} name `{name}` is {why}"));
        match self.taken.get(&key) {
            Some(Some(first)) => report.add(error("taken").with_related(*first, "taken here")),
            Some(None) => report.add(error("reserved")),
            None => {
                self.taken.insert(key, Some(span));
            }
        }
    }
}
