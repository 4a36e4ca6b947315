//! Splitting text into words, as `spirv-as` does. Lines mean nothing, except that they end comments.

use isaforge_core::Span;

/// The bytes at which the plain scan of a word stops.
static STOPS: [bool; 256] = {
    let (mut stops, mut bytes) = ([false; 256], b" \t\r\n;,()\"\\".as_slice());
    while let [byte, rest @ ..] = bytes {
        stops[*byte as usize] = true;
        bytes = rest;
    }
    stops
};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Token<'a> {
    /// Empty only at the end of the text.
    pub(super) text: &'a [u8],
    start: usize,
}

impl<'a> Token<'a> {
    #[inline]
    pub(super) fn span(self) -> Span {
        Span::new(self.start, self.start + self.text.len())
    }

    #[inline]
    pub(super) fn is_opcode(self) -> bool {
        is_opcode(self.text)
    }

    /// The token without its first byte, if that is `sigil`.
    #[inline]
    pub(super) fn after(self, sigil: u8) -> Option<&'a [u8]> {
        self.text.strip_prefix(&[sigil])
    }
}

#[inline]
fn is_opcode(text: &[u8]) -> bool {
    matches!(text, [b'O', b'p', b'A'..=b'Z', ..])
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    text: &'a [u8],
    /// The start of the next token.
    at: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        let mut lexer = Self::at_start(text);
        lexer.skip_gap(&mut |_, _| {});
        lexer
    }

    fn at_start(text: &'a [u8]) -> Self {
        // C programs save their strings with the terminator.
        let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        Self { text: &text[..end], at: isaforge_core::text::start(text) }
    }

    /// The comments before the first token.
    pub(super) fn leading_comments(text: &'a [u8]) -> Vec<Token<'a>> {
        let mut comments = Vec::new();
        Self::at_start(text).skip_gap(&mut |start, text| comments.push(Token { text, start }));
        comments
    }

    /// Every token and comment.
    pub(super) fn scan(text: &'a [u8], mut visit: impl FnMut(Token<'a>)) {
        let mut lexer = Self::at_start(text);
        loop {
            lexer.skip_gap(&mut |start, text| visit(Token { text, start }));
            if lexer.is_at_end() {
                return;
            }
            visit(lexer.word());
        }
    }

    #[inline]
    pub(super) fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    pub(super) fn next(&mut self) -> Token<'a> {
        let token = self.word();
        self.skip_gap(&mut |_, _| {});
        token
    }

    /// Takes a `=` that is a token by itself.
    #[inline]
    pub(super) fn eat_equals(&mut self) -> bool {
        let found = self.is_at_equals();
        if found {
            self.at += 1;
            self.skip_gap(&mut |_, _| {});
        }
        found
    }

    #[inline]
    fn is_at_equals(&self) -> bool {
        matches!(self.text[self.at..], [b'='] | [b'=', b' ' | b'\t' | b'\r' | b'\n' | b';', ..])
    }

    /// The next token, unless the text ends or another instruction starts there.
    #[inline]
    pub(super) fn operand(&mut self) -> Option<Token<'a>> {
        let start = self.at;
        if self.is_at_end() || is_opcode(&self.text[start..]) {
            return None;
        }
        let token = self.next();
        if self.is_at_equals() && token.text[0] == b'%' {
            self.at = start;
            return None;
        }
        Some(token)
    }

    #[inline]
    fn word(&mut self) -> Token<'a> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let mut length =
            rest.iter().position(|&byte| STOPS[usize::from(byte)]).unwrap_or(rest.len());
        if length == 0 || matches!(rest.get(length), Some(b'"' | b'\\')) {
            length = quoted_length(rest);
        }
        self.at += length;
        Token { text: &rest[..length], start }
    }

    /// Skips white space and comments. `comment` gets the offset and the text of each.
    #[inline]
    fn skip_gap(&mut self, comment: &mut impl FnMut(usize, &'a [u8])) {
        while let Some(&byte) = self.text.get(self.at) {
            match byte {
                b' ' | b'\t' | b'\r' => self.at += 1,
                // Listings indent by up to fifteen spaces.
                b'\n' => self.at += 1 + leading_spaces(&self.text[self.at + 1..]),
                b';' => {
                    let line = self.text[self.at..]
                        .split(|&byte| byte == b'\n')
                        .next()
                        .unwrap_or_default();
                    comment(self.at, line.trim_ascii_end());
                    self.at += line.len();
                }
                _ => return,
            }
        }
    }
}

/// How many spaces `text` starts with, up to sixteen.
#[inline]
fn leading_spaces(text: &[u8]) -> usize {
    let others = |bytes: &[u8; 16]| u128::from_le_bytes(*bytes) ^ u128::from_le_bytes([b' '; 16]);
    text.first_chunk().map_or(0, |bytes| others(bytes).trailing_zeros() as usize / 8)
}

/// The length of a word that has quotes or backslashes, or is one mark of punctuation.
fn quoted_length(text: &[u8]) -> usize {
    let (mut quoted, mut escaped) = (false, false);
    let end = text.iter().position(|&byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => quoted = !quoted,
            _ => return !quoted && STOPS[usize::from(byte)],
        }
        false
    });
    end.map_or(text.len(), |end| end.max(1))
}
