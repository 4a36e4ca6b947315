//! `format:[...]`: the format of a typed buffer.
//!
//! Before gfx10 it is a data format and a number format, each in bits of its own. Later targets
//! number the pairs that they have, and still take the two names in place of a pair's.

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::text::Sink;

use super::{Symbols, Syntax};
use crate::tables::{generation, table};

/// How many bits the data format has. The number format lies above them.
const DATA_BITS: u32 = 4;
/// What the two parts are if the text leaves them out.
const DEFAULT_DATA: u64 = 1;
const DEFAULT_NUMBER: u64 = 0;

impl<Y: Symbols> Syntax<Y> {
    pub(super) fn write_format<S: Sink>(&self, value: u64, out: &mut S) {
        let (engine, is_unified) = (self.engine, self.since(generation::GFX10));
        if is_unified && engine.entry_for(table::UNIFIED_FORMAT, value).is_none() {
            return out.put_unsigned(value);
        }
        out.put_byte(b'[');
        if is_unified {
            engine.write_name(table::UNIFIED_FORMAT, value, out);
        } else {
            let (data, number) = (value & ((1 << DATA_BITS) - 1), value >> DATA_BITS);
            let shows_data = data != DEFAULT_DATA || number == DEFAULT_NUMBER;
            let has_data = shows_data && engine.write_name(table::DATA_FORMAT, data, out);
            if number != DEFAULT_NUMBER {
                out.put(if has_data { "," } else { "" });
                engine.write_name(table::NUMBER_FORMAT, number, out);
            }
        }
        out.put_byte(b']');
    }

    pub(super) fn parse_format(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        let (start, is_unified) = (cursor.position(), self.since(generation::GFX10));
        if !cursor.eat(b'[') {
            return Ok(None);
        }
        if is_unified && let Some(value) = self.name(table::UNIFIED_FORMAT, cursor)? {
            cursor.expect("]")?;
            return Ok(Some(value));
        }
        let (mut data, mut number) = (None, None);
        loop {
            let unknown = cursor.fault(Reason::Unknown("format"));
            match self.name(table::DATA_FORMAT, cursor)? {
                Some(value) if data.is_none() => data = Some(value),
                None if number.is_none() => {
                    number = Some(self.name(table::NUMBER_FORMAT, cursor)?.ok_or(unknown)?);
                }
                _ => return Err(unknown),
            }
            if !cursor.eat(b',') {
                break;
            }
        }
        cursor.expect("]")?;
        let (data, number) = (data.unwrap_or(DEFAULT_DATA), number.unwrap_or(DEFAULT_NUMBER));
        if !is_unified {
            return Ok(Some(data | number << DATA_BITS));
        }
        match self.unified_format(data, number) {
            None => Err(cursor.fault_since(start, Reason::Plain("the target has no such format"))),
            found => Ok(found),
        }
    }

    /// Finds a pair by its name: `BUF_DATA_FORMAT_32` and `BUF_NUM_FORMAT_UINT` make `BUF_FMT_32_UINT`.
    fn unified_format(&self, data: u64, number: u64) -> Option<u64> {
        let ending = |table, value| {
            let (_, ending) = self.engine.entry_for(table, value)?.name.split_once("FORMAT")?;
            Some(ending)
        };
        let (data_ending, number_ending) =
            (ending(table::DATA_FORMAT, data)?, ending(table::NUMBER_FORMAT, number)?);
        let found = self.engine.entries(table::UNIFIED_FORMAT).find(|pair| {
            let rest =
                pair.name.strip_prefix("BUF_FMT").and_then(|name| name.strip_prefix(data_ending));
            // The invalid format, zero, has no number format in its name.
            match pair.value {
                0 => rest == Some("") && number == DEFAULT_NUMBER,
                _ => rest == Some(number_ending),
            }
        })?;
        Some(found.value.into())
    }
}
