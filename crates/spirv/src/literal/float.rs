//! Floats of any width, spelled as SPIRV-Tools spells them.

use isaforge_core::number::{BinaryFraction, Scanned, scan_hex_float, split_sign};

use super::decimal::Decimal;

/// The layout of a binary float: a sign, an exponent and a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FloatFormat {
    /// The bits of the exponent.
    pub exponent: u8,
    /// The bits of the fraction.
    pub fraction: u8,
    /// Whether the greatest exponent holds ordinary numbers, and there is no infinity.
    pub finite: bool,
}

impl FloatFormat {
    pub(crate) const HALF: Self = Self { exponent: 5, fraction: 10, finite: false };
    pub(crate) const SINGLE: Self = Self { exponent: 8, fraction: 23, finite: false };
    const DOUBLE: Self = Self { exponent: 11, fraction: 52, finite: false };

    pub(super) fn ieee(width: u32) -> Option<Self> {
        [Self::HALF, Self::SINGLE, Self::DOUBLE].into_iter().find(|format| format.width() == width)
    }

    pub(super) fn width(self) -> u32 {
        1 + u32::from(self.exponent) + u32::from(self.fraction)
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The greatest exponent, with a fraction of zero.
    fn infinity(self) -> u64 {
        ((1 << self.exponent) - 1) << self.fraction
    }

    /// The magnitude of `bits` as `mantissa * 2^exponent`. Infinity and NaN count as numbers.
    fn unpack(self, bits: u64) -> (u64, i64) {
        let field = ((bits & self.infinity()) >> self.fraction).cast_signed();
        let mantissa = bits & ((1 << self.fraction) - 1) | u64::from(field != 0) << self.fraction;
        (mantissa, field.max(1) - self.bias() - i64::from(self.fraction))
    }

    /// The bits of `mantissa * 2^exponent`, rounded toward zero; none past the greatest exponent.
    fn pack(self, mantissa: u64, exponent: i64) -> Option<u64> {
        let Some(top) = mantissa.checked_ilog2() else { return Some(0) };
        let field = (exponent + i64::from(top) + self.bias()).max(1);
        let shift = field - self.bias() - i64::from(self.fraction) - exponent;
        let aligned = match shift {
            ..0 => mantissa << -shift,
            0..64 => mantissa >> shift,
            _ => 0,
        };
        // The leading one of a normal number adds the last step of the exponent.
        (field < 1 << self.exponent)
            .then(|| ((field - 1).cast_unsigned() << self.fraction) + aligned)
    }

    /// The least magnitude that is no number: infinity, or the one NaN of a format without it.
    fn first_non_number(self) -> u64 {
        if self.finite { self.sign_bit() - 1 } else { self.infinity() }
    }

    /// The bits nearest to `mantissa * 2^exponent`, with ties to even. None if it is too large.
    pub(crate) fn round(self, negative: bool, mantissa: u64, exponent: i64) -> Option<u64> {
        let mut bits = self.pack(mantissa, exponent)?;
        let (kept, kept_exponent) = self.unpack(bits);
        if let shift @ 1..=64 = kept_exponent - exponent {
            let lost = u128::from(mantissa) - (u128::from(kept) << shift);
            let half = 1 << (shift - 1);
            bits += u64::from(lost > half || (lost == half && bits & 1 == 1));
        }
        (bits < self.first_non_number()).then(|| bits | if negative { self.sign_bit() } else { 0 })
    }

    /// The bits nearest to `value`. None if it is too large, or an infinity that the format lacks.
    pub(crate) fn round_f64(self, value: f64) -> Option<u64> {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        if value.is_nan() {
            let quiet = 1 << self.fraction >> 1;
            return Some(self.first_non_number() | quiet);
        } else if value.is_infinite() {
            return (!self.finite).then_some(sign | self.infinity());
        }
        let (mantissa, exponent) = Self::DOUBLE.unpack(value.to_bits());
        self.round(sign != 0, mantissa, exponent)
    }

    /// Like [`FloatFormat::round_f64`], but overflows as arithmetic does.
    pub(crate) fn saturate(self, value: f64) -> u64 {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        self.round_f64(value).unwrap_or(sign | self.first_non_number())
    }

    pub(crate) fn to_f64(self, bits: u64) -> f64 {
        let magnitude = bits & (self.sign_bit() - 1);
        let (mantissa, exponent) = self.unpack(magnitude);
        let value = match magnitude {
            _ if magnitude < self.first_non_number() => {
                // No format is wider than a double, so this is exact.
                Self::DOUBLE.pack(mantissa, exponent).map_or(f64::INFINITY, f64::from_bits)
            }
            _ if magnitude == self.infinity() => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & self.sign_bit() == 0 { value } else { -value }
    }

    /// Normal singles and doubles are decimal, with enough digits to read back. All else is hex.
    pub(super) fn print(self, bits: u64, text: &mut Vec<u8>) {
        text.extend((bits & self.sign_bit() != 0).then_some(b'-'));
        let magnitude = bits & (self.sign_bit() - 1);
        let is_plain = magnitude == 0 || (1 << self.fraction..self.infinity()).contains(&magnitude);
        match self {
            Self::SINGLE if is_plain => self.decimal(magnitude, 9).print(text),
            Self::DOUBLE if is_plain => self.decimal(magnitude, 17).print(text),
            _ => text.extend(self.hexadecimal(magnitude).bytes()),
        }
    }

    fn decimal(self, magnitude: u64, precision: u32) -> Decimal {
        let (mantissa, exponent) = self.unpack(magnitude);
        Decimal::by_integers(mantissa, exponent, precision).unwrap_or_else(|| {
            let single = f32::from_bits(magnitude as u32).into();
            Decimal::new(
                if self == Self::SINGLE { single } else { f64::from_bits(magnitude) },
                precision,
            )
        })
    }

    fn hexadecimal(self, magnitude: u64) -> String {
        let (mantissa, exponent) = self.unpack(magnitude);
        let Some(top) = mantissa.checked_ilog2() else { return "0x0p+0".to_owned() };
        let fraction = format!(".{:016x}", mantissa << (63 - top) << 1);
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        format!("0x1{fraction}p{:+}", exponent + i64::from(top))
    }

    /// The bits of `text`, or what is wrong with it.
    pub(super) fn parse(self, text: &[u8]) -> Result<u64, String> {
        let (negative, digits) = split_sign(text);
        let magnitude = match digits {
            [b'0', b'x' | b'X', ..] => self.parse_hexadecimal(digits),
            [b'0'..=b'9' | b'.', ..] => self.parse_decimal(digits),
            _ => Err(FloatError::Malformed),
        };
        match magnitude {
            Ok(magnitude) => Ok(magnitude | if negative { self.sign_bit() } else { 0 }),
            Err(FloatError::Malformed) => Err("is not a float, such as `1.5` or `0x1.8p+0`".into()),
            Err(FloatError::TooLarge) => {
                Err(format!("does not fit in a {}-bit float", self.width()))
            }
        }
    }

    /// As in `spirv-as`, the greatest exponent spells NaNs, and one past it infinity.
    fn parse_hexadecimal(self, digits: &[u8]) -> Result<u64, FloatError> {
        let Scanned { value: BinaryFraction { mantissa, exponent }, length } =
            scan_hex_float(digits).ok_or(FloatError::Malformed)?;
        match self.pack(mantissa, exponent) {
            _ if length != digits.len() => Err(FloatError::Malformed),
            Some(bits) => Ok(bits),
            None if self.finite => Err(FloatError::TooLarge),
            None => Ok(self.infinity()),
        }
    }

    fn parse_decimal(self, digits: &[u8]) -> Result<u64, FloatError> {
        let text = std::str::from_utf8(digits).map_err(|_| FloatError::Malformed)?;
        if self == Self::DOUBLE {
            let double: f64 = text.parse().map_err(|_| FloatError::Malformed)?;
            return if double.is_finite() {
                Ok(double.to_bits())
            } else {
                Err(FloatError::TooLarge)
            };
        }
        // As in `spirv-as`, a narrow float is the nearest single, rounded toward zero.
        let single: f32 = text.parse().map_err(|_| FloatError::Malformed)?;
        let (mantissa, exponent) = Self::SINGLE.unpack(single.to_bits().into());
        match self.pack(mantissa, exponent) {
            Some(bits) if bits < self.first_non_number() && single.is_finite() => Ok(bits),
            _ => Err(FloatError::TooLarge),
        }
    }
}

enum FloatError {
    Malformed,
    TooLarge,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generated::tables::FLOAT_ENCODINGS;

    fn printed(format: FloatFormat, bits: u64) -> String {
        let mut text = Vec::new();
        format.print(bits, &mut text);
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn singles_print_as_in_spirv_dis() {
        let print = |value: f32| printed(FloatFormat::SINGLE, value.to_bits().into());
        let values =
            [0.1, -0.0, 1e9, 123_456_792.0, 1e-4, 0.000_25, f32::INFINITY, f32::NAN, 1e-45];
        let expected = [
            "0.100000001",
            "-0",
            "1e+09",
            "123456792",
            "9.99999975e-05",
            "0.000250000012",
            "0x1p+128",
            "0x1.8p+128",
            "0x1p-149",
        ];
        assert_eq!(values.map(print), expected);
    }

    #[test]
    fn every_narrow_float_reads_back() {
        for format in FLOAT_ENCODINGS.iter().map(|&(_, format)| format).chain([FloatFormat::HALF]) {
            for bits in 0..1 << format.width() {
                assert_eq!(format.parse(printed(format, bits).as_bytes()), Ok(bits), "{format:?}");
            }
        }
    }

    #[test]
    fn doubles_round_to_singles_as_the_processor_rounds_them() {
        let spread = (0..20_000_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 12);
        let ties = (0..64).map(|n| n << 28);
        for (fraction, exponent) in spread.chain(ties).zip((860..1160).cycle()) {
            let value = -f64::from_bits(exponent << 52 | fraction);
            let bits = FloatFormat::SINGLE.saturate(value);
            assert_eq!(bits, (value as f32).to_bits().into(), "{value:e}");
            assert_eq!(FloatFormat::SINGLE.to_f64(bits), f64::from(value as f32));
        }
    }

    #[test]
    fn a_decimal_rounds_toward_zero_and_never_overflows() {
        let half = |text: &str| FloatFormat::HALF.parse(text.as_bytes()).ok();
        assert_eq!(["0.3", "65535", "1e-10"].map(half), [0x34cc, 0x7bff, 0].map(Some));
        assert_eq!(["65536", "1e99", "inf", "--1", "0x1", ""].map(half), [None; 6]);
    }
}
