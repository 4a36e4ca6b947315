//! `sendmsg(message, operation, stream)`.
//!
//! The grammar's tables name a message together with its operation, as in `MSG_GS, GS_OP_CUT`, so
//! they also say which of the two go together.

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::text::Sink;

use super::{Symbols, Syntax};
use crate::tables::{generation, table};

const OPERATION_SHIFT: u32 = 4;
const MAX_OPERATION: u64 = 7;
const STREAM_SHIFT: u32 = 8;
const MAX_STREAM: u64 = 3;
/// The bits of a message with its operation.
const NAMED_BITS: u64 = (1 << STREAM_SHIFT) - 1;

impl<Y: Symbols> Syntax<Y> {
    /// From gfx11 on, a message has no operation and no stream, and its number takes a whole byte.
    fn has_operations(&self) -> bool {
        !self.since(generation::GFX11)
    }

    fn max_message(&self) -> u64 {
        if self.has_operations() { (1 << OPERATION_SHIFT) - 1 } else { NAMED_BITS }
    }

    pub(super) fn write_message<S: Sink>(&self, value: u64, out: &mut S) {
        let mut known = self.max_message();
        if self.has_operations() {
            known |= MAX_OPERATION << OPERATION_SHIFT | MAX_STREAM << STREAM_SHIFT;
        }
        if value & !known != 0 {
            return out.put_unsigned(value);
        }
        out.put("sendmsg(");
        if self.engine.write_name(table::STREAM_MESSAGE, value & NAMED_BITS, out) {
            out.put_numbered(", ", value >> STREAM_SHIFT);
        } else if !self.engine.write_name(table::MESSAGE, value, out) {
            let message = value & self.max_message();
            out.put_unsigned(message);
            out.put_numbered(", ", (value - message) >> OPERATION_SHIFT & MAX_OPERATION);
            out.put_numbered(", ", value >> STREAM_SHIFT);
        }
        out.put_byte(b')');
    }

    pub(super) fn parse_message(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        let start = cursor.position();
        if !cursor.eat_text("sendmsg(") {
            return Ok(None);
        }
        let named = self.parse_word_of_message(0, cursor);
        let mut value = match named {
            Some(value) => value & self.max_message(),
            None => self.name_or_number(table::MESSAGE, self.max_message(), "message", cursor)?,
        };
        // A message that is given as a number may have the fields that its target has dropped.
        let has_fields = self.has_operations() || named.is_none();
        let (max_operation, max_stream) =
            if has_fields { (MAX_OPERATION, MAX_STREAM) } else { (0, 0) };
        if cursor.eat(b',') {
            value |= match self.parse_word_of_message(1, cursor) {
                Some(with_message) => with_message & MAX_OPERATION << OPERATION_SHIFT,
                None => self.bounded(max_operation, cursor)? << OPERATION_SHIFT,
            };
            if cursor.peek() == b',' {
                value |= self.next_number(0, max_stream, cursor)? << STREAM_SHIFT;
            }
        }
        cursor.expect(")")?;
        let is_known = self.engine.entry_for(table::STREAM_MESSAGE, value & NAMED_BITS).is_some()
            || self.engine.entry_for(table::MESSAGE, value).is_some();
        if named.is_some() && !is_known {
            let reason = Reason::Plain("the message does not take this operation or stream");
            return Err(cursor.fault_since(start, reason));
        }
        Ok(Some(value))
    }

    /// Reads a word that some name of the tables has at `place`, and returns the value of that name.
    fn parse_word_of_message(&self, place: usize, cursor: &mut Cursor<'_>) -> Option<u64> {
        let engine = self.engine;
        let mut all = engine.entries(table::MESSAGE).chain(engine.entries(table::STREAM_MESSAGE));
        let found = all.find(|entry| {
            entry.name.split(", ").nth(place).is_some_and(|word| cursor.eat_text(word))
        })?;
        Some(found.value.into())
    }
}
