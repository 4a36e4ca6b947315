//! The bits of a number, which depend on the type of its operand and on the target.
//!
//! A small integer or one of a few floats is an *inline* constant, which is just an operand code.
//! Any other number is a *literal*, which follows the instruction. The choices are LLVM's.

use half::{bf16, f16};

use super::register::{ABS, NEG};
use crate::tables::{generation, traits};

/// The operand codes of the inline constants 0, -1 and 0.5. Each starts a run.
pub(super) const ZERO: u64 = 128;
pub(super) const MINUS_ONE: u64 = 193;
pub(super) const FIRST_FLOAT: u64 = 240;

/// An inline float, with its bits in each format.
pub(super) struct InlineFloat {
    pub(super) text: &'static str,
    pub(super) double: u64,
    single: u32,
    half: u16,
    brain: u16,
}

const fn inline(
    text: &'static str,
    double: u64,
    single: u32,
    half: u16,
    brain: u16,
) -> InlineFloat {
    InlineFloat { text, double, single, half, brain }
}

pub(super) static FLOATS: [InlineFloat; 9] = [
    inline("0.5", 0x3fe0 << 48, 0x3f00_0000, 0x3800, 0x3f00),
    inline("-0.5", 0xbfe0 << 48, 0xbf00_0000, 0xb800, 0xbf00),
    inline("1.0", 0x3ff0 << 48, 0x3f80_0000, 0x3c00, 0x3f80),
    inline("-1.0", 0xbff0 << 48, 0xbf80_0000, 0xbc00, 0xbf80),
    inline("2.0", 0x4000 << 48, 0x4000_0000, 0x4000, 0x4000),
    inline("-2.0", 0xc000 << 48, 0xc000_0000, 0xc000, 0xc000),
    inline("4.0", 0x4010 << 48, 0x4080_0000, 0x4400, 0x4080),
    inline("-4.0", 0xc010 << 48, 0xc080_0000, 0xc400, 0xc080),
    inline("0.15915494", 0x3fc4_5f30_6dc9_c882, 0x3e22_f983, 0x3118, 0x3e22),
];

/// The index of 1/(2π) in [`FLOATS`]. It came with gfx8.
pub(super) const INVERSE_TAU: usize = 8;

/// The bits that follow an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Literal {
    pub(super) bits: u64,
    /// 4 or 8 bytes.
    pub(super) size: u8,
}

impl Literal {
    pub(super) fn short(bits: u32) -> Self {
        Self { bits: bits.into(), size: 4 }
    }

    pub(super) fn long(bits: u64) -> Self {
        Self { bits, size: 8 }
    }

    /// For a 64-bit float, a short literal is the upper half.
    fn upper_half(bits: u64) -> Self {
        Self::short((bits >> 32) as u32)
    }
}

/// How a number is put into an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Inline { code: u64 },
    Literal(Literal),
}

#[derive(Clone, Copy)]
enum Format {
    Double,
    Single,
    Half,
    Brain,
}

/// The type of an operand, on one target.
#[derive(Clone, Copy)]
pub(super) struct Type {
    pub(super) traits: u64,
    pub(super) generation: u8,
    /// Whether the instruction is followed by a constant that has no field.
    pub(super) has_fixed: bool,
}

/// Whether `value` fits in so many bits, with a sign or without.
pub(super) fn fits(value: i64, bits: u32) -> bool {
    (-1 << (bits - 1)..1 << bits).contains(&value)
}

impl Type {
    pub(super) fn is(self, wanted: u64) -> bool {
        self.traits & wanted != 0
    }

    pub(super) fn has_long_literals(self) -> bool {
        self.is(traits::WIDE) && self.generation >= generation::GFX125
    }

    /// Whether a number that needs it becomes a 64-bit literal with no `lit64`.
    pub(super) fn picks_long_literals(self) -> bool {
        self.has_long_literals() && !self.is(traits::SHORT_LITERAL)
    }

    /// How many bits of a short literal it uses.
    fn width(self) -> u32 {
        if self.is(traits::NARROW) { 16 } else { 32 }
    }

    /// The format that a float is converted to. An integer operand takes the bits of a single.
    fn format(self) -> Format {
        if self.is(traits::WIDE) {
            Format::Double
        } else if self.is(traits::BRAIN) {
            Format::Brain
        } else if self.is(traits::FLOAT) {
            Format::Half
        } else {
            Format::Single
        }
    }

    pub(super) fn floats(self) -> &'static [InlineFloat] {
        if self.generation < generation::GFX8 { &FLOATS[..INVERSE_TAU] } else { &FLOATS }
    }

    #[inline]
    fn inline_integer(self, integer: i64) -> Option<Encoding> {
        let code = match integer {
            0..=64 => ZERO + integer as u64,
            -16..=-1 => MINUS_ONE + integer.unsigned_abs() - 1,
            _ => return None,
        };
        (!self.is(traits::NO_INLINE)).then_some(Encoding::Inline { code })
    }

    #[inline]
    fn inline_float(self, bits: u64) -> Option<Encoding> {
        let bits_of = |float: &InlineFloat| match self.format() {
            Format::Double => float.double,
            Format::Single => float.single.into(),
            Format::Half => float.half.into(),
            Format::Brain => float.brain.into(),
        };
        let index = self.floats().iter().position(|float| bits_of(float) == bits)?;
        (!self.is(traits::NO_INLINE))
            .then_some(Encoding::Inline { code: FIRST_FLOAT + index as u64 })
    }

    /// The literal for a number that the text gives as an integer, if there can be one.
    #[inline]
    pub(super) fn integer_literal(self, value: i64) -> Option<Literal> {
        let (bits, is_float) = (value as u64, self.is(traits::FLOAT));
        let is_short = fits(value, self.width());
        if self.picks_long_literals() {
            if self.has_fixed {
                return Some(Literal::long(if is_short { bits << 32 } else { bits }));
            }
            // Only these mean the same whether the hardware extends their sign or not.
            if !is_float && !(0..=i32::MAX.into()).contains(&value) {
                return Some(Literal::long(bits));
            }
        }
        if is_short {
            let is_half = is_float && self.is(traits::NARROW);
            return Some(Literal::short(if is_half { (bits as u16).into() } else { bits as u32 }));
        }
        if is_float && bits as u32 == 0 {
            return self.has_long_literals().then_some(Literal::upper_half(bits));
        }
        self.picks_long_literals().then_some(Literal::long(bits))
    }

    /// The shortest encoding of a number that the text gives as an integer, if it has any.
    #[inline]
    pub(super) fn integer(self, value: i64) -> Option<Encoding> {
        let literal = self.integer_literal(value);
        let either =
            |integer, bits| self.inline_integer(integer).or_else(|| self.inline_float(bits));
        let inline = if self.is(traits::WIDE) {
            either(value, value as u64).or_else(|| self.inline_for_wide(literal?))
        } else if literal.is_none() {
            None
        } else if !self.is(traits::NARROW) {
            either((value as i32).into(), (value as u32).into())
        } else if self.is(traits::FLOAT) {
            either((value as i16).into(), (value as u16).into())
        } else {
            self.inline_integer(value)
        };
        inline.or(literal.map(Encoding::Literal))
    }

    /// The inline float that a literal of a 64-bit operand stands for.
    fn inline_for_wide(self, literal: Literal) -> Option<Encoding> {
        if literal.size == 4 && self.is(traits::FLOAT) {
            self.inline_float(literal.bits << 32)
        } else if self.has_fixed {
            self.inline_float(literal.bits)
        } else {
            None
        }
    }

    /// The bits of `value` in the operand's format, unless it overflows or vanishes there.
    fn round(self, value: f64) -> Option<u64> {
        let (single, inverse_tau) = (value as f32, &FLOATS[INVERSE_TAU]);
        let (bits, rounded) = match self.format() {
            Format::Double => (value.to_bits(), value),
            Format::Single => (single.to_bits().into(), single.into()),
            Format::Half => (f16::from_f64(value).to_bits().into(), f16::from_f64(value).to_f64()),
            // LLVM cuts 1/(2π) short instead of rounding it.
            Format::Brain if single.to_bits() == inverse_tau.single => {
                (inverse_tau.brain.into(), value)
            }
            Format::Brain => {
                (bf16::from_f64(value).to_bits().into(), bf16::from_f64(value).to_f64())
            }
        };
        (rounded.is_finite() && (rounded == 0.0) == (value == 0.0)).then_some(bits)
    }

    /// The literal for a number that the text gives as a float, if there can be one.
    pub(super) fn float_literal(self, value: f64) -> Option<Literal> {
        let bits = self.round(value)?;
        if !self.is(traits::WIDE) {
            Some(Literal::short(bits as u32))
        } else if !self.is(traits::FLOAT) {
            None
        } else if (bits as u32 != 0 || self.has_fixed) && self.picks_long_literals() {
            Some(Literal::long(bits))
        } else {
            Some(Literal::upper_half(bits))
        }
    }

    /// The shortest encoding of a number that the text gives as a float, if it has any.
    pub(super) fn float(self, value: f64) -> Option<Encoding> {
        let inline = match self.round(value)? {
            0 => self.inline_integer(0),
            bits => self.inline_float(bits),
        };
        inline.or_else(|| self.float_literal(value).map(Encoding::Literal))
    }

    /// The number that stands for a literal: a 64-bit constant with no field goes by its upper half.
    #[inline]
    pub(super) fn shown(self, literal: Literal) -> u64 {
        let is_short = self.has_fixed && self.has_long_literals() && literal.bits as u32 == 0;
        if is_short { literal.bits >> 32 } else { literal.bits }
    }

    /// An integer with `-` or `| |` applied to the float that it is the bits of.
    pub(super) fn fold(self, value: i64, signs: u64) -> i64 {
        let width = self.width();
        if signs == 0 || !fits(value, width) {
            return value;
        }
        let (sign, bits) = (1_u64 << (width - 1), value as u64 & u64::MAX >> (64 - width));
        let magnitude = if signs & ABS == 0 { bits } else { bits & !sign };
        (if signs & NEG == 0 { magnitude } else { magnitude ^ sign }) as i64
    }
}
