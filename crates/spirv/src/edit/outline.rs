//! Where a new instruction goes among those of a module.
//!
//! A place is a *gap*: gap `n` lies before the instruction at index `n`. SPIR-V fixes the place of
//! some instructions, and [`Outline`] knows the gaps that this rules out.

use std::ops::Range;

use crate::analysis::usage::variable_class;
use crate::binary::opcode_of;
use crate::grammar::{self, Group};
use crate::types::*;
use crate::{Instruction, Module, Section};

/// An instruction of the module that is being edited: an [`Instruction`], or its index. It stays
/// valid however much is inserted or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(pub(super) usize);

impl From<usize> for Position {
    fn from(index: usize) -> Self {
        Self(index)
    }
}

impl From<Instruction<'_>> for Position {
    fn from(instruction: Instruction<'_>) -> Self {
        Self(instruction.index())
    }
}

/// The place of a new instruction. Those with equal slots keep the order in which they came.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    pub(super) gap: usize,
    pub(super) section: Section,
    pub(super) rank: Rank,
}

/// The order of new instructions within one gap and section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// It must precede the others: a variable, an `OpPhi`, or a function with no body.
    First,
    AfterPrevious,
    EndOfSection,
    BeforeNext,
    InPlaceOfNext,
}

const SECTION_COUNT: usize = Section::Graphs as usize + 1;

#[derive(Clone, Debug, Default)]
pub(super) struct Outline {
    /// The gap at the end of each section.
    section_ends: [usize; SECTION_COUNT],
    functions: Vec<FunctionOutline>,
    /// The indexes of the variables or the phis that each block starts with, where it has any.
    block_heads: Vec<Range<usize>>,
}

#[derive(Clone, Debug)]
struct FunctionOutline {
    indexes: Range<usize>,
    /// The gap after the variables of its first block, if it has a body.
    entry: Option<usize>,
}

/// Whether `words` declare a variable of the storage class `Function`.
pub(super) fn is_local_variable(words: &[u32]) -> bool {
    variable_class(words) == Some(StorageClass::Function)
}

/// The section that `words` must stand in, if there is only one.
pub(super) fn fixed_section(words: &[u32]) -> Option<Section> {
    match variable_class(words) {
        Some(StorageClass::Function) => Some(Section::Functions),
        Some(_) => Some(Section::Declarations),
        None => grammar::core_instruction(opcode_of(words[0]))?.section(),
    }
}

impl Outline {
    pub(super) fn of(module: &Module) -> Self {
        let mut outline = Self::default();
        for (section, instruction) in module.placed() {
            outline.section_ends[section as usize] = instruction.index() + 1;
        }
        for section in 1..SECTION_COUNT {
            outline.section_ends[section] =
                outline.section_ends[section].max(outline.section_ends[section - 1]);
        }
        for function in module.functions() {
            let mut entry = None;
            for block in function.blocks() {
                let start = block.instructions().indexes().start + 1;
                let is_head =
                    |next: &Instruction<'_>| next.is::<OpPhi>() || is_local_variable(next.words());
                let head = block.instructions().skip(1);
                let head = head.take_while(|next| is_head(next) || next.is_in(Group::Floating));
                let end = head.filter(is_head).last().map_or(start, |last| last.index() + 1);
                outline.block_heads.extend((start < end).then_some(start..end));
                entry = entry.or(Some(end));
            }
            outline
                .functions
                .push(FunctionOutline { indexes: function.instructions().indexes(), entry });
        }
        outline
    }

    pub(super) fn end_of(&self, section: Section) -> Slot {
        Slot { gap: self.section_ends[section as usize], section, rank: Rank::EndOfSection }
    }

    /// The place of a function with no body, which precedes the others.
    pub(super) fn prototypes(&self) -> Slot {
        let first_with_body = self.functions.iter().find(|function| function.entry.is_some());
        let end = self.end_of(Section::Functions);
        let gap = first_with_body.map_or(end.gap, |function| function.indexes.start);
        Slot { gap, rank: Rank::First, ..end }
    }

    /// The gap after the variables of the function that holds the instruction at `index`.
    pub(super) fn entry_of(&self, index: usize) -> Option<usize> {
        let function =
            self.functions.get(self.functions.partition_point(|next| next.indexes.end <= index))?;
        function.entry.filter(|_| function.indexes.contains(&index))
    }

    /// The slot for `words`, which are asked for at `gap`. It is moved past the variables and phis
    /// of a block, and before a merge instruction. None if the gap lies outside their section.
    pub(super) fn slot(
        &self,
        module: &Module,
        words: &[u32],
        gap: usize,
        rank: Rank,
    ) -> Option<Slot> {
        let section = fixed_section(words).unwrap_or_else(|| {
            let declarations_end = self.end_of(Section::Declarations).gap;
            if gap <= declarations_end { Section::Declarations } else { Section::Functions }
        });
        let start = (section as usize).checked_sub(1).map_or(0, |before| self.section_ends[before]);
        if !(start..=self.end_of(section).gap).contains(&gap) {
            return None;
        }
        let asked = Slot { gap, section, rank };
        if section != Section::Functions || rank == Rank::InPlaceOfNext {
            return Some(asked);
        }

        let previous = gap.checked_sub(1).and_then(|index| module.instruction(index));
        let head = self.block_heads.get(self.block_heads.partition_point(|head| head.end < gap));
        let head = head.filter(|head| head.start <= gap);
        let opcode = opcode_of(words[0]);
        Some(match (self.entry_of(gap), head) {
            (Some(entry), _) if is_local_variable(words) => {
                Slot { gap: entry, rank: Rank::First, ..asked }
            }
            _ if opcode == OpPhi::OPCODE => {
                let is_in_head =
                    head.is_some() || previous.is_some_and(|previous| previous.is::<OpLabel>());
                if is_in_head { Slot { rank: Rank::First, ..asked } } else { asked }
            }
            (_, Some(head)) if gap < head.end => {
                Slot { gap: head.end, rank: Rank::AfterPrevious, ..asked }
            }
            _ if previous.is_some_and(|previous| previous.is_in(Group::Merge)) => {
                Slot { gap: gap - 1, rank: Rank::BeforeNext, ..asked }
            }
            _ => asked,
        })
    }
}
