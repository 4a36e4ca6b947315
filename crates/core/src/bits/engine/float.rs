//! Floating-point immediates as text.
//!
//! A finite number is written in decimal, with digits enough to give its bits back. An infinity or
//! a NaN is written as its bits in hexadecimal, so that a NaN keeps its payload.

use crate::bits::cursor::{Cursor, Parsed, Reason};
use crate::bits::v1::Float;
use crate::number::parse_integer;
use crate::text::Sink;

impl Float {
    /// Its size in bits.
    pub fn width(self) -> u32 {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// The number that `bits` stand for.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::F16 => decode_half(bits, 10),
            Self::Bf16 => decode_half(bits, 7),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// The bits of the number that is nearest to `value`.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F16 => encode_half(value, 10),
            Self::Bf16 => encode_half(value, 7),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
        }
    }
}

// The crate `half` would bring a derive macro into the build of every instruction set, which
// costs more than the rest of this crate. These two serve a 16-bit format with any `fraction_bits`.

fn decode_half(bits: u64, fraction_bits: i32) -> f64 {
    let top = (1 << (15 - fraction_bits)) - 1;
    let exponent = (bits >> fraction_bits) as i32 & top;
    let fraction = (bits & ((1 << fraction_bits) - 1)) as f64 / 2_f64.powi(fraction_bits);
    let magnitude = match exponent {
        0 => fraction * 2_f64.powi(1 - top / 2),
        _ if exponent < top => (1.0 + fraction) * 2_f64.powi(exponent - top / 2),
        _ if fraction == 0.0 => f64::INFINITY,
        _ => f64::NAN,
    };
    if bits & 0x8000 == 0 { magnitude } else { -magnitude }
}

fn encode_half(value: f64, fraction_bits: i32) -> u64 {
    let top = (1 << (15 - fraction_bits)) - 1;
    let (bias, infinity) = (top / 2, (top as u64) << fraction_bits);
    let sign = u64::from(value.is_sign_negative()) << 15;
    if value.is_nan() {
        return sign | infinity | 1 << (fraction_bits - 1);
    }
    let exponent = ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(1 - bias, bias + 1);
    let steps = (value.abs() / 2_f64.powi(exponent - fraction_bits)).round_ties_even() as u64;
    // The leading one of `steps` carries into the exponent, and so does rounding up.
    let magnitude = steps.saturating_add(((exponent + bias - 1) as u64) << fraction_bits);
    sign | magnitude.min(infinity)
}

pub(super) fn write<S: Sink>(format: Float, bits: u64, out: &mut S) {
    let value = format.decode(bits);
    if !value.is_finite() {
        return out.put_hex(bits, 0);
    }
    // The narrower formats fit in an `f32`, whose shortest digits are fewer.
    match format {
        Float::F64 => out.put(&format!("{value:?}")),
        _ => out.put(&format!("{:?}", value as f32)),
    }
}

/// Reads a decimal number, or bits in hexadecimal.
pub(super) fn parse(format: Float, cursor: &mut Cursor<'_>) -> Parsed<u64> {
    let (start, word) = (cursor.position(), cursor.peek_word());
    let malformed = cursor.fault(Reason::Expected("a floating-point number"));
    let too_large = |cursor: &Cursor<'_>| {
        cursor.fault_since(start, Reason::Plain("the number is too large for its format"))
    };
    if matches!(word, [b'0', b'x' | b'X', ..]) {
        let bits = parse_integer(word).map_err(|_| malformed)?;
        cursor.advance(word.len());
        let fits = bits.checked_shr(format.width()).unwrap_or(0) == 0;
        return if fits { Ok(bits) } else { Err(too_large(cursor)) };
    }
    let length = decimal_length(cursor.rest());
    let digits = &cursor.text()[start..start + length];
    // Going through an `f64` would round an `f32` twice.
    let value = match format {
        Float::F32 => digits.parse::<f32>().map(f64::from),
        _ => digits.parse::<f64>(),
    };
    let bits = format.encode(value.map_err(|_| malformed)?);
    cursor.advance(length);
    if format.decode(bits).is_finite() { Ok(bits) } else { Err(too_large(cursor)) }
}

/// The length of the number such as `-1.5e3` that `text` starts with.
fn decimal_length(text: &[u8]) -> usize {
    let after_sign = |at: usize| at + usize::from(matches!(text.get(at), Some(b'+' | b'-')));
    let after_digits =
        |at: usize| at + text[at..].iter().take_while(|c| c.is_ascii_digit()).count();
    let mut end = after_digits(after_sign(0));
    // In `1.reuse`, the dot starts what follows.
    if text.get(end) == Some(&b'.') && !text.get(end + 1).is_some_and(u8::is_ascii_alphabetic) {
        end = after_digits(end + 1);
    }
    if matches!(text.get(end), Some(b'e' | b'E')) {
        let exponent = after_sign(end + 1);
        if after_digits(exponent) > exponent {
            end = after_digits(exponent);
        }
    }
    end
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::Float;

    #[test]
    fn halves_convert_as_the_crate_half_converts_them() {
        for bits in (0..=u16::MAX).filter(|&bits| !f16::from_bits(bits).is_nan()) {
            assert_eq!(Float::F16.decode(bits.into()), f16::from_bits(bits).to_f64());
        }
        for step in 0..=u32::MAX >> 12 {
            let value = f32::from_bits(step << 12);
            if !value.is_nan() {
                assert_eq!(Float::F16.encode(value.into()), f16::from_f32(value).to_bits().into());
                assert_eq!(
                    Float::Bf16.encode(value.into()),
                    bf16::from_f32(value).to_bits().into()
                );
            }
        }
    }
}
