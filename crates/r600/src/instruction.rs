//! One instruction, and a word that may be none.

use std::fmt;

use isaforge_core::bits::engine::{Engine, Raw};
use isaforge_core::bits::v1::{Operand, Shape};
use isaforge_core::bits::{Bits, InstructionSet, engine};
use isaforge_core::text::Discard;

#[cfg(feature = "serde")]
use crate::serial::{StoredInstruction, StoredWord};
use crate::syntax::Operands;
use crate::tables::hook;
use crate::types::{Isa, context};
use crate::{
    DecodeError, Destination, Encoded, Error, Flags, Format, OperandInfo, Source, Target, Value,
};

/// Where in a program an instruction stands. The same bits mean something else in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(u8)]
pub enum Context {
    /// Among the control-flow instructions.
    Control = context::CONTROL,
    /// In an ALU clause.
    Alu = context::ALU,
    /// In a clause of texture fetches, vertex fetches or operations on the global data share.
    Fetch = context::FETCH,
}

impl Context {
    /// The size of each instruction, in bytes.
    pub fn size(self) -> usize {
        if self == Self::Fetch { 16 } else { 8 }
    }

    pub(crate) fn of_form(engine: Engine, form: u16) -> Self {
        match engine.context_of(form) {
            context::CONTROL => Self::Control,
            context::ALU => Self::Alu,
            _ => Self::Fetch,
        }
    }

    pub(crate) fn place(self) -> &'static str {
        match self {
            Self::Control => "among the control-flow instructions",
            Self::Alu => "in an ALU clause",
            Self::Fetch => "in a fetch clause",
        }
    }
}

/// One valid instruction. It displays as its text, with a number for an address and `L.x` for a
/// literal: labels and the literals' values belong to a [`Program`](crate::Program).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "StoredInstruction", try_from = "StoredInstruction"))]
pub struct Instruction {
    pub(crate) raw: Raw,
    pub(crate) target: Target,
}

impl Instruction {
    /// Reads the text of one instruction.
    ///
    /// # Errors
    /// If the target has no such instruction, or an operand does not fit.
    pub fn parse(target: Target, text: &str) -> Result<Self, Error> {
        let raw = Isa::engine(target).parse_alone(None, text, &mut Operands::new(target))?;
        Ok(Self { raw, target })
    }

    /// Reads the instruction at the start of `bytes`.
    ///
    /// # Errors
    /// If the bytes are cut short, are no instruction, or have reserved bits set.
    pub fn decode(target: Target, context: Context, bytes: &[u8]) -> Result<Self, DecodeError> {
        let hooks = &mut Operands::new(target);
        let raw = Isa::engine(target).decode(context as u8, bytes, hooks, &mut Discard)?;
        Ok(Self { raw, target })
    }

    /// The same instruction with other fields: change what [`Instruction::format`] gives.
    /// Nothing if a value does not fit in its field, or the result is no instruction of this sort.
    pub fn with_format(&self, format: Format) -> Option<Self> {
        let changed = Self::decode(self.target, self.context(), &format.encode(self.target)?).ok();
        changed.filter(|changed| changed.format() == format)
    }

    /// A random instruction of each form that `target` has. The same seed gives the same ones.
    pub fn samples(target: Target, seed: u64) -> impl Iterator<Item = Self> {
        let (engine, mut random) = (Isa::engine(target), engine::random(seed));
        let draw = move |form| engine.sample(form, &mut Operands::new(target), &mut random);
        engine.all_forms().filter_map(draw).map(move |raw| Self { raw, target })
    }

    fn raw(&self) -> Raw {
        self.raw
    }

    isaforge_core::bits_instruction_methods!(Isa);

    /// The target that it was read for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Where in a program it may stand.
    pub fn context(&self) -> Context {
        Context::of_form(self.engine(), self.raw.form)
    }

    /// Its operands and then its modifiers, those at their defaults too.
    pub fn operands(&self) -> impl Iterator<Item = (OperandInfo, Value)> + use<> {
        let (form, engine, bits) = (self.form(), self.engine(), self.raw.bits);
        let all = form.operands().chain(form.modifiers());
        all.map(move |info @ OperandInfo(field)| {
            (info, Value::new(engine, field, field.read(&bits)))
        })
    }

    /// The operand or the modifier of this name in the grammar, such as `dst` or `rat_op`.
    pub fn operand(&self, name: &str) -> Option<Value> {
        let operand = self.own_operands().find(|operand| operand.name == name)?;
        Some(Value::new(self.engine(), operand, operand.read(&self.raw.bits)))
    }

    /// The sources that an ALU instruction reads.
    pub fn sources(&self) -> impl Iterator<Item = Source> + use<> {
        let (engine, bits) = (self.engine(), self.raw.bits);
        let fields = self.form().operands().map(|OperandInfo(field)| field);
        let sources = fields.filter(|field| field.kind.shape == Shape::Hook(hook::SOURCE));
        sources.map(move |source| Source::new(engine, source.read(&bits)))
    }

    /// Where the result of an ALU instruction goes.
    pub fn destination(&self) -> Option<Destination> {
        self.hooked(hook::DESTINATION).map(|operand| Destination::new(operand.read(&self.raw.bits)))
    }

    /// What it may do to memory and to the flow of control. `END_OF_PROGRAM` ends the program
    /// whatever the opcode.
    pub fn flags(&self) -> Flags {
        self.engine().effects(self.raw.form, self.raw.bits).flags()
    }

    /// Its first operand of a hook's kind.
    pub(crate) fn hooked(&self, hook: u8) -> Option<&'static Operand> {
        self.own_operands().find(|operand| operand.kind.shape == Shape::Hook(hook))
    }

    fn own_operands(&self) -> impl Iterator<Item = &'static Operand> + use<> {
        self.engine().operands(self.engine().layout(self.raw.form))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.engine().text(&self.raw, &mut Operands::new(self.target)))
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Instruction({self})")
    }
}

/// What stands in the place of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "StoredWord", try_from = "StoredWord"))]
pub enum Word {
    /// An instruction.
    Instruction(Instruction),
    /// Bytes that are none: a reserved opcode, or reserved bits that are set. They print as `.long`.
    Unknown(Encoded),
}

impl Word {
    /// The instruction, if it is one.
    pub fn instruction(&self) -> Option<&Instruction> {
        match self {
            Self::Instruction(instruction) => Some(instruction),
            Self::Unknown(_) => None,
        }
    }

    /// Its bytes.
    pub fn encode(&self) -> Encoded {
        match self {
            Self::Instruction(instruction) => instruction.encode(),
            Self::Unknown(bytes) => *bytes,
        }
    }

    /// `bytes` has the context's size.
    pub(crate) fn decode(target: Target, context: Context, bytes: &[u8]) -> Self {
        let decoded = Instruction::decode(target, context, bytes);
        decoded.map_or_else(|_| Self::unknown(bytes), Self::Instruction)
    }

    pub(crate) fn unknown(bytes: &[u8]) -> Self {
        Self::Unknown(Bits::load(bytes).encode(bytes.len()))
    }

    pub(crate) fn bits(&self) -> Bits {
        match self {
            Self::Instruction(instruction) => instruction.raw.bits,
            Self::Unknown(bytes) => Bits::load(bytes),
        }
    }

    /// Whether it may stand at such a place.
    pub(crate) fn fits(&self, target: Target, context: Context) -> bool {
        match self {
            Self::Instruction(instruction) => {
                instruction.engine().class == Isa::engine(target).class
                    && instruction.context() == context
            }
            Self::Unknown(bytes) => bytes.len() == context.size(),
        }
    }
}

impl From<Instruction> for Word {
    fn from(instruction: Instruction) -> Self {
        Self::Instruction(instruction)
    }
}
