//! Debugging directives: source files and positions, and DWARF sections.

use super::{Name, Operand, Statement, Text};
use crate::types::Type;

/// `.file 1 "kernel.cu", timestamp, size`
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SourceFile {
    /// What [`SourcePosition::file`] calls it.
    pub index: u32,
    /// The file's path.
    pub path: Text,
    /// When it was last changed.
    pub timestamp: Option<u64>,
    /// Its size in bytes.
    pub size: Option<u64>,
}

impl SourceFile {
    /// A file with no timestamp or size.
    pub fn new(index: u32, path: Text) -> Self {
        Self { index, path, timestamp: None, size: None }
    }
}

/// A place in the source that the PTX was compiled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SourcePosition {
    /// The index of a [`SourceFile`].
    pub file: u32,
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// `.loc 1 20 5`: where the instructions after it come from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Loc {
    /// The place.
    pub position: SourcePosition,
    /// The call, if the place is in an inlined function.
    pub inlined: Option<Box<Inlined>>,
}

impl From<SourcePosition> for Loc {
    fn from(position: SourcePosition) -> Self {
        Self { position, inlined: None }
    }
}

/// `function_name label, inlined_at 1 20 5`
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Inlined {
    /// Where `.debug_str` has the function's name: a label or a section, and perhaps an offset.
    pub function_name: Operand,
    /// The place of the call.
    pub at: SourcePosition,
}

/// `.section .debug_info { ... }`
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Section {
    /// The name, with its dot.
    pub name: Name,
    /// Labels, [`Data`] and comments.
    pub body: Vec<Statement>,
}

/// Values in a [`Section`]: `.b32 end-start`. Rows of `.b8` that follow each other are one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Data {
    /// The size of each value.
    pub ty: Type,
    /// Integers, or one address.
    pub values: Vec<Operand>,
}

/// A `.code_block` of `.nv_intermediate_source_section`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct IntermediateSource {
    /// The language, such as `TileIR`.
    pub ir_name: Text,
    /// The index of a [`SourceFile`].
    pub file: u32,
    pub(crate) source: Box<str>,
}

impl IntermediateSource {
    /// All between `.source_begin` and `.source_end`.
    pub fn source(&self) -> &str {
        &self.source
    }
}
