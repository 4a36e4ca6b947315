//! Khronos's JSON schema. Unknown keys are let through, because the schema is not ours.

use isaforge_core::Span;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::load::{File, Report};

#[derive(Deserialize)]
pub(super) struct Document<'a> {
    pub(super) major_version: Option<u8>,
    pub(super) minor_version: Option<u8>,
    #[serde(default)]
    pub(super) revision: u32,
    #[serde(default, borrow)]
    pub(super) instructions: Vec<Row<'a>>,
    #[serde(default, borrow)]
    pub(super) operand_kinds: Vec<Kind<'a>>,
}

/// An instruction or an enumerant: the schema gives them the same facts under other keys.
#[derive(Deserialize)]
pub(super) struct Row<'a> {
    #[serde(borrow, rename = "opname", alias = "enumerant")]
    pub(super) name: Text<'a>,
    #[serde(rename = "opcode", alias = "value")]
    pub(super) value: Text<'a>,
    #[serde(default, alias = "parameters")]
    pub(super) operands: Vec<Operand<'a>>,
    #[serde(default)]
    pub(super) aliases: Vec<Text<'a>>,
    #[serde(default)]
    pub(super) class: String,
    #[serde(default)]
    pub(super) capabilities: Vec<Text<'a>>,
    /// How OpenCL.DebugInfo.100 spells `capabilities`.
    pub(super) capability: Option<Text<'a>>,
    #[serde(default)]
    pub(super) extensions: Vec<String>,
    pub(super) version: Option<Text<'a>>,
    #[serde(rename = "lastVersion")]
    pub(super) last_version: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Operand<'a> {
    #[serde(borrow)]
    pub(super) kind: Text<'a>,
    #[serde(default)]
    pub(super) quantifier: Quantifier,
    #[serde(default)]
    pub(super) name: String,
}

/// In the order in which operands may follow each other.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quantifier {
    #[default]
    #[serde(rename = "")]
    One,
    #[serde(rename = "?")]
    Optional,
    #[serde(rename = "*")]
    Repeated,
}

#[derive(Deserialize)]
pub(super) struct Kind<'a> {
    #[serde(borrow)]
    pub(super) kind: Text<'a>,
    pub(super) category: Category,
    #[serde(default)]
    pub(super) enumerants: Vec<Row<'a>>,
    #[serde(default)]
    pub(super) bases: Vec<Text<'a>>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) enum Category {
    BitEnum,
    ValueEnum,
    Id,
    Literal,
    Composite,
}

/// A string or a number, which knows its place in its file.
pub(super) struct Text<'a> {
    pub(super) text: String,
    source: &'a str,
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = <&RawValue>::deserialize(deserializer)?.get();
        match serde_json::from_str(source) {
            Ok(serde_json::Value::String(text)) => Ok(Self { text, source }),
            Ok(serde_json::Value::Number(_)) => Ok(Self { text: source.to_owned(), source }),
            _ => Err(D::Error::custom("expected a string or a number")),
        }
    }
}

impl Text<'_> {
    /// Where the text stands in `file`, from which it was read.
    pub(super) fn span(&self, file: &File) -> Span {
        let start = self.source.as_ptr().addr().wrapping_sub(file.text.as_ptr().addr());
        file.span(
            start.min(file.text.len())
                ..(start.saturating_add(self.source.len())).min(file.text.len()),
        )
    }
}

pub(super) fn read<'a>(file: &'a File, report: &mut Report) -> Option<Document<'a>> {
    let report_error = |error: serde_json::Error| {
        let crate::json::JsonError { at, message } = crate::json::locate(&file.text, &error);
        report.error(file.span(at), message);
    };
    serde_json::from_str(&file.text).map_err(report_error).ok()
}

/// The core's operand kinds without their enumerants, for a grammar that holds only extended sets.
pub(super) fn core_kinds() -> Document<'static> {
    serde_json::from_str(include_str!("core_kinds.json")).expect("the importer wrote it")
}
