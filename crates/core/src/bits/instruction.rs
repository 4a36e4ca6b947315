//! The instruction of a grammar that needs no hand-written code.

use std::fmt;
use std::marker::PhantomData;

use super::engine::{NoHooks, Raw, random};
use super::{
    AnyInstruction, Architecture, DecodeError, ErrorKind, InstructionSet, OperandInfo, Register,
};
use crate::text::Discard;
use crate::{Error, Flags};

/// Writes the methods that the instruction of every `bits` grammar has. The type must have
/// `fn raw(&self) -> Raw` and `fn target(&self)`, and `$set` is its [`InstructionSet`].
#[doc(hidden)]
#[macro_export]
macro_rules! bits_instruction_methods {
    ($set:ty) => {
        /// Its bytes.
        #[inline]
        pub fn encode(&self) -> $crate::bits::Encoded {
            self.raw().bits.encode(self.size())
        }

        /// Its size in bytes, which is the length of what `encode` returns.
        #[inline]
        pub fn size(&self) -> usize {
            self.raw().size.into()
        }

        /// Its mnemonic.
        #[inline]
        pub fn opcode(&self) -> <$set as $crate::bits::InstructionSet>::Opcode {
            let index = self.engine().opcode_of(self.raw().form);
            <$set as $crate::bits::InstructionSet>::opcode(index)
        }

        /// The facts about its opcode.
        #[inline]
        pub fn descriptor(&self) -> $crate::bits::Descriptor<$set> {
            $crate::bits::Descriptor::new(self.engine().opcode_of(self.raw().form))
        }

        /// Which of its opcode's forms it has.
        pub fn form(&self) -> $crate::bits::FormInfo {
            $crate::bits::FormInfo::new(self.engine(), self.raw().form)
        }

        /// Its encoding, with the value of each field.
        pub fn format(&self) -> <$set as $crate::bits::InstructionSet>::Format {
            let raw = self.raw();
            let encoding = self.engine().pattern(raw.form).encoding;
            let variant = <$set as $crate::bits::InstructionSet>::variant(self.target());
            <$set as $crate::bits::InstructionSet>::format(encoding, variant, &raw.bits)
        }

        #[inline]
        pub(crate) fn engine(&self) -> $crate::bits::engine::Engine {
            <$set as $crate::bits::InstructionSet>::engine(self.target())
        }
    };
}

/// One valid instruction of the instruction set `I`. It displays as its assembly text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction<I> {
    raw: Raw,
    variant: u8,
    set: PhantomData<I>,
}

impl<I: InstructionSet> Instruction<I> {
    fn new(target: I::Target, raw: Raw) -> Self {
        Self { raw, variant: I::variant(target), set: PhantomData }
    }

    fn raw(&self) -> Raw {
        self.raw
    }

    fn any(&self) -> AnyInstruction {
        AnyInstruction::from(*self)
    }

    /// Reads the text of one instruction.
    ///
    /// # Errors
    /// If the target has no such instruction, or an operand does not fit.
    pub fn parse(target: I::Target, text: &str) -> Result<Self, Error<ErrorKind>> {
        I::engine(target).parse_alone(None, text, &mut NoHooks).map(|raw| Self::new(target, raw))
    }

    /// Reads the instruction at the start of `bytes`, in the grammar's first context.
    ///
    /// # Errors
    /// If the bytes are cut short, are no instruction, or have bits that its text would lose.
    pub fn decode(target: I::Target, bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::decode_in(target, 0, bytes)
    }

    /// Like [`Instruction::decode`], in a context from the generated module `context`.
    ///
    /// # Errors
    /// As for [`Instruction::decode`].
    ///
    /// # Panics
    /// If the grammar has no such context.
    pub fn decode_in(target: I::Target, context: u8, bytes: &[u8]) -> Result<Self, DecodeError> {
        assert!(usize::from(context) < I::tables().contexts.len(), "no such context");
        let raw = I::engine(target).decode(context, bytes, &mut NoHooks, &mut Discard)?;
        Ok(Self::new(target, raw))
    }

    /// Decodes all of `bytes`, and goes on after an error. It allocates nothing.
    pub fn decode_all(target: I::Target, bytes: &[u8]) -> Instructions<'_, I> {
        Instructions { variant: I::variant(target), bytes, offset: 0, set: PhantomData }
    }

    /// A random instruction of each form that `target` has. The same seed gives the same ones.
    pub fn samples(target: I::Target, seed: u64) -> impl Iterator<Item = Self> {
        let (engine, mut random) = (I::engine(target), random(seed));
        let raws = engine
            .all_forms()
            .filter_map(move |form| engine.sample(form, &mut NoHooks, &mut random));
        raws.map(move |raw| Self::new(target, raw))
    }

    /// Makes an instruction from the numbers that [`Instruction::operands`] would give, each after
    /// its operand's name. The first form of the opcode that takes them all is used.
    ///
    /// # Errors
    /// If no form has these operands, a required one is missing, or a value does not fit.
    pub fn build(
        target: I::Target,
        opcode: super::Descriptor<I>,
        values: &[(&str, i64)],
    ) -> Result<Self, Error<ErrorKind>> {
        let built = AnyInstruction::build(I::processor(target), opcode.into(), values)?;
        Ok(Self::new(target, built.raw))
    }

    /// Like [`Instruction::build`] for a typed struct, which stands for some of its opcode's forms.
    #[doc(hidden)]
    pub fn build_among(
        target: I::Target,
        opcode: u16,
        ranks: &[u16],
        values: &[(&str, i64)],
    ) -> Result<Self, Error<ErrorKind>> {
        let (engine, info) = (I::engine(target), Architecture::of::<I>().opcode_at(opcode));
        let first = engine.opcode(opcode).forms.start;
        let forms = engine.forms_of(opcode).filter(|form| ranks.contains(&(form - first)));
        let built = AnyInstruction::build_among(I::processor(target), info, forms, values)?;
        Ok(Self::new(target, built.raw))
    }

    /// Whether it has the opcode with this index, and one of the forms with these ranks in it.
    #[doc(hidden)]
    pub fn is_among(&self, opcode: u16, ranks: &[u16]) -> bool {
        let forms = &self.engine().opcode(opcode).forms;
        forms.contains(&self.raw.form) && ranks.contains(&(self.raw.form - forms.start))
    }

    /// The target that it was read for.
    pub fn target(&self) -> I::Target {
        I::target(self.variant)
    }

    crate::bits_instruction_methods!(I);

    /// Its operands and then its modifiers, each with its number: the one that the text shows, or
    /// else the value of its field.
    pub fn operands(&self) -> impl Iterator<Item = (OperandInfo, i64)> + use<I> {
        self.any().operands()
    }

    /// The number of the operand or modifier with this name, if it has one.
    pub fn operand(&self, name: &str) -> Option<i64> {
        self.operands().find(|(info, _)| info.name() == name).map(|(_, value)| value)
    }

    /// What it may do to memory and to the flow of control.
    pub fn flags(&self) -> Flags {
        self.any().flags()
    }

    /// The registers that it may read, implicit ones included, in order and each once.
    pub fn reads(&self) -> impl Iterator<Item = Register> + use<I> {
        self.any().reads()
    }

    /// The registers that it may write, implicit ones included, in order and each once.
    pub fn writes(&self) -> impl Iterator<Item = Register> + use<I> {
        self.any().writes()
    }

    /// The address that its first `relative` operand leads to, if it stands at `address`.
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        self.any().branch_target(address)
    }
}

impl<I: InstructionSet> From<Instruction<I>> for AnyInstruction {
    fn from(instruction: Instruction<I>) -> Self {
        Self { raw: instruction.raw, processor: I::processor(instruction.target()) }
    }
}

impl<I: InstructionSet> fmt::Display for Instruction<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.engine().text(&self.raw, &mut NoHooks))
    }
}

impl<I: InstructionSet> fmt::Debug for Instruction<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instruction({self})")
    }
}

/// The instructions of some bytes, each with its offset.
#[derive(Clone, Debug)]
pub struct Instructions<'a, I> {
    variant: u8,
    bytes: &'a [u8],
    offset: usize,
    set: PhantomData<I>,
}

impl<I: InstructionSet> Iterator for Instructions<'_, I> {
    type Item = Result<(usize, Instruction<I>), DecodeError>;

    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.offset;
        let rest = self.bytes.get(offset..).filter(|rest| !rest.is_empty())?;
        let decoded = Instruction::decode(I::target(self.variant), rest);
        self.offset += decoded.as_ref().map_or_else(DecodeError::size, Instruction::size);
        Some(decoded.map(|instruction| (offset, instruction)).map_err(|error| error.at(offset)))
    }
}
