//! The text of the operands that need nothing but their own bits: registers, channels and locks.

use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, SyntaxError};
use isaforge_core::bits::v1::{Entry, Kind};
use isaforge_core::number::{parse_digits, parse_integer};
use isaforge_core::text::Sink;

use super::SELECTS;
use crate::operand::{
    CACHE_BANK, CACHE_LINE, CHANNELS, GPR, LINE, MASKED, RELATIVE, WRITE, select_at,
};
use crate::tables::traits;
use crate::{CacheLock, Destination, Register};

/// How a numbered thing is written: `R5`, `KC0[5]`, or with an index register, `R[5+AR]`.
#[derive(Clone, Copy)]
pub(super) struct File {
    /// It ends in `[` if the number is always in brackets.
    name: &'static str,
    /// The name of its index register; empty if it has none.
    index: &'static str,
    count: u64,
}

const ALU_GPRS: File = File { name: "R", index: "AR", count: GPR + 1 };
const GPRS: File = File { index: "AL", ..ALU_GPRS };
const SEMANTICS: File = File { name: "SEM", index: "", count: 256 };

/// The number of a register or of a constant, as it was read.
#[derive(Clone, Copy)]
pub(super) struct Index {
    pub(super) number: u64,
    /// Whether an index register is added to it.
    pub(super) is_relative: bool,
}

impl File {
    /// The file that an entry of the grammar's table of sources stands for.
    pub(super) fn of_source(entry: &'static Entry) -> Self {
        Self { name: entry.name, count: entry.count.into(), ..ALU_GPRS }
    }

    fn of(kind: &Kind) -> Self {
        if kind.traits & traits::SEMANTIC == 0 { GPRS } else { SEMANTICS }
    }

    pub(super) fn write(self, number: u64, relative: bool, out: &mut impl Sink) {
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

    /// Reads one of the file; nothing if another name stands here.
    pub(super) fn parse(self, cursor: &mut Cursor<'_>) -> Parsed<Option<Index>> {
        let (start, word) = (cursor.position(), cursor.peek_word());
        let Some(digits) = word.strip_prefix(self.name.trim_end_matches('[').as_bytes()) else {
            return Ok(None);
        };
        let index = match parse_digits(digits, 10) {
            Ok(number) if !self.name.ends_with('[') => {
                cursor.advance(word.len());
                Index { number, is_relative: false }
            }
            _ if digits.is_empty() => {
                cursor.advance(word.len());
                self.parse_brackets(cursor)?
            }
            _ => return Ok(None),
        };
        if index.number >= self.count {
            return Err(cursor.fault_since(start, Reason::Range(0, self.count as i64 - 1)));
        }
        Ok(Some(index))
    }

    /// Reads `[5]` or `[5+AR]`.
    fn parse_brackets(self, cursor: &mut Cursor<'_>) -> Parsed<Index> {
        cursor.expect("[")?;
        let number = plain_number(cursor)?;
        let is_relative = !self.index.is_empty() && cursor.eat(b'+');
        if is_relative {
            cursor.expect(self.index)?;
        }
        cursor.expect("]")?;
        Ok(Index { number, is_relative })
    }

    /// The number and the relative bit, as a register's value has them.
    fn expect(self, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let what =
            if self.index.is_empty() { "a semantic such as SEM0" } else { "a register such as R0" };
        let index = self.parse(cursor)?.ok_or(cursor.fault(Reason::Expected(what)))?;
        Ok(index.number | u64::from(index.is_relative) << RELATIVE)
    }
}

/// A number where `+` or `-` is no operator.
fn plain_number(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    let word = cursor.peek_word();
    let number = parse_integer(word).map_err(|_| cursor.fault(Reason::Expected("a number")))?;
    cursor.advance(word.len());
    Ok(number)
}

pub(super) fn write_channel(channel: usize, out: &mut impl Sink) {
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
    if let &[letter] = cursor.peek_word()
        && let Some(channel @ 0..4) = select_of(letter)
    {
        cursor.advance(1);
        return Ok(channel);
    }
    Err(cursor.fault(Reason::Expected("x, y, z or w")))
}

pub(super) fn optional_channel(cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
    cursor.eat(b'.').then(|| parse_channel(cursor)).transpose()
}

pub(super) fn required_channel(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    optional_channel(cursor)?.ok_or(cursor.fault(Reason::Expected("a channel such as `.x`")))
}

/// A result that is not written is `__.x`, or `__(R1).x` if the field has a register all the same.
pub(super) fn write_destination(value: u64, out: &mut impl Sink) {
    let Destination { gpr, channel, relative, write } = Destination::new(value);
    out.put(if write { "" } else { "__" });
    if write || gpr != 0 || relative {
        out.put(if write { "" } else { "(" });
        ALU_GPRS.write(gpr.into(), relative, out);
        out.put(if write { "" } else { ")" });
    }
    write_channel(channel as usize, out);
}

pub(super) fn parse_destination(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    let register = if !cursor.eat_text("__") {
        ALU_GPRS.expect(cursor)? | 1 << WRITE
    } else if cursor.eat(b'(') {
        let register = ALU_GPRS.expect(cursor)?;
        cursor.expect(")")?;
        register
    } else {
        0
    };
    Ok(register | required_channel(cursor)? << CHANNELS)
}

pub(super) fn write_register(kind: &Kind, value: u64, out: &mut impl Sink) {
    let Register { gpr, relative, .. } = Register::new(kind, value);
    File::of(kind).write(gpr.into(), relative, out);
    out.put(if kind.size == 0 { "" } else { "." });
    for place in 0..kind.size {
        out.put_byte(SELECTS[select_at(kind, value, place) as usize]);
    }
}

pub(super) fn parse_register(kind: &Kind, cursor: &mut Cursor<'_>) -> Parsed<u64> {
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

/// A lock is `[CB1:16-47]`, with `+AL` if it moves, and with no end if it locks nothing.
pub(super) fn write_cache(value: u64, out: &mut impl Sink) {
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

pub(super) fn parse_cache(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    const BUFFERS: File = File { name: "CB", index: "", count: 16 };
    cursor.expect("[")?;
    let buffer = BUFFERS.parse(cursor)?;
    let bank = buffer.ok_or(cursor.fault(Reason::Expected("a buffer such as CB0")))?.number;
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
    cursor.expect("]")?;
    Ok(mode | bank << CACHE_BANK | (first / line) << CACHE_LINE)
}
