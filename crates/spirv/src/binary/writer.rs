//! Writes the struct of an instruction or an operand as words. Generated code does the rest.

use isaforge_core::Location;

use crate::binary::{MAX_WORD_COUNT, first_word, opcode_label};
use crate::literal::push_string;
use crate::types::{Embedded, Enumerated, Number, Op, OpExtInst};
use crate::{Error, ErrorKind, Id};

/// A type that is written as words.
pub trait Encode {
    #[doc(hidden)]
    fn encode(&self, writer: &mut Writer);

    /// The words of an operand with its parameters, or those of an instruction after the first.
    fn to_words(&self) -> Vec<u32> {
        let mut writer = Writer::default();
        self.encode(&mut writer);
        writer.words
    }
}

#[derive(Default)]
#[doc(hidden)]
pub struct Writer {
    words: Vec<u32>,
    /// How many words there were when an optional operand was first left out.
    gap: Option<usize>,
    has_zero_byte: bool,
}

#[doc(hidden)]
impl Writer {
    /// All the words of `op`, if they read back as it.
    pub(crate) fn instruction<T: Op>(op: &T) -> Result<Vec<u32>, Error> {
        let mut writer = Self { words: Vec::with_capacity(8), ..Self::default() };
        writer.words.push(0);
        op.encode(&mut writer);
        writer.finish(if T::SET.is_some() { OpExtInst::OPCODE } else { T::OPCODE })
    }

    fn finish(mut self, opcode: u32) -> Result<Vec<u32>, Error> {
        let count = self.words.len();
        let (kind, why) = if count > MAX_WORD_COUNT {
            (ErrorKind::TooLarge, format!("has {count} words, and the limit is {MAX_WORD_COUNT}"))
        } else if self.has_zero_byte {
            (ErrorKind::BadOperand, "has a zero byte in a string".to_owned())
        } else if self.gap.is_some_and(|gap| gap < count) {
            (
                ErrorKind::BadOperand,
                "has an operand after an optional one that it leaves out".to_owned(),
            )
        } else {
            self.words[0] = first_word(opcode, count);
            return Ok(self.words);
        };
        Err(kind.at(Location::Whole, format!("{} {why}", opcode_label(opcode))))
    }

    #[inline]
    pub fn write(&mut self, value: &impl Encode) {
        value.encode(self);
    }

    #[inline]
    pub fn value(&mut self, operand: &impl Enumerated) {
        self.words.push(operand.value());
    }

    /// The parameter of a mask's bit, which the mask says is there or not.
    #[inline]
    pub fn parameter(&mut self, parameter: &Option<impl Encode>) {
        parameter.iter().for_each(|value| value.encode(self));
    }

    /// The import and the number of an extended instruction.
    #[inline]
    pub fn set(&mut self, import: Id, number: u32) {
        self.words.extend([import.0, number]);
    }
}

impl Encode for u32 {
    #[inline]
    fn encode(&self, writer: &mut Writer) {
        writer.words.push(*self);
    }
}

impl Encode for f32 {
    fn encode(&self, writer: &mut Writer) {
        writer.words.push(self.to_bits());
    }
}

impl Encode for Id {
    #[inline]
    fn encode(&self, writer: &mut Writer) {
        writer.words.push(self.0);
    }
}

impl Encode for String {
    fn encode(&self, writer: &mut Writer) {
        writer.has_zero_byte |= self.contains('\0');
        push_string(&mut writer.words, self.as_bytes());
    }
}

impl Encode for Number {
    fn encode(&self, writer: &mut Writer) {
        writer.words.extend(&self.0);
    }
}

impl Encode for Embedded {
    fn encode(&self, writer: &mut Writer) {
        writer.words.push(self.opcode);
        writer.words.extend(&self.operands);
    }
}

impl<A: Encode, B: Encode> Encode for (A, B) {
    fn encode(&self, writer: &mut Writer) {
        writer.write(&self.0);
        writer.write(&self.1);
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, writer: &mut Writer) {
        match self {
            Some(value) => value.encode(writer),
            None => writer.gap = writer.gap.or(Some(writer.words.len())),
        }
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, writer: &mut Writer) {
        self.iter().for_each(|item| item.encode(writer));
    }
}
