//! Numbers and strings, as words and as text.

mod decimal;
mod float;
pub(crate) mod scalar;

use isaforge_core::number::{IntegerError, parse_integer, split_sign};
use isaforge_core::text::Sink;

pub use float::FloatFormat;

use crate::binary::opcode_of;
use crate::generated::tables::FLOAT_ENCODINGS;
use crate::grammar;
use crate::types::{Op, OpTypeFloat, OpTypeInt};

/// The type that gives a literal its width and its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NumberType {
    /// An unsigned integer of so many bits.
    Unsigned(u32),
    /// A signed integer of so many bits.
    Signed(u32),
    /// A float.
    Float(FloatFormat),
    /// A float of so many bits, in an encoding that the grammar does not describe.
    OtherFloat(u32),
}

impl NumberType {
    pub(crate) const WORD: Self = Self::Unsigned(32);

    /// The type of the literals in `instruction`, which its first operand gives: as the result
    /// type, or as a value. `definition` finds an earlier instruction by its result.
    pub(crate) fn of_literals<'a>(
        instruction: &[u32],
        definition: impl Fn(u32) -> Option<&'a [u32]>,
    ) -> Option<Self> {
        let result_type = |words: &[u32]| {
            let info = grammar::core_instruction(opcode_of(words[0]))?;
            words.get(1).copied().filter(|_| info.has_result_type())
        };
        if let Some(constant_type) = result_type(instruction) {
            return Self::declared_by(definition(constant_type)?);
        }
        // The cases of an `OpSwitch` have the type of its selector, which is an integer.
        let selector = definition(*instruction.get(1)?)?;
        let selector_type = Self::declared_by(definition(result_type(selector)?)?)?;
        matches!(selector_type, Self::Unsigned(_) | Self::Signed(_)).then_some(selector_type)
    }

    /// The type that `words` declare, if they are an `OpTypeInt` or an `OpTypeFloat`.
    pub(crate) fn declared_by(words: &[u32]) -> Option<Self> {
        let float = |width, format: Option<FloatFormat>| {
            format
                .filter(|format| format.width() == width)
                .map_or(Self::OtherFloat(width), Self::Float)
        };
        let declared = match (opcode_of(words[0]), &words[1..]) {
            (OpTypeInt::OPCODE, &[_, width, 0]) => Self::Unsigned(width),
            (OpTypeInt::OPCODE, &[_, width, _]) => Self::Signed(width),
            (OpTypeFloat::OPCODE, &[_, width]) => float(width, FloatFormat::ieee(width)),
            (OpTypeFloat::OPCODE, &[_, width, encoding]) => float(
                width,
                FLOAT_ENCODINGS
                    .iter()
                    .find(|(value, _)| *value == encoding)
                    .map(|&(_, format)| format),
            ),
            _ => return None,
        };
        (declared.width() != 0).then_some(declared)
    }

    /// The number of bits.
    pub fn width(self) -> u32 {
        match self {
            Self::Unsigned(width) | Self::Signed(width) | Self::OtherFloat(width) => width,
            Self::Float(format) => format.width(),
        }
    }

    pub(crate) fn word_count(self) -> usize {
        self.width().div_ceil(32) as usize
    }

    /// Whether the bits above the type's width are as the specification asks, and so as the
    /// assembler would write them.
    pub(crate) fn is_canonical(self, words: &[u32]) -> bool {
        let (Some(last), spare) = (words.last(), self.width().wrapping_neg() % 32) else {
            return false;
        };
        match self {
            Self::Signed(_) => (last << spare).cast_signed() >> spare == last.cast_signed(),
            _ => last.leading_zeros() >= spare,
        }
    }

    /// Appends the literal as `spirv-dis` spells it. False if it has no spelling.
    pub(crate) fn print(self, words: &[u32], text: &mut Vec<u8>) -> bool {
        match (self, bits_of(words)) {
            (Self::Unsigned(_), Some(bits)) => text.put_unsigned(bits),
            (Self::Signed(..=32), Some(bits)) => text.put_decimal((bits as i32).into()),
            (Self::Signed(_), Some(bits)) => text.put_decimal(bits.cast_signed()),
            (Self::Float(format), Some(bits)) => format.print(bits, text),
            _ => return false,
        }
        true
    }

    /// Appends the words of `text`, or says what is wrong with it.
    #[inline]
    pub(crate) fn parse(self, text: &[u8], words: &mut Vec<u32>) -> Result<(), String> {
        let bits = match self {
            Self::Unsigned(width @ ..=64) => integer(text, width, false)?,
            Self::Signed(width @ ..=64) => integer(text, width, true)?,
            Self::Float(format) => format.parse(text)?,
            _ => {
                return Err(format!(
                    "has a {}-bit type with no spelling: write its words as `!1 2`",
                    self.width()
                ));
            }
        };
        words.push(bits as u32);
        if self.width() > 32 {
            words.push((bits >> 32) as u32);
        }
        Ok(())
    }
}

/// Shows the type as `u32`, `i8` or `f16`, and a float that is not IEEE's with its layout: `f16e8m7`.
impl std::fmt::Display for NumberType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let width = self.width();
        match *self {
            Self::Unsigned(_) => write!(f, "u{width}"),
            Self::Signed(_) => write!(f, "i{width}"),
            Self::Float(format) if FloatFormat::ieee(width) != Some(format) => {
                write!(f, "f{width}e{}m{}", format.exponent, format.fraction)
            }
            _ => write!(f, "f{width}"),
        }
    }
}

/// The bits of an integer, with its sign extended. In hexadecimal, the top bit is the sign.
#[inline]
fn integer(text: &[u8], width: u32, signed: bool) -> Result<u64, String> {
    let (negative, digits) = split_sign(text);
    let out_of_range = || {
        format!(
            "does not fit in {} {width}-bit integer",
            if signed { "a signed" } else { "an unsigned" }
        )
    };
    let magnitude = parse_integer(digits).map_err(|error| match error {
        IntegerError::Malformed => "is not an integer".to_owned(),
        IntegerError::TooLarge => out_of_range(),
    })?;
    let spare = 64 - width;
    let greatest = u64::MAX >> spare;
    match (signed, negative) {
        (false, false) if magnitude <= greatest => Ok(magnitude),
        (true, true) if magnitude <= greatest / 2 + 1 => Ok(magnitude.wrapping_neg()),
        (true, false) if magnitude <= greatest / 2 => Ok(magnitude),
        (true, false) if magnitude <= greatest && matches!(text, [b'0', b'x' | b'X', ..]) => {
            Ok(magnitude | !greatest)
        }
        _ => Err(out_of_range()),
    }
}

#[inline]
pub(crate) fn bits_of(words: &[u32]) -> Option<u64> {
    match *words {
        [low] => Some(low.into()),
        [low, high] => Some(u64::from(high) << 32 | u64::from(low)),
        _ => None,
    }
}

/// How many of `words` the string at their start takes; none if it does not end.
#[inline]
pub(crate) fn string_length(words: &[u32]) -> Option<usize> {
    let has_zero_byte = |&word: &u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0;
    Some(words.iter().position(has_zero_byte)? + 1)
}

/// Appends the bytes of the string at the start of `words`.
pub(crate) fn push_string_bytes(text: &mut Vec<u8>, words: &[u32]) {
    let words = &words[..string_length(words).unwrap_or(words.len())];
    text.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    let zero = words.last().and_then(|last| last.to_le_bytes().iter().position(|&byte| byte == 0));
    text.truncate(text.len() - zero.map_or(0, |at| 4 - at));
}

fn string_bytes(words: &[u32]) -> Vec<u8> {
    let mut bytes = Vec::new();
    push_string_bytes(&mut bytes, words);
    bytes
}

pub(crate) fn lossy_string(words: &[u32]) -> String {
    String::from_utf8_lossy(&string_bytes(words)).into_owned()
}

/// The string in `words`, if it is UTF-8 and padded with zeros, and so encodes to them again.
pub(crate) fn exact_string(words: &[u32]) -> Option<String> {
    let bytes = string_bytes(words);
    let padding = words.last()? >> (bytes.len() % 4 * 8);
    String::from_utf8(bytes).ok().filter(|_| padding == 0)
}

pub(crate) fn push_string(words: &mut Vec<u32>, bytes: &[u8]) {
    let (whole, rest) = bytes.as_chunks();
    words.extend(whole.iter().map(|&word| u32::from_le_bytes(word)));
    words.push(rest.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_keep_to_their_type() {
        let parse = |number: NumberType, text: &str| {
            let mut words = Vec::new();
            number.parse(text.as_bytes(), &mut words).ok().map(|()| words)
        };
        assert_eq!(parse(NumberType::Signed(16), "-32768"), Some(vec![0xffff_8000]));
        assert_eq!(parse(NumberType::Signed(16), "0x8000"), Some(vec![0xffff_8000]));
        assert_eq!(parse(NumberType::Signed(16), "32768"), None);
        assert_eq!(parse(NumberType::Signed(48), "-1"), Some(vec![u32::MAX; 2]));
        assert_eq!(parse(NumberType::Unsigned(8), "+0377"), Some(vec![255]));
        assert_eq!(parse(NumberType::Unsigned(8), "256"), None);
        assert_eq!(parse(NumberType::Unsigned(32), "-1"), None);
    }
}
