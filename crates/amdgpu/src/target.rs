//! What the generated [`Target`] lacks: its wave size, and ways to ask the grammar's tables about it.

use isaforge_core::bits::InstructionSet;
use isaforge_core::bits::engine::Engine;

use crate::Target;
use crate::types::Isa;

/// How many lanes a wavefront has. A mask of lanes is one scalar register or two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveSize {
    /// The default from gfx10 on.
    Wave32,
    /// The only size before gfx10.
    Wave64,
}

impl WaveSize {
    fn mode(self) -> &'static str {
        match self {
            Self::Wave32 => "wave32",
            Self::Wave64 => "wave64",
        }
    }
}

impl Target {
    /// The wave size that its code is read and written for.
    pub fn wave_size(self) -> WaveSize {
        if self.mode() == WaveSize::Wave32.mode() { WaveSize::Wave32 } else { WaveSize::Wave64 }
    }

    /// The same processor with another wave size, if it can run that.
    pub fn with_wave_size(self, size: WaveSize) -> Option<Self> {
        self.with_mode(size.mode())
    }

    #[inline]
    pub(crate) fn engine(self) -> Engine {
        Isa::engine(self)
    }

    /// The value that a table of the grammar gives `name` on this target.
    pub(crate) fn look_up(self, table: u8, name: &str) -> Option<u32> {
        self.engine().entries(table).find(|entry| entry.name == name).map(|entry| entry.value)
    }

    /// The first name that a table of the grammar has for `value` on this target.
    pub(crate) fn name_in(self, table: u8, value: u32) -> Option<&'static str> {
        self.engine().entries(table).find(|entry| entry.value == value).map(|entry| entry.name)
    }

    /// The first of this target's mnemonics that the grammar gives `option`.
    #[cfg(feature = "elf")]
    pub(crate) fn mnemonic_with(self, option: u128) -> Option<&'static str> {
        let engine = self.engine();
        let form = engine.all_forms().find(|&form| engine.layout(form).options & option != 0)?;
        Some(engine.opcode(engine.opcode_of(form)).name)
    }

    pub(crate) fn has_feature(self, feature: u64) -> bool {
        self.engine().variant.features & feature != 0
    }
}
