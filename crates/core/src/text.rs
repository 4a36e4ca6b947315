//! Text as every printer writes it, and as every message quotes it.

/// How much text a printer gathers before it writes: few calls, and it stays in the cache.
pub const CHUNK: usize = 1 << 16;

/// The offset of the first character after a byte order mark.
pub fn start(text: impl AsRef<[u8]>) -> usize {
    const MARK: &str = "\u{feff}";
    if text.as_ref().starts_with(MARK.as_bytes()) { MARK.len() } else { 0 }
}

/// The start of `text`, short and printable enough for a message.
pub fn excerpt(text: impl AsRef<[u8]>) -> String {
    const LENGTH: usize = 120;
    let (text, mut shown) = (text.as_ref(), String::new());
    for c in String::from_utf8_lossy(&text[..text.len().min(LENGTH)]).chars() {
        match c {
            '\'' | '"' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    shown + if text.len() > LENGTH { "..." } else { "" }
}

/// Takes a printer's text. Checking an instruction of bit fields is printing it to [`Discard`], so
/// that the decoder, the printer and the parser cannot disagree on what is valid.
pub trait Sink {
    fn put(&mut self, text: &str);

    /// Appends the first `length` bytes of `word`, which are ASCII, from the lowest.
    fn put_word(&mut self, word: u64, length: usize);

    fn mark(&self) -> usize;

    /// Takes back what followed `mark`.
    fn rewind(&mut self, mark: usize);

    /// Comes after each operand that stands in order, whose text and punctuation follow `mark`.
    #[inline]
    fn end_operand(&mut self, _mark: usize) {}

    #[inline]
    fn put_byte(&mut self, byte: u8) {
        self.put_word(byte.into(), 1);
    }

    #[inline]
    fn put_unsigned(&mut self, value: u64) {
        self.put_numbered("", value);
    }

    /// Appends a `prefix` of at most two bytes, and `value` in decimal.
    #[inline(always)]
    fn put_numbered(&mut self, prefix: &str, value: u64) {
        match ShortNumber::new(prefix, value) {
            Some(text) => self.put_word(text.word, text.length),
            None => {
                self.put(prefix);
                self.put(itoa::Buffer::new().format(value));
            }
        }
    }

    #[inline]
    fn put_decimal(&mut self, value: i64) {
        if value < 0 {
            self.put_byte(b'-');
        }
        self.put_unsigned(value.unsigned_abs());
    }

    /// Appends `0x` and at least `width` lower-case digits.
    #[inline]
    fn put_hex(&mut self, value: u64, width: u32) {
        self.put_word(u16::from_le_bytes(*b"0x").into(), 2);
        self.put_hex_digits(value, width);
    }

    /// Appends at least `width` lower-case digits, where `width` is at most 16.
    #[inline]
    fn put_hex_digits(&mut self, value: u64, width: u32) {
        let count = (value.checked_ilog2().unwrap_or(0) / 4 + 1).max(width) as usize;
        if count > 8 {
            self.put_word(hex_digits((value >> 32) as u32) >> (8 * (16 - count)), count - 8);
        }
        let count = count.min(8);
        self.put_word(hex_digits(value as u32) >> (8 * (8 - count)), count);
    }
}

/// The text of a number below a million, such as those that fill a listing. It is put together in a
/// register, with no branch on its length.
#[derive(Clone, Copy, Debug)]
pub struct ShortNumber {
    /// The characters, from the lowest byte.
    pub word: u64,
    pub length: usize,
}

impl ShortNumber {
    /// A `prefix` of at most two bytes and `value` in decimal, unless that is too large.
    #[inline(always)]
    pub fn new(prefix: &str, value: u64) -> Option<Self> {
        if value >= 1_000_000 {
            return None;
        }
        let triple = |number: u32| u64::from(TRIPLES[number as usize]);
        let digits = triple(value as u32 / 1000) | triple(value as u32 % 1000) << 24;
        let zeros = (digits | 1 << 40).trailing_zeros() / 8;
        let ascii = (digits | 0x3030_3030_3030) >> (zeros * 8);
        let word = prefix.bytes().rfold(ascii, |word, byte| word << 8 | u64::from(byte));
        Some(Self { word, length: prefix.len() + 6 - zeros as usize })
    }
}

/// The eight digits of `value`, the most significant in the lowest byte.
#[inline]
fn hex_digits(value: u32) -> u64 {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let mut spread = u64::from(value);
    spread = (spread | spread << 16) & 0x0000_ffff_0000_ffff;
    spread = (spread | spread << 8) & 0x00ff_00ff_00ff_00ff;
    spread = (spread | spread << 4) & (15 * EACH);
    let letters = (spread + 6 * EACH) >> 4 & EACH;
    (spread + u64::from(b'0') * EACH + letters * u64::from(b'a' - b'0' - 10)).swap_bytes()
}

/// The three decimal digits of each number below 1,000, the first in the lowest byte.
static TRIPLES: [u32; 1000] = {
    let (mut triples, mut number) = ([0; 1000], 0);
    while number < 1000 {
        triples[number as usize] = (number / 100) | (number / 10 % 10) << 8 | (number % 10) << 16;
        number += 1;
    }
    triples
};

/// Appends the first `length` of `bytes`, if it can by copying `N` of them. A copy of a fixed size
/// is a few instructions, where one of any size is a call and a branch that is hard to predict.
#[inline(always)]
pub fn put_start<const N: usize>(text: &mut Vec<u8>, bytes: &[u8], length: usize) {
    match bytes.first_chunk::<N>() {
        Some(chunk) if length <= N => {
            let end = text.len() + length;
            text.extend_from_slice(chunk);
            text.truncate(end);
        }
        _ => text.extend_from_slice(&bytes[..length]),
    }
}

impl Sink for Vec<u8> {
    #[inline]
    fn put(&mut self, text: &str) {
        match *text.as_bytes() {
            [] => {}
            [only] => self.push(only),
            [first, second] => self.extend_from_slice(&[first, second]),
            ref longer => self.extend_from_slice(longer),
        }
    }

    #[inline]
    fn put_word(&mut self, word: u64, length: usize) {
        // A word always fits, so this needs none of the tests in `put_start`.
        let end = self.len() + length;
        self.extend_from_slice(&word.to_le_bytes());
        self.truncate(end);
    }

    #[inline]
    fn mark(&self) -> usize {
        self.len()
    }

    #[inline]
    fn rewind(&mut self, mark: usize) {
        self.truncate(mark);
    }
}

impl Sink for String {
    #[inline]
    fn put(&mut self, text: &str) {
        self.push_str(text);
    }

    #[inline]
    fn put_word(&mut self, word: u64, length: usize) {
        self.extend(word.to_le_bytes()[..length].iter().map(|&byte| char::from(byte & 0x7f)));
    }

    #[inline]
    fn mark(&self) -> usize {
        self.len()
    }

    #[inline]
    fn rewind(&mut self, mark: usize) {
        self.truncate(mark);
    }
}

/// Keeps nothing.
#[derive(Debug)]
pub struct Discard;

impl Sink for Discard {
    #[inline]
    fn put(&mut self, _: &str) {}

    #[inline]
    fn put_word(&mut self, _: u64, _: usize) {}

    #[inline]
    fn put_numbered(&mut self, _: &str, _: u64) {}

    #[inline]
    fn mark(&self) -> usize {
        0
    }

    #[inline]
    fn rewind(&mut self, _: usize) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_as_the_standard_library_prints_them() {
        let powers = (0..20).map(|power| 10_u64.pow(power)).flat_map(|ten| [ten - 1, ten, ten + 1]);
        for value in (0..1000).map(|three| three * 1001).chain(powers).chain([u64::MAX]) {
            let mut text = String::new();
            text.put_numbered(" %", value);
            text.put_hex(value, 0);
            text.put_hex(value, 8);
            assert_eq!(text, format!(" %{value}{value:#x}{value:#010x}"));
        }
    }

    #[test]
    fn an_excerpt_is_one_short_line() {
        assert_eq!(excerpt("a \"b\"\n\u{1b}\u{202e}"), r#"a "b"\n\u{1b}\u{202e}"#);
        assert_eq!(excerpt("x".repeat(500)), "x".repeat(120) + "...");
    }
}
