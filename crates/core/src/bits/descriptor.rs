//! What a grammar says about each opcode.

use std::fmt;
use std::marker::PhantomData;

use super::engine::Engine;
use super::tables::{self, Isa, Layout};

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

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// It is an input.
    Read,
    /// It is a result.
    Write,
    /// It is an input that the result replaces.
    ReadWrite,
}

impl Role {
    /// Whether the instruction uses the operand's value.
    pub fn reads(self) -> bool {
        self != Self::Write
    }

    /// Whether the instruction changes the operand.
    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

/// What an opcode may do to memory and to the flow of control.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Flags(u16);

macro_rules! flags {
    ($($bit:literal $(#[$doc:meta])* $name:ident,)*) => {
        impl Flags {
            /// The flags' names in a grammar, from the lowest bit up.
            #[doc(hidden)]
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            #[doc(hidden)]
            pub const fn from_bits(bits: u16) -> Self {
                Self(bits)
            }

            $(
                $(#[$doc])*
                pub fn $name(self) -> bool {
                    self.0 >> $bit & 1 != 0
                }
            )*
        }
    };
}

flags! {
    0 /// It may read memory.
    may_load,
    1 /// It may write memory.
    may_store,
    2 /// It may go on elsewhere than at the next instruction.
    branch,
    3 /// It is a branch that may also fall through.
    conditional,
    4 /// It calls a function, which returns to the next instruction.
    call,
    5 /// It ends the program.
    ends_program,
    6 /// It has an effect that neither its operands nor the other flags show.
    side_effects,
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = Self::NAMES.iter().enumerate().filter(|(bit, _)| self.0 >> bit & 1 != 0);
        f.debug_set().entries(set.map(|(_, name)| name)).finish()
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
    engine: Engine,
    index: u16,
}

impl FormInfo {
    #[doc(hidden)]
    pub fn new(engine: Engine, index: u16) -> Self {
        Self { engine, index }
    }

    fn layout(self) -> &'static Layout {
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
