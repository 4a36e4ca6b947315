//! From MessagePack to YAML, for a listing.
//!
//! The text is parsed again before it is trusted, since YAML cannot give every encoding of a value.

use std::fmt::Write as _;

use rmpv::Value;

use super::parse::{parse, scalar};
use crate::binary::metadata;

/// The YAML that assembles to exactly the MessagePack in `bytes`, if there is any.
pub(crate) fn print(bytes: &[u8]) -> Option<String> {
    let mut yaml = String::from("---\n");
    write_block(&metadata::decode(bytes)?, 0, &mut yaml);
    yaml += "...\n";
    (metadata::encode(&parse(&yaml).ok()?) == bytes).then_some(yaml)
}

fn is_block(value: &Value) -> bool {
    match value {
        Value::Map(pairs) => !pairs.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => false,
    }
}

/// Writes `value` and a line feed. The first line goes on where `out` ends.
fn write_block(value: &Value, indent: usize, out: &mut String) {
    let blanks = |count: usize| std::iter::repeat_n(' ', count);
    match value {
        Value::Map(pairs) if is_block(value) => {
            for (index, (key, value)) in pairs.iter().enumerate() {
                out.extend(blanks(if index == 0 { 0 } else { indent }));
                write_scalar(key, out);
                if is_block(value) {
                    out.push_str(":\n");
                    out.extend(blanks(indent + 2));
                } else {
                    out.push_str(": ");
                }
                write_block(value, indent + 2, out);
            }
        }
        Value::Array(items) if is_block(value) => {
            for (index, item) in items.iter().enumerate() {
                out.extend(blanks(if index == 0 { 0 } else { indent }));
                out.push_str("- ");
                write_block(item, indent + 2, out);
            }
        }
        _ => {
            write_scalar(value, out);
            out.push('\n');
        }
    }
}

fn write_scalar(value: &Value, out: &mut String) {
    if let Some(text) = value.as_str() {
        return write_string(text, out);
    }
    let _ = match value {
        Value::Nil => write!(out, "!nil ''"),
        Value::F32(_) | Value::F64(_) => write!(out, "!float {value}"),
        Value::Integer(_) | Value::Boolean(_) => write!(out, "{value}"),
        Value::Map(_) => write!(out, "{{}}"),
        _ => write!(out, "[]"),
    };
}

fn write_string(text: &str, out: &mut String) {
    if !scalar(text, None).is_str() {
        out.push_str("!str ");
    }
    let is_word = |character: char| character.is_ascii_alphanumeric() || "_.".contains(character);
    let is_inner = |character: char| is_word(character) || "- ".contains(character);
    if text.starts_with(is_word) && text.ends_with(is_word) && text.chars().all(is_inner) {
        return out.push_str(text);
    }
    out.push('"');
    for character in text.chars() {
        // `;` and `/` are escaped too, since they may start a comment of the assembler.
        match character {
            ' '..='~' if !"\"\\;/".contains(character) => out.push(character),
            '\0'..='\x7f' => _ = write!(out, "\\x{:02x}", u32::from(character)),
            _ => _ = write!(out, "\\U{:08x}", u32::from(character)),
        }
    }
    out.push('"');
}
