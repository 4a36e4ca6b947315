//! A listing of bare bytes that assembles to the same bytes.
//!
//! A first pass finds the instructions and the places that they branch to, and the second prints
//! them. A grammar may be ambiguous, so a line is parsed again, as the assembler will parse it, and
//! its bytes are listed as data if that gives others. Only [`PlainForms`] are spared this, since
//! their text is proven to be safe.

use std::io::{self, Write};

use isaforge_core::bits::Processor;
use isaforge_core::bits::cursor::Parsed;
use isaforge_core::bits::engine::{Engine, Hooks, NoHooks, PlainForms, Raw};
use isaforge_core::bits::expression::is_operator_start;
use isaforge_core::bits::v1::{Layout, Number, Operand, Pattern, Shape};
use isaforge_core::flow::BitSet;
use isaforge_core::number::parse_digits;
use isaforge_core::text::{CHUNK, Discard, Sink};

use super::assembler::{Registers, distance, placeholder};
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
    write_listing(processor.into().engine(), code, &mut out)
}

/// This is not generic, so that it is compiled once, and as this crate is optimised.
#[inline(never)]
fn write_listing(engine: Engine, code: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let plain = PlainForms::new(engine);
    let Survey { forms, labels } = survey(engine, &plain, code);
    let mut lister = Lister {
        engine,
        takes_labels: (0..)
            .zip(engine.isa.forms)
            .map(|(form, _)| takes_labels(engine, &plain, form))
            .collect(),
        plain,
        registers: Registers::new(engine),
        labels: &labels,
        text: Vec::with_capacity(CHUNK + 512),
    };
    let mut pending = labels.iter().peekable();
    let (mut forms, mut address) = (forms.into_iter(), 0);
    loop {
        if pending.next_if_eq(&address).is_some() {
            write_label(address as u64, &mut lister.text);
            lister.text.put(":\n");
        }
        let Some(form) = forms.next() else { return out.write_all(&lister.text) };
        lister.text.push(b'\t');
        address += lister.list(form, &code[address..], address as u64);
        lister.text.push(b'\n');
        if lister.text.len() >= CHUNK {
            out.write_all(&lister.text)?;
            lister.text.clear();
        }
    }
}

/// What the first pass finds.
struct Survey {
    /// The form of each instruction, and `None` for each run of bytes that is none.
    forms: Vec<Option<u16>>,
    /// The addresses that some instruction branches to, and at which one starts or the code ends.
    labels: BitSet<usize>,
}

fn survey(engine: Engine, plain: &PlainForms, code: &[u8]) -> Survey {
    let has_target = |(form, _)| engine.operands(engine.layout(form)).any(is_relative);
    let has_target = Vec::from_iter((0..).zip(engine.isa.forms).map(has_target));
    let (mut is_start, mut targets) = (vec![false; code.len() + 1], Vec::new());
    let (mut forms, mut address) = (Vec::new(), 0);
    while address < code.len() {
        is_start[address] = true;
        let decoded = match plain.identify(0, &code[address..]) {
            Some(raw) => Ok(raw),
            None => engine.decode(0, &code[address..], &mut NoHooks, &mut Discard),
        };
        forms.push(decoded.as_ref().ok().map(|raw| raw.form));
        match decoded {
            Ok(raw) => {
                if has_target[usize::from(raw.form)] {
                    targets.extend(engine.targets(raw, address as u64));
                }
                address += usize::from(raw.size);
            }
            Err(error) => address += error.size(),
        }
    }
    is_start[code.len()] = true;
    let mut labels = BitSet::new();
    let addresses = targets.into_iter().filter_map(|target| usize::try_from(target).ok());
    labels.extend(addresses.filter(|&target| is_start.get(target) == Some(&true)));
    Survey { forms, labels }
}

fn is_relative(operand: &Operand) -> bool {
    matches!(operand.kind.shape, Shape::Number(number) if number.relative)
}

/// Whether a plain form's text is as safe with labels as with numbers. No other form may take it,
/// the form must take what stands for a later label at first, and no distance may overflow.
fn takes_labels(engine: Engine, plain: &PlainForms, form: u16) -> bool {
    let takes_label = |operand: &Operand| match operand.kind.shape {
        Shape::Number(number) if number.relative => {
            let stand_in = placeholder(&number);
            let fits = |value| value & !operand.room == operand.base;
            let unit = i64::from(operand.notation.unit);
            (number.min..=number.max).contains(&stand_in)
                && number.encode(stand_in).is_ok_and(fits)
                && [number.min, number.max].iter().all(|bound| bound.checked_mul(unit).is_some())
        }
        _ => true,
    };
    plain.takes_symbols(form) && engine.operands(engine.layout(form)).all(takes_label)
}

fn write_label(address: u64, out: &mut impl Sink) {
    out.put(LABEL);
    out.put_hex_digits(address, 0);
}

struct Lister<'l> {
    engine: Engine,
    plain: PlainForms,
    /// By the index of the form.
    takes_labels: Vec<bool>,
    registers: Registers,
    labels: &'l BitSet<usize>,
    text: Vec<u8>,
}

impl Lister<'_> {
    /// Prints what `code` starts with, and gives its size.
    #[inline]
    fn list(&mut self, form: Option<u16>, code: &[u8], address: u64) -> usize {
        let (start, mut hooks) = (self.text.len(), Labels::new(self.labels, address));
        if let Some(form) = form
            && let Some(raw) = self.plain.write(form, code, &mut hooks, &mut self.text)
            && (!hooks.is_used || self.takes_labels[usize::from(raw.form)])
        {
            return raw.size.into();
        }
        self.text.truncate(start);
        self.list_and_check(code, address)
    }

    /// Like [`Lister::list`], for an instruction whose text has to be parsed to be trusted.
    #[inline(never)]
    fn list_and_check(&mut self, code: &[u8], address: u64) -> usize {
        let (engine, mut hooks) = (self.engine, Labels::new(self.labels, address));
        let mut line = String::with_capacity(96);
        let raw = match engine.decode(0, code, &mut hooks, &mut line) {
            Ok(raw) => raw,
            Err(error) => return self.list_data(&code[..error.size()], error.message()),
        };
        if !hooks.is_used || !self.assembles_with_labels(&line, hooks, raw) {
            if hooks.is_used {
                // With a label, the assembler might pick a form of another size.
                line = engine.text(&raw, &mut NoHooks);
            }
            if !self.parse(&line, &mut NoHooks).is_some_and(|parsed| is_same(parsed, raw)) {
                let reading = line.replace("*/", "* /");
                let reason = format!("`{reading}` would not assemble to these bytes");
                return self.list_data(&code[..raw.size.into()], &reason);
            }
        }
        self.text.put(&line);
        raw.size.into()
    }

    /// Whether both of the assembler's readings of `line` agree with `raw`.
    fn assembles_with_labels(&self, line: &str, mut hooks: Labels<'_>, raw: Raw) -> bool {
        let first = self.parse(line, &mut Labels { knows_later: false, ..hooks });
        first.is_some_and(|first| first.size == raw.size)
            && self.parse(line, &mut hooks).is_some_and(|last| is_same(last, raw))
    }

    /// The instruction that the assembler will make of `line`, unless it takes that for something else.
    fn parse(&self, line: &str, hooks: &mut impl Hooks) -> Option<Raw> {
        let mut cursor = Cursor::new(line, 0);
        let (name, mut after) = (lexical::peek_name(&cursor), cursor);
        after.advance(name.len());
        let is_statement = match after.peek() {
            b':' => !name.is_empty(),
            b'=' => !name.is_empty() && !self.registers.starts_instruction(name),
            _ => false,
        };
        let starts_otherwise = matches!(cursor.peek(), b'.' | b'#' | b'"' | b'\n');
        if is_statement || starts_otherwise || line.contains("/*") {
            return None;
        }
        let raw = self.engine.parse(None, &mut cursor, hooks).ok()?;
        cursor.rest().is_empty().then_some(raw)
    }

    #[cold]
    fn list_data(&mut self, bytes: &[u8], reason: &str) -> usize {
        for (index, &byte) in bytes.iter().enumerate() {
            self.text.put(if index == 0 { ".byte " } else { ", " });
            self.text.put_hex(byte.into(), 2);
        }
        // After a number, a marker such as `%` or `--` would be read as an operator.
        let is_safe = |marker: &&&str| {
            let first = marker.bytes().next();
            marker.starts_with("//") || first.is_some_and(|first| !is_operator_start(first))
        };
        let mut markers = self.engine.isa.dialect.comments.iter();
        self.text.put(&match markers.find(is_safe) {
            Some(marker) => format!(" {marker} {reason}"),
            None => format!(" /* {reason} */"),
        });
        bytes.len()
    }
}

fn is_same(a: Raw, b: Raw) -> bool {
    a.size == b.size && a.bits.first(a.size.into()) == b.bits.first(b.size.into())
}

/// Prints and reads the labels of the instruction at `address`.
#[derive(Clone, Copy)]
struct Labels<'l> {
    labels: &'l BitSet<usize>,
    address: u64,
    /// That of the form at hand.
    size: usize,
    is_used: bool,
    /// Whether a label that follows has its value, as in the assembler's second reading.
    knows_later: bool,
}

impl<'l> Labels<'l> {
    fn new(labels: &'l BitSet<usize>, address: u64) -> Self {
        Self { labels, address, size: 0, is_used: false, knows_later: true }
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
