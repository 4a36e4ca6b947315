//! Views of single instructions and of runs of them, which borrow the module's words.

use std::fmt;
use std::ops::Range;

use super::{Import, Module, Operands, Value, opcode_of, word_count_of};
use crate::grammar::{self, Descriptor, InstructionSet};
use crate::parser::Reader;
use crate::types::{Op, OpExtInst, OpExtInstWithForwardRefsKHR};
use crate::{Flags, Id, NumberType};

/// The word of an extended instruction that holds its import. Its number follows.
pub(crate) const SET_WORD: usize = 3;

/// A view of one instruction of a module. `Display` shows it with ids as numbers.
#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    module: &'m Module,
    index: usize,
    words: &'m [u32],
}

impl<'m> Instruction<'m> {
    /// The module that holds it.
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// Its place among the module's instructions, which edits take.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The offset of its first byte in the module's binary.
    pub fn offset(&self) -> usize {
        self.module.offset_of(self.index)
    }

    /// Its words, from the one that holds the opcode.
    #[inline]
    pub fn words(&self) -> &'m [u32] {
        self.words
    }

    /// Its core opcode.
    #[inline]
    pub fn opcode(&self) -> u32 {
        opcode_of(self.words[0])
    }

    /// What the core grammar says of its opcode; none if that is unknown.
    #[inline]
    pub fn descriptor(&self) -> Option<&'static Descriptor> {
        grammar::core_instruction(self.opcode())
    }

    /// The set and the instruction that an `OpExtInst` invokes, if they are known.
    pub fn extended(&self) -> Option<(&'static InstructionSet, &'static Descriptor)> {
        let set = self.import()?.set?;
        Some((set, set.instruction(*self.words.get(SET_WORD + 1)?)?))
    }

    /// The id that it defines.
    #[inline]
    pub fn result(&self) -> Option<Id> {
        self.descriptor()?.result_in(self.words).map(Id)
    }

    /// The type of its result.
    #[inline]
    pub fn result_type(&self) -> Option<Id> {
        if !self.descriptor()?.has_result_type() {
            return None;
        }
        self.words.get(1).copied().map(Id)
    }

    /// Its operands, with the parameters of their enumerants, in the order of their words.
    #[inline]
    pub fn operands(&self) -> Operands<'m> {
        Operands::new(*self, self.descriptor())
    }

    /// The ids that it uses, its result type among them.
    pub fn reads(&self) -> impl Iterator<Item = Id> + use<'m> {
        self.operands().filter_map(|operand| match operand.value {
            Value::Id(id) => Some(id),
            _ => None,
        })
    }

    /// The id that it defines, if it has a result.
    pub fn writes(&self) -> impl Iterator<Item = Id> + use<> {
        self.result().into_iter()
    }

    /// What it may do to memory and to the flow of control. One that the grammar does not know
    /// may load, store and have side effects, unless its set is non-semantic.
    pub fn flags(&self) -> Flags {
        let core = grammar::core();
        let descriptor = match (self.extended(), self.import()) {
            (Some((_, extended)), _) => Some(extended),
            (None, Some(import)) if import.is_non_semantic => None,
            // `OpExtInst` has the flags of an instruction of which nothing is known.
            _ => self.descriptor().or(core.instruction(OpExtInst::OPCODE)),
        };
        descriptor.map(Descriptor::flags).unwrap_or_default()
    }

    /// Whether it has the opcode of `T`, and its set if `T` is an extended instruction.
    #[inline]
    pub fn is<T: Op>(&self) -> bool {
        let Some(set) = T::SET else { return self.opcode() == T::OPCODE };
        self.words.get(SET_WORD + 1) == Some(&T::OPCODE)
            && self.import().is_some_and(|import| set.matches(&import.name))
    }

    /// The instruction as a `T`, which encodes to the same words.
    ///
    /// None if it is another instruction, or if a `T` cannot hold it: an operand is missing or
    /// left over, or a string is not UTF-8 padded with zeros. [`Module::check`] reports those.
    #[inline]
    pub fn to<T: Op>(&self) -> Option<T> {
        if !self.is::<T>() {
            return None;
        }
        Reader::new(&self.words[1..], Some(*self)).read_all()
    }

    /// The import that an extended instruction names, if that stands before it.
    #[inline(always)]
    pub(crate) fn import(&self) -> Option<&'m Import> {
        let is_extended =
            matches!(self.opcode(), OpExtInst::OPCODE | OpExtInstWithForwardRefsKHR::OPCODE);
        let id = self.words.get(SET_WORD).filter(|_| is_extended)?;
        self.module.import_before(*id, self.index)
    }

    /// Only earlier definitions count, as they do for the assembler.
    pub(crate) fn literal_type(&self) -> Option<NumberType> {
        NumberType::of_literals(self.words, |id| {
            self.module
                .definition(Id(id))
                .filter(|found| found.index < self.index)
                .map(|found| found.words)
        })
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A run of a module's instructions.
#[derive(Clone)]
pub struct Instructions<'m> {
    module: &'m Module,
    indexes: Range<usize>,
}

impl<'m> Instructions<'m> {
    #[inline]
    pub(super) fn new(module: &'m Module, indexes: Range<usize>) -> Self {
        Self { module, indexes }
    }

    /// The indexes of the instructions that are left.
    pub fn indexes(&self) -> Range<usize> {
        self.indexes.clone()
    }

    /// Another run of the same module.
    pub(crate) fn within(&self, indexes: Range<usize>) -> Self {
        Self { module: self.module, indexes }
    }

    #[inline]
    fn at(&self, index: usize) -> Instruction<'m> {
        let rest = &self.module.words[self.module.starts[index] as usize..];
        Instruction { module: self.module, index, words: &rest[..word_count_of(rest[0])] }
    }
}

impl<'m> Iterator for Instructions<'m> {
    type Item = Instruction<'m>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.indexes.next().map(|index| self.at(index))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.indexes.nth(n).map(|index| self.at(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indexes.size_hint()
    }
}

impl DoubleEndedIterator for Instructions<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.indexes.next_back().map(|index| self.at(index))
    }
}

impl ExactSizeIterator for Instructions<'_> {}

impl fmt::Debug for Instructions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
