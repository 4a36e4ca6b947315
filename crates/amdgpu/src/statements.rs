//! Bare code: instructions and data, with no labels, sections or macros.

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::expression;

use crate::syntax::{NoSymbols, Syntax};
use crate::{Error, ErrorKind, Errors, Instruction, Target, tables};

/// Each directive for data, and the size of its values.
const DATA: [(&str, usize); 4] = [(".byte", 1), (".short", 2), (".long", 4), (".quad", 8)];

/// A line of bare code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Statement {
    /// An instruction.
    Instruction(Instruction),
    /// The bytes of `.byte`, `.short`, `.long` or `.quad`.
    Data(Vec<u8>),
}

/// Reads a text of instructions and data, one to a line, and goes on after an error.
#[derive(Clone, Debug)]
pub struct Statements<'a> {
    syntax: Syntax<NoSymbols>,
    cursor: Cursor<'a>,
}

impl<'a> Statements<'a> {
    /// The statements of `text`.
    pub fn new(target: Target, text: &'a str) -> Self {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { syntax: Syntax::new(target, NoSymbols), cursor: Cursor::new(text, start) }
    }

    /// Also takes the spellings of 2015 that LLVM has since dropped.
    #[must_use]
    pub fn legacy(mut self, legacy: bool) -> Self {
        self.syntax.legacy = legacy;
        self
    }

    /// The bytes of all the statements.
    ///
    /// # Errors
    /// With every line that is wrong.
    pub fn assemble(self) -> Result<Vec<u8>, Errors> {
        let (text, mut code, mut errors) = (self.cursor.text(), Vec::new(), Vec::new());
        for statement in self {
            match statement {
                Ok(Statement::Instruction(instruction)) => {
                    code.extend_from_slice(&instruction.encode())
                }
                Ok(Statement::Data(bytes)) => code.extend(bytes),
                Err(error) => errors.push(error),
            }
        }
        Errors::check_text(text, errors).map(|()| code)
    }

    fn skip_line(&mut self) {
        let rest = self.cursor.rest();
        self.cursor
            .advance(rest.iter().position(|&byte| byte == b'\n').map_or(rest.len(), |at| at + 1));
    }

    fn at_end(&self) -> bool {
        self.cursor.at_end(tables::ISA.dialect.comments)
    }

    fn data(&mut self) -> Parsed<Vec<u8>> {
        let cursor = &mut self.cursor;
        let Some((_, size)) = DATA.into_iter().find(|(name, _)| cursor.eat_text(name)) else {
            let start = cursor.position();
            cursor.advance(1);
            cursor.advance(cursor.peek_word().len());
            return Err(cursor.fault_since(start, Reason::Unknown("directive")));
        };
        let (mut bytes, bits) = (Vec::new(), 8 * size as u32);
        while bytes.is_empty() || cursor.eat(b',') {
            let (start, value) = (cursor.position(), expression::evaluate(cursor, false)?);
            if size < 8 && !(-1 << (bits - 1)..1 << bits).contains(&value) {
                return Err(
                    cursor.fault_since(start, Reason::Range(-1 << (bits - 1), (1 << bits) - 1))
                );
            }
            bytes.extend(&value.to_le_bytes()[..size]);
        }
        if self.at_end() { Ok(bytes) } else { Err(self.cursor.fault(Reason::Missing(","))) }
    }
}

impl Iterator for Statements<'_> {
    type Item = Result<Statement, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.at_end() {
            self.cursor.rest().first()?;
            self.skip_line();
        }
        let statement = if self.cursor.peek() == b'.' {
            let text = self.cursor.text();
            let error = |fault: isaforge_core::bits::cursor::Fault| {
                Error::new(ErrorKind::Directive, fault.diagnostic(text))
            };
            self.data().map(Statement::Data).map_err(error)
        } else {
            self.syntax.parse(&mut self.cursor).map(Statement::Instruction)
        };
        self.skip_line();
        Some(statement)
    }
}

/// Assembles a text of instructions and data, such as [`disassemble_raw`](crate::disassemble_raw)
/// writes.
///
/// # Errors
/// With every line that is wrong.
pub fn assemble_raw(target: Target, text: &str) -> Result<Vec<u8>, Errors> {
    Statements::new(target, text).assemble()
}
