//! What a grammar says about each opcode.

use std::fmt;
use std::marker::PhantomData;

use super::engine::Engine;
use super::v1::{Extras, Isa, Layout, Operand, Shape};
use super::{Architecture, OpcodeInfo, Processor};
use crate::{Flags, Role};

/// Ties the generated types of one instruction set together. The generator implements it.
pub trait InstructionSet: Copy + Eq + std::hash::Hash + fmt::Debug + 'static {
    /// Its mnemonics.
    type Opcode: Copy;
    /// Its processors.
    type Target: Copy;
    /// Its encodings, with the value of each field.
    type Format;

    #[doc(hidden)]
    fn tables() -> &'static Isa;
    #[doc(hidden)]
    fn opcode(index: u16) -> Self::Opcode;
    #[doc(hidden)]
    fn target(variant: u8) -> Self::Target;
    #[doc(hidden)]
    fn variant(target: Self::Target) -> u8;
    #[doc(hidden)]
    fn format(encoding: u8, variant: u8, bits: &super::Bits) -> Self::Format;

    #[doc(hidden)]
    #[inline]
    fn extras() -> &'static Extras {
        &Extras::NONE
    }

    #[doc(hidden)]
    #[inline]
    fn processor(target: Self::Target) -> Processor {
        Architecture::of::<Self>().processor_at(Self::variant(target))
    }

    #[doc(hidden)]
    fn target_of(processor: Processor) -> Self::Target {
        Self::target(processor.variant)
    }

    #[doc(hidden)]
    #[inline]
    fn engine(target: Self::Target) -> Engine {
        Self::processor(target).engine()
    }
}

/// The facts about one opcode.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor<I> {
    opcode: u16,
    set: PhantomData<I>,
}

impl<I: InstructionSet> From<Descriptor<I>> for OpcodeInfo {
    #[inline]
    fn from(descriptor: Descriptor<I>) -> Self {
        Architecture::of::<I>().opcode_at(descriptor.opcode)
    }
}

impl<I: InstructionSet> Descriptor<I> {
    #[doc(hidden)]
    pub fn new(opcode: u16) -> Self {
        Self { opcode, set: PhantomData }
    }

    /// The mnemonic, without a suffix.
    pub fn name(self) -> &'static str {
        OpcodeInfo::from(self).name()
    }

    /// What it does, in a sentence. It is empty if the grammar does not say.
    pub fn summary(self) -> &'static str {
        OpcodeInfo::from(self).summary()
    }

    /// What every instruction of this opcode may do to memory and to the flow of control. An
    /// instruction's own `flags` add what depends on its operands.
    pub fn flags(self) -> Flags {
        OpcodeInfo::from(self).flags()
    }

    /// The registers that it reads or writes on `target` although no operand names them.
    pub fn implicit(self, target: I::Target) -> impl Iterator<Item = (&'static str, Role)> {
        OpcodeInfo::from(self).implicit(I::processor(target))
    }

    /// The other mnemonics that stand for it on `target`.
    pub fn aliases(self, target: I::Target) -> impl Iterator<Item = &'static str> {
        OpcodeInfo::from(self).aliases(I::processor(target))
    }

    /// The targets that have it, each once for every mode in which it does.
    pub fn targets(self) -> impl Iterator<Item = I::Target> {
        OpcodeInfo::from(self).processors().map(I::target_of)
    }

    /// Its forms on `target`, in the order that the parser tries them; none if the target lacks it.
    pub fn forms(self, target: I::Target) -> impl Iterator<Item = FormInfo> {
        OpcodeInfo::from(self).forms(I::processor(target))
    }
}

/// One way to write and encode an opcode.
#[derive(Clone, Copy)]
pub struct FormInfo {
    pub(super) engine: Engine,
    pub(super) index: u16,
}

impl FormInfo {
    #[doc(hidden)]
    pub fn new(engine: Engine, index: u16) -> Self {
        Self { engine, index }
    }

    pub(super) fn layout(self) -> &'static Layout {
        self.engine.layout(self.index)
    }

    /// The name of its encoding.
    pub fn encoding(self) -> &'static str {
        self.engine.isa.encodings[usize::from(self.engine.pattern(self.index).encoding)].name
    }

    /// What may follow the mnemonic to ask for this form; often empty.
    pub fn suffix(self) -> &'static str {
        self.engine.isa.suffixes[usize::from(self.layout().suffix)]
    }

    /// Whether it is only another spelling, whose bits decode as a different form.
    pub fn is_parse_only(self) -> bool {
        self.layout().is(Layout::PARSE_ONLY)
    }

    /// Its size in bytes, without a constant that an operand may append.
    pub fn size(self) -> usize {
        self.engine.pattern(self.index).size.into()
    }

    /// The operands that stand in order.
    pub fn operands(self) -> impl Iterator<Item = OperandInfo> {
        let all = self.engine.operands(self.layout()).take(self.layout().positional.into());
        // The two bars of `|x|` are one operand.
        let mut flags_so_far = [None; Layout::CAPACITY];
        all.enumerate().filter_map(move |(place, operand)| {
            let flag = Some(operand.name).filter(|_| operand.kind.shape == Shape::Flag);
            let is_repeated = flag.is_some() && flags_so_far.contains(&flag);
            flags_so_far[place] = flag;
            (!operand.name.is_empty() && !is_repeated).then_some(OperandInfo(operand))
        })
    }

    /// The operands that follow by name, in any order. Those that only keep bits which the hardware
    /// ignores are left out.
    pub fn modifiers(self) -> impl Iterator<Item = OperandInfo> {
        let all = self.engine.operands(self.layout()).skip(self.layout().positional.into());
        all.filter(|modifier| !modifier.notation.is_ignored).map(OperandInfo)
    }
}

/// Targets that have the same syntax and bits for an opcode have the same form.
impl PartialEq for FormInfo {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.engine.isa, other.engine.isa) && self.index == other.index
    }
}

impl Eq for FormInfo {}

impl fmt::Debug for FormInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.encoding())?;
        f.debug_list().entries(self.operands().chain(self.modifiers())).finish()
    }
}

/// An operand or a modifier of a form.
#[derive(Clone, Copy)]
pub struct OperandInfo(#[doc(hidden)] pub &'static Operand);

impl OperandInfo {
    /// The name of its field.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The name of its kind in the grammar.
    pub fn kind(self) -> &'static str {
        self.0.kind.name
    }

    /// Whether it is read or written.
    pub fn role(self) -> Role {
        self.0.role
    }

    /// The number that the text shows if it is a number, and otherwise the value of its field.
    #[doc(hidden)]
    pub fn value(self, bits: &super::Bits) -> i64 {
        match &self.0.kind.shape {
            Shape::Number(number) => number.decode(self.0.read(bits)),
            _ => self.0.read(bits) as i64,
        }
    }
}

impl fmt::Debug for OperandInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ({:?})", self.name(), self.kind(), self.role())
    }
}
