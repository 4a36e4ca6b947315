//! Notes, and the metadata in them: YAML in a listing, MessagePack in an object.

use std::cmp::Ordering;
use std::fmt::Write as _;

use ::object::read::elf::NoteIterator;
use ::object::{LittleEndian, elf};
use isaforge_core::number::{parse_digits, parse_integer};
use rmpv::Value;
use saphyr_parser::{Event, Parser, Tag};

use super::read::Header;
use super::{CodeObject, Section};

/// How deep metadata may nest.
const MAX_DEPTH: usize = 64;

/// The keys whose values are names, even if they read as a number or as `n` for "no".
const NAMES: [&str; 3] = [".name", ".symbol", ".type_name"];

const TRUE: [&str; 11] = ["true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON"];
const FALSE: [&str; 11] =
    ["false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF"];

/// An owner's name and a type.
pub(crate) type NoteKind = (&'static str, u32);
pub(crate) const METADATA: NoteKind = ("AMDGPU", 32);
pub(crate) const ISA_NAME: NoteKind = ("AMD", 11);
pub(crate) const PAL_REGISTERS: NoteKind = ("AMD", 12);

/// The bytes of a note.
pub(crate) fn note((owner, kind): NoteKind, content: &[u8]) -> Vec<u8> {
    let header = [owner.len() as u32 + 1, content.len() as u32, kind];
    let mut bytes: Vec<u8> = header.into_iter().flat_map(u32::to_le_bytes).collect();
    for part in [&[owner.as_bytes(), b"\0"].concat()[..], content] {
        bytes.extend_from_slice(part);
        bytes.resize(bytes.len().next_multiple_of(4), 0);
    }
    bytes
}

impl Section<'_> {
    /// Its notes up to the first that is damaged, each with its kind if that is one of ours.
    pub(crate) fn notes(&self) -> impl Iterator<Item = (Option<NoteKind>, &[u8])> {
        let data: &[u8] = if self.kind == elf::SHT_NOTE { &self.data } else { &[] };
        let notes = NoteIterator::<Header>::new(LittleEndian, 4, data).into_iter().flatten();
        notes.map_while(Result::ok).map(|note| {
            let is = |it: &NoteKind| {
                it.0.as_bytes() == note.name() && it.1 == note.n_type(LittleEndian).0
            };
            ([METADATA, ISA_NAME].into_iter().find(is), note.desc())
        })
    }
}

impl CodeObject<'_> {
    /// A linked object may have one from each of its parts.
    pub(super) fn metadata(&self) -> impl Iterator<Item = Value> {
        let notes = self.sections.iter().flat_map(Section::notes);
        notes.filter(|note| note.0 == Some(METADATA)).filter_map(|note| decode(note.1))
    }
}

pub(crate) fn decode(mut bytes: &[u8]) -> Option<Value> {
    // The decoder counts two steps for each level.
    rmpv::decode::read_value_with_max_depth(&mut bytes, 2 * MAX_DEPTH).ok()
}

pub(crate) fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).expect("a vector takes every byte");
    bytes
}

/// The line of a fault, counted from 1, and its cause.
pub(crate) type Mistake = (usize, String);

/// Reads YAML as LLVM does: keys are sorted, and only the tag `!str` keeps `'1'` a string.
pub(crate) fn parse(yaml: &str) -> Result<Value, Mistake> {
    let (mut open, mut root): (Vec<(bool, Vec<Value>)>, _) = (Vec::new(), None);
    for event in Parser::new_from_str(yaml) {
        let (event, span) =
            event.map_err(|error| (error.marker().line(), error.info().to_owned()))?;
        let refuse = |message: &str| Err((span.start.line(), message.to_owned()));
        let value = match event {
            Event::Alias(_) => return refuse("metadata takes no aliases"),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_DEPTH => {
                return refuse("the metadata nests more than 64 deep");
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push((matches!(event, Event::MappingStart(..)), Vec::new()));
                continue;
            }
            Event::Scalar(text, _, _, tag) => {
                let pair = open.last().filter(|it| it.0 && it.1.len() % 2 == 1);
                let key = pair.and_then(|it| it.1.last()?.as_str());
                if key.is_some_and(|key| NAMES.contains(&key)) {
                    (*text).into()
                } else {
                    scalar(&text, tag.as_deref())
                }
            }
            Event::SequenceEnd => Value::Array(open.pop().unwrap_or_default().1),
            Event::MappingEnd => map(open.pop().unwrap_or_default().1).or_else(|key| {
                refuse(&format!("the mapping that ends here has the key {key} twice"))
            })?,
            _ => continue,
        };
        match open.last_mut() {
            Some((_, items)) => items.push(value),
            None if root.is_none() && value.is_map() => root = Some(value),
            None => return refuse("expected one document, which is a mapping"),
        }
    }
    root.ok_or((1, "the metadata is empty".into()))
}

fn scalar(text: &str, tag: Option<&Tag>) -> Value {
    let integer = |digits: &str| parse_integer(digits.as_bytes()).ok();
    let negative = || 0_i64.checked_sub_unsigned(integer(text.strip_prefix('-')?)?);
    let float = || text.parse::<f64>().ok().filter(|_| text.contains(|c: char| c.is_ascii_digit()));
    let narrow =
        |it: f64| if (it as f32).is_normal() { Value::F32(it as f32) } else { Value::F64(it) };
    let boolean =
        || TRUE.contains(&text).then_some(true).or(FALSE.contains(&text).then_some(false));
    let typed = match tag.map(|tag| tag.suffix.as_str()) {
        Some("str") => None,
        Some("nil") => Some(Value::Nil),
        Some("float") => float().map(narrow),
        _ => (integer(text).map(Value::from))
            .or_else(|| negative().map(Value::from))
            .or_else(|| boolean().map(Value::from))
            .or_else(|| float().map(narrow)),
    };
    typed.unwrap_or_else(|| text.into())
}

/// Pairs and sorts `items`, or gives a key that comes twice.
fn map(items: Vec<Value>) -> Result<Value, Value> {
    let (mut items, mut pairs) = (items.into_iter(), Vec::new());
    while let (Some(key), Some(value)) = (items.next(), items.next()) {
        // PAL's registers are numbers, which LLVM shows as `0x2c0a (NAME)`.
        let named = key.as_str().filter(|it| it.ends_with(')')).and_then(|it| it.split_once(" ("));
        let number =
            named.and_then(|it| parse_digits(it.0.strip_prefix("0x")?.as_bytes(), 16).ok());
        pairs.push((number.map_or(key, Value::from), value));
    }
    fn rank(key: &Value) -> (Option<&str>, Option<u64>, Option<i64>) {
        (key.as_str(), key.as_u64(), key.as_i64())
    }
    let order =
        |a: &(Value, Value), b: &(Value, Value)| -> Ordering { rank(&a.0).cmp(&rank(&b.0)) };
    pairs.sort_by(order);
    match pairs.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(pair[0].0.clone()),
        None => Ok(Value::Map(pairs)),
    }
}

/// The YAML that assembles to exactly `bytes`, if there is any.
pub(crate) fn print(bytes: &[u8]) -> Option<String> {
    let mut yaml = String::from("---\n");
    write_block(&decode(bytes)?, 0, &mut yaml);
    yaml += "...\n";
    (encode(&parse(&yaml).ok()?) == bytes).then_some(yaml)
}

/// Writes `value` and a line feed. The first line goes on where `out` ends.
fn write_block(value: &Value, indent: usize, out: &mut String) {
    let start_line = |index: usize, out: &mut String| {
        out.extend(std::iter::repeat_n(' ', indent * index.min(1)))
    };
    match value {
        Value::Map(pairs) if !pairs.is_empty() => {
            for (index, (key, value)) in pairs.iter().enumerate() {
                start_line(index, out);
                write_scalar(key, out);
                let is_block = value.as_map().is_some_and(|it| !it.is_empty())
                    || value.as_array().is_some_and(|it| !it.is_empty());
                let _ = if is_block {
                    write!(out, ":\n{:1$}", "", indent + 2)
                } else {
                    write!(out, ": ")
                };
                write_block(value, indent + 2, out);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                start_line(index, out);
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
    let Some(text) = value.as_str() else {
        let _ = match value {
            Value::Nil => write!(out, "!nil ''"),
            Value::F32(_) | Value::F64(_) => write!(out, "!float {value}"),
            Value::Integer(_) | Value::Boolean(_) => write!(out, "{value}"),
            Value::Map(_) => write!(out, "{{}}"),
            _ => write!(out, "[]"),
        };
        return;
    };
    out.push_str(if scalar(text, None).is_str() { "" } else { "!str " });
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
    if text.starts_with(is_word)
        && text.ends_with(is_word)
        && text.chars().all(|c| is_word(c) || c == '-' || c == ' ')
    {
        return out.push_str(text);
    }
    out.push('"');
    for c in text.chars() {
        match c {
            ' '..='~' if !"\"\\;/".contains(c) => out.push(c),
            '\0'..='\x7f' => _ = write!(out, "\\x{:02x}", u32::from(c)),
            _ => _ = write!(out, "\\U{:08x}", u32::from(c)),
        }
    }
    out.push('"');
}
