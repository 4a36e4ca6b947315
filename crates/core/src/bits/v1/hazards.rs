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

/// A party that has `tags`, and touches no register yet.
pub const fn party(tags: u128) -> Party {
    Party { tags, lacks: 0, reads: false, writes: false, operands: &[], others: &[] }
}

/// A hazard between any two instructions that needs no wait yet.
pub const fn hazard(summary: &'static str, classes: Classes) -> Hazard {
    Hazard {
        summary,
        classes,
        first: party(0),
        second: party(0),
        wait: 0,
        through: &[],
        same_opcode: None,
        same_registers: None,
        counted: 0,
    }
}

impl Hazard {
    pub const fn with_first(self, first: Party) -> Self {
        Self { first, ..self }
    }

    pub const fn with_second(self, second: Party) -> Self {
        Self { second, ..self }
    }

    pub const fn with_wait(self, wait: u8) -> Self {
        Self { wait, ..self }
    }

    pub const fn with_through(self, through: &'static [&'static str]) -> Self {
        Self { through, ..self }
    }

    pub const fn with_same_opcode(self, is_same: bool) -> Self {
        Self { same_opcode: Some(is_same), ..self }
    }

    pub const fn with_same_registers(self, is_same: bool) -> Self {
        Self { same_registers: Some(is_same), ..self }
    }

    pub const fn with_counted(self, counted: u128) -> Self {
        Self { counted, ..self }
    }
}

impl Party {
    pub const fn lacking(self, lacks: u128) -> Self {
        Self { lacks, ..self }
    }

    pub const fn reading(self) -> Self {
        Self { reads: true, ..self }
    }

    pub const fn writing(self) -> Self {
        Self { writes: true, ..self }
    }

    pub const fn by(self, operands: &'static [&'static str]) -> Self {
        Self { operands, ..self }
    }

    pub const fn not_by(self, others: &'static [&'static str]) -> Self {
        Self { others, ..self }
    }

    /// Whether an instruction with these tags can be this party.
    #[inline]
    pub fn takes(&self, tags: u128) -> bool {
        tags & (self.tags | self.lacks) == self.tags
    }
}
