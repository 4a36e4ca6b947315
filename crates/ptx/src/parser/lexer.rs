//! Splits a text into tokens, on demand. Comments are set aside for the parser to place.

use isaforge_core::Span;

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
    /// Whether a line break lies between this token and the one before it.
    pub(crate) starts_line: bool,
    pub(crate) span: Span,
}

const WORD: u8 = 1;
const NAME_START: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => WORD | NAME_START,
            b'0'..=b'9' => WORD,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is_word(byte: u8) -> bool {
    CLASSES[usize::from(byte)] & WORD != 0
}

pub(crate) struct Lexer<'s> {
    text: &'s str,
    position: usize,
    /// The comments that were passed and not yet placed.
    pub(crate) comments: Vec<Lexeme>,
}

impl<'s> Lexer<'s> {
    pub(crate) fn new(text: &'s str) -> Self {
        Self { text, position: isaforge_core::text::start(text), comments: Vec::new() }
    }

    /// Goes on from `position`, and forgets the comments from `forget_from` on.
    pub(crate) fn seek(&mut self, position: usize, forget_from: usize) {
        self.position = position;
        let kept = self.comments.partition_point(|comment| comment.span.start() < forget_from);
        self.comments.truncate(kept);
    }

    /// Zero past the end.
    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Lexeme {
        let mut start = self.position;
        let mut starts_line = start == 0;
        loop {
            let first = self.byte(start);
            let (kind, mark, end) = match first {
                b' ' | b'\t' | b'\r' | b'\x0c' => {
                    start += 1;
                    continue;
                }
                b'\n' => {
                    (start, starts_line) = (start + 1, true);
                    continue;
                }
                b',' | b';' | b'[' | b']' | b'{' | b'}' | b'(' | b')' | b'+' | b'-' | b':'
                | b'@' => (TokenKind::Punctuation, first, start + 1),
                b'%' if is_word(self.byte(start + 1)) => (TokenKind::Name, 0, self.name_end(start)),
                b'0'..=b'9' => (TokenKind::Number, 0, self.number_end(start)),
                _ if CLASSES[usize::from(first)] & NAME_START != 0 => {
                    (TokenKind::Name, 0, self.name_end(start))
                }
                _ if start >= self.text.len() => {
                    let span = Span::new(self.text.len(), self.text.len());
                    return Lexeme { kind: None, mark: 0, starts_line: true, span };
                }
                _ => self.rare(start),
            };
            let lexeme =
                Lexeme { kind: Some(kind), mark, starts_line, span: Span::new(start, end) };
            if kind != TokenKind::Comment {
                self.position = end;
                return lexeme;
            }
            self.comments.push(lexeme);
            start = end;
        }
    }

    fn rare(&self, start: usize) -> (TokenKind, u8, usize) {
        let rest = &self.text[start..];
        let line_end = || start + rest.find('\n').unwrap_or(rest.len());
        let (kind, end) = match rest.as_bytes() {
            [b'.', b'0'..=b'9', ..] => (TokenKind::Number, self.number_end(start)),
            [b'.', next, ..] if is_word(*next) => (TokenKind::Directive, self.dotted_end(start)),
            [b'/', b'/', ..] => (TokenKind::Comment, line_end()),
            [b'/', b'*', ..] => match rest[2..].find("*/") {
                Some(length) => (TokenKind::Comment, start + length + 4),
                None => (TokenKind::Invalid, self.text.len()),
            },
            [b'#', ..] if is_line_marker(rest) => (TokenKind::Comment, line_end()),
            // A string has no escapes, and ends on its line.
            [b'"', ..] => match rest[1..].find(['"', '\n']).map(|length| start + length + 1) {
                Some(end) if self.byte(end) == b'"' => (TokenKind::String, end + 1),
                _ => (TokenKind::Invalid, line_end()),
            },
            [b'<', b'<', ..]
            | [b'>', b'>', ..]
            | [b'&', b'&', ..]
            | [b'|', b'|', ..]
            | [b'<' | b'>' | b'=' | b'!', b'=', ..] => (TokenKind::Punctuation, start + 2),
            [mark, ..] if b"<>=!&|^~*/%?".contains(mark) => {
                return (TokenKind::Punctuation, *mark, start + 1);
            }
            _ => (TokenKind::Invalid, start + rest.chars().next().map_or(0, char::len_utf8)),
        };
        (kind, 0, end)
    }

    #[inline]
    fn word_end(&self, mut at: usize) -> usize {
        while is_word(self.byte(at)) {
            at += 1;
        }
        at
    }

    #[inline]
    fn name_end(&self, start: usize) -> usize {
        let mut end = self.word_end(start + 1);
        while self.byte(end) == b'.' && is_word(self.byte(end + 1)) {
            end = self.dotted_end(end);
        }
        end
    }

    /// The end of `.word`, `.shared::cta` or `.sp::2:4`.
    #[inline]
    fn dotted_end(&self, dot: usize) -> usize {
        let mut end = self.word_end(dot + 1);
        let mut qualified = false;
        while self.byte(end) == b':' {
            match self.byte(end + 1) {
                b':' => (end, qualified) = (self.word_end(end + 2), true),
                b'0'..=b'9' if qualified => end = self.word_end(end + 1),
                _ => break,
            }
        }
        end
    }

    /// Takes in every letter and digit, so that a malformed number is one token.
    #[inline]
    fn number_end(&self, start: usize) -> usize {
        let is_decimal = !(self.byte(start) == b'0' && b"xXfFdD".contains(&self.byte(start + 1)));
        let mut end = self.word_end(start);
        if is_decimal && self.byte(end) == b'.' {
            end = self.word_end(end + 1);
        }
        if matches!(self.byte(end), b'+' | b'-') && is_decimal && self.byte(end - 1) | 0x20 == b'e'
        {
            end = self.word_end(end + 1);
        }
        end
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
        [b'_' | b'$' | b'%', rest @ ..] => !rest.is_empty() && rest.iter().all(|&b| is_word(b)),
        _ => false,
    }
}
