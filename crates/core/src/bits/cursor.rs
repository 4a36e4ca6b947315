//! Reading an instruction's text, and saying what is wrong with it without allocating.

use crate::{Diagnostic, Span};

/// A place in a text. Every method that reads leaves it after the blanks that follow.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

/// Why a text is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// A whole sentence.
    Plain(&'static str),
    /// What should stand here, in words.
    Expected(&'static str),
    /// The text that should stand here.
    Missing(&'static str),
    /// The text is no known thing of this sort.
    Unknown(&'static str),
    /// The least and the greatest value.
    Range(i64, i64),
    MultipleOf(u32),
    /// How many of what there should be.
    Count(u32, &'static str),
}

/// A reason and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub span: Span,
    pub reason: Reason,
}

pub type Parsed<T> = Result<T, Fault>;

impl Fault {
    /// The message, where `text` is what the cursor read.
    pub fn diagnostic(&self, text: &str) -> Diagnostic {
        let found = text.get(self.span.range()).unwrap_or_default().trim_end();
        let span = Span::new(self.span.start(), self.span.start() + found.len());
        let shown = crate::text::excerpt(found);
        let instead = if found.is_empty() { String::new() } else { format!(", found `{shown}`") };
        let message = match self.reason {
            Reason::Plain(sentence) => sentence.to_owned(),
            Reason::Expected(what) => format!("expected {what}{instead}"),
            Reason::Missing(text) => format!("expected `{}`{instead}", text.trim()),
            Reason::Unknown(sort) => format!("unknown {sort} `{shown}`"),
            Reason::Range(min, max) => format!("`{shown}` is out of range: {min} to {max} fit"),
            Reason::MultipleOf(scale) => format!("`{shown}` is not a multiple of {scale}"),
            Reason::Count(1, what) => format!("expected 1 {what}{instead}"),
            Reason::Count(count, what) => format!("expected {count} {what}s{instead}"),
        };
        Diagnostic::error(span, message)
    }
}

static WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// Whether `byte` is a letter, a digit or `_`.
#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

impl<'a> Cursor<'a> {
    /// At the first thing that is not blank from byte `at` of `text` on.
    #[inline]
    pub fn new(text: &'a str, at: usize) -> Self {
        let mut cursor = Self { text, at };
        cursor.advance(0);
        cursor
    }

    #[inline]
    pub fn text(&self) -> &'a str {
        self.text
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.at
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// The next byte; a line feed at the end of the text.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(b'\n')
    }

    /// Steps over `count` bytes and the blanks after them. A `/* */` on one line is a blank.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.at += count;
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'/' if self.peek_at(1) == b'*' && self.skip_comment() => {}
                _ => return,
            }
        }
    }

    #[cold]
    fn skip_comment(&mut self) -> bool {
        let mut line = self.rest()[2..].windows(2).take_while(|pair| pair[0] != b'\n');
        line.position(|pair| pair == b"*/").map(|length| self.at += length + 4).is_some()
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    /// Steps over `text`, whose blanks are optional. A word in it must end where it ends.
    #[inline]
    pub fn eat_text(&mut self, text: &str) -> bool {
        let (mut ahead, wanted) = (*self, text.as_bytes());
        for (index, &byte) in wanted.iter().enumerate().filter(|(_, byte)| **byte != b' ') {
            if ahead.peek() != byte {
                return false;
            }
            if !is_word_byte(byte) {
                ahead.advance(1);
            } else if wanted.get(index + 1).is_some_and(|&next| is_word_byte(next)) {
                ahead.at += 1;
            } else if is_word_byte(ahead.peek_at(1)) {
                return false;
            } else {
                ahead.advance(1);
            }
        }
        *self = ahead;
        true
    }

    #[inline]
    pub fn expect(&mut self, text: &'static str) -> Parsed<()> {
        if self.eat_text(text) { Ok(()) } else { Err(self.fault(Reason::Missing(text))) }
    }

    /// The letters, digits and `_` that come next.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len())]
    }

    /// Whether the line ends here, or one of `comments` starts.
    #[inline]
    pub fn at_end(&self, comments: &[&str]) -> bool {
        let next = self.peek();
        next == b'\n'
            || comments
                .iter()
                .map(|comment| comment.as_bytes())
                .any(|comment| comment.first() == Some(&next) && self.rest().starts_with(comment))
    }

    /// A fault at the next word or character.
    pub fn fault(&self, reason: Reason) -> Fault {
        let next = self.text.get(self.at..).and_then(|rest| rest.chars().next());
        let character = next.filter(|&next| next != '\n').map_or(0, char::len_utf8);
        Fault { span: Span::new(self.at, self.at + self.peek_word().len().max(character)), reason }
    }

    /// What was read since `start`, without the blanks that follow.
    pub fn since(&self, start: usize) -> Span {
        let read = self.text.get(start..self.at).unwrap_or_default();
        Span::new(start, start + read.trim_end().len())
    }

    /// A fault in what was read since `start`.
    pub fn fault_since(&self, start: usize, reason: Reason) -> Fault {
        Fault { span: Span::new(start, self.at), reason }
    }
}
