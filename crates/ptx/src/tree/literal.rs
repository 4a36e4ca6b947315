//! Integer and floating-point literals, which remember how they were written.

use isaforge_core::number::{IntegerError, parse_digits, parse_integer};

use super::{Constant, Operand};

/// An integer literal with its sign. It keeps its radix and its `U`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    pub(crate) magnitude: u64,
    pub(crate) negative: bool,
    pub(crate) unsigned: bool,
    pub(crate) radix: Radix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Radix {
    Binary,
    Octal,
    Decimal,
    Hexadecimal,
}

impl Integer {
    /// A literal that prints in hexadecimal.
    pub fn hexadecimal(value: u64) -> Self {
        Self { radix: Radix::Hexadecimal, ..value.into() }
    }

    /// The value in 64 bits, in two's complement if it is negative.
    pub fn bits(self) -> u64 {
        if self.negative { self.magnitude.wrapping_neg() } else { self.magnitude }
    }

    pub(super) fn constant(self) -> Constant {
        if self.unsigned || i64::try_from(self.magnitude).is_err() {
            Constant::Unsigned(self.bits())
        } else {
            Constant::Signed(self.bits().cast_signed())
        }
    }
}

macro_rules! integer_from {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Integer {
            fn from(value: $ty) -> Self {
                let (magnitude, negative) = (value.abs_diff(0).into(), i128::from(value) < 0);
                Self { magnitude, negative, unsigned: false, radix: Radix::Decimal }
            }
        }

        impl From<$ty> for Operand {
            fn from(value: $ty) -> Self {
                Self::Integer(value.into())
            }
        }
    )*};
}

integer_from!(i32, u32, i64, u64);

/// A floating-point literal. It keeps every bit, those of a NaN too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    pub(crate) bits: u64,
    pub(crate) form: FloatForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FloatForm {
    /// `0f` and 8 digits.
    Single,
    /// `0d` and 16 digits.
    Double,
    /// A finite number in decimal, which PTX reads as a double.
    Decimal,
}

impl Float {
    /// Whether it is written with `0f`, and so has 32 bits. Any other has 64.
    pub fn is_single(self) -> bool {
        self.form == FloatForm::Single
    }

    /// The IEEE 754 bits, 32 or 64 of them.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The value.
    pub fn value(self) -> f64 {
        if self.is_single() {
            f32::from_bits(self.bits as u32).into()
        } else {
            f64::from_bits(self.bits)
        }
    }
}

impl From<f32> for Float {
    fn from(value: f32) -> Self {
        Self { bits: value.to_bits().into(), form: FloatForm::Single }
    }
}

impl From<f64> for Float {
    fn from(value: f64) -> Self {
        Self { bits: value.to_bits(), form: FloatForm::Double }
    }
}

impl From<f32> for Operand {
    fn from(value: f32) -> Self {
        Self::Float(value.into())
    }
}

impl From<f64> for Operand {
    fn from(value: f64) -> Self {
        Self::Float(value.into())
    }
}

impl Operand {
    /// Reads a number token. The error says what is wrong with it.
    #[inline]
    pub(crate) fn number(text: &str) -> Result<Self, &'static str> {
        let exact = |digits: &[u8], count, form| match parse_digits(digits, 16) {
            Ok(bits) if digits.len() == count => Ok(Self::Float(Float { bits, form })),
            _ => Err("`0f` takes 8 hexadecimal digits, and `0d` takes 16"),
        };
        let radix = match text.as_bytes() {
            [b'0', b'f' | b'F', digits @ ..] => return exact(digits, 8, FloatForm::Single),
            [b'0', b'd' | b'D', digits @ ..] => return exact(digits, 16, FloatForm::Double),
            [b'0', b'x' | b'X', ..] => Radix::Hexadecimal,
            [b'0', b'b' | b'B', ..] => Radix::Binary,
            [b'0', b'0'..=b'9', ..] => Radix::Octal,
            _ => Radix::Decimal,
        };
        let digits = text.strip_suffix('U').unwrap_or(text);
        let unsigned = digits.len() < text.len();
        match parse_integer(digits.as_bytes()) {
            Ok(magnitude) => {
                Ok(Self::Integer(Integer { magnitude, negative: false, unsigned, radix }))
            }
            Err(_) if radix != Radix::Hexadecimal && text.contains(['.', 'e', 'E']) => {
                decimal(text)
            }
            Err(IntegerError::TooLarge) => Err("the number does not fit in 64 bits"),
            Err(IntegerError::Malformed) => Err("the number is malformed"),
        }
    }
}

fn decimal(text: &str) -> Result<Operand, &'static str> {
    let value: f64 = text.parse().map_err(|_| "the number is malformed")?;
    let is_zero =
        !text.split(['e', 'E']).next().unwrap_or(text).contains(|digit| matches!(digit, '1'..='9'));
    if !value.is_normal() && !is_zero {
        return Err("the number is outside the normal range of a double");
    }
    Ok(Operand::Float(Float { bits: value.to_bits(), form: FloatForm::Decimal }))
}
