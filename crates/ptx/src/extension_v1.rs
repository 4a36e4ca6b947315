//! All that the code of a grammar which extends PTX may name besides the public API.
//!
//! Users may commit that code, so whatever is reachable from here keeps its name and its meaning. A
//! change that cannot keep them gets a module `extension_v2`.

pub use crate::form::descriptor::{Condition, Effect, Link, Shape, Trait, ValueRange};
pub use crate::form::fields::{Fields, Parsed, Sink, flag, word};
pub use crate::form::private::{from_instruction, into_instruction, parse};
pub use crate::unparser::display;
pub use crate::{Descriptor, OperandMut, Role, Target, Version};

/// The words in which a descriptor is written.
pub mod vocabulary {
    pub use crate::form::vocabulary::*;
}
