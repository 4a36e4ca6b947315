//! `hwreg(register, offset, size)`: a bit field of a hardware register.

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::engine::Engine;
use isaforge_core::bits::v1::Entry;
use isaforge_core::text::Sink;

use super::counters::{deposit, extract};
use super::{Symbols, Syntax};
use crate::tables::table;

/// The size of a whole register, in bits.
const WHOLE: u64 = 32;

#[derive(Clone, Copy)]
pub(crate) struct BitField {
    pub(crate) id: u64,
    pub(crate) offset: u64,
    pub(crate) size: u64,
}

/// Where the operand keeps the id, the offset and the size less one.
fn places(engine: Engine) -> [&'static Entry; 3] {
    let mut entries = engine.entries(table::HWREG_FIELDS);
    [(); 3].map(|()| entries.next().expect("the table has the three parts of a bit field"))
}

impl BitField {
    pub(crate) fn decode(engine: Engine, value: u64) -> Self {
        let [id, offset, size] = places(engine).map(|place| extract(value, place));
        Self { id, offset, size: size + 1 }
    }

    fn encode(self, engine: Engine) -> u64 {
        let [id, offset, size] = places(engine);
        deposit(0, id, self.id) | deposit(0, offset, self.offset) | deposit(0, size, self.size - 1)
    }
}

impl<Y: Symbols> Syntax<Y> {
    pub(super) fn write_hwreg<S: Sink>(&self, names: u8, value: u64, out: &mut S) {
        let BitField { id, offset, size } = BitField::decode(self.engine, value);
        out.put("hwreg(");
        if !self.engine.write_name(names, id, out) {
            out.put_unsigned(id);
        }
        if (offset, size) != (0, WHOLE) {
            out.put_numbered(", ", offset);
            out.put_numbered(", ", size);
        }
        out.put_byte(b')');
    }

    pub(super) fn parse_hwreg(
        &mut self,
        names: u8,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<Option<u64>> {
        let field = if cursor.eat(b'{') {
            self.parse_keyed_hwreg(cursor)?
        } else if cursor.eat_text("hwreg(") {
            self.parse_listed_hwreg(names, cursor)?
        } else {
            return Ok(None);
        };
        Ok(Some(field.encode(self.engine)))
    }

    /// Reads the rest of `hwreg(HW_REG_MODE, 4, 8)`.
    fn parse_listed_hwreg(&mut self, names: u8, cursor: &mut Cursor<'_>) -> Parsed<BitField> {
        let most = BitField::decode(self.engine, u64::MAX);
        let id = self.name_or_number(names, most.id, "hardware register", cursor)?;
        let mut field = BitField { id, offset: 0, size: WHOLE };
        if cursor.peek() == b',' {
            field.offset = self.next_number(0, most.offset, cursor)?;
            field.size = self.next_number(1, most.size, cursor)?;
        }
        cursor.expect(")")?;
        Ok(field)
    }

    /// Reads the rest of `{id: 1, offset: 4, size: 8}`, whose keys come in any order.
    fn parse_keyed_hwreg(&mut self, cursor: &mut Cursor<'_>) -> Parsed<BitField> {
        let most = BitField::decode(self.engine, u64::MAX);
        let (mut id, mut offset, mut size) = (None, None, None);
        loop {
            let (start, key) = (cursor.position(), cursor.peek_word());
            let (given, min, max) = match key {
                b"id" => (&mut id, 0, most.id),
                b"offset" => (&mut offset, 0, most.offset),
                b"size" => (&mut size, 1, most.size),
                _ => return Err(cursor.fault(Reason::Expected("`id`, `offset` or `size`"))),
            };
            cursor.advance(key.len());
            cursor.expect(":")?;
            if given.replace(self.number_within(min, max, cursor)?).is_some() {
                return Err(cursor.fault_since(start, Reason::Plain("the field is given twice")));
            }
            if !cursor.eat(b',') {
                break;
            }
        }
        cursor.expect("}")?;
        Ok(BitField {
            id: id.unwrap_or(0),
            offset: offset.unwrap_or(0),
            size: size.unwrap_or(WHOLE),
        })
    }
}
