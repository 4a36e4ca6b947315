//! What a tree means: its names, its types, its flow of control and data, and the versions and targets that it needs.

mod blocks;
mod check;
mod effects;
mod features;
mod layout;
mod needs;
mod operands;
mod scope;

pub use blocks::Block;
pub use check::check;
pub use effects::{Access, CARRY_FLAG};
pub use features::Feature;
pub use layout::ParameterLayout;
pub use needs::Needs;
pub use scope::{Definition, Scope};
