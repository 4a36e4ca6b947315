//! Reads the struct of an instruction or an operand from its words. Generated code does the rest.

use crate::literal::{exact_string, string_length};
use crate::types::{Embedded, Number, Unlisted};
use crate::{Id, Instruction};

/// A type that is read from words.
pub trait Decode: Sized {
    #[doc(hidden)]
    fn decode(reader: &mut Reader<'_>) -> Self;

    /// The value whose words are just `words`: those of an operand with its parameters, or those
    /// of an instruction after the first. An `OpSwitch` is taken to have cases of one word.
    fn from_words(words: &[u32]) -> Option<Self> {
        Reader::new(words, None).read_all()
    }
}

/// Reads on after a fault, so that generated code needs no error paths: they triple its build time.
#[doc(hidden)]
pub struct Reader<'a> {
    words: &'a [u32],
    instruction: Option<Instruction<'a>>,
    /// Whether a pair is being read, so that a number does not take all the words.
    in_pair: bool,
    failed: bool,
}

#[doc(hidden)]
impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn new(words: &'a [u32], instruction: Option<Instruction<'a>>) -> Self {
        Self { words, instruction, in_pair: false, failed: false }
    }

    #[inline]
    pub(crate) fn read_all<T: Decode>(mut self) -> Option<T> {
        let value = self.read();
        (!self.failed && self.words.is_empty()).then_some(value)
    }

    /// The next `count` words. If there are fewer, or `count` is not known, it notes a fault.
    #[inline]
    fn take(&mut self, count: Option<usize>) -> &'a [u32] {
        let split = count.and_then(|count| self.words.split_at_checked(count));
        self.failed |= split.is_none();
        let (taken, rest) = split.unwrap_or_default();
        self.words = rest;
        taken
    }

    fn rest(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.words).to_vec()
    }

    #[inline]
    pub fn read<T: Decode>(&mut self) -> T {
        T::decode(self)
    }

    #[inline]
    pub fn word(&mut self) -> u32 {
        self.take(Some(1)).first().copied().unwrap_or(0)
    }

    /// The import of an extended instruction. Its number, which follows, is known from its type.
    #[inline]
    pub fn set(&mut self) -> Id {
        Id(self.take(Some(2)).first().copied().unwrap_or(0))
    }

    /// A mask, split at its lowest bit that is not `listed`: no parameter past it can be told.
    #[inline]
    pub fn mask(&mut self, listed: u32) -> (u32, u32) {
        let mask = self.word();
        let unlisted = mask & !listed;
        let from_lowest = unlisted | unlisted.wrapping_neg();
        (mask & !from_lowest, mask & from_lowest)
    }

    #[inline]
    pub fn unlisted(&mut self, value: u32, takes_rest: bool) -> Unlisted {
        Unlisted { value, parameters: if takes_rest { self.rest() } else { Vec::new() } }
    }
}

impl Decode for u32 {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Self {
        reader.word()
    }
}

impl Decode for f32 {
    fn decode(reader: &mut Reader<'_>) -> Self {
        Self::from_bits(reader.word())
    }
}

impl Decode for Id {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Self {
        Self(reader.word())
    }
}

impl Decode for String {
    fn decode(reader: &mut Reader<'_>) -> Self {
        let text = exact_string(reader.take(string_length(reader.words)));
        reader.failed |= text.is_none();
        text.unwrap_or_default()
    }
}

impl Decode for Number {
    fn decode(reader: &mut Reader<'_>) -> Self {
        let count = match (reader.in_pair, reader.instruction) {
            (false, _) => Some(reader.words.len().max(1)),
            (true, Some(instruction)) => {
                instruction.literal_type().map(|number| number.word_count())
            }
            (true, None) => Some(1),
        };
        Self(reader.take(count).to_vec())
    }
}

impl Decode for Embedded {
    fn decode(reader: &mut Reader<'_>) -> Self {
        Self { opcode: reader.word(), operands: reader.rest() }
    }
}

impl<A: Decode, B: Decode> Decode for (A, B) {
    fn decode(reader: &mut Reader<'_>) -> Self {
        reader.in_pair = true;
        (reader.read(), reader.read())
    }
}

impl<T: Decode> Decode for Option<T> {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Self {
        (!reader.words.is_empty()).then(|| reader.read())
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(reader: &mut Reader<'_>) -> Self {
        let mut items = Vec::with_capacity(reader.words.len());
        while let Some(item) = reader.read() {
            items.push(item);
        }
        items
    }
}
