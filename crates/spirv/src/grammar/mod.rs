//! The grammar as static tables, looked up in constant time by number or by name.
//!
//! ```
//! use isaforge_spirv::grammar;
//! let load = grammar::core().named("OpLoad").unwrap();
//! assert_eq!(load.opcode(), 61);
//! assert_eq!(load.operands()[2].name(), "Pointer");
//! let glsl = grammar::extended_set("GLSL.std.450").unwrap();
//! assert_eq!(glsl.instruction(50).unwrap().name(), "Fma");
//! ```

#[doc(hidden)]
pub(crate) mod construct;
mod expected;
pub(crate) mod info;

pub(crate) use expected::Expected;
pub use info::{
    Category, Descriptor, EnumerantInfo, InstructionSet, KindInfo, OperandInfo, Quantifier,
    Requirements,
};
pub(crate) use info::{Group, Tail, fits};

use crate::Version;
use crate::generated::tables;
pub use crate::generated::tables::RELEASE;

/// The core instructions and operand kinds.
#[inline]
pub fn core() -> &'static InstructionSet {
    &tables::core::SET
}

/// Nearly every instruction of a module has an opcode below this. Vendors' opcodes start at 4096.
pub(crate) const COMMON_OPCODES: usize = 512;

static BY_COMMON_OPCODE: [Option<&Descriptor>; COMMON_OPCODES] = {
    let mut table = [None; COMMON_OPCODES];
    let mut rest = tables::core::SET.instructions;
    while let [info, later @ ..] = rest {
        if (info.opcode as usize) < COMMON_OPCODES {
            table[info.opcode as usize] = Some(info);
        }
        rest = later;
    }
    table
};

/// As `core().instruction(opcode)`, but with no hashing for a common opcode.
#[inline]
pub(crate) fn core_instruction(opcode: u32) -> Option<&'static Descriptor> {
    match BY_COMMON_OPCODE.get(opcode as usize) {
        Some(&info) => info,
        None => rare_core_instruction(opcode),
    }
}

#[cold]
fn rare_core_instruction(opcode: u32) -> Option<&'static Descriptor> {
    core().instruction(opcode)
}

/// Every extended instruction set that Khronos publishes.
pub fn extended_sets() -> &'static [&'static InstructionSet] {
    tables::SETS
}

/// The set that an `OpExtInstImport` of `import` means.
pub fn extended_set(import: &str) -> Option<&'static InstructionSet> {
    find_set(&[], import)
}

/// Like [`extended_set`], but looks among the user's `own` sets first.
pub(crate) fn find_set(
    own: &[&'static InstructionSet],
    import: &str,
) -> Option<&'static InstructionSet> {
    own.iter().chain(extended_sets()).copied().find(|set| set.matches(import))
}

/// Whether `set` is one of Khronos's, and not a user's own.
pub(crate) fn is_published(set: &InstructionSet) -> bool {
    extended_sets().iter().any(|known| std::ptr::eq(*known, set))
}

/// Whether the instructions of `import` take only ids, so that they can be read without a grammar.
pub(crate) fn is_non_semantic(import: &str) -> bool {
    import.starts_with("NonSemantic.")
}

/// The vendor and tool that Khronos's registry lists for the upper half of a generator word.
pub fn generator_name(tool: u16) -> Option<&'static str> {
    tables::GENERATORS.iter().find(|(id, _)| *id == tool).map(|(_, name)| *name)
}

/// Each target environment of `spirv-as`, such as `vulkan1.2`, with its version of SPIR-V.
pub fn environments() -> &'static [(&'static str, Version)] {
    tables::ENVIRONMENTS
}
