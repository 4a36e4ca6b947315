//! Splits a text into tokens, on demand. `tokens.logos` defines them. Comments are set aside for the
//! parser to place.

use isaforge_core::Span;
use logos::Logos;

use super::tokens::Raw;

/// The classes of [`Token`](crate::Token).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TokenKind {
    /// An identifier, with the dotted words that touch it: `%r1`, `%tid.x`, `ld.global.f32`.
    Name,
    /// One dotted word by itself: `.entry`, `.b32`.
    Directive,
    /// An integer or floating-point literal, without a sign.
    Number,
    /// A string, with its quotes.
    String,
    /// An operator, a bracket or a separator.
    Punctuation,
    /// A comment, or a line marker of the C preprocessor.
    Comment,
    /// Text that is no PTX token.
    Invalid,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme {
    /// `None` at the end of the text.
    pub(crate) kind: Option<TokenKind>,
    /// The character, if the token is punctuation of one byte; else zero.
    pub(crate) mark: u8,
    pub(crate) span: Span,
}

/// A comment that was passed and not yet placed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PassedComment {
    pub(crate) span: Span,
    /// Whether a token stands before it on its line.
    pub(crate) is_trailing: bool,
}

static IS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

/// Whether `byte` can continue an identifier.
#[inline]
pub(super) fn is_word(byte: u8) -> bool {
    IS_WORD[usize::from(byte)]
}

pub(crate) struct Lexer<'s> {
    text: &'s str,
    raw: logos::Lexer<'s, Raw>,
    pub(crate) comments: Vec<PassedComment>,
}

impl<'s> Lexer<'s> {
    pub(crate) fn new(text: &'s str) -> Self {
        let mut lexer = Self { text, raw: Raw::lexer(text.as_bytes()), comments: Vec::new() };
        lexer.raw.bump(isaforge_core::text::start(text));
        lexer
    }

    /// Goes on from `position`, and forgets the comments from `forget_from` on.
    pub(crate) fn seek(&mut self, position: usize, forget_from: usize) {
        self.move_to(position);
        let kept = self.comments.partition_point(|comment| comment.span.start() < forget_from);
        self.comments.truncate(kept);
    }

    fn move_to(&mut self, position: usize) {
        self.raw = Raw::lexer(self.text.as_bytes());
        self.raw.bump(position);
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Lexeme {
        let previous_end = self.raw.span().end;
        let raw = self.raw.next();
        self.common(raw).unwrap_or_else(|| self.rare(raw, previous_end))
    }

    /// The lexeme of a token that the automaton has read whole.
    #[inline]
    fn common(&self, raw: Option<Result<Raw, ()>>) -> Option<Lexeme> {
        let range = self.raw.span();
        let (kind, mark) = match raw?.ok()? {
            Raw::Name => (TokenKind::Name, 0),
            Raw::Directive => (TokenKind::Directive, 0),
            Raw::Number => (TokenKind::Number, 0),
            Raw::Mark => (TokenKind::Punctuation, self.text.as_bytes()[range.start]),
            Raw::Operator => (TokenKind::Punctuation, 0),
            Raw::Opener => return None,
        };
        Some(Lexeme { kind: Some(kind), mark, span: Span::new(range.start, range.end) })
    }

    /// Goes on from `raw`, which is a comment, a string, no token, or the end of the text.
    #[inline(never)]
    fn rare(&mut self, mut raw: Option<Result<Raw, ()>>, mut previous_end: usize) -> Lexeme {
        let mut is_trailing = previous_end > isaforge_core::text::start(self.text);
        while raw.is_some() {
            let start = self.raw.span().start;
            let (kind, length) = rare_token(&self.text[start..]);
            let span = Span::new(start, start + length);
            self.move_to(span.end());
            if kind != TokenKind::Comment {
                return Lexeme { kind: Some(kind), mark: 0, span };
            }
            is_trailing &= !self.text[previous_end..start].contains('\n');
            self.comments.push(PassedComment { span, is_trailing });
            previous_end = span.end();
            raw = self.raw.next();
            if let Some(lexeme) = self.common(raw) {
                return lexeme;
            }
        }
        Lexeme { kind: None, mark: 0, span: Span::new(self.text.len(), self.text.len()) }
    }
}

/// The kind and the length of the comment, string or stray character that `rest` starts with.
fn rare_token(rest: &str) -> (TokenKind, usize) {
    let line_length = || rest.find('\n').unwrap_or(rest.len());
    match rest.as_bytes() {
        [b'/', b'/', ..] => (TokenKind::Comment, line_length()),
        [b'/', b'*', ..] => match rest[2..].find("*/") {
            Some(length) => (TokenKind::Comment, length + 4),
            None => (TokenKind::Invalid, rest.len()),
        },
        [b'#', ..] if is_line_marker(rest) => (TokenKind::Comment, line_length()),
        // A string has no escapes, and ends on its line.
        [b'"', ..] => match rest[1..].find(['"', '\n']) {
            Some(length) if rest.as_bytes()[1 + length] == b'"' => (TokenKind::String, length + 2),
            _ => (TokenKind::Invalid, line_length()),
        },
        _ => (TokenKind::Invalid, rest.chars().next().map_or(0, char::len_utf8)),
    }
}

/// `# 12 "file"` or `#line 12 "file"`.
fn is_line_marker(text: &str) -> bool {
    let rest = text[1..].trim_start_matches([' ', '\t']);
    let rest = rest.strip_prefix("line").unwrap_or(rest).trim_start_matches([' ', '\t']);
    rest.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether `text` is one identifier, with no dotted word after it.
pub(crate) fn is_identifier(text: &str) -> bool {
    match text.as_bytes() {
        [first, rest @ ..] if first.is_ascii_alphabetic() => rest.iter().all(|&byte| is_word(byte)),
        [b'_' | b'$' | b'%', rest @ ..] => {
            !rest.is_empty() && rest.iter().all(|&byte| is_word(byte))
        }
        _ => false,
    }
}
