//! From a tree to text, or to tokens.
//!
//! A module and each of its parts print with [`Display`](fmt::Display), in one layout that reads
//! like a compiler's. [`format()`] goes from text to text. [`ToTokens`] takes an instruction apart
//! with each modifier as a token of its own.
//!
//! ```
//! use isaforge_ptx::types::Prmt;
//! use isaforge_ptx::unparser::ToTokens;
//!
//! let prmt: Prmt = "prmt.b32.f4e d, a, b, 0x3;".parse()?;
//! let texts: Vec<String> = prmt.to_tokens().into_iter().map(|token| token.text).collect();
//! assert_eq!(texts, ["prmt", ".b32", ".f4e", "d", ",", "a", ",", "b", ",", "0x3", ";"]);
//! # Ok::<(), isaforge_ptx::Error>(())
//! ```

mod declaration;
mod operand;
mod statement;
mod tokens;

use std::{fmt, io};

use crate::form::Fields;
use crate::parser::Purpose;
use crate::parser::lexer::{Lexer, TokenKind};
use crate::types::Instruction;
use crate::{
    Address, Declaration, Errors, Function, Guarded, Module, Operand, ParseOptions, Statement,
};

pub(crate) use statement::MAX_INDENT;
pub use tokens::ToTokens;

/// The text that [`parse`](crate::parse) and printing give. It holds the tree of only one function
/// at a time, so it takes less time and memory.
///
/// # Errors
/// With every fault in `source`.
pub fn format(source: &str) -> Result<String, Errors> {
    ParseOptions::default().format(source)
}

/// Like [`format()`], but reads as [`parse_lenient`](crate::parse_lenient) does.
///
/// # Errors
/// With every fault in `source` that no newer PTX would explain.
pub fn format_lenient(source: &str) -> Result<String, Errors> {
    ParseOptions::default().lenient(true).format(source)
}

impl ParseOptions {
    /// Like [`format()`], but reads with these options.
    ///
    /// # Errors
    /// With every fault in `source`.
    pub fn format(&self, source: &str) -> Result<String, Errors> {
        let mut printer = Printer::new(None);
        printer.text.reserve(source.len());
        let rest = self.recover(source, Purpose::Format, &mut |statements| {
            printer.part_of_module(statements);
            statements.clear();
        })?;
        Errors::check_text(source, rest.errors)?;
        printer.module(&rest.module);
        Ok(printer.text)
    }
}

/// The `Display` of every form's struct.
#[doc(hidden)]
pub fn display(form: &dyn Fields, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut printer = Printer::new(None);
    printer.instruction(form, "");
    f.write_str(&printer.text)
}

/// One token of printed PTX.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Token {
    /// Its class.
    pub kind: TokenKind,
    /// Its text.
    pub text: String,
}

/// What prints as PTX: a module, any part of one, and the struct of each form.
pub trait Unparse {
    #[doc(hidden)]
    fn print(&self, printer: &mut Printer<'_>);

    /// The text. For a type that has [`Display`](fmt::Display), it is the same.
    fn unparse(&self) -> String {
        let mut printer = Printer::new(None);
        self.print(&mut printer);
        printer.text
    }

    /// The tokens that the lexer finds in the text, comments included. An opcode and its modifiers
    /// are one token here; [`ToTokens`] keeps them apart.
    fn unparse_tokens(&self) -> Vec<Token> {
        let text = self.unparse();
        let mut lexer = Lexer::new(&text);
        let mut tokens = Vec::new();
        loop {
            let next = lexer.next();
            let token =
                |kind, span: crate::Span| Token { kind, text: text[span.range()].to_owned() };
            tokens.extend(
                lexer.comments.drain(..).map(|comment| token(TokenKind::Comment, comment.span)),
            );
            let Some(kind) = next.kind else { return tokens };
            tokens.push(token(kind, next.span));
        }
    }
}

/// Public only as part of [`Unparse`].
#[doc(hidden)]
pub struct Printer<'w> {
    text: String,
    /// Takes the text in chunks, if it is not to be kept.
    drain: Option<&'w mut dyn FnMut(&str)>,
    depth: usize,
    line: statement::Line,
}

impl<'w> Printer<'w> {
    fn new(drain: Option<&'w mut dyn FnMut(&str)>) -> Self {
        Self { text: String::new(), drain, depth: 0, line: statement::Line::None }
    }

    /// Prints `item` in chunks. After an error of `write`, the rest is dropped.
    fn stream<E>(
        item: &dyn Unparse,
        mut write: impl FnMut(&str) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut result = Ok(());
        let mut drain = |text: &str| {
            if result.is_ok() {
                result = write(text);
            }
        };
        let mut printer = Printer::new(Some(&mut drain));
        item.print(&mut printer);
        printer.flush_from(0);
        result
    }

    /// Passes the text to the drain, if there is one and the text has at least `least` bytes.
    #[inline]
    fn flush_from(&mut self, least: usize) {
        if self.text.len() >= least
            && let Some(drain) = &mut self.drain
        {
            drain(&self.text);
            self.text.clear();
        }
    }

    #[inline]
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// `items` with `, ` between them.
    #[inline]
    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.push(", ");
            }
            print(self, item);
        }
    }
}

impl Module {
    /// Streams the text to `writer`, in pieces large enough that it needs no buffer.
    ///
    /// # Errors
    /// If `writer` fails.
    pub fn write(&self, mut writer: impl io::Write) -> io::Result<()> {
        Printer::stream(self, |text| writer.write_all(text.as_bytes()))
    }
}

impl<T: Fields> Unparse for T {
    fn print(&self, printer: &mut Printer<'_>) {
        printer.instruction(self, "");
    }
}

macro_rules! printed_by {
    ($($ty:ty => $print:expr,)*) => {$(
        impl Unparse for $ty {
            fn print(&self, printer: &mut Printer<'_>) {
                let print: fn(&mut Printer<'_>, &Self) = $print;
                print(printer, self);
            }
        }

        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Printer::stream(self, |text| f.write_str(text))
            }
        }
    )*};
}

printed_by! {
    Module => |printer, module| printer.module(module),
    Statement => |printer, statement| printer.statement(&statement.kind),
    Function => |printer, function| printer.function(function),
    Declaration => |printer, declaration| printer.declaration(declaration),
    Guarded => |printer, guarded| printer.guarded(guarded),
    Instruction => |printer, instruction| printer.instruction(instruction.fields(), ""),
    Operand => |printer, operand| printer.operand(operand),
    Address => |printer, address| printer.address(address),
}
