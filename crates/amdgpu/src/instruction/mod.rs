//! One instruction: how it is read, and what can be asked of it or changed in it.
//!
//! An instruction is only its bits and the index of its form. Its operands and effects are read from
//! the grammar's tables when they are asked for.

mod build;
pub(crate) mod effects;
pub(crate) mod operand;
mod register_fields;
mod rewrite;
#[cfg(feature = "serde")]
mod serial;
pub(crate) mod special;
pub(crate) mod typed;
pub(crate) mod visit;

use std::fmt;
use std::num::NonZeroU8;

use isaforge_core::bits::engine::Raw;
use isaforge_core::bits::{Bits, InstructionSet, engine};
use isaforge_core::text::Discard;

use crate::syntax::{NoSymbols, Symbols, Syntax};
use crate::types::{Isa, context};
use crate::{DecodeError, Error, Opcode, Target};

/// One valid instruction of one target. It displays as LLVM prints it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub(crate) bits: Bits,
    pub(crate) form: u16,
    /// The form of the second half of a dual instruction, and otherwise the same as `form`.
    pub(crate) second: u16,
    /// Its type leaves a spare value, so that an `Option<Instruction>` is no larger.
    size: NonZeroU8,
    /// How many address registers the text had, where the bits do not tell; otherwise zero.
    pub(crate) addresses: u8,
    target: Target,
}

impl Instruction {
    /// The instruction that `syntax` has just read.
    #[inline]
    pub(crate) fn new<Y: Symbols>(raw: Raw, syntax: &Syntax<Y>) -> Self {
        let Raw { bits, form, size } = raw;
        let (second, addresses) = (syntax.second_form().unwrap_or(form), syntax.addresses());
        let size = NonZeroU8::new(size).expect("an encoding has at least one word");
        Self { bits, form, second, size, addresses, target: syntax.target() }
    }

    /// Reads the text of one instruction.
    ///
    /// # Errors
    /// If the target has no such instruction, or cannot encode its operands.
    pub fn parse(target: Target, text: &str) -> Result<Self, Error> {
        Self::parse_with(Syntax::new(target, NoSymbols), text)
    }

    /// Reads whatever an instruction may display as, a spelling of 2015 too.
    pub(crate) fn parse_legacy(target: Target, text: &str) -> Result<Self, Error> {
        let mut syntax = Syntax::new(target, NoSymbols);
        syntax.legacy = true;
        Self::parse_with(syntax, text)
    }

    fn parse_with(mut syntax: Syntax<NoSymbols>, text: &str) -> Result<Self, Error> {
        let raw = syntax.target().engine().parse_alone(Some(context::CODE), text, &mut syntax)?;
        Ok(syntax.parsed(raw))
    }

    /// Reads the instruction at the start of `bytes`.
    ///
    /// # Errors
    /// If the bytes are cut short, are no instruction, or have bits that its text would lose.
    pub fn decode(target: Target, bytes: &[u8]) -> Result<Self, DecodeError> {
        Syntax::new(target, NoSymbols).decode(bytes, &mut Discard)
    }

    /// Decodes all of `bytes`, and goes on after an error. It allocates nothing.
    pub fn decode_all(target: Target, bytes: &[u8]) -> Instructions<'_> {
        Instructions { syntax: Syntax::new(target, NoSymbols), bytes, offset: 0 }
    }

    /// Returns a random instruction of each form that `target` has, for tests and fuzzers. The same
    /// seed gives the same ones.
    pub fn samples(target: Target, seed: u64) -> impl Iterator<Item = Self> {
        Opcode::ALL.iter().flat_map(move |&opcode| Self::samples_of(target, opcode, seed))
    }

    /// Returns those of [`Instruction::samples`] that have `opcode`.
    pub fn samples_of(target: Target, opcode: Opcode, seed: u64) -> impl Iterator<Item = Self> {
        let mut random = engine::random(seed ^ (opcode as u64) << 32);
        let mut syntax = Syntax::new(target, NoSymbols);
        target
            .engine()
            .forms_of(opcode as u16)
            .filter_map(move |form| syntax.sample(form, &mut random))
    }

    #[inline]
    fn raw(&self) -> Raw {
        Raw { bits: self.bits, form: self.form, size: self.size.get() }
    }

    isaforge_core::bits_instruction_methods!(Isa);

    /// Returns the target that it was read for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Returns the opcode of the second half of a dual instruction. `opcode` gives the first half's.
    pub fn second_opcode(&self) -> Option<Opcode> {
        self.is_dual().then(|| Isa::opcode(self.target.engine().opcode_of(self.second)))
    }

    #[inline]
    pub(crate) fn is_dual(&self) -> bool {
        self.second != self.form
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::with_capacity(96);
        Syntax::new(self.target, NoSymbols).print(self, &mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instruction({self})")
    }
}

/// The instructions of some bytes, each with its offset.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    syntax: Syntax<NoSymbols>,
    bytes: &'a [u8],
    offset: usize,
}

impl Iterator for Instructions<'_> {
    type Item = Result<(usize, Instruction), DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.offset;
        let rest = self.bytes.get(offset..).filter(|rest| !rest.is_empty())?;
        let decoded = self.syntax.decode(rest, &mut Discard);
        self.offset += decoded.as_ref().map_or_else(DecodeError::size, Instruction::size);
        Some(
            decoded
                .map(|instruction| (offset, instruction))
                .map_err(|error| DecodeError(error.0.at(offset))),
        )
    }
}
