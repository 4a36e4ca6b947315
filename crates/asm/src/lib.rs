//! The part of an assembler that knows no instruction set.
//!
//! This crate reads labels, expressions, macros, conditions, data and included files in the syntax
//! of the GNU assembler and `llvm-mc`. You implement [`Machine`], which reads one instruction, and
//! describe comments and byte order in a [`Dialect`]. An [`Assembly`] is one run over one text.
//!
//! ```
//! use isaforge_asm::{Assembly, Cursor, Dialect, ErrorKind, Machine, Result, StatementError};
//!
//! /// A machine with one instruction, `jump TARGET`, which counts from its own first byte.
//! struct Jumper;
//!
//! impl Machine for Jumper {
//!     type ErrorKind = ErrorKind;
//!
//!     fn instruction(&mut self, assembly: &mut Assembly<'_>, cursor: &mut Cursor<'_>) -> Result<()> {
//!         let start = cursor.position();
//!         cursor.expect("jump")?;
//!         let here = assembly.here().offset as i64;
//!         // A later label has no value yet, so this method is called again at the end.
//!         let target = assembly.operand(cursor)?.map_or(here, |value| value.constant);
//!         let span = cursor.since(start);
//!         let distance = i8::try_from(target - here)
//!             .map_err(|_| StatementError::new(ErrorKind::Instruction, span, "too far"))?;
//!         assembly.emit(&[0xeb, distance as u8], span)
//!     }
//! }
//!
//! let text = "
//!     .macro skip count
//!         jump 1f   # over the zeros
//!         .zero \\count
//!     1:
//!     .endm
//!     top: skip 2
//!          .short end - top
//!     end:";
//! let dialect = Dialect::new(&["#"]).big_endian(true);
//! let output = Assembly::new(text, dialect).run(&mut Jumper);
//! output.result?;
//! assert_eq!(output.sections[0].bytes, [0xeb, 4, 0, 0, 0, 6]);
//! # Ok::<(), isaforge_core::Errors<ErrorKind>>(())
//! ```
//!
//! The text is read once. No instruction changes its size later, so a label's offset is final as
//! soon as it is read, and only the bytes that depend on a later symbol are filled in at the end.

mod assembly;
mod dialect;
mod directives;
mod error;
mod expression;
pub mod lexical;
mod limits;
mod machine;
mod macros;
pub mod program;
mod reader;
mod section;
mod source;
mod symbols;
mod value;

pub use assembly::{Assembly, DataReference, Guesses, Output};
pub use dialect::Dialect;
pub use error::{ErrorKind, Result, StatementError};
pub use isaforge_core::bits::cursor::Cursor;
pub use limits::{MAX_EXPANSION, MAX_FILL, MAX_NESTING, MAX_RECORDS};
pub use machine::{Directive, Machine};
pub use section::{Address, Section};
pub use source::{IncludedFile, Place};
pub use symbols::{Specifier, Symbols};
pub use value::{SymbolId, Term, Value, ValueError};
