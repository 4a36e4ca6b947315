//! Numbers as assemblers read them.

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

/// A value that was read from the start of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scanned<T> {
    pub value: T,
    /// How many bytes spell it.
    pub length: usize,
}

/// The number `mantissa * 2^exponent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BinaryFraction {
    pub mantissa: u64,
    pub exponent: i64,
}

/// How many of the bytes of `word`, from the lowest, are decimal digits.
#[inline(always)]
pub fn leading_digits(word: u64) -> usize {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let values = word ^ (EACH * u64::from(b'0'));
    // Adding sets the high bit of a byte above 9. A carry may spoil only the bytes after that one.
    let others = (values.wrapping_add(EACH * (0x80 - 10)) | values) & (EACH << 7);
    others.trailing_zeros() as usize / 8
}

/// The value of the lowest `count` bytes of `word`, which are one to eight decimal digits. They are
/// converted all at once, since a loop over them would end at an unpredictable point.
#[inline(always)]
pub fn packed_decimal(word: u64, count: usize) -> u32 {
    // With zeros before them there are eight digits, which join in pairs, fours and then all.
    let digits = (word & 0x0f0f_0f0f_0f0f_0f0f) << (64 - 8 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}

/// The hexadecimal float without a sign that `text` starts with, such as `0x1.8p+3`. Digits past
/// the mantissa's room only set its lowest bit, which is all that rounding needs of them.
pub fn scan_hex_float(text: &[u8]) -> Option<Scanned<BinaryFraction>> {
    let [b'0', b'x' | b'X', rest @ ..] = text else { return None };
    let digits = rest.iter().take_while(|byte| byte.is_ascii_hexdigit() || **byte == b'.').count();
    let (digits, [b'p' | b'P', rest @ ..]) = rest.split_at(digits) else { return None };
    let (is_negative, rest) = split_sign(rest);
    let (power, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let power = match parse_digits(power, 10) {
        Err(IntegerError::Malformed) => return None,
        // Far past every format's range, and far from overflow.
        power => power.unwrap_or(u64::MAX).min(1 << 48).cast_signed(),
    };
    let (mut mantissa, mut exponent) = (0_u64, if is_negative { -power } else { power });
    let mut parts = digits.splitn(2, |&byte| byte == b'.');
    for (part, step) in [(parts.next()?, 0), (parts.next().unwrap_or_default(), 4)] {
        for &digit in part {
            let digit = u64::from(char::from(digit).to_digit(16)?);
            if mantissa >> 60 == 0 {
                mantissa = mantissa << 4 | digit;
            } else {
                (mantissa, exponent) = (mantissa | digit.min(1), exponent + 4);
            }
            exponent -= step;
        }
    }
    Some(Scanned { value: BinaryFraction { mantissa, exponent }, length: text.len() - rest.len() })
}

/// Whether `text` is negative, and what follows its sign.
#[inline]
pub fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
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
    fn a_hexadecimal_float_ends_after_its_exponent() {
        let found = |mantissa, exponent, length| {
            Some(Scanned { value: BinaryFraction { mantissa, exponent }, length })
        };
        assert_eq!(scan_hex_float(b"0x1.8p-3, v0"), found(0x18, -7, 8));
        assert_eq!(scan_hex_float(b"0X10000000000000008P0"), found((1 << 60) + 1, 4, 21));
        for text in ["0x1", "0x1p", "0x1.2.3p0", "1p0"] {
            assert_eq!(scan_hex_float(text.as_bytes()), None, "{text}");
        }
    }
}
