//! The decimal digits of a float, as C's `%g` prints them.

use std::io::Write;

use isaforge_core::text::Sink;

/// All that 128 bits hold.
static POWERS_OF_FIVE: [u128; 56] = {
    let (mut powers, mut exponent) = ([1; 56], 1);
    while exponent < powers.len() {
        powers[exponent] = 5 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// A number that is rounded to `precision` significant digits, with ties to even.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Decimal {
    digits: u64,
    precision: u32,
    /// The power of ten that the first digit stands for.
    power: i64,
}

impl Decimal {
    /// `value` is finite and has no sign.
    pub(super) fn new(value: f64, precision: u32) -> Self {
        let text = format!("{value:.*e}", precision as usize - 1).replace('.', "");
        let parse = |(digits, power): (&str, &str)| digits.parse().ok().zip(power.parse().ok());
        let parts = text.split_once('e').and_then(parse);
        let (digits, power) = parts.expect("the format is digits, `e` and an exponent");
        Self { digits, precision, power }
    }

    /// As [`Decimal::new`] for `mantissa * 2^exponent`, if 128 bits hold the exact product. They
    /// do for most constants, and a million random singles print five times as fast this way.
    pub(super) fn by_integers(mantissa: u64, exponent: i64, precision: u32) -> Option<Self> {
        let top = exponent + i64::from(mantissa.checked_ilog2()?);
        let least = (top as f64 * std::f64::consts::LOG10_2).floor() as i64;
        for power in [least, least + 1] {
            let places = u32::try_from(i64::from(precision) - 1 - power).ok()?;
            let product = POWERS_OF_FIVE.get(places as usize)?.checked_mul(mantissa.into())?;
            let shift = -exponent - i64::from(places);
            let digits = match shift {
                ..=0 => product << -shift,
                1..128 => {
                    let below_half = (1 << (shift - 1)) - 1;
                    product.checked_add(below_half + (product >> shift & 1))? >> shift
                }
                _ => return None,
            } as u64;
            if u128::from(digits) < POWERS_OF_FIVE[precision as usize] << precision {
                return Some(Self { digits, precision, power });
            }
        }
        None
    }

    pub(super) fn print(self, text: &mut Vec<u8>) {
        let is_scientific = !(-4..self.precision.into()).contains(&self.power);
        let power = if is_scientific { 0 } else { self.power };
        let point = text.len() + 1 + power.max(0) as usize;
        text.resize(text.len() + (-power).max(0) as usize, b'0');
        text.put_unsigned(self.digits);
        text.insert(point, b'.');
        while text.pop_if(|last| *last == b'0').is_some() {}
        text.pop_if(|last| *last == b'.');
        if is_scientific {
            _ = write!(text, "e{:+03}", self.power);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_round_as_the_standard_library_does() {
        for (bits, precision) in [(24, 9), (53, 17)] {
            // Few bits make ties, and the neighbours of a power of ten carry into a new digit.
            let short = (1..128).step_by(2);
            let spread = (1..64_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits));
            let tens = (-30..20).map(|power| 10_f64.powi(power).to_bits() << 11 | 1 << 63);
            let near = tens.flat_map(|ten| [0, 1, 2].map(|step| (ten >> (64 - bits)) + step - 1));
            let mut count = 0;
            for mantissa in short.chain(spread).chain(near) {
                for exponent in -160..60 {
                    if let Some(found) = Decimal::by_integers(mantissa, exponent, precision) {
                        let value = mantissa as f64 * 2_f64.powi(exponent as i32);
                        assert_eq!(found, Decimal::new(value, precision), "{value:e}");
                        count += 1;
                    }
                }
            }
            assert!(count > 25_000, "only {count} numbers were compared");
        }
    }
}
