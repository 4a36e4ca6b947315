//! Text that is put into a listing: an editor's code, or comments.

use crate::binary::Spot;

/// Where text stands among all that a listing has at one offset. They are written in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slot {
    /// Right after the instruction that ends here, and within its function.
    After,
    /// After a function's symbol, but before the label that a branch to here has.
    Entry,
    /// After every label, so that it runs on every path to the instruction.
    Before,
    /// In place of the instruction.
    Instead,
    /// A comment on the instruction's line.
    Comment,
}

#[derive(Clone, Debug)]
pub(crate) struct Insertion {
    pub(crate) spot: Spot,
    pub(crate) slot: Slot,
    /// Whole lines with their line feeds, unless it is a comment.
    pub(crate) text: String,
}
