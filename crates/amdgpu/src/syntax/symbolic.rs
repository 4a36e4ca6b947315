//! Immediates with a notation of their own, such as `hwreg(...)` and `swizzle(...)`.

use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::engine::{Checked, Engine};
use isaforge_core::bits::v1::{Entry, Kind, Operand};
use isaforge_core::text::{Discard, Sink};

use super::source::Claimed;
use super::{Symbols, Syntax};
use crate::tables::{generation, option, part, table};

/// The modes of `ds_swizzle_b32` that are not masks of the lane's number.
const QUAD_PERM: u64 = 0x8000;
const ROTATE: u64 = 0xc000;
const FFT: u64 = 0xe000;

/// How each character of a mask sets a bit of its AND, OR and XOR fields.
const MASK_BITS: [(u8, u64); 4] = [(b'0', 0), (b'1', 1 << 5), (b'p', 1), (b'i', 1 | 1 << 10)];
const MASK_COLUMN: u64 = 1 | 1 << 5 | 1 << 10;

/// In the tables of hints, what is added to one that is named for the system's scope.
const IN_SYSTEM: u64 = 8;

fn write_numbers<S: Sink>(separator: &str, numbers: impl IntoIterator<Item = u64>, out: &mut S) {
    for number in numbers {
        out.put(separator);
        out.put_unsigned(number);
    }
}

fn quad(value: u64) -> [u64; 4] {
    [0, 2, 4, 6].map(|shift| value >> shift & 3)
}

impl<Y: Symbols> Syntax<Y> {
    /// Reads a name of a table, or else a number.
    fn name_or_number(
        &mut self,
        table: u8,
        max: u64,
        what: &'static str,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let unknown =
            cursor.peek().is_ascii_uppercase().then(|| cursor.fault(Reason::Unknown(what)));
        match self.name(table, cursor)? {
            Some(value) => Ok(value),
            None => self.bounded(max, cursor).map_err(|fault| unknown.unwrap_or(fault)),
        }
    }

    /// Reads `,` and then a number.
    fn next_number(&mut self, min: u64, max: u64, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        cursor.expect(",")?;
        self.number_within(min, max, cursor)
    }

    fn number_within(&mut self, min: u64, max: u64, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let start = cursor.position();
        let value = isaforge_core::bits::engine::Hooks::integer(self, cursor)? as u64;
        let fault = || cursor.fault_since(start, Reason::Range(min as i64, max as i64));
        (min..=max).contains(&value).then_some(value).ok_or_else(fault)
    }

    pub(super) fn write_hwreg<S: Sink>(&self, table: u8, value: u64, out: &mut S) {
        let (id, offset, size) = (value & 63, value >> 6 & 31, (value >> 11) + 1);
        out.put("hwreg(");
        if !self.engine.write_name(table, id, out) {
            out.put_unsigned(id);
        }
        write_numbers(", ", [offset, size].into_iter().filter(|_| (offset, size) != (0, 32)), out);
        out.put_byte(b')');
    }

    pub(super) fn parse_hwreg(
        &mut self,
        table: u8,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<Option<u64>> {
        if cursor.eat(b'{') {
            return self.parse_hwreg_fields(cursor).map(Some);
        }
        if !cursor.eat_text("hwreg(") {
            return Ok(None);
        }
        let id = self.name_or_number(table, 63, "hardware register", cursor)?;
        let (offset, size) = match cursor.peek() {
            b',' => (self.next_number(0, 31, cursor)?, self.next_number(1, 32, cursor)?),
            _ => (0, 32),
        };
        cursor.expect(")").map(|()| Some(id | offset << 6 | (size - 1) << 11))
    }

    /// Reads the rest of `{id: 1, offset: 4, size: 8}`, whose fields come in any order.
    fn parse_hwreg_fields(&mut self, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let (mut id, mut offset, mut size) = (None, None, None);
        loop {
            let (start, name) = (cursor.position(), cursor.peek_word());
            let (field, min, max) = match name {
                b"id" => (&mut id, 0, 63),
                b"offset" => (&mut offset, 0, 31),
                b"size" => (&mut size, 1, 32),
                _ => return Err(cursor.fault(Reason::Expected("`id`, `offset` or `size`"))),
            };
            cursor.advance(name.len());
            cursor.expect(":")?;
            if field.replace(self.number_within(min, max, cursor)?).is_some() {
                return Err(cursor.fault_since(start, Reason::Plain("the field is given twice")));
            }
            if !cursor.eat(b',') {
                break;
            }
        }
        cursor.expect("}")?;
        Ok(id.unwrap_or(0) | offset.unwrap_or(0) << 6 | (size.unwrap_or(32) - 1) << 11)
    }

    /// The mask of a message's number. From gfx11 on, there are no operations and no streams.
    fn message_mask(&self) -> u64 {
        if self.since(generation::GFX11) { 0xff } else { 0xf }
    }

    pub(super) fn write_message<S: Sink>(&self, value: u64, out: &mut S) {
        let mask = self.message_mask();
        let known = if mask == 0xf { 0x37f } else { mask };
        if value & !known != 0 {
            return out.put_unsigned(value);
        }
        out.put("sendmsg(");
        if self.engine.write_name(table::STREAM_MESSAGE, value & 0xff, out) {
            write_numbers(", ", [value >> 8], out);
        } else if !self.engine.write_name(table::MESSAGE, value, out) {
            out.put_unsigned(value & mask);
            write_numbers(", ", [(value & !mask) >> 4 & 7, value >> 8], out);
        }
        out.put_byte(b')');
    }

    pub(super) fn parse_message(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        let start = cursor.position();
        if !cursor.eat_text("sendmsg(") {
            return Ok(None);
        }
        let (engine, mask) = (self.engine, self.message_mask());
        let all = engine.entries(table::MESSAGE).chain(engine.entries(table::STREAM_MESSAGE));
        let find = |place: usize, cursor: &mut Cursor<'_>| {
            let is_here = |entry: &&Entry| {
                entry.name.split(", ").nth(place).is_some_and(|word| cursor.eat_text(word))
            };
            all.clone().find(is_here).map(|entry| u64::from(entry.value))
        };
        let named = find(0, cursor);
        let mut value = match named {
            Some(value) => value & mask,
            None => self.name_or_number(table::MESSAGE, mask, "message", cursor)?,
        };
        // A message that is given as a number may have the fields that its target has dropped.
        let most = |bits: u64| if mask == 0xf || named.is_none() { bits } else { 0 };
        if cursor.eat(b',') {
            value |= match find(1, cursor) {
                Some(operation) => operation & 0x70,
                None => self.bounded(most(7), cursor)? << 4,
            };
            if cursor.peek() == b',' {
                value |= self.next_number(0, most(3), cursor)? << 8;
            }
        }
        cursor.expect(")")?;
        let is_known = engine.write_name(table::STREAM_MESSAGE, value & 0xff, &mut Discard)
            || engine.write_name(table::MESSAGE, value, &mut Discard);
        if named.is_some() && !is_known {
            return Err(cursor.fault_since(
                start,
                Reason::Plain("the message does not take this operation or stream"),
            ));
        }
        Ok(Some(value))
    }

    pub(super) fn write_swizzle<S: Sink>(&self, value: u64, out: &mut S) {
        let (and, or, xor) = (value & 31, value >> 5 & 31, value >> 10);
        let has_more_modes = self.since(generation::GFX9);
        let mut write = |mode: &str, numbers: &[u64]| {
            out.put("swizzle(");
            out.put(mode);
            write_numbers(",", numbers.iter().copied(), out);
            out.put_byte(b')');
        };
        let character = |bit: u64| {
            MASK_BITS
                .iter()
                .find(|&&(_, bits)| bits == value >> bit & MASK_COLUMN)
                .map(|&(letter, _)| letter)
        };
        let mask = [4, 3, 2, 1, 0].map(character);
        match value {
            _ if value & !31 == FFT && has_more_modes => write("FFT", &[and]),
            _ if value & !0x7e0 == ROTATE && has_more_modes => write("ROTATE", &[xor & 1, or]),
            _ if value & !0xff == QUAD_PERM => write("QUAD_PERM", &quad(value)),
            QUAD_PERM.. => out.put_unsigned(value),
            _ if (and, or) == (31, 0) && xor.is_power_of_two() => write("SWAP", &[xor]),
            _ if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() => {
                write("REVERSE", &[xor + 1])
            }
            _ if and < 31 && (32 - and).is_power_of_two() && or < 32 - and && xor == 0 => {
                write("BROADCAST", &[32 - and, or])
            }
            _ if mask.contains(&None) => out.put_unsigned(value),
            _ => {
                out.put("swizzle(BITMASK_PERM,\"");
                mask.into_iter().flatten().for_each(|character| out.put_byte(character));
                out.put("\")");
            }
        }
    }

    fn group_size(&mut self, min: u64, max: u64, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let (start, size) = (cursor.position() + 1, self.next_number(min, max, cursor)?);
        let fault =
            || cursor.fault_since(start, Reason::Plain("the size of a group is a power of two"));
        size.is_power_of_two().then_some(size).ok_or_else(fault)
    }

    pub(super) fn parse_swizzle(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        if !cursor.eat_text("swizzle(") {
            return Ok(None);
        }
        let (mode, unknown) = (cursor.peek_word(), cursor.fault(Reason::Unknown("swizzle")));
        cursor.advance(mode.len());
        let value = match mode {
            b"QUAD_PERM" => (0..4).try_fold(QUAD_PERM, |all, lane| {
                Ok(all | self.next_number(0, 3, cursor)? << (2 * lane))
            })?,
            b"SWAP" => 31 | self.group_size(1, 16, cursor)? << 10,
            b"REVERSE" => 31 | (self.group_size(2, 32, cursor)? - 1) << 10,
            b"BROADCAST" => {
                let size = self.group_size(2, 32, cursor)?;
                (32 - size) | self.next_number(0, size - 1, cursor)? << 5
            }
            b"FFT" if self.since(generation::GFX9) => FFT | self.next_number(0, 31, cursor)?,
            b"ROTATE" if self.since(generation::GFX9) => {
                ROTATE
                    | self.next_number(0, 1, cursor)? << 10
                    | self.next_number(0, 31, cursor)? << 5
            }
            b"BITMASK_PERM" => {
                cursor.expect(",\"")?;
                let (mask, wrong) = (
                    cursor.peek_word(),
                    cursor.fault(Reason::Expected("five of `0`, `1`, `p` and `i`")),
                );
                let add = |all: u64, character: &u8| {
                    let (_, bits) = MASK_BITS.iter().find(|(letter, _)| letter == character)?;
                    Some(all << 1 | bits)
                };
                let value = Some(mask)
                    .filter(|text| text.len() == 5)
                    .and_then(|text| text.iter().try_fold(0, add))
                    .ok_or(wrong)?;
                cursor.advance(mask.len());
                cursor.expect("\"").map(|()| value)?
            }
            _ => return Err(unknown),
        };
        cursor.expect(")").map(|()| Some(value))
    }

    pub(super) fn write_gpr_idx<S: Sink>(&self, table: u8, value: u64, out: &mut S) {
        if value > 15 {
            return out.put_hex(value, 0);
        }
        out.put("gpr_idx(");
        for (index, mode) in self
            .engine
            .entries(table)
            .filter(|entry| value & u64::from(entry.value) != 0)
            .enumerate()
        {
            out.put(if index == 0 { "" } else { "," });
            out.put(mode.name);
        }
        out.put_byte(b')');
    }

    pub(super) fn parse_gpr_idx(
        &mut self,
        table: u8,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<Option<u64>> {
        if !cursor.eat_text("gpr_idx(") {
            return Ok(None);
        }
        let mut value = 0;
        while if value == 0 { cursor.peek() != b')' } else { cursor.eat(b',') } {
            value |= self
                .name(table, cursor)?
                .ok_or_else(|| cursor.fault(Reason::Unknown("operand to index")))?;
        }
        cursor.expect(")").map(|()| Some(value))
    }

    pub(super) fn write_version<S: Sink>(&self, value: u64, out: &mut S) {
        let flags = self
            .engine
            .entries(table::VERSION_FLAG)
            .filter(|flag| value & u64::from(flag.value) != 0);
        let code = flags.clone().fold(value, |code, flag| code & !u64::from(flag.value));
        if code > 0xff {
            return out.put_hex(value, 0);
        }
        if !self.engine.write_name(table::VERSION, code, out) {
            out.put_unsigned(code);
        }
        for flag in flags {
            out.put_byte(b'|');
            out.put(flag.name);
        }
    }

    pub(super) fn parse_version(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        let (mut ahead, mut value) = (*cursor, None);
        while value.is_none() || ahead.eat(b'|') {
            let named = self.name(table::VERSION, &mut ahead)?.map_or_else(
                || self.name(table::VERSION_FLAG, &mut ahead),
                |value| Ok(Some(value)),
            )?;
            let number = || match self.evaluate(&mut ahead, true) {
                Ok(super::Evaluated::Known(number @ 0..=0xffff)) => Some(number as u64),
                _ => None,
            };
            let Some(part) = named.or_else(number) else { return Ok(None) };
            value = Some(value.unwrap_or_default() | part);
        }
        *cursor = ahead;
        Ok(value)
    }

    pub(super) fn write_format<S: Sink>(&self, value: u64, out: &mut S) {
        let (engine, mark) = (self.engine, out.mark());
        out.put_byte(b'[');
        if !self.since(generation::GFX10) {
            let (data, number) = (value & 15, value >> 4);
            let has_data =
                (data != 1 || number == 0) && engine.write_name(table::DATA_FORMAT, data, out);
            if number != 0 {
                out.put(if has_data { "," } else { "" });
                engine.write_name(table::NUMBER_FORMAT, number, out);
            }
        } else if !engine.write_name(table::UNIFIED_FORMAT, value, out) {
            out.rewind(mark);
            return out.put_unsigned(value);
        }
        out.put_byte(b']');
    }

    pub(super) fn parse_format(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        let start = cursor.position();
        if !cursor.eat(b'[') {
            return Ok(None);
        }
        if self.since(generation::GFX10)
            && let Some(value) = self.name(table::UNIFIED_FORMAT, cursor)?
        {
            return cursor.expect("]").map(|()| Some(value));
        }
        let (mut data, mut number) = (None, None);
        while (data, number) == (None, None) || cursor.eat(b',') {
            let unknown = cursor.fault(Reason::Unknown("format"));
            match (self.name(table::DATA_FORMAT, cursor)?, data, number) {
                (Some(value), None, _) => data = Some(value),
                (None, _, None) => {
                    number = Some(self.name(table::NUMBER_FORMAT, cursor)?.ok_or(unknown)?)
                }
                _ => return Err(unknown),
            }
        }
        cursor.expect("]")?;
        let (data, number) = (data.unwrap_or(1), number.unwrap_or_default());
        if !self.since(generation::GFX10) {
            return Ok(Some(data | number << 4));
        }
        // A unified format is named after its two parts.
        let name = |table, value| {
            self.engine
                .entries(table)
                .find(|entry| entry.covers(value))?
                .name
                .split_once("FORMAT")
                .map(|(_, part)| part)
        };
        let parts = name(table::DATA_FORMAT, data).zip(name(table::NUMBER_FORMAT, number));
        let is_it = |entry: &&Entry| {
            parts.is_some_and(|(data, number)| {
                let name = entry.name.strip_suffix(number).filter(|_| entry.value != 0);
                let name = name.or((entry.value == 0 && number == "_UNORM").then_some(entry.name));
                name.and_then(|name| name.strip_suffix(data)) == Some("BUF_FMT")
            })
        };
        let unified = self
            .engine
            .entries(table::UNIFIED_FORMAT)
            .find(is_it)
            .map(|entry| Some(entry.value.into()));
        unified.ok_or_else(|| {
            cursor.fault_since(start, Reason::Plain("the target has no such format"))
        })
    }

    /// The manuals do not say whether the hardware would skip the word that such a code announces.
    pub(super) fn write_unused_source<S: Sink>(&self, code: u64, out: &mut S) -> Checked {
        if self.engine.entry_for(table::ANNOUNCING, code).is_some() {
            return Err("a source that is not used announces a further word");
        }
        out.put_hex(code, 0);
        Ok(())
    }

    pub(super) fn write_dpp<S: Sink>(&self, value: u64, out: &mut S) -> Checked {
        let is_wide = self.has(option::BROADCAST_ONLY);
        if value <= 0xff && !is_wide {
            let [first, rest @ ..] = quad(value);
            write_numbers("quad_perm:[", [first], out);
            write_numbers(",", rest, out);
            out.put_byte(b']');
        } else if !self.engine.write_name(
            if is_wide { table::DPP_BROADCAST } else { table::DPP },
            value,
            out,
        ) {
            return Err("the instruction takes no such DPP control on this target");
        }
        Ok(())
    }

    pub(super) fn parse_dpp(&mut self, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        if cursor.eat_text("quad_perm:") {
            return Engine::parse_list(2, 4, false, cursor, self);
        }
        self.name(table::DPP, cursor)?
            .ok_or_else(|| cursor.fault(Reason::Expected("a DPP control")))
    }

    pub(super) fn write_policy<S: Sink>(&self, kind: &Kind, value: u64, out: &mut S) -> Checked {
        let (hint, in_system) = (value & 7, value >> part::SCOPE == 3);
        let is_named = (in_system && self.engine.write_name(kind.table, hint + IN_SYSTEM, out))
            || self.engine.write_name(kind.table, hint, out);
        is_named.then_some(()).ok_or("the instruction takes no such temporal hint")
    }

    pub(super) fn parse_policy(
        &mut self,
        operand: &'static Operand,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let (start, table) = (cursor.position(), operand.kind.table);
        let value = self.name(table, cursor)?;
        let value = value.ok_or_else(|| {
            cursor.fault(Reason::Expected("a temporal hint that the instruction takes"))
        })?;
        if self.engine.write_name(table, value | IN_SYSTEM, &mut Discard) {
            self.claim(
                operand,
                Span::new(start, cursor.position()),
                Claimed::Scope(value >= IN_SYSTEM),
            );
        }
        Ok(value % IN_SYSTEM)
    }
}
