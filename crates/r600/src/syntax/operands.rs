//! The hooks of the grammar, and the operands whose text depends on the program around them: a
//! source may show a literal of its group, and an address may be a label.

use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::engine::{Checked, Engine, Hooks, NoHooks};
use isaforge_core::bits::v1::{Kind, Operand, Shape};
use isaforge_core::bits::{Bits, InstructionSet, expression};
use isaforge_core::text::Sink;

use super::literals::{self, Evaluate, Literals};
use super::registers::{
    File, optional_channel, parse_cache, parse_destination, parse_register, required_channel,
    write_cache, write_channel, write_destination, write_register,
};
use crate::operand::{
    ABSOLUTE, NEGATE, SELECT, SOURCE_CHANNEL, SOURCE_RELATIVE, SelectName, clause_context,
};
use crate::tables::{hook, part, table, traits};
use crate::types::Isa;
use crate::{Select, Source, Target};

/// A label that a listing makes up, such as `alu3`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    stem: &'static str,
    number: usize,
}

impl Label {
    pub(crate) fn new(stem: &'static str, number: usize) -> Self {
        Self { stem, number }
    }

    pub(crate) fn write(self, out: &mut impl Sink) {
        out.put(self.stem);
        out.put_unsigned(self.number as u64);
    }
}

/// What an instruction's text needs to know of the program around it.
pub(crate) struct Operands<'e> {
    engine: Engine,
    /// The label to print for the address.
    pub(crate) label: Option<Label>,
    /// How expressions are read, if the instruction stands in a program. There it may have symbols
    /// and a label, and a `}` may follow.
    in_program: Option<Evaluate<'e>>,
    /// Where the text had a label for the address.
    pub(crate) reference: Option<Span>,
    /// The literals of its group, if it has one.
    pub(crate) literals: Option<Literals>,
    pub(crate) in_slot_t: bool,
}

/// The tables of the sources whose channel means nothing.
const SCALARS: [u8; 2] = [table::INLINE, table::SPECIAL];

impl<'e> Operands<'e> {
    /// For an instruction that stands alone.
    pub(crate) fn new(target: Target) -> Self {
        Self {
            engine: Isa::engine(target),
            label: None,
            in_program: None,
            reference: None,
            literals: None,
            in_slot_t: false,
        }
    }

    /// For an instruction of a listing, whose group has these `literals` so far.
    pub(crate) fn in_program(target: Target, literals: Literals, evaluate: Evaluate<'e>) -> Self {
        Self { in_program: Some(evaluate), literals: Some(literals), ..Self::new(target) }
    }

    fn write_source(&self, kind: &Kind, value: u64, out: &mut impl Sink) {
        let (source, select) = (Source::new(self.engine, value), value & SELECT);
        let SelectName { table, entry } = SelectName::find(self.engine, select);
        let (channel, bar) = (source.channel as usize, if source.absolute { "|" } else { "" });
        out.put(if source.negate { "-" } else { "" });
        out.put(bar);
        let is_literal = source.select == Select::Literal && kind.traits & traits::UNUSED == 0;
        if table == table::FILE {
            File::of_source(entry).write(select - u64::from(entry.value), source.relative, out);
        } else {
            match self.literals.filter(|_| is_literal).and_then(|literals| literals.values[channel])
            {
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
        let value = self.parse_unsigned_source(cursor)?;
        if absolute {
            cursor.expect("|")?;
        }
        Ok(value | u64::from(negate) << NEGATE | u64::from(absolute) << ABSOLUTE)
    }

    fn parse_unsigned_source(&mut self, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let engine = self.engine;
        for entry in engine.entries(table::FILE) {
            if let Some(index) = File::of_source(entry).parse(cursor)? {
                let select = u64::from(entry.value) + index.number;
                return Ok(source_value(select, index.is_relative, required_channel(cursor)?));
            }
        }
        if let Some(select) = engine.parse_name(table::VECTOR, cursor, &mut NoHooks)? {
            return Ok(source_value(select, cursor.eat_text("[AR]"), required_channel(cursor)?));
        }
        for table in SCALARS {
            if let Some(select) = engine.parse_name(table, cursor, &mut NoHooks)? {
                let is_relative = cursor.eat_text("[AR]");
                return Ok(source_value(
                    select,
                    is_relative,
                    optional_channel(cursor)?.unwrap_or(0),
                ));
            }
        }
        match cursor.peek() {
            b'(' => self.parse_literal(cursor),
            b'0'..=b'9' => {
                let hint =
                    "this number is no inline constant: a literal is in parentheses, as in `(2.0)`";
                Err(cursor.fault(Reason::Plain(hint)))
            }
            _ => Err(cursor.fault(Reason::Expected("a source such as R0.x"))),
        }
    }

    /// Reads `(2.0)` or `(2.0).y`, and puts the value among the group's literals.
    fn parse_literal(&mut self, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let (engine, start) = (self.engine, cursor.position());
        cursor.advance(1);
        let value = literals::parse(cursor, &mut |cursor| self.integer(cursor))?;
        cursor.expect(")")?;
        let (is_relative, channel) = (cursor.eat_text("[AR]"), optional_channel(cursor)?);
        let placed = match &mut self.literals {
            Some(literals) => literals.place(value, channel),
            None => Err(Reason::Plain("only a group holds a literal's value: write `L.x`")),
        };
        let channel = placed.map_err(|reason| cursor.fault_since(start, reason))?;
        let is_literal = |&select: &u64| Source::new(engine, select).select == Select::Literal;
        let select = engine.entries(table::VECTOR).map(|entry| entry.value.into()).find(is_literal);
        Ok(source_value(select.expect("the table `vector` has the literals"), is_relative, channel))
    }

    /// Prints the label, or else `@address`, and for a clause `[count]` after it.
    fn write_address(&self, kind: &Kind, value: u64, out: &mut impl Sink) {
        if let Some(label) = self.label {
            return label.write(out);
        }
        out.put_numbered("@", (value as u32).into());
        if clause_context(kind).is_some() {
            out.put_numbered("[", (value >> part::COUNT) + 1);
            out.put_byte(b']');
        }
    }

    fn parse_address(&mut self, operand: &Operand, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let (start, label) = (cursor.position(), cursor.peek_word());
        if self.in_program.is_some() && label.first().is_some_and(|first| !first.is_ascii_digit()) {
            // The address is filled in once the program has been laid out.
            self.reference = Some(Span::new(start, start + label.len()));
            cursor.advance(label.len());
            return Ok(0);
        }
        if !cursor.eat(b'@') {
            let what =
                if self.in_program.is_some() { "a label" } else { "an address such as `@4`" };
            return Err(cursor.fault(Reason::Expected(what)));
        }
        let address = self.bounded(0, (operand.room as u32).into(), cursor)?;
        if clause_context(operand.kind).is_none() {
            return Ok(address);
        }
        cursor.expect("[")?;
        let count = self.bounded(1, (operand.room >> part::COUNT) + 1, cursor)?;
        cursor.expect("]")?;
        Ok(address | (count - 1) << part::COUNT)
    }

    fn bounded(&mut self, min: u64, max: u64, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let evaluate: Evaluate<'_> = &mut |cursor| self.integer(cursor);
        Ok(literals::integer(cursor, min as i64, max as i64, evaluate)? as u64)
    }

    /// The slot t has names of its own for some of the values.
    fn write_bank_swizzle(&self, value: u64, out: &mut impl Sink) {
        if !(self.in_slot_t && self.engine.write_name(table::SCALAR_SWIZZLE, value, out)) {
            self.engine.write_name(table::VECTOR_SWIZZLE, value, out);
        }
    }

    fn parse_bank_swizzle(&self, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        for table in [table::VECTOR_SWIZZLE, table::SCALAR_SWIZZLE] {
            if let Some(value) = self.engine.parse_name(table, cursor, &mut NoHooks)? {
                return Ok(value);
            }
        }
        Err(cursor.fault(Reason::Expected("a bank swizzle")))
    }
}

fn source_value(select: u64, is_relative: bool, channel: u64) -> u64 {
    select | u64::from(is_relative) << SOURCE_RELATIVE | channel << SOURCE_CHANNEL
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
            _ => self.write_bank_swizzle(value, out),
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
            _ => self.parse_bank_swizzle(cursor),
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
