//! From a [`Module`] to text, and from the structs of [`types`](crate::types) to words.
//!
//! [`unparse`] writes the text of `spirv-dis`, and [`Disassembler`] has that tool's options.
//! [`Encode`] gives the words of one instruction or operand.
//!
//! ```
//! use isaforge_spirv::types::Decoration;
//! use isaforge_spirv::unparser::{self, Encode};
//! let module = isaforge_spirv::parse("%t = OpTypeFloat 32")?;
//! assert!(unparser::unparse(&module).ends_with("%float = OpTypeFloat 32\n"));
//! assert_eq!(Decoration::Binding(2).to_words(), [33, 2]);
//! # Ok::<(), isaforge_spirv::Errors>(())
//! ```

mod disassembler;
mod line;
mod names;
mod nesting;
mod plain;

pub use disassembler::Disassembler;

use crate::Module;
pub use crate::binary::writer::Encode;
#[doc(hidden)]
pub use crate::binary::writer::Writer;

/// Lists `module` as `spirv-dis` does. `Display` gives the same text.
pub fn unparse(module: &Module) -> String {
    Disassembler::new().to_text(module)
}
