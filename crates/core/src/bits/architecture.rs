//! An instruction set, its processors and its opcodes as plain values.
//!
//! Generated code has a type for each of these. The values here serve code that works on any
//! grammar, such as an assembler, and grammars that are loaded at run time and so have no types.

use std::fmt;

use super::engine::Engine;
use super::v1::{Extras, Isa};
use super::{ErrorKind, FormInfo, InstructionSet, UnknownTarget};
use crate::{Error, Flags, Role};

/// An instruction set that a `bits` grammar describes.
#[derive(Clone, Copy)]
pub struct Architecture {
    isa: &'static Isa,
    extras: &'static Extras,
}

impl Architecture {
    #[doc(hidden)]
    #[inline]
    pub fn new(isa: &'static Isa, extras: &'static Extras) -> Self {
        Self { isa, extras }
    }

    /// The instruction set that generated code calls `I`.
    #[inline]
    pub fn of<I: InstructionSet>() -> Self {
        Self::new(I::tables(), I::extras())
    }

    /// Every processor, once for each of its modes, in the grammar's order. There is at least one.
    pub fn processors(self) -> impl Iterator<Item = Processor> {
        (0..self.isa.variants.len()).map(move |variant| self.processor_at(variant as u8))
    }

    /// The grammar's first processor.
    pub fn default_processor(self) -> Processor {
        self.processor_at(0)
    }

    /// The processor with this name or alias, in its default mode.
    ///
    /// # Errors
    /// If the grammar has no such processor.
    pub fn processor(self, name: &str) -> Result<Processor, UnknownTarget> {
        self.isa.find_variant(name).map(|variant| self.processor_at(variant))
    }

    #[doc(hidden)]
    #[inline]
    pub fn processor_at(self, variant: u8) -> Processor {
        Processor { architecture: self, variant }
    }

    /// Every opcode of every processor.
    pub fn opcodes(self) -> impl Iterator<Item = OpcodeInfo> {
        (0..self.isa.opcodes.len()).map(move |index| self.opcode_at(index as u16))
    }

    /// The opcode with exactly this name.
    ///
    /// # Errors
    /// If there is none. The error suggests a near spelling.
    pub fn opcode(self, name: &str) -> Result<OpcodeInfo, Error<ErrorKind>> {
        self.isa.find_name(name).map(|index| self.opcode_at(index as u16))
    }

    #[inline]
    pub(super) fn opcode_at(self, index: u16) -> OpcodeInfo {
        OpcodeInfo { architecture: self, index }
    }
}

impl PartialEq for Architecture {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.isa, other.isa)
    }
}

impl Eq for Architecture {}

impl fmt::Debug for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.processors()).finish()
    }
}

/// A target of an [`Architecture`], in one of its modes. A generated `Target` converts to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Processor {
    architecture: Architecture,
    pub(super) variant: u8,
}

impl Processor {
    /// The instruction set that it belongs to.
    pub fn architecture(self) -> Architecture {
        self.architecture
    }

    /// Its name in the grammar.
    pub fn name(self) -> &'static str {
        self.engine().variant.name
    }

    /// The name of its mode, which is empty if the processor has no modes.
    pub fn mode(self) -> &'static str {
        self.engine().variant.mode
    }

    /// The same processor in another mode, if it has that mode.
    pub fn with_mode(self, mode: &str) -> Option<Self> {
        let variant = self.architecture.isa.find_mode(self.variant, mode)?;
        Some(Self { variant, ..self })
    }

    /// The opcode that a mnemonic stands for here, through aliases and suffixes.
    pub fn opcode(self, mnemonic: &str) -> Option<OpcodeInfo> {
        let engine = self.engine();
        let opcode = engine.find_mnemonic(mnemonic.as_bytes())?.opcode;
        engine.forms_of(opcode).next().map(|_| self.architecture.opcode_at(opcode))
    }

    #[doc(hidden)]
    #[inline]
    pub fn engine(self) -> Engine {
        Engine::new(self.architecture.isa, self.architecture.extras, self.variant)
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mode() {
            "" => f.write_str(self.name()),
            mode => write!(f, "{} ({mode})", self.name()),
        }
    }
}

/// The facts about one opcode of an [`Architecture`]. A [`Descriptor`](super::Descriptor) converts
/// to it. The methods that take a processor expect one of the same architecture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OpcodeInfo {
    architecture: Architecture,
    pub(super) index: u16,
}

impl OpcodeInfo {
    #[inline]
    fn engine(self) -> Engine {
        self.architecture.default_processor().engine()
    }

    /// The mnemonic, without a suffix.
    pub fn name(self) -> &'static str {
        self.engine().opcode(self.index).name
    }

    /// What it does, in a sentence. It is empty if the grammar does not say.
    pub fn summary(self) -> &'static str {
        match self.engine().opcode(self.index).summary {
            "" => self.engine().opcode_effects(self.index).summary,
            own => own,
        }
    }

    /// What every instruction of this opcode may do to memory and to the flow of control.
    #[inline]
    pub fn flags(self) -> Flags {
        self.engine().opcode_effects(self.index).flags
    }

    /// The registers that it reads or writes on `processor` although no operand names them.
    pub fn implicit(self, processor: Processor) -> impl Iterator<Item = (&'static str, Role)> {
        processor.engine().opcode_implicit(self.index)
    }

    /// The other mnemonics that stand for it on `processor`.
    pub fn aliases(self, processor: Processor) -> impl Iterator<Item = &'static str> {
        let class = processor.engine().class;
        let all = self.architecture.isa.aliases.iter();
        all.filter(move |alias| alias.opcode() == self.index && alias.classes() & class != 0)
            .map(|alias| alias.name())
    }

    /// The processors that have it, each once for every mode in which it does.
    pub fn processors(self) -> impl Iterator<Item = Processor> {
        self.architecture.processors().filter(move |&processor| self.forms(processor).count() != 0)
    }

    /// Its forms on `processor`, in the order that the parser tries them.
    pub fn forms(self, processor: Processor) -> impl Iterator<Item = FormInfo> {
        let engine = processor.engine();
        engine.forms_of(self.index).map(move |index| FormInfo::new(engine, index))
    }
}

impl fmt::Debug for OpcodeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
