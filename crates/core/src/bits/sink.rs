//! Where the printer's text goes.

/// Takes an instruction's text. Checking an instruction is printing it to [`Discard`], so that the
/// decoder, the printer and the parser cannot disagree on what is valid.
pub trait Sink {
    fn put(&mut self, text: &str);

    /// Appends the first `length` bytes of `word`, lowest first: faster than a copy of any length.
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
        match DIGITS.get(value as usize).filter(|_| value <= u64::from(u32::MAX)) {
            Some(&digits) => self.put_word(digits.into(), (digits >> 24) as usize),
            None => self.put(itoa::Buffer::new().format(value)),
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
        let count = (value.checked_ilog2().unwrap_or(0) / 4 + 1).max(width) as usize;
        if count > 8 {
            self.put_word(hex_digits((value >> 32) as u32) >> (8 * (16 - count)), count - 8);
        }
        let count = count.min(8);
        self.put_word(hex_digits(value as u32) >> (8 * (8 - count)), count);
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

/// The digits of each small number, with their count in the top byte.
static DIGITS: [u32; 1000] = {
    let mut table = [0; 1000];
    let mut value = 0;
    while value < 1000 {
        let all = 0x30_3030 | (value / 100) | (value / 10 % 10) << 8 | (value % 10) << 16;
        let count = 1 + (value > 9) as u32 + (value > 99) as u32;
        table[value as usize] = all >> (8 * (3 - count)) | count << 24;
        value += 1;
    }
    table
};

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

/// Keeps nothing.
#[derive(Debug)]
pub struct Discard;

impl Sink for Discard {
    #[inline]
    fn put(&mut self, _: &str) {}

    #[inline]
    fn put_word(&mut self, _: u64, _: usize) {}

    #[inline]
    fn put_unsigned(&mut self, _: u64) {}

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
        for value in [0, 9, 10, 99, 100, 999, 1000, 0xabc_def0, 0x1_0000_0000, u64::MAX] {
            let mut text = Vec::new();
            text.put_unsigned(value);
            text.put_hex(value, 0);
            text.put_hex(value, 8);
            assert_eq!(text, format!("{value}{value:#x}{value:#010x}").as_bytes());
        }
    }
}
