//! A function as the checks see it: each instruction with its tags and the registers of each operand.

use std::ops::Range;

use isaforge_core::flow::{Graph, RegisterId};

use crate::analysis::Function;
use crate::analysis::accesses::{BANK_SIZE, each_banked_access};
use crate::analysis::decoded::{Decoded, Lanes};
use crate::analysis::mode::Mode;
use crate::analysis::registers::{self, Numbering};
use crate::analysis::step::Step;
use crate::instruction::effects::Touched;
use crate::instruction::special::SpecialRegisters;
use crate::tables::{option, tag};
use crate::{Instruction, Register, RegisterFile, Role, Target};

/// The groups of registers that a hazard of the grammar may go `through`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Channel {
    Vector,
    Accumulation,
    Scalar,
    Vcc,
    Exec,
    M0,
    Hardware,
    Other,
}

impl Channel {
    /// The channel of a name in the grammar, or of a special register.
    pub(super) fn named(name: &str) -> Self {
        match name {
            "v" => Self::Vector,
            "a" => Self::Accumulation,
            "s" => Self::Scalar,
            "vcc" | "vcc_lo" | "vcc_hi" => Self::Vcc,
            "exec" | "exec_lo" | "exec_hi" => Self::Exec,
            "m0" => Self::M0,
            "hwreg" => Self::Hardware,
            _ => Self::Other,
        }
    }

    fn of(file: RegisterFile) -> Self {
        match file {
            RegisterFile::Vector => Self::Vector,
            RegisterFile::Accumulation => Self::Accumulation,
            RegisterFile::Scalar | RegisterFile::Trap => Self::Scalar,
        }
    }
}

/// Registers in a row, by the indices of their ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Run {
    pub(super) start: u16,
    pub(super) end: u16,
}

impl Run {
    /// Hardware registers have no ids, and are numbered from here.
    const HARDWARE: usize = 1 << 15;

    fn new(start: usize, count: usize) -> Self {
        Self { start: start as u16, end: (start + count) as u16 }
    }

    #[inline]
    pub(super) fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub(super) fn shared_with(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }
}

/// What one operand, or one implicit effect, does with registers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    /// Empty if no operand names the registers.
    pub(super) operand: &'static str,
    pub(super) run: Run,
    pub(super) role: Role,
    pub(super) channel: Channel,
    /// Which half it touches, if only one.
    pub(super) upper_half: Option<bool>,
}

/// An instruction, or bytes that do not decode.
#[derive(Clone, Debug)]
pub(super) struct Item {
    pub(super) tags: u128,
    /// Whether it may do anything, so that what is known before it ends there.
    pub(super) is_opaque: bool,
    uses: Range<u32>,
}

pub(super) struct Body {
    pub(super) target: Target,
    pub(super) steps: Vec<Step>,
    pub(super) graph: Graph,
    /// One for each step.
    pub(super) items: Vec<Item>,
    uses: Vec<Use>,
    numbering: Numbering,
}

impl Body {
    pub(super) fn new(function: &Function<'_>) -> Self {
        let decoded = Decoded::new(function, Lanes::Active);
        let (target, count) = (decoded.target, decoded.steps.len());
        let mut collector = Collector {
            uses: Vec::with_capacity(5 * count),
            specials: SpecialRegisters::of(target),
        };
        let mut items = Vec::with_capacity(count);
        decoded.each_step(|_, step, mode| items.push(collector.item(step, mode)));
        let (steps, graph) = (decoded.steps, decoded.control.graph);
        let (uses, numbering) = (collector.uses, Numbering::new(target));
        Self { target, steps, graph, items, uses, numbering }
    }

    #[inline]
    pub(super) fn uses(&self, position: usize) -> &[Use] {
        let range = &self.items[position].uses;
        &self.uses[range.start as usize..range.end as usize]
    }

    pub(super) fn offset(&self, position: usize) -> usize {
        self.steps[position].offset
    }

    /// The mnemonic of the instruction at `position`.
    pub(super) fn mnemonic(&self, position: usize) -> &'static str {
        self.steps[position].instruction.map_or("", |instruction| instruction.descriptor().name())
    }

    /// The first register of `run`, unless that is a hardware register.
    pub(super) fn register(&self, run: Run) -> Option<Register> {
        let index = usize::from(run.start);
        (index < Run::HARDWARE).then(|| self.numbering.register(RegisterId::new(index)))
    }
}

struct Collector {
    uses: Vec<Use>,
    specials: &'static SpecialRegisters,
}

impl Collector {
    fn item(&mut self, step: &Step, mode: Mode) -> Item {
        let start = self.uses.len() as u32;
        let Some(instruction) = &step.instruction else {
            return Item { tags: 0, is_opaque: true, uses: start..start };
        };
        let tags = instruction.tags();
        self.add_registers(instruction, tags, mode);
        if tags & (tag::SETS_HWREG | tag::GETS_HWREG) != 0
            && let Some(register) = instruction.hardware_register()
        {
            let role = if tags & tag::SETS_HWREG != 0 { Role::Write } else { Role::Read };
            let run = Run::new(Run::HARDWARE + usize::from(register.id), 1);
            self.uses.push(Use {
                operand: "",
                run,
                role,
                channel: Channel::Hardware,
                upper_half: None,
            });
        }
        Item {
            tags,
            is_opaque: instruction.descriptor().flags().call(),
            uses: start..self.uses.len() as u32,
        }
    }

    /// Leaves out the registers whose numbers are only known when the code runs.
    fn add_registers(&mut self, instruction: &Instruction, tags: u128, mode: Mode) {
        let is_indexed = instruction.has(option::INDEXED);
        let is_vector_indexed = mode.may_index && tags & tag::VECTOR_ALU != 0;
        let data_half = (tags & (tag::UPPER_HALF | tag::LOWER_HALF) != 0)
            .then_some(tags & tag::UPPER_HALF != 0);
        each_banked_access(instruction, mode.banks, |operand, touched, role, bank| match touched {
            Touched::Special(special) => {
                let run = Run::new(registers::special_index(special), 1);
                self.uses.push(Use {
                    operand,
                    run,
                    role,
                    channel: Channel::named(self.specials.name(special)),
                    upper_half: None,
                });
            }
            Touched::Run(_) if is_indexed => {}
            Touched::Run(named) => {
                let channel = Channel::of(named.file);
                let bank = match channel {
                    Channel::Scalar => Some(0),
                    _ => bank.filter(|_| !is_vector_indexed),
                };
                let Some(bank) = bank else { return };
                let start = registers::indices(named.file).start
                    + bank * BANK_SIZE
                    + usize::from(named.first);
                let upper_half = named.upper_half.or(data_half.filter(|_| role.writes()));
                self.uses.push(Use {
                    operand,
                    run: Run::new(start, named.count.into()),
                    role,
                    channel,
                    upper_half,
                });
            }
        });
    }
}
