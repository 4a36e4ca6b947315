//! A listing of bare bytes that assembles to the same bytes.
//!
//! A first pass finds the instructions and the places that they branch to. The second prints each
//! instruction and parses its text again, as the assembler will. A grammar may be ambiguous, so only
//! that proves that the text is safe; if it is not, the bytes are listed as data.

use std::io::{self, Write};

use isaforge_core::bits::Processor;
use isaforge_core::bits::cursor::Parsed;
use isaforge_core::bits::engine::{Engine, Hooks, NoHooks, Raw};
use isaforge_core::bits::v1::{Layout, Number, Operand, Pattern};
use isaforge_core::flow::BitSet;
use isaforge_core::number::parse_digits;
use isaforge_core::text::{CHUNK, Discard, Sink};

use super::assembler::{distance, placeholder, starts_instruction};
use crate::{Cursor, lexical};

/// A label is this and its address in hexadecimal.
const LABEL: &str = ".L";

/// Writes a line for each instruction of `code`, and a label wherever one branches to another.
/// Bytes that are no instruction, or whose text would assemble to other bytes, are written as data.
///
/// # Errors
/// If `out` fails.
pub fn disassemble(
    processor: impl Into<Processor>,
    code: &[u8],
    mut out: impl Write,
) -> io::Result<()> {
    let engine = processor.into().engine();
    let (mut starts, mut labels) = (BitSet::new(), BitSet::new());
    let mut address = 0;
    while address < code.len() {
        starts.insert(address);
        match engine.decode(0, &code[address..], &mut NoHooks, &mut Discard) {
            Ok(raw) => {
                let targets = engine.targets(raw, address as u64);
                labels.extend(
                    targets
                        .filter(|&target| target <= code.len() as u64)
                        .map(|target| target as usize),
                );
                address += usize::from(raw.size);
            }
            Err(error) => address += error.size(),
        }
    }
    starts.insert(code.len());
    labels.intersect_with(&starts);

    let mut lister = Lister { engine, labels: &labels, text: String::with_capacity(CHUNK + 512) };
    let mut pending = labels.iter().peekable();
    let mut address = 0;
    loop {
        if pending.next_if_eq(&address).is_some() {
            write_label(address as u64, &mut lister.text);
            lister.text.push_str(":\n");
        }
        if address == code.len() {
            return out.write_all(lister.text.as_bytes());
        }
        lister.text.push('\t');
        address += lister.list(&code[address..], address as u64);
        lister.text.push('\n');
        if lister.text.len() >= CHUNK {
            out.write_all(lister.text.as_bytes())?;
            lister.text.clear();
        }
    }
}

fn write_label(address: u64, out: &mut impl Sink) {
    out.put(LABEL);
    out.put_hex_digits(address, 0);
}

struct Lister<'l> {
    engine: Engine,
    labels: &'l BitSet<usize>,
    text: String,
}

impl Lister<'_> {
    /// Prints what `code` starts with, and gives its size.
    fn list(&mut self, code: &[u8], address: u64) -> usize {
        let (engine, start) = (self.engine, self.text.len());
        let mut hooks =
            Labels { labels: self.labels, address, size: 0, is_used: false, knows_later: true };
        let raw = match engine.decode(0, code, &mut hooks, &mut self.text) {
            Ok(raw) => raw,
            Err(error) => return self.list_data(&code[..error.size()], error.message()),
        };
        if hooks.is_used {
            if hooks.lead_to(engine, &self.text[start..], raw) {
                return raw.size.into();
            }
            // With a label, the assembler might pick a form of another size.
            self.text.truncate(start);
            self.text.push_str(&engine.text(&raw, &mut NoHooks));
        }
        if parse(engine, &self.text[start..], &mut NoHooks)
            .is_some_and(|parsed| is_same(parsed, raw))
        {
            return raw.size.into();
        }
        let reading = self.text.split_off(start).replace("*/", "* /");
        self.list_data(
            &code[..raw.size.into()],
            &format!("`{reading}` would not assemble to these bytes"),
        )
    }

    #[cold]
    fn list_data(&mut self, bytes: &[u8], reason: &str) -> usize {
        for (index, &byte) in bytes.iter().enumerate() {
            self.text.put(if index == 0 { ".byte " } else { ", " });
            self.text.put_hex(byte.into(), 2);
        }
        match self.engine.isa.dialect.comments.iter().find(|marker| !matches!(**marker, "" | "/*"))
        {
            Some(marker) => self.text.extend([" ", marker, " ", reason]),
            None => self.text.extend([" /* ", reason, " */"]),
        }
        bytes.len()
    }
}

fn is_same(a: Raw, b: Raw) -> bool {
    a.size == b.size && a.bits.first(a.size.into()) == b.bits.first(b.size.into())
}

/// The instruction that the assembler will make of `line`, unless it takes that for something else.
fn parse(engine: Engine, line: &str, hooks: &mut impl Hooks) -> Option<Raw> {
    let mut cursor = Cursor::new(line, 0);
    let (name, mut after) = (lexical::peek_name(&cursor), cursor);
    after.advance(name.len());
    let is_statement = match after.peek() {
        b':' => !name.is_empty(),
        b'=' => !name.is_empty() && !starts_instruction(engine, name),
        _ => false,
    };
    if is_statement || matches!(cursor.peek(), b'.' | b'#' | b'"' | b'\n') || line.contains("/*") {
        return None;
    }
    let raw = engine.parse(None, &mut cursor, hooks).ok()?;
    cursor.rest().is_empty().then_some(raw)
}

/// Prints and reads the labels of the instruction at `address`.
struct Labels<'l> {
    labels: &'l BitSet<usize>,
    address: u64,
    /// That of the form at hand.
    size: usize,
    is_used: bool,
    /// Whether a label that follows has its value, as in the assembler's second reading.
    knows_later: bool,
}

impl Labels<'_> {
    /// Whether both of the assembler's readings of `line` agree with `raw`.
    fn lead_to(&mut self, engine: Engine, line: &str, raw: Raw) -> bool {
        self.knows_later = false;
        let first = parse(engine, line, self);
        self.knows_later = true;
        first.is_some_and(|first| first.size == raw.size)
            && parse(engine, line, self).is_some_and(|last| is_same(last, raw))
    }
}

impl Hooks for Labels<'_> {
    fn begin_write(&mut self, _: &'static Layout, pattern: &'static Pattern) {
        self.size = pattern.size.into();
    }

    fn write_relative<S: Sink>(&mut self, operand: &Operand, number: i64, out: &mut S) -> bool {
        let target = operand.notation.target(number, self.address, self.size);
        let has_label = usize::try_from(target).is_ok_and(|target| self.labels.contains(target));
        if has_label {
            write_label(target, out);
            self.is_used = true;
        }
        has_label
    }

    fn begin_parse(&mut self, _: &'static Layout, pattern: &'static Pattern) -> bool {
        self.size = pattern.size.into();
        true
    }

    fn number(
        &mut self,
        operand: &Operand,
        number: &Number,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<i64> {
        let name = lexical::peek_name(cursor);
        let target =
            name.strip_prefix(LABEL).and_then(|digits| parse_digits(digits.as_bytes(), 16).ok());
        let value = target.and_then(|target| match number.relative {
            _ if target > self.address && !self.knows_later => Some(placeholder(number)),
            true => distance(operand, target, self.address, self.size),
            false => Some(target as i64),
        });
        let Some(value) = value else { return self.integer(cursor) };
        cursor.advance(name.len());
        Ok(value)
    }
}
