//! Reading the parts of a statement: expressions, constants, lists and labels.

use foldhash::HashMap;
use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::expression;
use isaforge_core::number::parse_digits;

use super::Assembly;
use crate::dialect::Dialect;
use crate::error::{ErrorKind, Result, StatementError};
use crate::expression::ExpressionReader;
use crate::lexical;
use crate::symbols::Symbols;
use crate::value::{SymbolId, Term, Value};

/// An expression in an instruction, with its range in the instruction's text.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub(crate) start: usize,
    pub(crate) end: usize,
    pub(crate) term: Term,
}

/// An operand in a whole text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct OperandId {
    /// How many instructions had been started with its own.
    pub(crate) instruction: usize,
    /// Its offset in the instruction's text.
    pub(crate) start: usize,
}

/// The values that a run found in the end for the operands that it did not know at first.
#[derive(Clone, Debug, Default)]
pub struct Guesses {
    pub(crate) values: HashMap<OperandId, Value>,
}

impl<'a, K: Copy + PartialEq + From<ErrorKind>> Assembly<'a, K> {
    /// Returns the dialect, which tells where a statement ends.
    #[inline]
    pub fn dialect(&self) -> Dialect<'a> {
        self.dialect
    }

    /// Returns the symbols.
    #[inline]
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// Returns the symbols, to define some.
    #[inline]
    pub fn symbols_mut(&mut self) -> &mut Symbols {
        &mut self.symbols
    }

    /// Returns whether the name of a macro comes next.
    #[inline]
    pub fn is_macro(&self, cursor: &Cursor<'_>) -> bool {
        !self.macros.is_empty() && self.macros.contains_key(lexical::peek_name(cursor))
    }

    /// Reads an expression, whose value may come later. With `stop_at_bar`, a `|` outside
    /// parentheses ends it, for operands such as `|x|`.
    ///
    /// # Errors
    /// If no expression comes next.
    #[inline]
    pub fn expression(&mut self, cursor: &mut Cursor<'_>, stop_at_bar: bool) -> Parsed<Term> {
        let here = self.here();
        let max_records = self.spent.max_records;
        let mut reader = ExpressionReader { symbols: &mut self.symbols, here, max_records };
        expression::read(&mut reader, cursor, stop_at_bar, 0)
    }

    /// Reads an expression in an instruction, and returns its value if that is known or
    /// [guessed](Assembly::guesses). The value is a plain number, in [`Value::constant`].
    ///
    /// If it is not, emit the instruction with any value that fits. [`Assembly::run`] has the
    /// machine read the instruction again at the end. This method then returns the value, and
    /// [`Assembly::emit`] replaces the earlier bytes, which must be as many.
    ///
    /// # Errors
    /// If no expression comes next.
    pub fn operand(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<Value>> {
        let start = cursor.position();
        // A variable may have been assigned again since, so a second reading takes the first's term.
        let earlier = self.operands.iter().find(|operand| operand.start == start);
        let term = match earlier.filter(|_| self.is_revisiting) {
            Some(operand) => {
                cursor.advance(operand.end - start);
                operand.term
            }
            None => {
                let term = self.expression(cursor, false)?;
                self.operands.push(Operand { start, end: cursor.position(), term });
                term
            }
        };
        let known = self.symbols.value(term).ok().filter(|value| value.number().is_some());
        let id = OperandId { instruction: self.instruction_count, start };
        Ok(known.or_else(|| self.guesses.values.get(&id).copied()))
    }

    /// Forgets the [operands](Assembly::operand) of the instruction so far. A machine that tries one
    /// form after another calls this before each, since what a refused form took for a symbol may
    /// be a register.
    #[inline]
    pub fn restart_operands(&mut self) {
        if !self.is_revisiting {
            self.operands.clear();
        }
    }

    /// Reads an expression whose value must be known by now.
    ///
    /// # Errors
    /// If no expression comes next, or it is no plain number yet.
    pub fn constant(&mut self, cursor: &mut Cursor<'_>) -> Result<i64, K> {
        let start = cursor.position();
        let term = self.expression(cursor, false)?;
        self.symbols.number(term).map_err(|error| {
            StatementError::new(ErrorKind::Symbol, cursor.since(start), self.symbols.explain(error))
        })
    }

    /// Reads a [constant](Assembly::constant) from `min` to `max`.
    ///
    /// # Errors
    /// If there is no constant, or it is out of that range.
    pub fn bounded(&mut self, cursor: &mut Cursor<'_>, min: i64, max: i64) -> Result<i64, K> {
        let start = cursor.position();
        let value = self.constant(cursor)?;
        if !(min..=max).contains(&value) {
            return Err(cursor.fault_since(start, Reason::Range(min, max)).into());
        }
        Ok(value)
    }

    /// Reads an alignment in bytes. Zero means 1.
    ///
    /// # Errors
    /// Unless it is a power of two up to 2³¹.
    pub fn alignment(&mut self, cursor: &mut Cursor<'_>) -> Result<u64, K> {
        let start = cursor.position();
        let align = self.bounded(cursor, 0, 1 << 31)?.max(1) as u64;
        if !align.is_power_of_two() {
            let reason = Reason::Plain("an alignment is a power of two");
            return Err(cursor.fault_since(start, reason).into());
        }
        Ok(align)
    }

    /// Has `item` read each item of a list with commas, which may be empty.
    ///
    /// # Errors
    /// With the first error of `item`.
    pub fn list<'t>(
        &mut self,
        cursor: &mut Cursor<'t>,
        mut item: impl FnMut(&mut Self, &mut Cursor<'t>) -> Result<(), K>,
    ) -> Result<(), K> {
        let mut has_more = !self.dialect.at_end(cursor);
        while has_more {
            let start = cursor.position();
            item(self, cursor)?;
            self.check_records(start)?;
            has_more = cursor.eat(b',');
        }
        Ok(())
    }

    /// Defines the label `name` here. A name of digits is a numbered label, which may come again.
    ///
    /// # Errors
    /// If the name is already defined.
    pub fn define_label(&mut self, name: &str, span: Span) -> Result<SymbolId, K> {
        let symbol = match parse_digits(name.as_bytes(), 10) {
            Ok(number) => self.symbols.pass_numbered(number),
            Err(_) => self.symbols.intern(name),
        };
        if !self.symbols.define_label(symbol, self.here()) {
            return Err(defined_twice(name, span));
        }
        Ok(symbol)
    }
}

pub(crate) fn defined_twice<K: From<ErrorKind>>(name: &str, span: Span) -> StatementError<K> {
    let message = format!("`{}` is already defined", name.escape_debug());
    StatementError::new(ErrorKind::Symbol, span, message)
}
