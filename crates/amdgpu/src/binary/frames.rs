//! Call frame information in memory: how a debugger finds the caller of each function.

#![cfg_attr(not(feature = "dwarf"), allow(dead_code, reason = "only DWARF stores frames"))]

use super::object::Spot;

/// What one `.cfi_` directive says. Registers have their DWARF numbers.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// The frame's address is a register plus an offset.
    Frame {
        register: u16,
        offset: i32,
    },
    FrameRegister(u16),
    FrameOffset(i32),
    /// The caller's value of a register lies at an offset from the frame's address.
    SavedAt {
        register: u16,
        offset: i32,
    },
    SavedIn {
        register: u16,
        other: u16,
    },
    Restore(u16),
    Undefined(u16),
    SameValue(u16),
    RememberState,
    RestoreState,
}

/// The rules of one function.
pub(crate) struct Frame {
    pub(crate) start: Spot,
    pub(crate) size: u32,
    pub(crate) rules: Vec<PlacedRule>,
}

/// A rule, and the offset in the function from which it holds.
#[derive(Clone, Copy)]
pub(crate) struct PlacedRule {
    pub(crate) offset: u32,
    pub(crate) rule: Rule,
}
