//! The text of the operands that the grammar leaves to hooks.

use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, SyntaxError};
use isaforge_core::bits::engine::{Checked, Engine, Hooks, NoHooks};
use isaforge_core::bits::v1::{Kind, Operand, Shape};
use isaforge_core::bits::{Bits, InstructionSet, expression};
use isaforge_core::number::{parse_digits, parse_integer};
use isaforge_core::text::Sink;

use super::SELECTS;
use super::literals::{self, Evaluate, Literals, integer};
use crate::operand::{
    ABSOLUTE, CACHE_BANK, CACHE_LINE, CHANNELS, GPR, LINE, MASKED, NEGATE, RELATIVE, SELECT,
    SOURCE_CHANNEL, SOURCE_RELATIVE, WRITE, clause_context, select_at, select_entry,
};
use crate::tables::{hook, part, table, traits};
use crate::types::Isa;
use crate::{CacheLock, Destination, Register, Select, Source, Target};

/// What an instruction's text needs to know of the program around it.
pub(crate) struct Operands<'e> {
    engine: Engine,
    /// The label to print for the address: a stem and a number.
    pub(crate) label: Option<(&'static str, usize)>,
    /// How expressions are read, if the instruction stands in a program. There it may have symbols
    /// and a label, and a `}` may follow.
    in_program: Option<Evaluate<'e>>,
    /// Where the text had a label for the address.
    pub(crate) reference: Option<Span>,
    /// The literals of its group, if it has one.
    pub(crate) literals: Option<Literals>,
    pub(crate) in_slot_t: bool,
}

/// How a numbered thing is written: `R5`, `KC0[5]`, or with an index register, `R[5+AR]`.
#[derive(Clone, Copy)]
struct File {
    /// It ends in `[` if the number is always in brackets.
    name: &'static str,
    index: &'static str,
    count: u64,
}

const ALU_GPRS: File = File { name: "R", index: "AR", count: GPR + 1 };
const GPRS: File = File { index: "AL", ..ALU_GPRS };
const SEMANTICS: File = File { name: "SEM", index: "", count: 256 };

/// The tables of the sources whose channel means nothing.
const SCALARS: [u8; 2] = [table::INLINE, table::SPECIAL];

impl File {
    fn of(kind: &Kind) -> Self {
        if kind.traits & traits::SEMANTIC == 0 { GPRS } else { SEMANTICS }
    }

    fn write(self, number: u64, relative: bool, out: &mut impl Sink) {
        let has_brackets = relative || self.name.ends_with('[');
        out.put(self.name.trim_end_matches('['));
        out.put(if has_brackets { "[" } else { "" });
        out.put_unsigned(number);
        if relative {
            out.put_byte(b'+');
            out.put(self.index);
        }
        out.put(if has_brackets { "]" } else { "" });
    }

    /// The number and whether it is relative; nothing if another name stands here.
    fn parse(self, cursor: &mut Cursor<'_>) -> Parsed<Option<(u64, bool)>> {
        let (start, word) = (cursor.position(), cursor.peek_word());
        let Some(digits) = word.strip_prefix(self.name.trim_end_matches('[').as_bytes()) else {
            return Ok(None);
        };
        let (number, relative) = match parse_digits(digits, 10) {
            Ok(number) if !self.name.ends_with('[') => {
                cursor.advance(word.len());
                (number, false)
            }
            _ if digits.is_empty() => {
                cursor.advance(word.len());
                cursor.expect("[")?;
                let number = plain_number(cursor)?;
                let relative = !self.index.is_empty() && cursor.eat(b'+');
                cursor.expect(if relative { self.index } else { "" })?;
                cursor.expect("]")?;
                (number, relative)
            }
            _ => return Ok(None),
        };
        let fault = || cursor.fault_since(start, Reason::Range(0, self.count as i64 - 1));
        (number < self.count).then_some(Some((number, relative))).ok_or_else(fault)
    }

    /// The number and the relative bit, as a register's value has them.
    fn expect(self, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let what =
            if self.index.is_empty() { "a semantic such as SEM0" } else { "a register such as R0" };
        let (number, relative) = self.parse(cursor)?.ok_or(cursor.fault(Reason::Expected(what)))?;
        Ok(number | u64::from(relative) << RELATIVE)
    }
}

/// A number where `+` or `-` is no operator.
fn plain_number(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    let word = cursor.peek_word();
    let number = parse_integer(word).map_err(|_| cursor.fault(Reason::Expected("a number")))?;
    cursor.advance(word.len());
    Ok(number)
}

fn write_channel(channel: usize, out: &mut impl Sink) {
    out.put_byte(b'.');
    out.put_byte(SELECTS[channel]);
}

fn select_of(letter: u8) -> Option<u64> {
    SELECTS
        .iter()
        .position(|&known| known == letter.to_ascii_lowercase())
        .map(|select| select as u64)
}

pub(crate) fn parse_channel(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    let letter = <[u8; 1]>::try_from(cursor.peek_word()).ok();
    let channel = letter.and_then(|[letter]| select_of(letter)).filter(|&select| select < 4);
    let channel = channel.ok_or(cursor.fault(Reason::Expected("x, y, z or w")))?;
    cursor.advance(1);
    Ok(channel)
}

fn optional_channel(cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
    cursor.eat(b'.').then(|| parse_channel(cursor)).transpose()
}

fn required_channel(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    optional_channel(cursor)?.ok_or(cursor.fault(Reason::Expected("a channel such as `.x`")))
}

impl<'e> Operands<'e> {
    /// For an instruction that stands alone.
    pub(crate) fn new(target: Target) -> Self {
        let (label, in_program, reference, literals, in_slot_t) = Default::default();
        Self { engine: Isa::engine(target), label, in_program, reference, literals, in_slot_t }
    }

    /// For an instruction of a listing, whose group has these `literals` so far.
    pub(crate) fn in_program(target: Target, literals: Literals, evaluate: Evaluate<'e>) -> Self {
        Self { in_program: Some(evaluate), literals: Some(literals), ..Self::new(target) }
    }

    fn write_source(&self, kind: &Kind, value: u64, out: &mut impl Sink) {
        let (source, select) = (Source::new(self.engine, value), value & SELECT);
        let (table, entry) = select_entry(self.engine, select);
        let (channel, bar) = (source.channel as usize, if source.absolute { "|" } else { "" });
        out.put(if source.negate { "-" } else { "" });
        out.put(bar);
        let is_literal = source.select == Select::Literal && kind.traits & traits::UNUSED == 0;
        if table == table::FILE {
            let file = File { name: entry.name, count: entry.count.into(), ..ALU_GPRS };
            file.write(select - u64::from(entry.value), source.relative, out);
        } else {
            match self.literals.filter(|_| is_literal).and_then(|literals| literals.0[channel]) {
                Some(literal) => {
                    out.put_byte(b'(');
                    literals::write(literal, out);
                    out.put_byte(b')');
                }
                None => out.put(entry.name),
            }
            out.put(if source.relative { "[AR]" } else { "" });
        }
        if !SCALARS.contains(&table) || channel != 0 {
            write_channel(channel, out);
        }
        out.put(bar);
    }

    fn parse_source(&mut self, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let (negate, absolute) = (cursor.eat(b'-'), cursor.eat(b'|'));
        let (select, relative, channel) = self.parse_select(cursor)?;
        cursor.expect(if absolute { "|" } else { "" })?;
        let flags = [(relative, SOURCE_RELATIVE), (negate, NEGATE), (absolute, ABSOLUTE)];
        let flags: u64 = flags.into_iter().map(|(is_set, at)| u64::from(is_set) << at).sum();
        Ok(select | channel << SOURCE_CHANNEL | flags)
    }

    /// The select, whether it is relative, and the channel.
    fn parse_select(&mut self, cursor: &mut Cursor<'_>) -> Parsed<(u64, bool, u64)> {
        let (engine, start) = (self.engine, cursor.position());
        for entry in engine.entries(table::FILE) {
            let file = File { name: entry.name, count: entry.count.into(), ..ALU_GPRS };
            if let Some((index, relative)) = file.parse(cursor)? {
                return Ok((u64::from(entry.value) + index, relative, required_channel(cursor)?));
            }
        }
        if let Some(select) = engine.parse_name(table::VECTOR, cursor, &mut NoHooks)? {
            return Ok((select, cursor.eat_text("[AR]"), required_channel(cursor)?));
        }
        for table in SCALARS {
            if let Some(select) = engine.parse_name(table, cursor, &mut NoHooks)? {
                let relative = cursor.eat_text("[AR]");
                return Ok((select, relative, optional_channel(cursor)?.unwrap_or(0)));
            }
        }
        if cursor.peek().is_ascii_digit() {
            let hint =
                "this number is no inline constant: a literal is in parentheses, as in `(2.0)`";
            return Err(cursor.fault(Reason::Plain(hint)));
        } else if !cursor.eat(b'(') {
            return Err(cursor.fault(Reason::Expected("a source such as R0.x")));
        }
        let value = literals::parse(cursor, &mut |cursor| self.integer(cursor))?;
        cursor.expect(")")?;
        let (relative, channel) = (cursor.eat_text("[AR]"), optional_channel(cursor)?);
        let alone = Reason::Plain("only a group holds a literal's value: write `L.x`");
        let placed =
            self.literals.as_mut().ok_or(alone).and_then(|literals| literals.place(value, channel));
        let channel = placed.map_err(|reason| cursor.fault_since(start, reason))?;
        let is_literal = |&select: &u64| Source::new(engine, select).select == Select::Literal;
        let select = engine.entries(table::VECTOR).map(|entry| entry.value.into()).find(is_literal);
        Ok((select.expect("the table `vector` has the literals"), relative, channel))
    }

    fn write_address(&self, kind: &Kind, value: u64, out: &mut impl Sink) {
        let (stem, number) = self.label.unwrap_or(("@", value as u32 as usize));
        out.put(stem);
        out.put_unsigned(number as u64);
        if self.label.is_none() && clause_context(kind).is_some() {
            out.put_byte(b'[');
            out.put_unsigned((value >> part::COUNT) + 1);
            out.put_byte(b']');
        }
    }

    fn parse_address(&mut self, operand: &Operand, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let (start, label) = (cursor.position(), cursor.peek_word());
        if self.in_program.is_some() && label.first().is_some_and(|first| !first.is_ascii_digit()) {
            self.reference = Some(Span::new(start, start + label.len()));
            cursor.advance(label.len());
            return Ok(0);
        } else if !cursor.eat(b'@') {
            let what =
                if self.in_program.is_some() { "a label" } else { "an address such as `@4`" };
            return Err(cursor.fault(Reason::Expected(what)));
        }
        let address =
            integer(cursor, 0, (operand.room as u32).into(), &mut |cursor| self.integer(cursor))?
                as u64;
        if clause_context(operand.kind).is_none() {
            return Ok(address);
        }
        cursor.expect("[")?;
        let count = integer(cursor, 1, (operand.room >> part::COUNT) as i64 + 1, &mut |cursor| {
            self.integer(cursor)
        })? as u64;
        cursor.expect("]").map(|()| address | (count - 1) << part::COUNT)
    }
}

/// A result that is not written is `__.x`, or `__(R1).x` if the field has a register all the same.
fn write_destination(value: u64, out: &mut impl Sink) {
    let Destination { gpr, channel, relative, write } = Destination::new(value);
    out.put(if write { "" } else { "__" });
    if write || gpr != 0 || relative {
        out.put(if write { "" } else { "(" });
        ALU_GPRS.write(gpr.into(), relative, out);
        out.put(if write { "" } else { ")" });
    }
    write_channel(channel as usize, out);
}

fn parse_destination(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    let register = if !cursor.eat_text("__") {
        ALU_GPRS.expect(cursor)? | 1 << WRITE
    } else if cursor.eat(b'(') {
        let register = ALU_GPRS.expect(cursor)?;
        cursor.expect(")").map(|()| register)?
    } else {
        0
    };
    Ok(register | required_channel(cursor)? << CHANNELS)
}

fn write_register(kind: &Kind, value: u64, out: &mut impl Sink) {
    let Register { gpr, relative, .. } = Register::new(kind, value);
    File::of(kind).write(gpr.into(), relative, out);
    out.put(if kind.size == 0 { "" } else { "." });
    (0..kind.size).for_each(|place| out.put_byte(SELECTS[select_at(kind, value, place) as usize]));
}

fn parse_register(kind: &Kind, cursor: &mut Cursor<'_>) -> Parsed<u64> {
    let mut value = File::of(kind).expect(cursor)?;
    if kind.size == 0 {
        return Ok(value);
    }
    cursor.expect(".")?;
    let (start, rest) = (cursor.position(), cursor.rest());
    let length =
        rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_?".contains(byte)).count();
    let fault = |reason| SyntaxError { span: Span::new(start, start + length), reason };
    if length != kind.size.into() {
        return Err(fault(Reason::Count(kind.size.into(), "channel")));
    }
    for (place, &letter) in (0..).zip(&rest[..length]) {
        let select = select_of(letter).ok_or(fault(Reason::Expected("x, y, z, w, 0, 1 or _")))?;
        value |= match kind.traits & traits::WRITE_MASK {
            0 => select << (CHANNELS + 3 * place),
            _ if select == MASKED => 0,
            _ if select == place.into() => 1 << (CHANNELS + place),
            _ => return Err(fault(Reason::Expected("a write mask such as `xy_w`"))),
        };
    }
    cursor.advance(length);
    Ok(value)
}

fn write_cache(value: u64, out: &mut impl Sink) {
    let CacheLock { bank, first, count, relative } = CacheLock::new(value);
    out.put("[CB");
    out.put_unsigned(bank.into());
    out.put_byte(b':');
    out.put_unsigned(first.into());
    if count != 0 {
        out.put_byte(b'-');
        out.put_unsigned((first + count - 1).into());
    }
    out.put(if relative { "+AL]" } else { "]" });
}

fn parse_cache(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    const BUFFERS: File = File { name: "CB", index: "", count: 16 };
    cursor.expect("[")?;
    let buffer = BUFFERS.parse(cursor)?;
    let (bank, _) = buffer.ok_or(cursor.fault(Reason::Expected("a buffer such as CB0")))?;
    cursor.expect(":")?;
    let (start, line) = (cursor.position(), u64::from(LINE));
    let first = plain_number(cursor)?;
    let last = cursor.eat(b'-').then(|| plain_number(cursor)).transpose()?;
    let count = last.map(|last| last.saturating_add(1).saturating_sub(first));
    let mode = match (count, cursor.eat_text("+AL")) {
        (None, false) => Some(0),
        (Some(count), false) if count == line => Some(1),
        (Some(count), relative) if count == 2 * line => Some(2 + u64::from(relative)),
        _ => None,
    };
    let rule =
        "a lock starts at a multiple of 16 below 4096, and holds 16 or 32 constants; 32 with `+AL`";
    let mode = mode.filter(|_| first.is_multiple_of(line) && first / line < 256);
    let mode = mode.ok_or(cursor.fault_since(start, Reason::Plain(rule)))?;
    cursor.expect("]").map(|()| mode | bank << CACHE_BANK | (first / line) << CACHE_LINE)
}

impl Hooks for Operands<'_> {
    fn write<S: Sink>(
        &mut self,
        operand: &'static Operand,
        value: u64,
        _: &Bits,
        out: &mut S,
    ) -> Checked {
        match operand.kind.shape {
            Shape::Hook(hook::SOURCE) => self.write_source(operand.kind, value, out),
            Shape::Hook(hook::DESTINATION) => write_destination(value, out),
            Shape::Hook(hook::REGISTER) => write_register(operand.kind, value, out),
            Shape::Hook(hook::CACHE) => write_cache(value, out),
            Shape::Hook(hook::ADDRESS) => self.write_address(operand.kind, value, out),
            _ if self.in_slot_t && self.engine.write_name(table::SCALAR_SWIZZLE, value, out) => {}
            _ => _ = self.engine.write_name(table::VECTOR_SWIZZLE, value, out),
        }
        Ok(())
    }

    fn parse(&mut self, operand: &'static Operand, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        match operand.kind.shape {
            Shape::Hook(hook::SOURCE) => self.parse_source(cursor),
            Shape::Hook(hook::DESTINATION) => parse_destination(cursor),
            Shape::Hook(hook::REGISTER) => parse_register(operand.kind, cursor),
            Shape::Hook(hook::CACHE) => parse_cache(cursor),
            Shape::Hook(hook::ADDRESS) => self.parse_address(operand, cursor),
            _ => {
                let tables = [table::VECTOR_SWIZZLE, table::SCALAR_SWIZZLE];
                let name = |table| self.engine.parse_name(table, cursor, &mut NoHooks).transpose();
                let found = tables.into_iter().find_map(name);
                found.unwrap_or_else(|| Err(cursor.fault(Reason::Expected("a bank swizzle"))))
            }
        }
    }

    fn integer(&mut self, cursor: &mut Cursor<'_>) -> Parsed<i64> {
        match &mut self.in_program {
            Some(evaluate) => evaluate(cursor),
            None => expression::evaluate(cursor, false),
        }
    }

    fn ends(&self, cursor: &Cursor<'_>) -> bool {
        self.in_program.is_some() && matches!(cursor.rest(), [b'}', ..] | [b'/', b'*', ..])
    }
}
