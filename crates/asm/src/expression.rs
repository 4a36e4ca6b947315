//! Reading the symbols, labels and calls in an expression.
//!
//! The operators and their precedence come from `isaforge_core`, which the instructions' own
//! operands share.

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::expression::{self, Algebra};
use isaforge_core::number::{Scanned, parse_digits};

use crate::lexical;
use crate::section::Address;
use crate::symbols::{Operation, Symbols};
use crate::value::{Term, TermKind};

pub(crate) struct ExpressionReader<'s> {
    pub(crate) symbols: &'s mut Symbols,
    /// The value of `.`.
    pub(crate) here: Address,
    /// How many symbols and nodes there may be. One expansion can make a single expression that is
    /// long enough to pass it.
    pub(crate) max_records: usize,
}

impl ExpressionReader<'_> {
    /// Reads the specifier that may follow the name of a symbol.
    fn symbol(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Parsed<Term> {
        let symbol = self.symbols.intern(name);
        let term = self.symbols.term(symbol);
        if cursor.peek() != b'@' || self.symbols.specifiers.is_empty() {
            return Ok(term);
        }
        let mut specifiers = self.symbols.specifiers.iter();
        let Some(specifier) = specifiers.position(|known| cursor.eat_text(known.text)) else {
            return Err(cursor.fault(Reason::Expected("the name of a relocation after `@`")));
        };
        Ok(self.symbols.build(Operation::Specified { symbol, term, specifier }))
    }

    /// Reads the arguments of a function, from the opening parenthesis on.
    fn call(&mut self, function: usize, cursor: &mut Cursor<'_>, depth: u32) -> Parsed<Term> {
        let start = cursor.position();
        let arity = self.symbols.functions[function].arity;
        cursor.expect("(")?;
        let mut arguments = vec![expression::read(self, cursor, false, depth + 1)?];
        while cursor.eat(b',') {
            arguments.push(expression::read(self, cursor, false, depth + 1)?);
            match arity {
                // Two at a time, so that no node has many operands to wait on, one after another.
                None => {
                    let pair = std::mem::take(&mut arguments).into();
                    arguments
                        .push(self.symbols.build(Operation::Call { function, arguments: pair }));
                }
                Some(arity) if arguments.len() > arity => break,
                Some(_) => {}
            }
        }
        let Some(arity) = arity else { return cursor.expect(")").map(|()| arguments[0]) };
        if arguments.len() != arity {
            cursor.eat(b')');
            return Err(cursor.fault_since(start, Reason::Count(arity as u32, "argument")));
        }
        cursor.expect(")")?;
        Ok(self.symbols.build(Operation::Call { function, arguments: arguments.into() }))
    }

    /// Reads `1b` or `1f`. Anything else that starts with a digit is left to be read as a number.
    fn numbered_label(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<Term>> {
        let (start, word) = (cursor.position(), lexical::peek_name(cursor));
        let digits = word.strip_suffix(['b', 'f']).unwrap_or_default();
        let Ok(number) = parse_digits(digits.as_bytes(), 10) else { return Ok(None) };
        cursor.advance(word.len());
        let label = if word.ends_with('f') {
            self.symbols.next_numbered(number)
        } else {
            let missing = cursor.fault_since(start, Reason::Plain("no such label comes before"));
            self.symbols.last_numbered(number).ok_or(missing)?
        };
        Ok(Some(Term(TermKind::Symbol(label))))
    }

    fn name_or_call(&mut self, cursor: &mut Cursor<'_>, depth: u32) -> Parsed<Term> {
        let word = lexical::peek_name(cursor);
        if word.is_empty() {
            return Err(cursor.fault(Reason::Expected("a number or a symbol")));
        }
        cursor.advance(word.len());
        if word == "." {
            return Ok(Term(TermKind::Symbol(self.symbols.anonymous_label(self.here))));
        }
        if cursor.peek() == b'('
            && let Some(function) =
                self.symbols.functions.iter().position(|known| known.name == word)
        {
            return self.call(function, cursor, depth);
        }
        self.symbol(word, cursor)
    }
}

/// Reads a character in single quotes.
fn character(cursor: &mut Cursor<'_>) -> Parsed<Term> {
    match lexical::character(&cursor.rest()[1..]) {
        Some(Scanned { value, length })
            if cursor.peek_at(1) != b'\n' && cursor.peek_at(length + 1) == b'\'' =>
        {
            cursor.advance(length + 2);
            Ok(i64::from(value).into())
        }
        _ => Err(cursor.fault(Reason::Expected("one character in quotes"))),
    }
}

impl Algebra for ExpressionReader<'_> {
    type Value = Term;

    fn leaf(&mut self, cursor: &mut Cursor<'_>, depth: u32) -> Parsed<Option<Term>> {
        if self.symbols.record_count() > self.max_records {
            // The assembler notices the same after the statement, and says it better.
            return Err(cursor.fault(Reason::Plain("there are too many symbols")));
        }
        match cursor.peek() {
            b'0'..=b'9' => self.numbered_label(cursor),
            b'\'' => character(cursor).map(Some),
            b'"' => self.symbol(&lexical::name(cursor)?, cursor).map(Some),
            _ => self.name_or_call(cursor, depth).map(Some),
        }
    }

    fn apply(&mut self, operator: &'static str, left: Term, right: Term) -> Option<Term> {
        match (left.0, right.0) {
            (TermKind::Constant(left), TermKind::Constant(right)) => {
                expression::apply(operator, left, right).map(Term::from)
            }
            _ => Some(self.symbols.build(Operation::Binary { operator, left, right })),
        }
    }
}
