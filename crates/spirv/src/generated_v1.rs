//! Everything that generated code calls, in its first version.
//!
//! Users commit the output of `isaforge gen`, so what this module offers is never changed or taken
//! away. It may grow. A change that old output cannot follow goes into a `generated_v2` beside it.
//! `tests/released.rs` compiles the output of release 0.1.0 against it.

pub use crate::parser::{Decode, Reader};
pub use crate::unparser::{Encode, Writer};

pub mod tables {
    pub use crate::grammar::construct::*;
    pub use crate::grammar::info::Group;
    pub use crate::grammar::{Category, Descriptor, InstructionSet, KindInfo, Requirements};
    pub use crate::{FloatFormat, Section, Version};

    pub mod kinds {
        pub use crate::generated::tables::core::*;
    }
}

pub mod types {
    pub use crate::grammar::{InstructionSet, KindInfo};
    pub use crate::types::*;

    pub fn mask_of(bits: &[(bool, u32)]) -> u32 {
        bits.iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum()
    }
}
