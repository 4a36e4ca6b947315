//! Reading an instruction's text, and saying what is wrong with it without allocating.
//!
//! The parser tries one form after another, so most errors are thrown away. An error is therefore
//! a few words that are copied, and becomes a message only if no form takes the text.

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
    /// The text is no name of the grammar's table with this index.
    NotInTable(u8),
}

/// A reason and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub span: Span,
    pub reason: Reason,
}

pub type Parsed<T> = Result<T, SyntaxError>;

impl SyntaxError {
    /// The message, where `text` is what the cursor read.
    pub fn diagnostic(&self, text: &str) -> Diagnostic {
        self.diagnostic_with(text, |_| "expected a name that the operand takes".to_owned())
    }

    /// Like [`SyntaxError::diagnostic`], where `expected` says what a table of names holds.
    pub fn diagnostic_with(&self, text: &str, expected: impl FnOnce(u8) -> String) -> Diagnostic {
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
            Reason::NotInTable(table) => expected(table) + &instead,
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

    /// The same place in a text that ends at byte `end`, unless that is within a character.
    pub fn cut_at(&self, end: usize) -> Option<Self> {
        Some(Self { text: self.text.get(..end)?, at: self.at })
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
        self.eat_like(text, true, |typed, wanted| typed == wanted)
    }

    /// Like [`Cursor::eat_text`], where `is_same` compares two bytes. Unless `ends_word`, more
    /// letters or digits may follow the text.
    #[inline]
    pub fn eat_like(
        &mut self,
        text: &str,
        ends_word: bool,
        is_same: impl Fn(u8, u8) -> bool,
    ) -> bool {
        let (mut ahead, wanted) = (*self, text.as_bytes());
        for (index, &byte) in wanted.iter().enumerate() {
            if byte == b' ' {
                continue;
            }
            if !is_same(ahead.peek(), byte) {
                return false;
            }
            if is_word_byte(byte) {
                let next = wanted.get(index + 1);
                if next.is_some_and(|&next| is_word_byte(next)) {
                    ahead.at += 1;
                    continue;
                }
                if is_word_byte(ahead.peek_at(1)) && (ends_word || next.is_some()) {
                    return false;
                }
            }
            ahead.advance(1);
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

    /// The rest of the line, without its line feed.
    pub fn rest_of_line(&self) -> &'a [u8] {
        self.rest().split(|&byte| byte == b'\n').next().unwrap_or_default()
    }

    /// Whether the line ends here, or one of `comments` starts.
    #[inline]
    pub fn at_end(&self, comments: &[&str]) -> bool {
        let next = self.peek();
        // The first byte rules nearly every comment out, and costs less than `starts_with`.
        let starts_here =
            |comment: &[u8]| comment.first() == Some(&next) && self.rest().starts_with(comment);
        next == b'\n' || comments.iter().any(|comment| starts_here(comment.as_bytes()))
    }

    /// The next word, or else the next character of the line.
    pub fn next_span(&self) -> Span {
        let next = self.text.get(self.at..).and_then(|rest| rest.chars().next());
        let character = next.filter(|&next| next != '\n').map_or(0, char::len_utf8);
        Span::new(self.at, self.at + self.peek_word().len().max(character))
    }

    /// An error at the next word or character.
    pub fn fault(&self, reason: Reason) -> SyntaxError {
        SyntaxError { span: self.next_span(), reason }
    }

    /// What was read since `start`, without the blanks that follow.
    pub fn since(&self, start: usize) -> Span {
        let read = self.text.get(start..self.at).unwrap_or_default();
        Span::new(start, start + read.trim_end().len())
    }

    /// An error in what was read since `start`.
    pub fn fault_since(&self, start: usize, reason: Reason) -> SyntaxError {
        SyntaxError { span: Span::new(start, self.at), reason }
    }
}
