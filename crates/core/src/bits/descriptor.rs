//! What a grammar says about each opcode.

use std::fmt;
use std::marker::PhantomData;

use super::engine::Engine;
use super::tables::{self, Isa, Layout};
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
    fn engine(target: Self::Target) -> Engine {
        Engine::new(Self::tables(), Self::variant(target))
    }
}

/// The facts about one opcode.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor<I>(u16, PhantomData<I>);

impl<I: InstructionSet> Descriptor<I> {
    #[doc(hidden)]
    pub fn new(opcode: u16) -> Self {
        Self(opcode, PhantomData)
    }

    fn row(self) -> &'static tables::Opcode {
        &I::tables().opcodes[usize::from(self.0)]
    }

    fn effects(self) -> &'static tables::Effects {
        &I::tables().effects[usize::from(self.row().effects)]
    }

    /// The mnemonic, without a suffix.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// What it does in a sentence; empty if the grammar does not say.
    pub fn summary(self) -> &'static str {
        self.effects().summary
    }

    /// What it may do to memory and to the flow of control.
    pub fn flags(self) -> Flags {
        self.effects().flags
    }

    /// The registers that it reads or writes on `target` although no operand names them.
    pub fn implicit(self, target: I::Target) -> impl Iterator<Item = (&'static str, Role)> {
        let class = I::engine(target).class;
        let all = self.effects().implicit.iter();
        all.filter(move |register| register.2 & class != 0).map(|&(name, role, _)| (name, role))
    }

    /// The other mnemonics that stand for it on `target`.
    pub fn aliases(self, target: I::Target) -> impl Iterator<Item = &'static str> {
        let class = I::engine(target).class;
        let all = I::tables().aliases.iter();
        all.filter(move |alias| alias.1 == self.0 && alias.2 & class != 0).map(|alias| alias.0)
    }

    /// The targets that have it, each once for every mode in which it does.
    pub fn targets(self) -> impl Iterator<Item = I::Target> {
        let all = (0..I::tables().variants.len()).map(|variant| I::target(variant as u8));
        all.filter(move |&target| self.forms(target).next().is_some())
    }

    /// Its forms on `target`, in the order that the parser tries them; none if the target lacks it.
    pub fn forms(self, target: I::Target) -> impl Iterator<Item = FormInfo> {
        let engine = I::engine(target);
        engine.forms_of(self.0).map(move |index| FormInfo::new(engine, index))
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
        self.engine.form(self.index).1
    }

    /// The name of its encoding.
    pub fn encoding(self) -> &'static str {
        self.engine.isa.encodings[usize::from(self.engine.form(self.index).2.encoding)].name
    }

    /// What may follow the mnemonic to ask for this form; often empty.
    pub fn suffix(self) -> &'static str {
        self.engine.isa.suffixes[usize::from(self.layout().suffix)]
    }

    /// Its size in bytes, without a constant that an operand may append.
    pub fn size(self) -> usize {
        self.engine.form(self.index).2.size.into()
    }

    /// The operands that stand in order.
    pub fn operands(self) -> impl Iterator<Item = OperandInfo> {
        let all = self.engine.operands(self.layout()).take(self.layout().positional.into());
        all.filter(|operand| !operand.name.is_empty()).map(OperandInfo)
    }

    /// The operands that follow by name, in any order.
    pub fn modifiers(self) -> impl Iterator<Item = OperandInfo> {
        self.engine.operands(self.layout()).skip(self.layout().positional.into()).map(OperandInfo)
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
pub struct OperandInfo(#[doc(hidden)] pub &'static tables::Operand);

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
            tables::Shape::Number(number) => number.decode(self.0.read(bits)),
            _ => self.0.read(bits) as i64,
        }
    }
}

impl fmt::Debug for OperandInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ({:?})", self.name(), self.kind(), self.role())
    }
}
