//! Splitting text into tokens. Lines mean nothing, except that they end comments.
//!
//! `tokens.logos` defines the tokens. Most lines of a listing never come here: see [`super::plain`].
//!
//! An instruction has no terminator: it ends before an opcode, or before an id that `=` follows.
//! Such an id is set aside for the next instruction.

use isaforge_core::Span;
use logos::Logos;

use super::KEEP_IDS;
pub(super) use super::tokens::Kind;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Token<'a> {
    /// Empty only at the end of the text.
    pub(super) text: &'a [u8],
    start: u32,
    pub(super) kind: Kind,
    /// The number of a [`Kind::NumberedId`] of at most seven digits. It is 0 for any other token.
    pub(super) number: u32,
}

impl<'a> Token<'a> {
    #[inline]
    pub(super) fn span(self) -> Span {
        Span::new(self.start as usize, self.start as usize + self.text.len())
    }

    #[inline]
    pub(super) fn is_id(&self) -> bool {
        matches!(self.kind, Kind::NumberedId | Kind::NamedId)
    }

    /// The token without its first byte, if that is `sigil`.
    #[inline]
    pub(super) fn after(self, sigil: u8) -> Option<&'a [u8]> {
        self.text.strip_prefix(&[sigil])
    }
}

/// The part of `text` that holds tokens, and the offset of the first. C programs save their strings
/// with the terminator, and editors may add a byte-order mark.
fn content(text: &[u8]) -> (&[u8], usize) {
    let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    (&text[..end], isaforge_core::text::start(text))
}

/// The token, comment or gap at `start`.
#[inline]
fn token_at(text: &[u8], start: usize) -> Token<'_> {
    let mut tokens = Kind::lexer(&text[start..]);
    // Every byte starts some token, so there are no errors.
    let kind = tokens.next().map_or(Kind::End, |kind| kind.unwrap_or(Kind::Word));
    let text = tokens.slice();
    let number = match text {
        [_, digits @ ..] if kind == Kind::NumberedId && digits.len() <= 7 => {
            digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
        }
        _ => 0,
    };
    Token { text, start: start as u32, kind, number }
}

/// Whether the first line of `text` ends in CRLF, so that the lines within its strings do too.
pub(super) fn has_crlf(text: &[u8]) -> bool {
    text.split_inclusive(|&byte| byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r\n"))
}

/// Every token and comment of `text`, which is shorter than 4 GiB.
pub(super) fn scan(text: &[u8]) -> impl Iterator<Item = Token<'_>> {
    let (text, mut at) = content(text);
    std::iter::from_fn(move || {
        loop {
            let token = token_at(text, at);
            at += token.text.len();
            match token.kind {
                Kind::End => return None,
                Kind::Gap => {}
                Kind::Comment => return Some(Token { text: token.text.trim_ascii_end(), ..token }),
                _ => return Some(token),
            }
        }
    })
}

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    /// The start of the next token.
    at: usize,
    /// The id before the next token, if that is `=`.
    result: Option<Token<'a>>,
    /// Whether a comment has started with [`KEEP_IDS`].
    pub(super) has_met_kept_ids: bool,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let (text, at) = content(text);
        let mut lexer = Self { text, at, result: None, has_met_kept_ids: false };
        lexer.skip_gap();
        lexer
    }

    #[inline]
    pub(super) fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub(super) fn next(&mut self) -> Token<'a> {
        let token = token_at(self.text, self.at);
        self.at += token.text.len();
        self.skip_gap();
        token
    }

    /// Skips white space and comments.
    #[inline]
    fn skip_gap(&mut self) {
        loop {
            match self.text.get(self.at) {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                Some(b';') => {
                    let comment = token_at(self.text, self.at).text;
                    self.has_met_kept_ids |= comment.starts_with(KEEP_IDS.as_bytes());
                    self.at += comment.len();
                }
                _ => return,
            }
        }
    }

    /// Between two instructions, the text from the start of the second on.
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text[self.result.map_or(self.at, |result| result.start as usize)..]
    }

    /// Goes on at `rest`, which is an end of [`Lexer::rest`] that starts with a token.
    pub(super) fn resume(&mut self, rest: &[u8]) {
        self.at = self.text.len() - rest.len();
        self.result = None;
    }

    /// Whether the next token is `=` by itself.
    #[inline]
    fn is_at_equals(&self) -> bool {
        matches!(self.text[self.at..], [b'='] | [b'=', b' ' | b'\t' | b'\r' | b'\n' | b';', ..])
    }

    /// Starts an instruction. Returns its result, if it has one, and what should be its opcode.
    #[inline]
    pub(super) fn start_instruction(&mut self) -> (Option<Token<'a>>, Token<'a>) {
        let first = self.result.take().unwrap_or_else(|| self.next());
        if !self.is_at_equals() || first.after(b'%').is_none() {
            return (None, first);
        }
        self.at += 1;
        self.skip_gap();
        (Some(first), self.next())
    }

    /// The next token, unless the text ends or another instruction starts there.
    #[inline]
    pub(super) fn operand(&mut self) -> Option<Token<'a>> {
        if self.result.is_some() || self.is_at_end() || is_opcode(&self.text[self.at..]) {
            return None;
        }
        let token = self.next();
        if token.after(b'%').is_some() && self.is_at_equals() {
            self.result = Some(token);
            return None;
        }
        Some(token)
    }
}

/// Whether `text` starts as an opcode does, and so starts an instruction.
#[inline(always)]
pub(super) fn is_opcode(text: &[u8]) -> bool {
    matches!(text, [b'O', b'p', b'A'..=b'Z', ..])
}
