//! Splitting text into tokens. Lines mean nothing, except that they end comments.
//!
//! `tokens.logos` defines the tokens. Half of those in a listing are ids such as `%17` and `=`, with
//! one space or an indent between them, so these are recognized here before the state machine is
//! started. A test holds the two ways to the same result.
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

/// The token at `start`, if it is an id of at most seven digits before a space or a line end. The
/// digits are found and converted eight at a time, with no branch on their count.
#[inline(always)]
fn short_id_at(text: &[u8], start: usize) -> Option<Token<'_>> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let [b'%', bytes @ ..] = text.get(start..)?.first_chunk::<9>()? else { return None };
    let digits = u64::from_le_bytes(*bytes) ^ (u64::from(b'0') * EACH);
    let non_digits = (digits.wrapping_add((0x80 - 10) * EACH) | digits) & (0x80 * EACH);
    let count = non_digits.trailing_zeros() as usize / 8;
    if !matches!(bytes[0], b'1'..=b'9') || !matches!(bytes.get(count), Some(b' ' | b'\n')) {
        return None;
    }
    // Neighbours are joined into pairs, fours and then all eight.
    let mut number = digits << (64 - 8 * count);
    number = (number.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    number = (number.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    number = number.wrapping_mul(10_000 << 32 | 1) >> 32;
    let text = &text[start..start + 1 + count];
    Some(Token { text, start: start as u32, kind: Kind::NumberedId, number: number as u32 })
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
        lexer.skip_any_gap();
        lexer
    }

    #[inline]
    pub(super) fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Token<'a> {
        let token = short_id_at(self.text, self.at).unwrap_or_else(|| token_at(self.text, self.at));
        self.at += token.text.len();
        self.skip_gap();
        token
    }

    #[inline(always)]
    fn skip_gap(&mut self) {
        const SPACES: u128 = u128::from_le_bytes([b' '; 16]);
        match self.text[self.at..].first_chunk::<17>() {
            Some([b' ', ..]) => self.at += 1,
            // Listings indent by up to fifteen spaces.
            Some([b'\n', indent @ ..]) => {
                self.at +=
                    1 + (u128::from_le_bytes(*indent) ^ SPACES).trailing_zeros() as usize / 8;
            }
            _ => {}
        }
        if matches!(self.text.get(self.at), Some(..=b' ' | b';')) {
            self.skip_any_gap();
        }
    }

    /// Skips white space and comments.
    #[inline(never)]
    fn skip_any_gap(&mut self) {
        while matches!(self.text.get(self.at), Some(b' ' | b'\t' | b'\r' | b'\n' | b';')) {
            let token = token_at(self.text, self.at);
            self.has_met_kept_ids |= token.text.starts_with(KEEP_IDS.as_bytes());
            self.at += token.text.len();
        }
    }

    /// Whether the next token is `=` by itself.
    #[inline(always)]
    fn is_at_equals(&self) -> bool {
        matches!(self.text[self.at..], [b'='] | [b'=', b' ' | b'\t' | b'\r' | b'\n' | b';', ..])
    }

    /// Starts an instruction. Returns its result, if it has one, and what should be its opcode.
    #[inline(always)]
    pub(super) fn start_instruction(&mut self) -> (Option<Token<'a>>, Token<'a>) {
        let first = self.result.take().unwrap_or_else(|| self.next());
        if !self.is_at_equals() || first.after(b'%').is_none() {
            return (None, first);
        }
        self.at += 1;
        self.skip_gap();
        (Some(first), self.next())
    }

    /// Like [`Lexer::operand`], but leaves a token that does not start with `%`.
    #[inline(always)]
    pub(super) fn id_operand(&mut self) -> Option<Token<'a>> {
        if self.text.get(self.at) != Some(&b'%') {
            return None;
        }
        let token = self.next();
        if self.is_at_equals() {
            self.result = Some(token);
            return None;
        }
        Some(token)
    }

    /// The next token, unless the text ends or another instruction starts there.
    #[inline]
    pub(super) fn operand(&mut self) -> Option<Token<'a>> {
        match self.text[self.at..] {
            [] | [b'O', b'p', b'A'..=b'Z', ..] => None,
            [b'%', ..] => self.id_operand(),
            _ if self.result.is_some() => None,
            _ => Some(self.next()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_short_cuts_give_the_tokens_of_the_state_machine(
            text in r#"(%[0-9]{0,10}| {1,18}|\n|[=;"\\a,\t\r\x01é]|OpA){0,40}"#
        ) {
            let mut lexer = Lexer::new(text.as_bytes());
            for token in scan(text.as_bytes()).filter(|token| token.kind != Kind::Comment) {
                prop_assert_eq!(lexer.next(), token);
            }
            prop_assert!(lexer.is_at_end());
        }
    }
}
