//! Where each instruction stands, and the basic blocks of a program.

use std::ops::{Deref, Range};

use crate::program::UNIT;
use crate::{Body, Context, Control, Instruction, Link, Program, Slot, Source, Word};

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

/// Control-flow instructions that run one after another, with the clauses that they start.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Block {
    control: Range<usize>,
    successors: Vec<usize>,
}

impl Block {
    /// Its indices into [`Program::control`].
    pub fn control(&self) -> Range<usize> {
        self.control.clone()
    }

    /// The blocks that may run next, as indices into [`Program::blocks`].
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.successors.iter().copied()
    }
}

impl Program {
    /// Every instruction, in the order of their addresses.
    pub fn instructions(&self) -> impl Iterator<Item = Placed<'_>> {
        let control = self.control.iter().enumerate();
        let control = control.filter_map(|(index, it)| Placed::new(&it.word, index * UNIT));
        let clauses = self.clauses.iter().zip(self.places());
        control.chain(clauses.flat_map(|(clause, (start, _))| self.placed(&clause.body, start)))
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
                        placed.filter_map(|(it, slot)| Some(Placed { slot, literals, ..it? })),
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
        let all = self.instructions().flat_map(|it| it.reads().chain(it.writes()));
        let counts = all.filter_map(|storage| match storage {
            crate::Storage::Gpr { number, .. } => Some(usize::from(number) + 1),
            _ => None,
        });
        counts.max().unwrap_or(0)
    }

    /// The basic blocks, in the order of their addresses. A call returns within its block.
    pub fn blocks(&self) -> Vec<Block> {
        let count = self.control.len();
        let exits: Vec<_> = self.control.iter().map(Exit::of).collect();
        let mut starts = vec![0, count];
        for (index, exit) in exits.iter().enumerate() {
            starts.extend(exit.ends_block.then_some(index + 1));
            starts.extend(exit.target.filter(|&target| target < count));
        }
        starts.sort_unstable();
        starts.dedup();
        let block = |ends: &[usize]| {
            let exit = &exits[ends[1] - 1];
            let next = exit.falls_through.then_some(ends[1]);
            let reached = next.into_iter().chain(exit.target.filter(|_| exit.branches));
            let mut successors: Vec<_> = reached
                .filter_map(|start| starts[..starts.len() - 1].binary_search(&start).ok())
                .collect();
            successors.dedup();
            Block { control: ends[0]..ends[1], successors }
        };
        starts.windows(2).map(block).collect()
    }
}

/// How control leaves one control-flow instruction.
struct Exit {
    ends_block: bool,
    falls_through: bool,
    branches: bool,
    /// Where it branches to, or what it calls.
    target: Option<usize>,
}

impl Exit {
    fn of(control: &Control) -> Self {
        let flags = control.word.instruction().map(Instruction::flags).unwrap_or_default();
        let target = match control.link {
            Some(Link::Control(index)) => Some(index),
            _ => None,
        };
        Self {
            ends_block: flags.branch() || flags.ends_program(),
            falls_through: !flags.ends_program() && (flags.conditional() || !flags.branch()),
            branches: flags.branch(),
            target,
        }
    }
}
