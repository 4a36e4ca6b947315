//! Formats runs of plain instructions without building their trees.
//!
//! Nearly every line that a compiler writes has only names, simple numbers, `[name+offset]` and
//! vectors of names, which print as they are written. For `format`, such a line needs only to be held
//! to its form and copied with new spacing. Whatever is not plain, or does not plainly fit, is left to
//! the parser proper, so this module decides nothing but speed and reports no error.

use isaforge_core::text::put_start;

use super::Parser;
use super::lexer::is_word;
use crate::form::{PlainOperand, Plans};
use crate::unparser::MAX_INDENT;
use crate::{Statement, StatementKind, WARP_SIZE};

/// No form has more operands.
const MAX_OPERANDS: usize = 16;

impl Parser<'_> {
    /// Passes the plain instructions from the next token on, and returns their formatted lines as one
    /// statement of text, for a block that is `depth` levels deep.
    pub(super) fn plain_run(&mut self, depth: usize) -> Option<Statement> {
        let first = self.token.span;
        self.formatted.clear();
        let mut line =
            Line { text: self.text.as_bytes(), at: first.start(), out: &mut self.formatted };
        let (mut end, mut length) = (None, 0);
        while line.instruction(self.text, &mut self.plans) {
            (end, length) = (Some(line.at), line.out.len());
            put_start::<32>(line.out, &LINE_BREAK, 1 + depth.min(MAX_INDENT));
            line.skip_space();
        }
        self.skip_to(first, end?);
        let text = str::from_utf8(&self.formatted[..length]).expect("only ASCII is plain");
        Some(Statement { kind: StatementKind::Verbatim(text.into()), span: self.span_from(first) })
    }
}

const LINE_BREAK: [u8; 32] = {
    let mut bytes = [b'\t'; 32];
    bytes[0] = b'\n';
    bytes
};

/// Reads `text` from `at` on, and copies what it accepts to `out`.
struct Line<'a> {
    text: &'a [u8],
    at: usize,
    out: &'a mut Vec<u8>,
}

impl Line<'_> {
    /// Zero past the end.
    #[inline]
    fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        self.at += usize::from(is_there);
        is_there
    }

    /// Returns how many bytes it has passed.
    #[inline]
    fn skip(&mut self, is_wanted: impl Fn(u8) -> bool) -> usize {
        let count = self.text[self.at..].iter().take_while(|&&byte| is_wanted(byte)).count();
        self.at += count;
        count
    }

    #[inline]
    fn skip_space(&mut self) -> usize {
        self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))
    }

    #[inline]
    fn copy_from(&mut self, start: usize) {
        put_start::<32>(self.out, &self.text[start..], self.at - start);
    }

    /// Whether a plain instruction stands here. If not, `at` and `out` hold nothing of use.
    #[inline]
    fn instruction(&mut self, source: &str, plans: &mut Plans) -> bool {
        let start = self.at;
        if self.eat(b'@') {
            self.eat(b'!');
            if !self.name() {
                return false;
            }
            self.copy_from(start);
            self.out.push(b' ');
            self.skip_space();
        }
        let start = self.at;
        if !self.peek().is_ascii_lowercase() {
            return false;
        }
        self.skip(|byte| is_word(byte) || byte == b'.' || byte == b':');
        let spelling = &source[start..self.at];
        self.copy_from(start);
        if spelling.ends_with(':') || self.skip_space() == 0 && self.peek() != b';' {
            return false;
        }
        let mut operands = [PlainOperand::Name; MAX_OPERANDS];
        let mut count = 0;
        while self.peek() != b';' {
            if count > 0 && !self.comma() || count == MAX_OPERANDS {
                return false;
            }
            self.out.push(b' ');
            let Some(operand) = self.operand() else { return false };
            operands[count] = operand;
            count += 1;
            self.skip_space();
        }
        self.at += 1;
        self.out.push(b';');
        let index = plans.find(spelling);
        plans.get(index).prints_as_written(&operands[..count])
    }

    #[inline]
    fn comma(&mut self) -> bool {
        let is_there = self.eat(b',');
        self.out.push(b',');
        self.skip_space();
        is_there
    }

    #[inline]
    fn operand(&mut self) -> Option<PlainOperand> {
        let start = self.at;
        let (is_plain, operand) = match self.peek() {
            b'{' => return self.vector(),
            b'[' => {
                self.at += 1;
                let is_plain = self.name() && (!self.eat(b'+') || self.integer()) && self.eat(b']');
                (is_plain, PlainOperand::Address)
            }
            b'0'..=b'9' | b'-' => (self.float() || self.integer(), PlainOperand::Number),
            _ => (self.name(), PlainOperand::Name),
        };
        self.copy_from(start);
        is_plain.then_some(operand)
    }

    fn vector(&mut self) -> Option<PlainOperand> {
        self.at += 1;
        self.out.push(b'{');
        self.skip_space();
        for length in 1.. {
            let start = self.at;
            if !self.name() {
                break;
            }
            self.copy_from(start);
            self.skip_space();
            if self.eat(b'}') {
                self.out.push(b'}');
                return Some(PlainOperand::Vector { length });
            }
            if !self.comma() {
                break;
            }
            self.out.push(b' ');
        }
        None
    }

    /// An identifier. A selector after it is left for the caller to stumble over.
    #[inline]
    fn name(&mut self) -> bool {
        let (start, first) = (self.at, self.peek());
        if matches!(first, b'%' | b'_' | b'$') {
            self.at += 1;
            return self.skip(is_word) > 0;
        }
        self.skip(is_word);
        first.is_ascii_alphabetic() && &self.text[start..self.at] != WARP_SIZE.name.as_bytes()
    }

    /// A decimal integer that fits in 64 bits. One with a leading zero would be octal.
    #[inline]
    fn integer(&mut self) -> bool {
        self.eat(b'-');
        let starts_with_zero = self.peek() == b'0';
        let digits = self.skip(|byte| byte.is_ascii_digit());
        digits == 1 || (2..=19).contains(&digits) && !starts_with_zero
    }

    /// The bits of a float as the printer spells them. It passes nothing if they are not here.
    #[inline]
    fn float(&mut self) -> bool {
        let digits = match self.text[self.at..] {
            [b'0', b'f', ..] => 8,
            [b'0', b'd', ..] => 16,
            _ => return false,
        };
        let is_digit = |byte: &u8| matches!(byte, b'0'..=b'9' | b'A'..=b'F');
        let end = self.at + 2 + digits;
        let is_plain =
            self.text.get(self.at + 2..end).is_some_and(|bits| bits.iter().all(is_digit));
        if is_plain {
            self.at = end;
        }
        is_plain
    }
}
