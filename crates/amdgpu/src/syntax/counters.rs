//! Immediates that are lists of named bit fields: wait counters and ALU delays.
//!
//! The grammar gives each field as a mask, whose bits need not be neighbours.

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

/// `value` with `part` in such a field.
pub(super) fn deposit(value: u64, field: &Entry, part: u64) -> u64 {
    let set: u64 = bits_of(field.value).enumerate().map(|(at, bit)| bit * (part >> at & 1)).sum();
    value & !u64::from(field.value) | set
}

/// The table of the names in a field of `s_delay_alu`. Only the one that skips has three bits.
fn delay_names(field: &Entry) -> u8 {
    if field.value.count_ones() == 3 { table::DELAY_SKIP } else { table::DELAY_DEPENDENCY }
}

struct OpenedField {
    field: &'static Entry,
    /// Whether `_sat` followed the name, which clamps a count that is too large.
    saturates: bool,
}

impl<Y: Symbols> Syntax<Y> {
    /// The bits that the fields of a table have together.
    pub(super) fn all_fields(&self, table: u8) -> u64 {
        self.engine.entries(table).map(|field| u64::from(field.value)).sum()
    }

    pub(super) fn write_counters<S: Sink>(&self, table: u8, value: u64, out: &mut S) {
        let all = self.all_fields(table);
        if value & !all != 0 {
            return out.put_hex(value, 0);
        }
        // A counter at its greatest value asks for nothing, and is shown only if all are.
        let waits = |field: &&Entry| value == all || !value & u64::from(field.value) != 0;
        for (index, field) in self.engine.entries(table).filter(waits).enumerate() {
            out.put(if index == 0 { "" } else { " " });
            out.put(field.name);
            out.put_byte(b'(');
            out.put_unsigned(extract(value, field));
            out.put_byte(b')');
        }
    }

    /// Reads the name of a field and its `(`, if one stands here.
    fn open_field(&self, table: u8, cursor: &mut Cursor<'_>) -> Parsed<Option<OpenedField>> {
        let word = cursor.peek_word();
        let name = word.strip_suffix(b"_sat").unwrap_or(word);
        let Some(field) = self.engine.entries(table).find(|field| field.name.as_bytes() == name)
        else {
            return Ok(None);
        };
        cursor.advance(word.len());
        cursor.expect("(")?;
        Ok(Some(OpenedField { field, saturates: name != word }))
    }

    pub(super) fn parse_counters(
        &mut self,
        table: u8,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<Option<u64>> {
        let mut value = None;
        let mut is_promised = false;
        while let Some(OpenedField { field, saturates }) = self.open_field(table, cursor)? {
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
        let engine = self.engine;
        let given =
            engine.entries(table::DELAY).filter(|field| value & u64::from(field.value) != 0);
        let has_name =
            |field| engine.entry_for(delay_names(field), extract(value, field)).is_some();
        if value == 0 {
            return out.put_byte(b'0');
        }
        if value & !self.all_fields(table::DELAY) != 0 || !given.clone().all(has_name) {
            return out.put_hex(value, 0);
        }
        for (index, field) in given.enumerate() {
            out.put(if index == 0 { "" } else { " | " });
            out.put(field.name);
            out.put_byte(b'(');
            engine.write_name(delay_names(field), extract(value, field), out);
            out.put_byte(b')');
        }
    }

    pub(super) fn parse_delay(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        let Some(mut opened) = self.open_field(table::DELAY, cursor)? else { return Ok(None) };
        let mut value = 0;
        loop {
            let part = self.name(delay_names(opened.field), cursor)?;
            let part = part.ok_or_else(|| cursor.fault(Reason::Unknown("dependency")))?;
            cursor.expect(")")?;
            value = deposit(value, opened.field, part);
            if !cursor.eat(b'|') {
                return Ok(Some(value));
            }
            let next = self.open_field(table::DELAY, cursor)?;
            opened = next.ok_or_else(|| cursor.fault(Reason::Expected("a field of the delay")))?;
        }
    }
}
