//! From YAML to the values of MessagePack.
//!
//! The parser's events are gathered on a stack, so deep nesting is refused and never recursed into.

use isaforge_core::number::{parse_digits, parse_integer};
use isaforge_core::sort;
use rmpv::Value;
use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use crate::binary::metadata::MAX_DEPTH;

/// The keys whose values are names, even if they read as a number.
const NAMES: [&str; 3] = [".name", ".symbol", ".type_name"];

pub(crate) struct YamlError {
    /// The number of the line, counting from 1.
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

/// The value of a scalar, whose type comes from its tag or else from its spelling.
pub(super) fn scalar(text: &str, tag: Option<&Tag>) -> Value {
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
    sort::by(&mut pairs, |(left, _), (right, _)| rank(left).cmp(&rank(right)));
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
