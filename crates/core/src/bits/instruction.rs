//! The instruction of a grammar that needs no hand-written code.

use std::fmt;
use std::marker::PhantomData;

use super::engine::{Engine, NoHooks, Raw};
use super::{DecodeError, Descriptor, Encoded, ErrorKind, FormInfo, InstructionSet, OperandInfo};
use crate::Error;
use crate::text::Discard;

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

    fn engine(&self) -> Engine {
        Engine::new(I::tables(), self.variant)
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
        let (engine, mut random) = (I::engine(target), super::sample::random(seed));
        let forms = (0..engine.isa.opcodes.len()).flat_map(move |at| engine.forms_of(at as u16));
        let raws = forms.filter_map(move |form| engine.sample(form, &mut NoHooks, &mut random));
        raws.map(move |raw| Self::new(target, raw))
    }

    /// Its bytes.
    pub fn encode(&self) -> Encoded {
        self.raw.bits.encode(self.size())
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.raw.size.into()
    }

    /// The target that it was read for.
    pub fn target(&self) -> I::Target {
        I::target(self.variant)
    }

    /// Its mnemonic.
    pub fn opcode(&self) -> I::Opcode {
        I::opcode(self.engine().form(self.raw.form).0.opcode)
    }

    /// The facts about its opcode.
    pub fn descriptor(&self) -> Descriptor<I> {
        Descriptor::new(self.engine().form(self.raw.form).0.opcode)
    }

    /// Which of its opcode's forms it has.
    pub fn form(&self) -> FormInfo {
        FormInfo::new(self.engine(), self.raw.form)
    }

    /// Its encoding, with the value of each field.
    pub fn format(&self) -> I::Format {
        I::format(self.engine().form(self.raw.form).2.encoding, self.variant, &self.raw.bits)
    }

    /// Its operands and then its modifiers, each with its number: the one that the text shows, or
    /// else the value of its field.
    pub fn operands(&self) -> impl Iterator<Item = (OperandInfo, i64)> + use<I> {
        let (form, bits) = (self.form(), self.raw.bits);
        form.operands().chain(form.modifiers()).map(move |info| (info, info.value(&bits)))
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
