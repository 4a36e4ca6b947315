//! From text to a tree.
//!
//! [`parse`] reads a whole module, and [`ParseOptions`] does so with choices. [`str::parse`] reads a
//! part of one: a [`Statement`], an [`Instruction`], the struct of one form, an [`Operand`] or an
//! [`Address`]. [`parse_statements`] reads several lines of a function's body.
//!
//! The parser is recursive descent over a `logos` lexer. An instruction's spelling, such as
//! `ld.global.f32`, is matched against the grammar's forms once, however often the text has it.
//! After an error the parser goes on at the next statement, so one run finds every error.
//!
//! ```
//! use isaforge_ptx::parser::parse_statements;
//!
//! let statements = parse_statements("again: add.s32 n, n, -1; @p bra again;")?;
//! assert_eq!(statements[1].to_string(), "add.s32 n, n, -1;");
//! # Ok::<(), isaforge_ptx::Errors>(())
//! ```

mod cursor;
mod debug;
pub(crate) mod declaration;
mod directive;
mod instruction;
pub(crate) mod lexer;
mod operand;
mod plain;
mod recovery;
pub(crate) mod sketch;
mod statement;
#[rustfmt::skip]
#[allow(clippy::all, unused, reason = "logos wrote it")]
#[path = "../generated/tokens.rs"]
mod tokens;

use std::str::FromStr;

use isaforge_core::Location;

pub use self::lexer::TokenKind;
use self::lexer::{Lexeme, Lexer};
use self::sketch::Sketches;
use crate::form::{Piece, Plans};
use crate::types::Instruction;
use crate::{
    Address, Descriptor, Error, ErrorKind, Errors, Module, Operand, Statement, StatementKind,
};

/// How deep blocks may nest.
pub const MAX_BLOCK_DEPTH: usize = 1024;

/// How deep an expression or an initializer may nest. Each operator of a chain is one level.
pub const MAX_EXPRESSION_DEPTH: usize = 256;

/// Reads a module. [`Module::check`] then tells whether its names, types and targets are right.
///
/// # Errors
/// With every fault in `source`.
pub fn parse(source: &str) -> Result<Module, Errors> {
    ParseOptions::default().parse(source)
}

/// Like [`parse`], but keeps an instruction or a directive that it does not know as
/// [`StatementKind::Verbatim`], so that newer PTX passes through.
///
/// # Errors
/// With every fault in `source` that no newer PTX would explain.
pub fn parse_lenient(source: &str) -> Result<Module, Errors> {
    ParseOptions::default().lenient(true).parse(source)
}

/// Reads statements as they stand in a function's body: instructions, labels, blocks and
/// declarations.
///
/// # Errors
/// With every fault in `source`.
pub fn parse_statements(source: &str) -> Result<Vec<Statement>, Errors> {
    let mut parser = Parser::new(source)?;
    let statements = parser.until_end(statement::Place::Body, &mut |_| ());
    Errors::check_text(source, parser.errors)?;
    Ok(statements)
}

/// Choices in how a module is read.
#[derive(Clone, Debug, Default)]
pub struct ParseOptions {
    lenient: bool,
    forms: Vec<&'static Descriptor>,
}

/// What a module is read for. Only a tree needs every instruction parsed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Tree,
    /// Runs of plain instructions come as formatted text: see [`plain`].
    Format,
    /// Runs of ordinary instructions come as placeholders: see [`sketch`].
    Check,
}

/// All that could be read of a module, whatever its faults.
pub(crate) struct Recovered {
    pub(crate) module: Module,
    pub(crate) errors: Vec<Error>,
    /// Whether a statement that may declare names was not understood.
    pub(crate) lost_names: bool,
    pub(crate) sketches: Sketches,
}

impl ParseOptions {
    /// Whether to keep an unknown instruction or directive, as [`parse_lenient`] does.
    #[must_use]
    pub fn lenient(mut self, lenient: bool) -> Self {
        self.lenient = lenient;
        self
    }

    /// Adds private instructions: the `FORMS` that are generated from a grammar which extends PTX.
    /// Where PTX itself has a form for a text, that form is taken.
    #[must_use]
    pub fn with_forms(mut self, forms: &[&'static Descriptor]) -> Self {
        self.forms.extend(forms);
        self
    }

    /// Reads a module.
    ///
    /// # Errors
    /// With every fault in `source`.
    pub fn parse(&self, source: &str) -> Result<Module, Errors> {
        let recovered = self.recover(source, Purpose::Tree, &mut |_| ())?;
        Errors::check_text(source, recovered.errors)?;
        Ok(recovered.module)
    }

    /// Reads an instruction with no guard, as [`str::parse`] does, but knows the added forms.
    ///
    /// # Errors
    /// If `text` is anything else.
    pub fn parse_instruction(&self, text: &str) -> Result<Instruction, Error> {
        let mut parser = Parser::new(text)?;
        parser.plans = Plans::with_forms(&self.forms);
        parser.whole(|parser| {
            let name = parser.instruction_name()?;
            let guarded = parser.instruction(None, name)?;
            parser.eat(b';');
            Ok(guarded.instruction)
        })
    }

    /// Reads what it can of `source`. `take` is called after each function, and may remove the
    /// statements read so far.
    pub(crate) fn recover(
        &self,
        source: &str,
        purpose: Purpose,
        take: &mut dyn FnMut(&mut Vec<Statement>),
    ) -> Result<Recovered, Error> {
        let mut parser = Parser::new(source)?;
        parser.lenient = self.lenient;
        parser.plans = Plans::with_forms(&self.forms);
        parser.purpose = purpose;
        let module = Module { statements: parser.module(take) };
        let Parser { errors, lost_names, sketches, .. } = parser;
        Ok(Recovered { module, errors, lost_names, sketches })
    }
}

struct Parser<'s> {
    text: &'s str,
    lexer: Lexer<'s>,
    /// The next token.
    token: Lexeme,
    /// Where the token before it ends.
    previous_end: usize,
    errors: Vec<Error>,
    lost_names: bool,
    lenient: bool,
    purpose: Purpose,
    sketches: Sketches,
    /// The run of plain instructions at hand; kept to reuse its memory.
    formatted: Vec<u8>,
    plans: Plans,
    /// The operands of the instruction at hand; kept to reuse its memory.
    pieces: Vec<Piece>,
    /// The elements of the vectors at hand, for the same reason.
    elements: Vec<Operand>,
    expression_depth: usize,
}

impl<'s> Parser<'s> {
    fn new(source: &'s str) -> Result<Self, Error> {
        if u32::try_from(source.len()).is_err() {
            return Err(ErrorKind::Limit.at(Location::Whole, "the text is larger than 4 GiB"));
        }
        // NVRTC counts the terminating NUL as part of the text.
        let text = source.trim_end_matches('\0');
        let mut lexer = Lexer::new(text);
        Ok(Self {
            text,
            token: lexer.next(),
            lexer,
            previous_end: 0,
            errors: Vec::new(),
            lost_names: false,
            lenient: false,
            purpose: Purpose::Tree,
            sketches: Sketches::default(),
            formatted: Vec::new(),
            plans: Plans::default(),
            pieces: Vec::new(),
            elements: Vec::new(),
            expression_depth: 0,
        })
    }

    /// Reads all of `text` with `read`.
    fn fragment<T>(text: &'s str, read: fn(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        Self::new(text)?.whole(read)
    }

    fn whole<T>(mut self, read: fn(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let value = read(&mut self)?;
        if self.token.kind.is_some() {
            return Err(self.expected("the end of the text"));
        }
        self.errors.into_iter().next().map_or(Ok(value), Err)
    }
}

impl FromStr for Module {
    type Err = Errors;

    fn from_str(text: &str) -> Result<Self, Errors> {
        parse(text)
    }
}

impl FromStr for Statement {
    type Err = Error;

    /// Reads one statement of a function's body, or a declaration or function of a module.
    fn from_str(text: &str) -> Result<Self, Error> {
        Parser::fragment(text, |parser| parser.statement(statement::Place::Anywhere))
            .map(StatementKind::into)
    }
}

impl FromStr for Instruction {
    type Err = Error;

    /// Reads an instruction with no guard. Its `;` may be left out, and so is any modifier that
    /// has no effect.
    fn from_str(text: &str) -> Result<Self, Error> {
        ParseOptions::default().parse_instruction(text)
    }
}

impl FromStr for Operand {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Parser::fragment(text, Parser::operand)
    }
}

impl FromStr for Address {
    type Err = Error;

    /// Reads an address in brackets.
    fn from_str(text: &str) -> Result<Self, Error> {
        Parser::fragment(text, |parser| {
            parser.expect(b'[')?;
            let start = parser.token.span;
            let inside = parser.operand()?;
            parser.address(inside, start)
        })
    }
}
