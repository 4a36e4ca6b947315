//! What only reads a tree: its names and types, its flow of control and data, the memory that it
//! takes, and the versions and targets that it needs.

mod blocks;
pub(crate) mod check;
pub(crate) mod effects;
mod features;
mod flow;
mod layout;
mod needs;
pub(crate) mod outline;
mod registers;
mod resources;
pub(crate) mod scope;
pub(crate) mod symbols;

pub use blocks::Block;
pub use check::{CheckOptions, check};
pub use effects::{Access, CARRY_FLAG};
pub use features::Feature;
pub use flow::{Flow, FlowSite};
pub use layout::ParameterLayout;
pub use needs::Needs;
pub use registers::Register;
pub use resources::Resources;
pub use scope::{Definition, Scope};
