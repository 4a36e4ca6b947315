//! Where each instruction stands in its program.

use std::ops::Deref;

use crate::binary::layout::{Content, Layout};
use crate::{Body, Context, Instruction, Program, Slot, Source, Word};

/// An instruction within its program. It derefs to the [`Instruction`].
#[derive(Clone, Copy, Debug)]
pub struct Placed<'a> {
    instruction: &'a Instruction,
    offset: usize,
    slot: Option<Slot>,
    literals: Option<&'a [u32; 4]>,
}

impl<'a> Placed<'a> {
    fn new(word: &'a Word, offset: usize) -> Option<Self> {
        Some(Self { instruction: word.instruction()?, offset, slot: None, literals: None })
    }

    /// Its distance in bytes from the start of the program.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The unit that runs it, if it is an ALU instruction that finds one free.
    pub fn slot(&self) -> Option<Slot> {
        self.slot
    }

    /// The value of one of its sources, if that is a literal.
    pub fn literal(&self, source: Source) -> Option<u32> {
        let literals = self.literals.filter(|_| source.select == crate::Select::Literal)?;
        Some(literals[source.channel as usize])
    }
}

impl Deref for Placed<'_> {
    type Target = Instruction;

    fn deref(&self) -> &Instruction {
        self.instruction
    }
}

impl Program {
    /// Every instruction, in the order of their addresses.
    pub fn instructions(&self) -> impl Iterator<Item = Placed<'_>> {
        Layout::new(self).parts.into_iter().flat_map(|part| match part.content {
            Content::Control(run) => {
                let offsets = (part.start..).step_by(Context::Control.size());
                let placed = self.control[run].iter().zip(offsets);
                placed.filter_map(|(control, offset)| Placed::new(&control.word, offset)).collect()
            }
            Content::Clause(index) => self.placed(&self.clauses[index].body, part.start),
        })
    }

    fn placed<'a>(&self, body: &'a Body, mut start: usize) -> Vec<Placed<'a>> {
        let at = |words: &'a [Word], start: usize, context: Context| {
            let offsets = (start..).step_by(context.size());
            words.iter().zip(offsets).map(|(word, offset)| Placed::new(word, offset))
        };
        match body {
            Body::Fetch(words) => at(words, start, Context::Fetch).flatten().collect(),
            Body::Alu(groups) => {
                let mut all = Vec::new();
                for group in groups {
                    let literals = Some(&group.literals);
                    let placed =
                        at(&group.words, start, Context::Alu).zip(group.slots(self.target));
                    all.extend(
                        placed.filter_map(|(placed, slot)| {
                            Some(Placed { slot, literals, ..placed? })
                        }),
                    );
                    start += group.size(self.target);
                }
                all
            }
        }
    }

    /// How many general-purpose registers it needs: one more than the highest that it names.
    /// A relative operand may reach further.
    pub fn gpr_count(&self) -> usize {
        let all = self.instructions().flat_map(|placed| placed.reads().chain(placed.writes()));
        let counts = all.filter_map(|storage| match storage {
            crate::Storage::Gpr { number, .. } => Some(usize::from(number) + 1),
            _ => None,
        });
        counts.max().unwrap_or(0)
    }
}
