//! Reading any instruction by the tables.

use super::Instruction;
use crate::grammar::{
    self, Category, Descriptor, EnumerantInfo, Expected, Group, KindInfo, OperandInfo,
};
use crate::literal::{lossy_string, string_length};
use crate::{Id, NumberType, Role};

/// One operand of an instruction.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Operand<'m> {
    /// What it is.
    pub value: Value,
    /// Its name and kind; none if the grammar has no operand in its place.
    pub info: Option<&'static OperandInfo>,
    /// The index of its first word within the instruction.
    pub position: usize,
    /// Its words.
    pub words: &'m [u32],
}

impl Operand<'_> {
    /// The result is written, and every other operand is read.
    #[inline]
    pub fn role(&self) -> Role {
        if matches!(self.value, Value::Result(_)) { Role::Write } else { Role::Read }
    }

    /// The text of a string operand. Bytes that are not UTF-8 are replaced.
    pub fn string(&self) -> Option<String> {
        matches!(self.value, Value::String).then(|| lossy_string(self.words))
    }
}

/// What an [`Operand`] is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Value {
    /// The id that the instruction defines.
    Result(Id),
    /// An id that the instruction uses, such as the type of its result.
    Id(Id),
    /// An unsigned literal of one word.
    Integer(u32),
    /// A float, or a literal whose type is declared in the module. It is in [`Operand::words`].
    Number(NumberType),
    /// See [`Operand::string`].
    String,
    /// A named value.
    Enumerant(&'static EnumerantInfo),
    /// Named bits.
    Mask(&'static KindInfo, u32),
    /// The instruction that an `OpExtInst` invokes.
    Extended(&'static Descriptor),
    /// The operation of an `OpSpecConstantOp`.
    Embedded(&'static Descriptor),
    /// The rest of the instruction, from the first word that the grammar cannot explain.
    Unknown,
}

/// The operands of an [`Instruction`].
#[derive(Clone, Debug)]
pub struct Operands<'m> {
    instruction: Instruction<'m>,
    /// The words that are left.
    rest: &'m [u32],
    expected: Expected,
}

impl<'m> Operands<'m> {
    #[inline]
    pub(crate) fn new(instruction: Instruction<'m>, info: Option<&'static Descriptor>) -> Self {
        let expected = Expected::new(info.map_or(&[], Descriptor::operands));
        Self { instruction, rest: &instruction.words()[1..], expected }
    }

    /// The operands after [`Descriptor::leading_ids`], which the instruction must have.
    #[inline]
    pub(crate) fn after_leading_ids(
        instruction: Instruction<'m>,
        info: &'static Descriptor,
    ) -> Self {
        let count = usize::from(info.leading_ids);
        Self {
            instruction,
            rest: &instruction.words()[1 + count..],
            expected: Expected::new(&info.operands()[count..]),
        }
    }

    /// The operand that the instruction lacks, once all that it has are read.
    #[inline]
    pub(crate) fn missing(&self) -> Option<&'static OperandInfo> {
        self.expected.required()
    }

    #[inline]
    fn advance(
        &mut self,
        info: Option<&'static OperandInfo>,
        value: Value,
        length: usize,
    ) -> Operand<'m> {
        let position = self.instruction.words().len() - self.rest.len();
        let (words, rest) = self.rest.split_at(length);
        self.rest = rest;
        Operand { value, info, position, words }
    }

    /// The value and length of an operand that takes more than a look at `word`.
    fn read(&mut self, info: &'static OperandInfo, word: u32) -> Option<(Value, usize)> {
        let kind = info.kind();
        let value = match info.category {
            Category::ResultType | Category::Id => Value::Id(Id(word)),
            Category::Result => Value::Result(Id(word)),
            Category::Integer => Value::Integer(word),
            Category::Float => Value::Number(NumberType::Float(crate::FloatFormat::SINGLE)),
            Category::String => return Some((Value::String, string_length(self.rest)?)),
            Category::Number => {
                let number = self
                    .instruction
                    .literal_type()
                    .filter(|number| number.word_count() <= self.rest.len())?;
                return Some((Value::Number(number), number.word_count()));
            }
            Category::Value => {
                let enumerant = kind.enumerant(word)?;
                self.expected.push(enumerant.parameters());
                Value::Enumerant(enumerant)
            }
            Category::Mask => {
                self.expected.push_mask(kind, word).then_some(Value::Mask(kind, word))?
            }
            Category::ExtendedOpcode => {
                let import = self.instruction.import()?;
                match import.set.and_then(|set| set.instruction(word)) {
                    Some(extended) => {
                        self.expected.push_extended(extended.operands(), import.is_non_semantic);
                        Value::Extended(extended)
                    }
                    None => import.is_non_semantic.then_some(Value::Integer(word))?,
                }
            }
            Category::EmbeddedOpcode => {
                let embedded = grammar::core()
                    .instruction(word)
                    .filter(|info| info.is_in(Group::Embeddable))?;
                self.expected.push(embedded.embedded_operands());
                Value::Embedded(embedded)
            }
            Category::Composite => {
                let (first, second) = kind.bases().split_first()?;
                self.expected.push(second);
                return self.read(first, word);
            }
        };
        Some((value, 1))
    }

    #[cold]
    fn give_up(&mut self) -> (Value, usize) {
        self.expected = Expected::default();
        (Value::Unknown, self.rest.len())
    }
}

impl<'m> Iterator for Operands<'m> {
    type Item = Operand<'m>;

    // Nine operands in ten are ids, and their path is worth having in the caller's loop.
    #[inline(always)]
    fn next(&mut self) -> Option<Operand<'m>> {
        let &word = self.rest.first()?;
        let info = self.expected.take();
        let (value, length) = match info.map(|info| info.category) {
            Some(category @ (Category::ResultType | Category::Result | Category::Id)) => {
                let id = Id(word);
                (if category == Category::Result { Value::Result(id) } else { Value::Id(id) }, 1)
            }
            Some(Category::Integer) => (Value::Integer(word), 1),
            _ => info.and_then(|info| self.read(info, word)).unwrap_or_else(|| self.give_up()),
        };
        Some(self.advance(info, value, length))
    }
}
