//! The commands of `isaforge` as a library, for a file of any kind.
//!
//! A [`Job`] has a method for each command. It tells which instruction set a [`Source`] belongs to
//! and hands the work to that set's implementation of [`Isa`]. Results are returned or written to a
//! stream, and errors and warnings go to a [`Sink`].
//!
//! ```
//! use isaforge_tools::{Collector, Input, Job, Options, Source};
//!
//! let (options, messages) = (Options::default(), Collector::default());
//! let job = Job::new(&options, &messages)?;
//! let text = ".version 8.0\n.target sm_80\n.entry scale() { ret; }";
//! let sheet = job.info(Source::Memory(Input::new("scale.ptx", text)))?;
//! assert_eq!(sheet["kernels"][0]["name"], "scale");
//!
//! let broken = Input::new("broken.ptx", text.replace("ret", "rte"));
//! assert!(job.check(Source::Memory(broken)).is_err());
//! assert_eq!(messages.take()[0].position.unwrap().line, 3);
//! # Ok::<(), isaforge_tools::Failure>(())
//! ```

mod amdgpu;
mod bits;
mod commands;
mod container;
mod diagram;
mod dot;
mod failure;
mod grammar;
mod input;
mod isa;
mod job;
mod kind;
mod message;
mod names;
mod options;
mod ptx;
mod r600;
mod sheet;
mod spirv;

pub use commands::AssembledFile;
pub use container::{Member, MemberKind};
pub use dot::Dot;
pub use failure::{Failure, Outcome};
pub use grammar::{generate, load_grammar};
pub use input::{Comments, Input, Source};
pub use isa::{Assembled, BUILT_IN, Effects, Isa, isa_named};
#[doc(inline)]
pub use isaforge_core::parallel::map_in_order;
pub use job::Job;
pub use kind::{Kind, Representation};
pub use message::{Collector, Message, MessageFormat, Sink};
pub use names::demangle;
pub use options::{BindingPoint, Flag, Options, Rebinding, Specialization, SymbolDefinition};
pub use sheet::write_sheet;
pub use spirv::environments as spirv_environments;
