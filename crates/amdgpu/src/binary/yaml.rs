//! Metadata as text: the YAML between `.amdgpu_metadata` and its end, read as LLVM reads it.
//!
//! LLVM sorts keys, and gives a scalar its type by its spelling alone, so quotes do not keep `'1'` a
//! string and only the tag `!str` does.

use std::fmt::Write as _;

use isaforge_core::number::{parse_digits, parse_integer};
use rmpv::Value;
use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use super::metadata::{self, MAX_DEPTH};

/// The keys whose values are names, even if they read as a number.
const NAMES: [&str; 3] = [".name", ".symbol", ".type_name"];

/// The most blanks that are put before a line of a flow collection, to keep growth linear.
const MAX_INDENT: usize = 256;

/// Turns the lines of a block into YAML that a strict parser takes, one line for each.
#[derive(Default)]
pub(crate) struct Source {
    text: String,
    is_in_comment: bool,
    /// How many `[` and `{` are open, and the column of the outermost.
    flow_depth: usize,
    flow_column: usize,
}

/// The length of the quoted scalar that starts at `at`, if one does and ends on this line.
fn quoted_length(line: &[u8], at: usize) -> Option<usize> {
    let quote = line[at];
    let starts_token = at == 0 || b" \t[{,:".contains(&line[at - 1]);
    if quote != b'"' && quote != b'\'' || !starts_token {
        return None;
    }
    let mut end = at + 1;
    while end < line.len() && line[end] != quote {
        end += if quote == b'"' && line[end] == b'\\' { 2 } else { 1 };
    }
    Some((end + 1).min(line.len()) - at)
}

impl Source {
    /// Removes the assembler's comments from `line`.
    pub(crate) fn without_comments(&mut self, line: &str) -> String {
        let (bytes, mut kept, mut at) = (line.as_bytes(), Vec::with_capacity(line.len()), 0);
        while at < bytes.len() {
            let rest = &bytes[at..];
            let marker: &[u8] = if self.is_in_comment { b"*/" } else { b"/*" };
            if rest.starts_with(marker) {
                self.is_in_comment = !self.is_in_comment;
                at += marker.len();
            } else if self.is_in_comment {
                at += 1;
            } else if rest.starts_with(b";") || rest.starts_with(b"//") {
                break;
            } else {
                let length = quoted_length(bytes, at).unwrap_or(1);
                kept.extend_from_slice(&rest[..length]);
                at += length;
            }
        }
        String::from_utf8_lossy(&kept).into_owned()
    }

    /// Adds a line. LLVM ignores the indentation within `[ ]` and `{ }`, but YAML demands some.
    pub(crate) fn push_line(&mut self, line: &str) {
        if self.flow_depth > 0 {
            self.text.extend(std::iter::repeat_n(' ', (self.flow_column + 1).min(MAX_INDENT)));
        }
        self.text.extend([line, "\n"]);
        let (bytes, mut at) = (line.as_bytes(), 0);
        let mut may_start_value = true;
        while at < bytes.len() {
            let byte = bytes[at];
            let is_before_blank = bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace);
            match byte {
                b'#' if at == 0 || bytes[at - 1].is_ascii_whitespace() => break,
                b'[' | b'{' if self.flow_depth > 0 => self.flow_depth += 1,
                b'[' | b'{' if may_start_value => (self.flow_depth, self.flow_column) = (1, at),
                b']' | b'}' => self.flow_depth = self.flow_depth.saturating_sub(1),
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                may_start_value =
                    is_before_blank && (byte == b':' || byte == b'-' && may_start_value);
            }
            at += quoted_length(bytes, at).unwrap_or(1);
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }
}

pub(crate) struct YamlError {
    /// It counts from 1.
    pub(crate) line: usize,
    pub(crate) message: String,
}

/// A list or a mapping whose end is yet to come. A mapping's keys and values alternate.
#[derive(Default)]
struct Open {
    is_mapping: bool,
    items: Vec<Value>,
}

impl Open {
    /// The key whose value comes next.
    fn key(&self) -> Option<&str> {
        if self.is_mapping && self.items.len() % 2 == 1 {
            self.items.last()?.as_str()
        } else {
            None
        }
    }
}

pub(crate) fn parse(yaml: &str) -> Result<Value, YamlError> {
    let mut open: Vec<Open> = Vec::new();
    let mut root = None;
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event.map_err(|error| YamlError {
            line: error.marker().line(),
            message: error.info().to_owned(),
        })?;
        let refuse =
            |message: &str| Err(YamlError { line: span.start.line(), message: message.into() });
        let value = match event {
            Event::Alias(_) => return refuse("metadata takes no aliases"),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_DEPTH => {
                return refuse("the metadata nests more than 64 deep");
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                let is_mapping = matches!(event, Event::MappingStart(..));
                open.push(Open { is_mapping, items: Vec::new() });
                continue;
            }
            // LLVM takes a value that is left out for an empty list.
            Event::Scalar(text, ScalarStyle::Plain, _, None)
                if text.is_empty() || span.is_empty() =>
            {
                Value::Array(Vec::new())
            }
            Event::Scalar(text, _, _, tag) => match open.last().and_then(Open::key) {
                Some(key) if NAMES.contains(&key) => (*text).into(),
                _ => scalar(&text, tag.as_deref()),
            },
            Event::SequenceEnd => Value::Array(open.pop().unwrap_or_default().items),
            Event::MappingEnd => mapping(open.pop().unwrap_or_default().items).or_else(|key| {
                refuse(&format!("the mapping that ends here has the key {key} twice"))
            })?,
            _ => continue,
        };
        match open.last_mut() {
            Some(parent) => parent.items.push(value),
            None if root.is_none() && value.is_map() => root = Some(value),
            None => return refuse("expected one document, which is a mapping"),
        }
    }
    root.ok_or(YamlError { line: 1, message: "the metadata is empty".into() })
}

fn scalar(text: &str, tag: Option<&Tag>) -> Value {
    let typed = match (tag.map(|tag| tag.suffix.as_str()), text) {
        (Some("str"), _) => None,
        (Some("nil"), _) => Some(Value::Nil),
        (Some("float"), _) => float(text),
        (_, "true") => Some(true.into()),
        (_, "false") => Some(false.into()),
        _ => integer(text).or_else(|| float(text)),
    };
    typed.unwrap_or_else(|| text.into())
}

fn integer(text: &str) -> Option<Value> {
    let unsigned = |digits: &str| match digits.strip_prefix("0o") {
        Some(octal) => parse_digits(octal.as_bytes(), 8).ok(),
        None => parse_integer(digits.as_bytes()).ok(),
    };
    match text.strip_prefix('-') {
        Some(digits) => Some(0_i64.checked_sub_unsigned(unsigned(digits)?)?.into()),
        None => Some(unsigned(text)?.into()),
    }
}

fn float(text: &str) -> Option<Value> {
    // LLVM calls `strtod`, for which an empty text is zero.
    let value: f64 = if text.is_empty() { 0.0 } else { text.parse().ok()? };
    Some(if (value as f32).is_normal() { Value::F32(value as f32) } else { Value::F64(value) })
}

/// Pairs and sorts `items`, or fails with a key that comes twice.
fn mapping(items: Vec<Value>) -> Result<Value, Value> {
    let (mut items, mut pairs) = (items.into_iter(), Vec::new());
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        pairs.push((register_number(&key).map_or(key, Value::from), value));
    }
    fn rank(key: &Value) -> (Option<&str>, Option<u64>, Option<i64>) {
        (key.as_str(), key.as_u64(), key.as_i64())
    }
    pairs.sort_by(|(left, _), (right, _)| rank(left).cmp(&rank(right)));
    for neighbours in pairs.windows(2) {
        if let [(key, _), (next, _)] = neighbours
            && key == next
        {
            return Err(key.clone());
        }
    }
    Ok(Value::Map(pairs))
}

/// PAL's registers are numbers, which LLVM shows as `0x2c0a (NAME)`.
fn register_number(key: &Value) -> Option<u64> {
    let (number, _name) = key.as_str()?.strip_suffix(')')?.split_once(" (")?;
    parse_digits(number.strip_prefix("0x")?.as_bytes(), 16).ok()
}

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
