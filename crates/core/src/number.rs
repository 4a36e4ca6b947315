//! Integers as assemblers read and write them.

/// Why a text is no integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerError {
    Malformed,
    TooLarge,
}

/// Reads an unsigned integer as C does: `0x` is hexadecimal, `0b` binary, and a leading `0` octal.
#[inline]
pub fn parse_integer(text: &[u8]) -> Result<u64, IntegerError> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => parse_digits(digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => parse_digits(digits, 2),
        [b'0', ..] => parse_digits(text, 8),
        _ => parse_digits(text, 10),
    }
}

/// Reads one or more digits of `radix`, with no sign or prefix.
#[inline]
pub fn parse_digits(digits: &[u8], radix: u32) -> Result<u64, IntegerError> {
    if digits.is_empty() {
        return Err(IntegerError::Malformed);
    }
    digits.iter().try_fold(0_u64, |value, &digit| {
        let digit = char::from(digit).to_digit(radix).ok_or(IntegerError::Malformed)?;
        let shifted = value.checked_mul(radix.into());
        shifted.and_then(|value| value.checked_add(digit.into())).ok_or(IntegerError::TooLarge)
    })
}

/// Appends numbers to a text, several times faster than `write!`.
pub trait PushNumber {
    fn push_decimal(&mut self, value: impl itoa::Integer);

    /// Appends at least `width` lower-case hexadecimal digits, with no prefix.
    fn push_hex(&mut self, value: u64, width: u32);
}

impl PushNumber for String {
    #[inline]
    fn push_decimal(&mut self, value: impl itoa::Integer) {
        self.push_str(itoa::Buffer::new().format(value));
    }

    #[inline]
    fn push_hex(&mut self, value: u64, width: u32) {
        let needed = value.checked_ilog2().unwrap_or(0) / 4 + 1;
        for place in (0..needed.max(width)).rev() {
            let digit = value.checked_shr(place * 4).unwrap_or(0) & 15;
            self.push(char::from(b"0123456789abcdef"[digit as usize]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_read_as_in_c() {
        assert_eq!(parse_integer(b"0"), Ok(0));
        assert_eq!(parse_integer(b"017"), Ok(15));
        assert_eq!(parse_integer(b"0b101"), Ok(5));
        assert_eq!(parse_integer(b"0XffFFffFFffFFffFF"), Ok(u64::MAX));
        assert_eq!(parse_integer(b"18446744073709551616"), Err(IntegerError::TooLarge));
        for text in ["", "0x", "08", "+1", "1_0"] {
            assert_eq!(parse_integer(text.as_bytes()), Err(IntegerError::Malformed), "{text}");
        }
    }

    #[test]
    fn hexadecimal_is_padded_and_never_cut() {
        let mut text = String::new();
        text.push_hex(0, 0);
        text.push_hex(0xabc, 2);
        text.push_hex(1, 4);
        assert_eq!(text, "0abc0001");
    }
}
