//! The engine that the generated tables drive: which form a text has, and why it has none.

mod binding;
mod choice;
#[allow(missing_docs, reason = "only generated code names what `extension_v1` offers of it")]
pub(crate) mod descriptor;
#[allow(missing_docs, reason = "as for `descriptor`")]
pub(crate) mod fields;
mod mismatch;
mod plan;
pub(crate) mod private;
mod readings;
mod reference;
mod rows;
pub mod sample;
#[allow(missing_docs, reason = "as for `descriptor`")]
pub(crate) mod vocabulary;

pub(crate) use choice::Choice;
pub use descriptor::Descriptor;
pub(crate) use descriptor::{
    Case, Condition, Effect, Factor, FormGroup, Link, OperandSpec, Operator, Requirement, Rule,
    Shape, Slot, Step, Trait, ValueRange,
};
pub(crate) use fields::{Fields, Item, Parsed, Parts, Piece, Sink, flag, word};
pub use fields::{Modifier, OperandMut, OperandRef};
pub(crate) use mismatch::{explain_operands, explain_spelling};
pub(crate) use plan::{Expected, PlainOperand, Plan, Plans, Spelling, component};
pub use private::PrivateForm;
pub(crate) use readings::{Reading, Readings};
pub use reference::{ModifierInfo, OperandInfo};
pub(crate) use rows::{DataType, DirectiveRow, FeatureRow, SpecialRegister, TypeClass};

pub(crate) use crate::target::{TargetRow, Tier};
pub(crate) use crate::{Role, Target, Version};
