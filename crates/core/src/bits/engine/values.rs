//! Reading the value of one operand, by the shape of its kind.

use super::{Engine, Hooks, float};
use crate::bits::cursor::{Cursor, Parsed, Reason, is_word_byte};
use crate::bits::v1::{Entry, Number, Operand, RangePart, Shape};
use crate::number::parse_digits;

impl Engine {
    /// Steps over text of the grammar. Unless `ends_word`, a letter or a digit may follow it.
    #[inline]
    pub(super) fn eat(&self, text: &str, ends_word: bool, cursor: &mut Cursor<'_>) -> bool {
        if self.extras.any_case {
            cursor.eat_like(text, ends_word, |typed, wanted| typed.eq_ignore_ascii_case(&wanted))
        } else {
            cursor.eat_like(text, ends_word, |typed, wanted| typed == wanted)
        }
    }

    /// Steps over an operand's keyword. The digits of a number may follow it at once, as in `lsl3`.
    #[inline]
    pub(super) fn eat_keyword(&self, operand: &Operand, cursor: &mut Cursor<'_>) -> bool {
        let (keyword, mut ahead) = (operand.kind.keyword, *cursor);
        if !self.eat(keyword, false, &mut ahead) {
            return false;
        }
        let last = ahead.text().as_bytes()[..ahead.position()].last();
        let is_glued = last.is_some_and(|&last| is_word_byte(last)) && is_word_byte(ahead.peek());
        if is_glued && (operand.kind.shape == Shape::Flag || !ahead.peek().is_ascii_digit()) {
            return false;
        }
        *cursor = ahead;
        true
    }

    #[inline(always)]
    pub(super) fn parse_keyword_and_value<H: Hooks>(
        &self,
        operand: &'static Operand,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<u64> {
        let keyword = operand.kind.keyword;
        if keyword.is_empty() {
            if operand.room != 0 && cursor.at_end(self.isa.dialect.comments) {
                return Err(cursor.fault(Reason::Plain("too few operands")));
            }
        } else if !self.eat_keyword(operand, cursor) {
            return Err(cursor.fault(Reason::Missing(keyword)));
        }
        self.parse_value(operand, cursor, hooks)
    }

    /// Reads what follows an operand's keyword.
    #[inline]
    pub(super) fn parse_value<H: Hooks>(
        &self,
        operand: &'static Operand,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<u64> {
        let (kind, start) = (operand.kind, cursor.position());
        match &kind.shape {
            Shape::Hook(_) => hooks.parse(operand, cursor),
            Shape::Flag => Ok(operand.room),
            Shape::Number(number) => {
                let value = hooks.number(operand, number, cursor)?;
                number.encode(value).map_err(|reason| cursor.fault_since(start, reason))
            }
            &Shape::Names { numbers } => match self.parse_name(kind.table, cursor, hooks)? {
                Some(value) => Ok(value),
                None if numbers => Self::parse_bounded(operand.room, cursor, hooks),
                None => Err(cursor.fault(Reason::NotInTable(kind.table))),
            },
            &Shape::List { bits, count, partial } => {
                Self::parse_list(bits, count, partial, cursor, hooks)
            }
            &Shape::Float(format) => float::parse(format, cursor),
            Shape::Range => self.parse_range(operand, cursor),
        }
    }

    /// Reads an integer from 0 to `max`.
    #[inline]
    pub fn parse_bounded<H: Hooks>(
        max: u64,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<u64> {
        let start = cursor.position();
        let value = hooks.integer(cursor)? as u64;
        if value > max {
            return Err(cursor.fault_since(start, Reason::Range(0, max as i64)));
        }
        Ok(value)
    }

    /// Reads `[a,b,c]` into fields of `bits` each, from the lowest up.
    pub fn parse_list<H: Hooks>(
        bits: u8,
        count: u8,
        partial: bool,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<u64> {
        let (start, mut value, mut length) = (cursor.position(), 0, 0_u32);
        cursor.expect("[")?;
        while length == 0 || cursor.eat(b',') {
            let item = Self::parse_bounded((1 << bits) - 1, cursor, hooks)?;
            value |= item.checked_shl(length.saturating_mul(bits.into())).unwrap_or(u64::MAX);
            length += 1;
        }
        cursor.expect("]")?;
        // A longer list is harmless as long as its further items are zero.
        let fits = value.checked_shr((count * bits).into()).unwrap_or(0) == 0;
        if length == count.into() || (partial && fits) {
            return Ok(value);
        }
        Err(cursor.fault_since(start, Reason::Count(count.into(), "item")))
    }

    /// Reads a name of a table. If none stands here, the cursor stays.
    pub fn parse_name<H: Hooks>(
        &self,
        table: u8,
        cursor: &mut Cursor<'_>,
        hooks: &mut H,
    ) -> Parsed<Option<u64>> {
        let (start, next) = (cursor.position(), cursor.peek());
        let mut after_wrong_number = None;
        for entry in self.entries(table) {
            if entry.name.bytes().next().is_some_and(|first| !first.eq_ignore_ascii_case(&next)) {
                continue;
            }
            let mut ahead = *cursor;
            let value = if entry.count == 0 {
                if !self.eat(entry.name, true, &mut ahead) {
                    continue;
                }
                Some(entry.value.into())
            } else if entry.name.ends_with([':', '=']) {
                if !self.eat(entry.name, true, &mut ahead) {
                    continue;
                }
                entry.value_of(hooks.integer(&mut ahead).inspect_err(|_| *cursor = ahead)? as u64)
            } else {
                let Some(number) = self.parse_numbered(entry, &mut ahead) else { continue };
                entry.value_of(number)
            };
            if value.is_some() {
                *cursor = ahead;
                return Ok(value);
            }
            // A later run of the same name may still have the number.
            after_wrong_number = Some(ahead);
        }
        let Some(ahead) = after_wrong_number else { return Ok(None) };
        *cursor = ahead;
        Err(cursor.fault_since(start, Reason::NotInTable(table)))
    }

    /// Reads a run's name with digits right after it, and gives their number.
    fn parse_numbered(&self, run: &Entry, cursor: &mut Cursor<'_>) -> Option<u64> {
        let (typed, after) = cursor.rest().split_at_checked(run.name.len())?;
        let is_same = if self.extras.any_case {
            typed.eq_ignore_ascii_case(run.name.as_bytes())
        } else {
            typed == run.name.as_bytes()
        };
        if !is_same {
            return None;
        }
        let length = after.iter().take_while(|&&byte| is_word_byte(byte)).count();
        let number = parse_digits(&after[..length], 10).ok()?;
        cursor.advance(typed.len() + length);
        Some(number)
    }

    fn parse_range(&self, operand: &Operand, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let (start, count) = (cursor.position(), u64::from(operand.notation.registers));
        let mut first = None;
        for part in operand.notation.range {
            let offset = match *part {
                RangePart::Text(text) if self.eat(text, false, cursor) => continue,
                RangePart::Text(text) => return Err(cursor.fault(Reason::Missing(text))),
                RangePart::First => 0,
                RangePart::Last => count - 1,
            };
            let length = cursor.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
            let number = parse_digits(&cursor.rest()[..length], 10)
                .map_err(|_| cursor.fault(Reason::Expected("the number of a register")))?;
            cursor.advance(length);
            let implied = number.wrapping_sub(offset);
            if *first.get_or_insert(implied) != implied {
                return Err(cursor.fault_since(start, Reason::Count(count as u32, "register")));
            }
        }
        let table = operand.kind.table;
        let value = first.and_then(|first| self.entries(table).find_map(|run| run.value_of(first)));
        value.ok_or_else(|| cursor.fault_since(start, Reason::NotInTable(table)))
    }
}

impl Number {
    /// Whether the field value `raw` stands for a number within the bounds.
    #[inline]
    pub(super) fn allows(&self, raw: u64) -> bool {
        (self.min..=self.max).contains(&self.decode(raw))
    }

    /// The field value for `number`.
    #[inline]
    pub fn encode(&self, number: i64) -> Result<u64, Reason> {
        let mask = u64::MAX >> (64 - self.width);
        let (min, max) = if self.wraps {
            (-1 << (self.width - 1), mask.min(i64::MAX as u64) as i64)
        } else {
            (self.min, self.max)
        };
        if number < min || number > max {
            return Err(Reason::Range(min, max));
        }
        let (scaled, scale) = (number.wrapping_sub(self.bias.into()), i64::from(self.scale));
        match scale {
            // The usual case is spared a division.
            1 => Ok(scaled as u64 & mask),
            _ if scaled % scale == 0 => Ok((scaled / scale) as u64 & mask),
            _ => Err(Reason::MultipleOf(self.scale)),
        }
    }
}
