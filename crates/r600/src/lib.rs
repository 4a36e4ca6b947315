//! AMD's TeraScale GPUs, R600 to Cayman: decode, encode, parse and print, with no bit lost.
//!
//! A [`Program`] is its control-flow instructions and the clauses that they point to. [`Code`] is
//! the programs of one object or listing.
//!
//! ```
//! use isaforge_r600::{Body, Opcode, Program, Target};
//!
//! let text = "
//!         ALU scale KC0[CB0:0-15]
//!         EXPORT_DONE PIXEL 0, R0.xyzw END_OF_PROGRAM
//!     scale: .alu
//!         { x: MUL R0.x, R0.x, KC0[0].x
//!           t: RECIP_IEEE R0.y, (0.75) }";
//! let bytes = Program::parse(Target::RV770, text)?.encode()?;
//!
//! let program = Program::decode(Target::RV770, &bytes)?;
//! let Body::Alu(groups) = &program.clauses[0].body else { unreachable!() };
//! assert_eq!(groups[0].words[1].instruction().unwrap().opcode(), Opcode::RecipIeee);
//! assert_eq!(f32::from_bits(groups[0].literals[0]), 0.75);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[rustfmt::skip]
mod generated;

pub mod parser;
pub mod unparser;

mod analysis;
mod binary;
mod build;
mod code;
mod error;
mod group;
mod instruction;
mod operand;
mod program;
#[cfg(feature = "serde")]
mod serial;
mod syntax;
mod visit;

pub use analysis::{Block, Flow, Placed, Step, Storage};
pub use code::Code;
pub use error::{Error, ErrorKind, Errors};
#[doc(hidden)]
pub use generated::tables;
pub use generated::types;
pub use generated::types::{Format, Opcode, Target};
pub use group::{Group, Slot, Slots};
pub use instruction::{Context, Instruction, Word};
pub use isaforge_core::Span;
pub use isaforge_core::bits::{
    DecodeError, Encoded, FieldInfo, Flags, FormInfo, OperandInfo, Role, UnknownTarget,
};
#[doc(hidden)]
pub use operand::describe_hooked;
pub use operand::{CacheLock, Channel, Component, Destination, Register, Select, Source, Value};
pub use program::{Body, Clause, Control, Link, Program, Subroutine};
pub use visit::{Visit, VisitMut};

/// The facts about one opcode.
pub type Descriptor = isaforge_core::bits::Descriptor<types::Isa>;
