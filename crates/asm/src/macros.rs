//! Macros as data: their parameters, the text of an argument, and the substitution itself.
//!
//! The rules are those of `llvm-mc`. After `.altmacro`, a parameter needs no backslash, and an `&`
//! after it is dropped, so that text can follow at once.

use std::cell::Cell;
use std::fmt::Write as _;

use foldhash::HashMap;
use isaforge_core::bits::cursor::Cursor;

use crate::dialect::Dialect;
use crate::lexical::{self, is_name_byte, leading_name};
use crate::limits::MAX_EXPANSION;
use crate::source::Place;

#[derive(Default)]
pub(crate) struct Parameter {
    pub(crate) name: Box<str>,
    pub(crate) default: String,
    /// `:req`
    pub(crate) is_required: bool,
    /// `:vararg`
    pub(crate) takes_rest: bool,
}

#[derive(Default)]
pub(crate) struct Parameters {
    pub(crate) in_order: Vec<Parameter>,
    by_name: HashMap<Box<str>, usize>,
}

impl Parameters {
    /// Adds a parameter. Returns `false` if there is already one of its name.
    pub(crate) fn add(&mut self, parameter: Parameter) -> bool {
        let earlier = self.by_name.insert(parameter.name.clone(), self.in_order.len());
        self.in_order.push(parameter);
        earlier.is_none()
    }

    pub(crate) fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }
}

/// A macro, or the body of a repetition.
pub(crate) struct Macro {
    pub(crate) parameters: Parameters,
    pub(crate) body: String,
    /// Where the body starts.
    pub(crate) place: Place,
    /// How often it has been expanded, which `\+` stands for.
    uses: Cell<u64>,
}

/// The state of a run that expansions depend on.
#[derive(Clone, Copy, Default)]
pub(crate) struct MacroMode {
    /// How many macros have been called, which `\@` stands for.
    pub(crate) calls: u64,
    /// Whether `.altmacro` is in force.
    pub(crate) is_alternate: bool,
}

impl Macro {
    pub(crate) fn new(parameters: Parameters, body: String, place: Place) -> Self {
        Self { parameters, body, place: place.without_calls(), uses: Cell::new(0) }
    }

    /// The body with `arguments` in it, one for each parameter. It is cut short once it is longer
    /// than the limit on expansions, which the caller then reports.
    pub(crate) fn expand(&self, arguments: &[&str], mode: MacroMode) -> String {
        let uses = self.uses.replace(self.uses.get() + 1);
        let mut text = String::with_capacity(self.body.len());
        let mut rest = &*self.body;
        while text.len() as u64 <= MAX_EXPANSION {
            let next = if mode.is_alternate {
                rest.bytes().position(|byte| byte == b'\\' || is_name_byte(byte))
            } else {
                memchr::memchr(b'\\', rest.as_bytes())
            };
            let Some(next) = next else { break };
            text += &rest[..next];
            rest = &rest[next..];
            if let Some(after) = rest.strip_prefix("\\@") {
                let _ = write!(text, "{}", mode.calls);
                rest = after;
            } else if let Some(after) = rest.strip_prefix("\\+") {
                let _ = write!(text, "{uses}");
                rest = after;
            } else if let Some(after) = rest.strip_prefix("\\()") {
                rest = after;
            } else {
                let backslash = usize::from(rest.starts_with('\\'));
                let name = leading_name(&rest[backslash..]);
                let (written, after) = rest.split_at(backslash + name.len());
                rest = after;
                let Some(index) = self.parameters.index_of(name) else {
                    text += written;
                    continue;
                };
                text += arguments[index];
                if mode.is_alternate {
                    rest = rest.strip_prefix('&').unwrap_or(rest);
                }
            }
        }
        text + rest
    }
}

/// Reads one argument. Outside brackets it ends at a comma, or at a blank that no operator touches.
/// A string loses its quotes.
pub(crate) fn plain_argument(dialect: &Dialect<'_>, cursor: &mut Cursor<'_>) -> String {
    let is_operator = |byte: u8| b"+-~/*%=|^&!<>".contains(&byte);
    let mut text = String::new();
    let mut depth = 0_usize;
    while !(dialect.at_end(cursor) || depth == 0 && cursor.peek() == b',') {
        let (first, rest) = (cursor.peek(), lexical::rest(cursor));
        let length = match first {
            b'"' | b'\'' => lexical::piece_length(rest.as_bytes()),
            _ => rest.chars().next().map_or(1, char::len_utf8),
        };
        let piece = rest.get(..length).unwrap_or_default();
        text += piece.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(piece);
        match first {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let end = cursor.position() + length;
        cursor.advance(length);
        if cursor.position() > end {
            if depth > 0 {
                text.push(' ');
            } else if !is_operator(first) && !is_operator(cursor.peek()) {
                break;
            }
        }
    }
    text
}

/// Reads an argument in angle brackets, in which `!` escapes the next character, if one comes next
/// and ends on its line.
pub(crate) fn bracketed_argument(cursor: &mut Cursor<'_>) -> Option<String> {
    let mut characters = lexical::rest(cursor).strip_prefix('<')?.char_indices();
    let mut text = String::new();
    loop {
        match characters.next()? {
            (_, '\n') => return None,
            (at, '>') => {
                cursor.advance(at + 2);
                return Some(text);
            }
            (_, '!') => {
                text.extend(characters.next().map(|(_, next)| next).filter(|&next| next != '\n'))
            }
            (_, character) => text.push(character),
        }
    }
}
