//! Our formats written as JSON. They become TOML's values, which know their places.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

/// A place in the text, and what is wrong there.
pub(crate) struct JsonError {
    pub(crate) at: Range<usize>,
    pub(crate) message: String,
}

impl JsonError {
    fn new(at: Range<usize>, message: impl ToString) -> Self {
        Self { at, message: message.to_string() }
    }
}

/// The members of an object as they are written, those with equal keys too.
struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(&'de RawValue, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

pub(crate) fn parse(text: &str) -> Result<Spanned<DeTable<'_>>, JsonError> {
    // This also bounds the depth of what follows.
    serde_json::from_str::<serde_json::Map<_, _>>(text).map_err(|error| locate(text, &error))?;
    Ok(Spanned::new(0..text.len(), table(text, text)?))
}

/// Where `serde_json` found `error` in `text`, and its message without that place.
pub(crate) fn locate(text: &str, error: &serde_json::Error) -> JsonError {
    let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let message = error.to_string();
    JsonError::new(at..at, message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause))
}

/// The range of `part`, which is a slice of `text`.
fn place(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn read<'a, T: serde::Deserialize<'a>>(text: &str, part: &'a str) -> Result<T, JsonError> {
    serde_json::from_str(part).map_err(|error| JsonError::new(place(text, part), error))
}

fn table<'a>(text: &str, object: &'a str) -> Result<DeTable<'a>, JsonError> {
    let members = serde_json::Deserializer::from_str(object).deserialize_map(Members);
    let mut table = DeTable::new();
    for (key, member) in members.map_err(|error| JsonError::new(place(text, object), error))? {
        let (name, span) = (read::<String>(text, key.get())?, place(text, key.get()));
        if table
            .insert(Spanned::new(span.clone(), name.into()), value(text, member.get())?)
            .is_some()
        {
            return Err(JsonError::new(span, "duplicate key"));
        }
    }
    Ok(table)
}

fn value<'a>(text: &str, part: &'a str) -> Result<Spanned<DeValue<'a>>, JsonError> {
    let value = match part.as_bytes()[0] {
        b'{' => DeValue::Table(table(text, part)?),
        b'[' => {
            let items = read::<Vec<&RawValue>>(text, part)?.into_iter();
            DeValue::Array(
                items.map(|item| value(text, item.get())).collect::<Result<DeArray<'_>, _>>()?,
            )
        }
        b'"' => DeValue::String(read::<String>(text, part)?.into()),
        // JSON's numbers and truth values are TOML's too.
        _ => DeValue::parse(part)
            .map_err(|_| {
                JsonError::new(place(text, part), "leave the key out, in place of `null`")
            })?
            .into_inner(),
    };
    Ok(Spanned::new(place(text, part), value))
}
