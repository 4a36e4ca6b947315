//! Pairs of instructions that need some distance between them.

use super::isa::Classes;

/// Two instructions that the hardware does not keep apart by itself.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Hazard {
    pub summary: &'static str,
    pub classes: Classes,
    pub first: Party,
    pub second: Party,
    /// How many wait states must lie between them.
    pub wait: u8,
    /// The registers, or files of them, of which both must touch the same. If there are none, the
    /// two need share nothing.
    pub through: &'static [&'static str],
    /// Whether it holds only if the two have the same opcode, or only if not.
    pub same_opcode: Option<bool>,
    /// Whether it holds only if the two operands are the very same registers, or only if not.
    pub same_registers: Option<bool>,
    /// The tags that an instruction between them needs to count as a wait state.
    pub counted: u128,
}

/// One of the two instructions of a [`Hazard`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Party {
    /// It has all of `tags` and none of `lacks`.
    pub tags: u128,
    pub lacks: u128,
    /// What it does with the shared register.
    pub reads: bool,
    pub writes: bool,
    /// The operands that may name that register: any if there are none, but never one of `others`.
    pub operands: &'static [&'static str],
    pub others: &'static [&'static str],
}

pub const fn party(
    tags: u128,
    lacks: u128,
    reads: bool,
    writes: bool,
    operands: &'static [&'static str],
    others: &'static [&'static str],
) -> Party {
    Party { tags, lacks, reads, writes, operands, others }
}

pub const fn hazard(
    summary: &'static str,
    classes: Classes,
    first: Party,
    second: Party,
    wait: u8,
    through: &'static [&'static str],
) -> Hazard {
    Hazard {
        summary,
        classes,
        first,
        second,
        wait,
        through,
        same_opcode: None,
        same_registers: None,
        counted: 0,
    }
}

impl Hazard {
    pub const fn with_limits(
        self,
        same_opcode: Option<bool>,
        same_registers: Option<bool>,
        counted: u128,
    ) -> Self {
        Self { same_opcode, same_registers, counted, ..self }
    }
}

impl Party {
    /// Whether an instruction with these tags can be this party.
    #[inline]
    pub fn takes(&self, tags: u128) -> bool {
        tags & (self.tags | self.lacks) == self.tags
    }
}
