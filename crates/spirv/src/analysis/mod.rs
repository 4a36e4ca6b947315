//! What only reads a module: names, types and constants, reflection, needs, flow and checks.
//!
//! Each analysis is a method of [`Module`](crate::Module) or of [`Function`](crate::Function), and
//! this module holds the types of their answers.
//!
//! ```
//! use isaforge_spirv::analysis::{Literal, Type};
//! let module = isaforge_spirv::parse(
//!     r#"OpName %twice "twice"
//!        OpDecorate %count SpecId 7
//!        %uint = OpTypeInt 32 0
//!        %count = OpSpecConstant %uint 4
//!        %twice = OpSpecConstantOp %uint IAdd %count %count
//!        %array = OpTypeArray %uint %twice"#,
//! )?;
//! let array = module.instructions().last().unwrap().result().unwrap();
//! let Some(Type::Array { length, .. }) = module.type_of(array) else { panic!("an array") };
//! assert_eq!(module.name(length), Some("twice"));
//! let constant = module.constant(length).unwrap();
//! assert_eq!(constant.value().to_literal(), Some(Literal::Integer(8)));
//! assert_eq!(constant.spec_ids(), [7]);
//! # Ok::<(), isaforge_spirv::Errors>(())
//! ```

mod annotations;
pub(crate) mod budget;
pub(crate) mod check;
mod constants;
mod flow;
mod fold;
pub(crate) mod ids;
pub(crate) mod needs;
mod prose;
pub(crate) mod reflect;
mod types;
pub(crate) mod usage;

use std::sync::OnceLock;

pub use constants::{Constant, ConstantValue};
pub use flow::Flow;
pub use needs::Needs;
pub(crate) use prose::NON_SEMANTIC_EXTENSION;
pub use reflect::{
    ArrayLength, Binding, DescriptorType, EntryPoint, Member, PushConstants, Reflection, Resource,
    ResourceAccess, SpecializationConstant, Stage, StageVariable, StructLayout,
};
pub use types::Type;

pub use crate::literal::scalar::{Literal, Scalar};

/// The indexes that depend on operands. Each is built on first use, and any edit drops them all.
#[derive(Clone, Default)]
pub(crate) struct Indexes {
    annotations: OnceLock<annotations::Annotations>,
    constants: OnceLock<constants::Constants>,
    uses: OnceLock<Vec<ids::Use>>,
}
