//! The small immediates that have a notation of their own, and what the larger ones share.
//!
//! A value prints as names only if those say all of it. A parser that returns an `Option` gives
//! nothing if the text is not in its notation, which leaves it to be read as a number.

use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::engine::{Checked, Engine, Hooks};
use isaforge_core::bits::v1::{Entry, Kind, Operand};
use isaforge_core::text::Sink;

use super::claims::Claimed;
use super::{Evaluated, Symbols, Syntax};
use crate::tables::{part, table};

/// In the tables of hints, what is added to one that is named for the system's scope.
const IN_SYSTEM: u64 = 8;

/// The greatest DPP control that is a `quad_perm`.
const MAX_QUAD_PERM: u64 = 0xff;

/// The greatest number of a microcode version. Flags lie above it.
const MAX_VERSION: u64 = 0xff;

/// The lane that each of four reads, from two bits each.
pub(crate) fn quad_lanes(value: u64) -> [u64; 4] {
    [0, 2, 4, 6].map(|shift| value >> shift & 3)
}

/// Whether the value of an operand that watches the scope has that of the system.
pub(super) fn is_in_system(value: u64) -> bool {
    value >> part::SCOPE == 3
}

/// The parts of the notations.
impl<Y: Symbols> Syntax<Y> {
    /// Reads a name of a table, or else a number. `what` is the sort of name, for the error.
    pub(super) fn name_or_number(
        &mut self,
        table: u8,
        max: u64,
        what: &'static str,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let start = *cursor;
        if let Some(value) = self.name(table, cursor)? {
            return Ok(value);
        }
        // The names are in upper case, so such a word is more likely a wrong one than a symbol.
        let looks_named = start.peek().is_ascii_uppercase();
        self.bounded(max, cursor)
            .map_err(|error| if looks_named { start.fault(Reason::Unknown(what)) } else { error })
    }

    /// Reads `,` and then a number.
    pub(super) fn next_number(
        &mut self,
        min: u64,
        max: u64,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        cursor.expect(",")?;
        self.number_within(min, max, cursor)
    }

    pub(super) fn number_within(
        &mut self,
        min: u64,
        max: u64,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let start = cursor.position();
        let value = self.integer(cursor)? as u64;
        if !(min..=max).contains(&value) {
            return Err(cursor.fault_since(start, Reason::Range(min as i64, max as i64)));
        }
        Ok(value)
    }

    /// The entries of a table of flags that are set in `value`.
    fn flags_in(&self, table: u8, value: u64) -> impl Iterator<Item = &'static Entry> + use<Y> {
        self.engine.entries(table).filter(move |flag| value & u64::from(flag.value) != 0)
    }
}

impl<Y: Symbols> Syntax<Y> {
    pub(super) fn write_gpr_idx<S: Sink>(&self, table: u8, value: u64, out: &mut S) {
        if value & !self.all_fields(table) != 0 {
            return out.put_hex(value, 0);
        }
        out.put("gpr_idx(");
        for (index, indexed) in self.flags_in(table, value).enumerate() {
            out.put(if index == 0 { "" } else { "," });
            out.put(indexed.name);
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
        let (mut value, mut has_more) = (0, cursor.peek() != b')');
        while has_more {
            let indexed = self.name(table, cursor)?;
            value |= indexed.ok_or_else(|| cursor.fault(Reason::Unknown("operand to index")))?;
            has_more = cursor.eat(b',');
        }
        cursor.expect(")")?;
        Ok(Some(value))
    }

    pub(super) fn write_version<S: Sink>(&self, value: u64, out: &mut S) {
        let version = value & !self.all_fields(table::VERSION_FLAG);
        if version > MAX_VERSION {
            return out.put_hex(value, 0);
        }
        if !self.engine.write_name(table::VERSION, version, out) {
            out.put_unsigned(version);
        }
        for flag in self.flags_in(table::VERSION_FLAG, value) {
            out.put_byte(b'|');
            out.put(flag.name);
        }
    }

    /// Reads names and numbers with `|` between them.
    pub(super) fn parse_version(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        let (mut ahead, mut value) = (*cursor, 0);
        loop {
            if let Some(version) = self.name(table::VERSION, &mut ahead)? {
                value |= version;
            } else if let Some(flag) = self.name(table::VERSION_FLAG, &mut ahead)? {
                value |= flag;
            } else if let Ok(Evaluated::Known(number @ 0..=0xffff)) =
                self.evaluate(&mut ahead, true)
            {
                value |= number as u64;
            } else {
                return Ok(None);
            }
            if !ahead.eat(b'|') {
                *cursor = ahead;
                return Ok(Some(value));
            }
        }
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
        if value <= MAX_QUAD_PERM {
            out.put("quad_perm:");
            for (index, lane) in quad_lanes(value).into_iter().enumerate() {
                out.put_numbered(if index == 0 { "[" } else { "," }, lane);
            }
            out.put_byte(b']');
        } else if !self.engine.write_name(table::DPP, value, out) {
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
        let hint = value % IN_SYSTEM;
        if is_in_system(value) && self.engine.write_name(kind.table, hint + IN_SYSTEM, out) {
            return Ok(());
        }
        if !self.engine.write_name(kind.table, hint, out) {
            return Err("the instruction takes no such temporal hint");
        }
        Ok(())
    }

    pub(super) fn parse_policy(
        &mut self,
        operand: &'static Operand,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let (start, table) = (cursor.position(), operand.kind.table);
        let Some(value) = self.name(table, cursor)? else {
            return Err(
                cursor.fault(Reason::Expected("a temporal hint that the instruction takes"))
            );
        };
        // Of two names for one hint, the scope must pick the one that was typed.
        if self.engine.entry_for(table, value | IN_SYSTEM).is_some() {
            let span = Span::new(start, cursor.position());
            self.claim(operand, span, Claimed::Scope { is_system: value >= IN_SYSTEM });
        }
        Ok(value % IN_SYSTEM)
    }
}
