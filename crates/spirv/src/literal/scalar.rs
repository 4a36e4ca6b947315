//! Numbers as values: one with a SPIR-V type, one without, and the conversion between them.

use std::fmt;
use std::str::FromStr;

use isaforge_core::Location;
use isaforge_core::text::excerpt;

use super::NumberType;
use crate::types::Number;
use crate::{Error, ErrorKind};

/// A Boolean or a number that has no SPIR-V type yet.
///
/// Rust's own scalars convert into it, and it parses from text such as `true`, `-3`, `0x10` or `1.5`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Literal {
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Integer(i128),
    /// Any other number.
    Float(f64),
}

macro_rules! literal_from {
    ($variant:ident: $($source:ty),*) => {$(
        impl From<$source> for Literal {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

literal_from!(Bool: bool);
literal_from!(Integer: i8, i16, i32, i64, u8, u16, u32, u64);
literal_from!(Float: f32, f64);

impl Literal {
    /// The Boolean that it stands for. Vulkan passes Booleans as 0 and 1, so those count.
    pub(crate) fn to_bool(self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(value),
            Self::Integer(value @ (0 | 1)) => Some(value == 1),
            _ => None,
        }
    }
}

impl FromStr for Literal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let magnitude = match digits.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => digits.parse(),
        };
        if let Ok(magnitude) = magnitude {
            return Ok(Self::Integer(sign * i128::from(magnitude)));
        }
        text.parse().map(Self::Bool).or_else(|_| text.parse().map(Self::Float)).map_err(|_| {
            let message =
                format!("expected `true`, `false` or a number, found `{}`", excerpt(text));
            ErrorKind::Syntax.at(Location::Whole, message)
        })
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// An integer or a float of at most 64 bits, with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    number_type: NumberType,
    /// Those above the type's width are zero.
    bits: u64,
}

impl Scalar {
    /// Keeps the low bits that `number_type` holds. None if that is too wide, or an unknown float.
    pub(crate) fn from_bits(number_type: NumberType, bits: u64) -> Option<Self> {
        let spare = 64_u32.checked_sub(number_type.width())?;
        let is_known = !matches!(number_type, NumberType::OtherFloat(_));
        is_known.then_some(Self { number_type, bits: bits << spare >> spare })
    }

    /// Converts `value` to `number_type`. A float is rounded to the nearest. None if the value is
    /// out of range, or has a fraction that an integer would lose.
    pub(crate) fn convert(value: Literal, number_type: NumberType) -> Option<Self> {
        let bits = match (number_type, value) {
            (NumberType::Float(format), Literal::Float(value)) => format.round_f64(value)?,
            (NumberType::Float(format), Literal::Integer(value)) => {
                format.round(value < 0, value.unsigned_abs().try_into().ok()?, 0)?
            }
            (_, Literal::Float(value)) if value.fract() == 0.0 => {
                return Self::convert(Literal::Integer(value as i128), number_type);
            }
            (_, Literal::Integer(value)) => {
                let scalar = Self::from_bits(number_type, value as u64)?;
                return (scalar.value() == Literal::Integer(value)).then_some(scalar);
            }
            _ => return None,
        };
        Self::from_bits(number_type, bits)
    }

    /// Its type.
    pub fn number_type(self) -> NumberType {
        self.number_type
    }

    /// Its bits, with zeros above the type's width.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// Its value, as its type reads the bits.
    pub fn value(self) -> Literal {
        match self.number_type {
            NumberType::Float(format) => Literal::Float(format.to_f64(self.bits)),
            NumberType::Signed(_) => Literal::Integer(self.signed().into()),
            _ => Literal::Integer(self.bits.into()),
        }
    }

    /// Its bits as a signed number, whatever its type says. Opcodes decide signedness in SPIR-V.
    pub(crate) fn signed(self) -> i64 {
        let spare = 64 - self.number_type.width();
        (self.bits << spare).cast_signed() >> spare
    }

    /// The literal of an `OpConstant`, in which a signed number's sign fills its last word.
    pub(crate) fn to_number(self) -> Number {
        let is_signed = matches!(self.number_type, NumberType::Signed(_));
        let bits = if is_signed { self.signed().cast_unsigned() } else { self.bits };
        if self.number_type.width() > 32 { bits.into() } else { (bits as u32).into() }
    }
}
