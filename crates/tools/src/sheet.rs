//! The answer of `info` or `explain`: one JSON object, shown as it is or laid out for a person.
//!
//! For a person, each field of an object becomes, by its shape:
//! - nothing, if it is null or empty;
//! - a label and a value, if it is a scalar or a list of scalars;
//! - a heading and its lines, if it is a string with line breaks, such as a diagram;
//! - a heading and a table, if it is a list of objects that hold only short values;
//! - a heading and an indented sheet for each object, otherwise.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use isaforge_core::sort;
use serde_json::{Map, Value, json};

/// Where a list of values wraps.
const LINE_WIDTH: usize = 100;

/// A longer cell does not widen its column, so one huge name cannot pad every row.
const COLUMN_WIDTH: usize = 60;

/// Writes the answer of `info`, `explain` or `extract`, laid out for a person.
pub fn write_sheet(sheet: &Value, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    lay_out(sheet).iter().try_for_each(|line| writeln!(out, "{line}"))?;
    out.flush()
}

/// How often each of a file's `opcodes` occurs, the commonest first: the field `instruction_mix`.
pub(crate) fn instruction_mix<Name: AsRef<str> + Ord>(
    opcodes: impl IntoIterator<Item = Name>,
) -> Value {
    let mut counts = BTreeMap::<Name, u64>::new();
    for name in opcodes {
        *counts.entry(name).or_default() += 1;
    }
    counted_mix(counts)
}

/// The field `instruction_mix`, for opcodes that have been counted.
pub(crate) fn counted_mix<Name: AsRef<str> + Ord>(counts: BTreeMap<Name, u64>) -> Value {
    let total: u64 = counts.values().sum();
    let mut counts = Vec::from_iter(counts);
    sort::by_key(&mut counts, |&(_, count)| std::cmp::Reverse(count));
    let row = |(name, count): &(Name, u64)| {
        let percent = (*count as f64 * 1000.0 / total as f64).round() / 10.0;
        json!({ "opcode": name.as_ref(), "count": count, "percent": percent })
    };
    counts.iter().map(row).collect()
}

fn lay_out(value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) => sheet(fields),
        Value::String(text) => text.lines().map(printable).collect(),
        Value::Array(items) => table(items)
            .unwrap_or_else(|| items.iter().map(lay_out).collect::<Vec<_>>().join(&String::new())),
        scalar => vec![cell(scalar)],
    }
}

fn sheet(fields: &Map<String, Value>) -> Vec<String> {
    let shown = fields.iter().filter(|(_, value)| !is_empty(value));
    let (inline, blocks): (Vec<_>, Vec<_>) = shown.partition(|(_, value)| is_inline(value));
    let width = inline.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (key, value) in inline {
        let mut label = label(key);
        for line in wrap(value, LINE_WIDTH.saturating_sub(width)) {
            lines.push(format!("{:width$}  {line}", std::mem::take(&mut label)));
        }
    }
    for (key, value) in blocks {
        if !lines.is_empty() {
            lines.push(String::new());
        }
        lines.push(format!("{}:", label(key)));
        lines.extend(lay_out(value).iter().map(|line| format!("  {line}").trim_end().to_owned()));
    }
    lines
}

/// The lines of a table, if every item is an object of inline values. Numbers are aligned right.
fn table(items: &[Value]) -> Option<Vec<String>> {
    let rows: Vec<_> = items.iter().map(Value::as_object).collect::<Option<_>>()?;
    let mut keys = Vec::new();
    for (key, value) in rows.iter().copied().flatten().filter(|(_, value)| !is_empty(value)) {
        if !is_inline(value) || value.is_array() && cell(value).len() > COLUMN_WIDTH {
            return None;
        }
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    // A column keeps its place even if the first row leaves it empty.
    sort::by_key(&mut keys, |&key| {
        rows[0].keys().position(|first| first == key).unwrap_or(usize::MAX)
    });
    let mut lines = vec![String::new(); rows.len() + 1];
    for key in keys {
        let values = rows.iter().map(|row| row.get(key).unwrap_or(&Value::Null));
        let is_numeric = values.clone().all(|value| value.is_number() || value.is_null());
        let cells: Vec<_> = [label(key)].into_iter().chain(values.map(cell)).collect();
        let widths = cells.iter().map(|cell| cell.chars().count());
        let width = widths.filter(|&width| width <= COLUMN_WIDTH).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line +=
                &if is_numeric { format!("{cell:>width$}  ") } else { format!("{cell:width$}  ") };
        }
    }
    Some(lines.iter().map(|line| line.trim_end().to_owned()).collect())
}

/// The lines of a value. Only a list is broken, between its items.
fn wrap(value: &Value, width: usize) -> Vec<String> {
    let Value::Array(items) = value else { return vec![cell(value)] };
    let mut lines = Vec::<String>::new();
    for item in items.iter().map(cell) {
        match lines.last_mut() {
            // The 5 is for the blanks after the label, the separator and a closing comma.
            Some(line) if line.len() + item.len() + 5 <= width => *line += &format!(", {item}"),
            Some(line) => {
                line.push(',');
                lines.push(item);
            }
            None => lines.push(item),
        }
    }
    lines
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.to_owned(),
        Value::String(text) => printable(text),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
        other => other.is_null(),
    }
}

fn is_inline(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.contains('\n'),
        Value::Array(items) => items.iter().all(|item| !item.is_array() && is_inline(item)),
        other => !other.is_object(),
    }
}

fn label(key: &str) -> String {
    printable(&key.replace('_', " "))
}

/// A name from a file must not steer the terminal.
fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_has_its_layout() {
        let value = json!({
            "name": "a\x1bb",
            "absent": null,
            "kernels": [{ "name": "k", "parameters": [{ "note": null, "size": 8 }, { "note": "x", "size": 16 }] }],
            "work_size": [8, 1],
            "diagram": "+-+\n|a|\n",
        });
        let expected = "\
name       a\\u{1b}b
work size  8, 1

kernels:
  name  k

  parameters:
    note  size
             8
    x       16

diagram:
  +-+
  |a|";
        assert_eq!(lay_out(&value).join("\n"), expected);
    }
}
