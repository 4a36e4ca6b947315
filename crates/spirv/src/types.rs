//! A struct for each instruction, a type for each operand kind, and a module for each extended set.
//!
//! `new` takes an instruction's required operands, and `with_` methods set the others. Enums are
//! open: a value that the grammar does not list is kept as `Unlisted`.

use std::fmt;

pub use crate::generated::types::*;
use crate::grammar::{InstructionSet, KindInfo};
use crate::parser::Decode;
use crate::unparser::Encode;

/// The number by which instructions refer to a result.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Id(pub u32);

impl Id {
    /// No id. As an instruction's result or set, it is filled in when the instruction is added.
    pub const NONE: Self = Self(0);
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The struct of an instruction.
pub trait Op: Decode + Encode {
    /// What adding it to a module returns: [`Id`] if it has a result, or else `()`.
    type Output: Output;
    /// Its opcode, or its number within its extended set.
    const OPCODE: u32;
    /// Its extended set; none for a core instruction.
    const SET: Option<&'static InstructionSet> = None;
}

/// [`Id`] or `()`: see [`Op::Output`].
pub trait Output {
    #[doc(hidden)]
    fn from_result(result: Id) -> Self;
}

impl Output for Id {
    fn from_result(result: Id) -> Self {
        result
    }
}

impl Output for () {
    fn from_result(_: Id) {}
}

/// The type of an operand kind whose values have names. `Display` shows those names.
pub trait Enumerated: Decode + Encode {
    /// The kind's tables, which look values up by number and by name.
    const KIND: &'static KindInfo;

    /// The operand's first word: its number or its bits, without the parameters.
    fn value(&self) -> u32;
}

/// A literal whose width and meaning come from a type, as its words from the lowest.
///
/// It holds bits and knows no type. `OpConstant::new(float, 2)` therefore has the bits of the integer
/// 2, which as a float are 0x1p-148. Write `2.0_f32`, or let
/// [`Builder::constant`](crate::Builder::constant) convert the value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Number(pub Vec<u32>);

impl Number {
    /// The literal's bits, if it has one word or two.
    pub fn bits(&self) -> Option<u64> {
        crate::literal::bits_of(&self.0)
    }
}

impl From<u32> for Number {
    fn from(value: u32) -> Self {
        Self(vec![value])
    }
}

impl From<u64> for Number {
    fn from(value: u64) -> Self {
        Self(vec![value as u32, (value >> 32) as u32])
    }
}

impl From<i32> for Number {
    fn from(value: i32) -> Self {
        value.cast_unsigned().into()
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Self {
        value.cast_unsigned().into()
    }
}

impl From<f32> for Number {
    fn from(value: f32) -> Self {
        value.to_bits().into()
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        value.to_bits().into()
    }
}

/// The operation of an [`OpSpecConstantOp`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Embedded {
    /// The opcode of the core instruction that it stands for.
    pub opcode: u32,
    /// That instruction's words after its result.
    pub operands: Vec<u32>,
}

impl Embedded {
    /// The operation that `op` does; its result and result type are left out.
    pub fn of<T: Op<Output = Id>>(op: &T) -> Self {
        Self { opcode: T::OPCODE, operands: op.to_words().into_iter().skip(2).collect() }
    }

    /// The operation as a `T`, with [`Id::NONE`] for its result and result type.
    pub fn to<T: Op<Output = Id>>(&self) -> Option<T> {
        if T::SET.is_some() || T::OPCODE != self.opcode {
            return None;
        }
        T::from_words(&[&[0, 0], &self.operands[..]].concat())
    }
}

/// An enumerant, or bits of a mask, that the grammar does not list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Unlisted {
    /// The number or the bits.
    pub value: u32,
    /// The rest of the instruction, since nothing tells how many parameters there are.
    pub parameters: Vec<u32>,
}
