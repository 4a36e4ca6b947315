//! Immediates that are lists of named bit fields: wait counters and ALU delays.
//!
//! Here and in `symbolic`, a value prints as names only if those say all of it, and a parser
//! gives nothing if the text is not in its notation.

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::v1::Entry;
use isaforge_core::text::Sink;

use super::{Symbols, Syntax};
use crate::tables::table;

/// The bits of `mask`, from the lowest up.
fn bits_of(mask: u32) -> impl Iterator<Item = u64> {
    let rest = std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
    rest.take_while(|&rest| rest != 0).map(|rest| u64::from(rest & rest.wrapping_neg()))
}

/// The value of a field whose bits are the entry's value.
pub(crate) fn extract(value: u64, field: &Entry) -> u64 {
    bits_of(field.value).enumerate().map(|(at, bit)| u64::from(value & bit != 0) << at).sum()
}

fn deposit(value: u64, field: &Entry, part: u64) -> u64 {
    let set: u64 = bits_of(field.value).enumerate().map(|(at, bit)| bit * (part >> at & 1)).sum();
    value & !u64::from(field.value) | set
}

fn delay_names(field: &Entry) -> u8 {
    if field.value.count_ones() == 3 { table::DELAY_SKIP } else { table::DELAY_DEPENDENCY }
}

impl<Y: Symbols> Syntax<Y> {
    fn all_fields(&self, table: u8) -> u64 {
        self.engine.entries(table).map(|field| u64::from(field.value)).sum()
    }

    pub(super) fn write_counters<S: Sink>(&self, table: u8, value: u64, out: &mut S) {
        let all = self.all_fields(table);
        if value & !all != 0 {
            return out.put_hex(value, 0);
        }
        let waits = |field: &&Entry| value == all || !value & u64::from(field.value) != 0;
        for (index, field) in self.engine.entries(table).filter(waits).enumerate() {
            out.put(if index == 0 { "" } else { " " });
            out.put(field.name);
            out.put_byte(b'(');
            out.put_unsigned(extract(value, field));
            out.put_byte(b')');
        }
    }

    /// Reads the name of a field and its `(`. With `_sat` after the name, a count is clamped.
    fn field(&self, table: u8, cursor: &mut Cursor<'_>) -> Parsed<Option<(&'static Entry, bool)>> {
        let word = cursor.peek_word();
        let name = word.strip_suffix(b"_sat").unwrap_or(word);
        let Some(field) = self.engine.entries(table).find(|field| field.name.as_bytes() == name)
        else {
            return Ok(None);
        };
        cursor.advance(word.len());
        cursor.expect("(").map(|()| Some((field, name != word)))
    }

    pub(super) fn parse_counters(
        &mut self,
        table: u8,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<Option<u64>> {
        let mut value = None;
        let mut is_promised = false;
        while let Some((field, saturates)) = self.field(table, cursor)? {
            let max = extract(u64::MAX, field);
            let count = self.bounded(if saturates { u32::MAX.into() } else { max }, cursor)?;
            cursor.expect(")")?;
            value = Some(deposit(
                value.unwrap_or_else(|| self.all_fields(table)),
                field,
                count.min(max),
            ));
            is_promised = cursor.eat(b'&') || cursor.eat(b',');
        }
        if is_promised { Err(cursor.fault(Reason::Expected("a counter"))) } else { Ok(value) }
    }

    pub(super) fn write_delay<S: Sink>(&self, value: u64, out: &mut S) {
        let (engine, mark) = (self.engine, out.mark());
        let mut given = engine
            .entries(table::DELAY)
            .filter(|field| value & u64::from(field.value) != 0)
            .enumerate();
        let write = |(index, field): (usize, &Entry)| {
            out.put(if index == 0 { "" } else { " | " });
            out.put(field.name);
            out.put_byte(b'(');
            let is_named = engine.write_name(delay_names(field), extract(value, field), out);
            out.put_byte(b')');
            is_named
        };
        if value == 0 {
            out.put_byte(b'0');
        } else if value & !self.all_fields(table::DELAY) != 0 || !given.all(write) {
            out.rewind(mark);
            out.put_hex(value, 0);
        }
    }

    pub(super) fn parse_delay(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        let mut value = None;
        while value.is_none() || cursor.eat(b'|') {
            let Some((field, _)) = self.field(table::DELAY, cursor)? else {
                return value.map_or(Ok(None), |_| {
                    Err(cursor.fault(Reason::Expected("a field of the delay")))
                });
            };
            let part = self.name(delay_names(field), cursor)?;
            let part = part.ok_or_else(|| cursor.fault(Reason::Unknown("dependency")))?;
            cursor.expect(")")?;
            value = Some(deposit(value.unwrap_or_default(), field, part));
        }
        Ok(value)
    }
}
