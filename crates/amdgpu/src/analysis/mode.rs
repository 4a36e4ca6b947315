//! The state of a wave that changes what later instructions do with registers, followed forward
//! through a function.

use isaforge_core::flow::{Analysis, BlockId, Direction, Graph, solve};

use super::convention::Arguments;
use super::function::Function;
use super::step::{CHANGES_NAMING, Step};
use crate::instruction::effects::Touched;
use crate::instruction::special::SpecialRegisters;
use crate::tables::{option, table};
use crate::{Instruction, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mode {
    /// The operand of the last `s_set_vgpr_msb`, unless that depends on the path.
    pub(crate) banks: Option<u8>,
    /// Whether vector instructions may add `m0` to the numbers of their registers.
    pub(crate) may_index: bool,
    /// Whether every lane that can hold a value is surely on.
    pub(super) has_all_lanes: bool,
    /// The argument registers that may hold a value, and that a callee may therefore read.
    pub(super) defined: Arguments,
}

/// The mode on both sides of an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Modes {
    pub(crate) before: Mode,
    pub(crate) after: Mode,
}

impl Mode {
    /// Convention has a function start with the first banks and without indexing.
    fn at_entry(function: &Function<'_>) -> Self {
        let descriptor = function.kernel_descriptor();
        let defined = descriptor.as_ref().map_or(Arguments::ALL, Arguments::of_kernel);
        Self { banks: Some(0), may_index: false, has_all_lanes: function.is_kernel(), defined }
    }

    /// Steps over an instruction. Its writes matter only if the lanes or the arguments are wanted.
    #[inline]
    pub(super) fn pass(&mut self, step: &Step, follows_writes: bool) {
        let Some(instruction) = &step.instruction else {
            // Everything is live before it anyway, so the banks are kept for the code after it.
            (self.has_all_lanes, self.defined) = (false, Arguments::ALL);
            return;
        };
        if !step.is_plain && instruction.has(CHANGES_NAMING) {
            self.change_naming(instruction);
        }
        if follows_writes {
            self.follow_writes(instruction);
        }
    }

    fn follow_writes(&mut self, instruction: &Instruction) {
        let specials = SpecialRegisters::of(instruction.target());
        instruction.each_access(|_, touched, role| match touched {
            _ if !role.writes() => {}
            Touched::Run(registers) => registers.each().for_each(|one| self.defined.insert(one)),
            Touched::Special(special) => {
                self.has_all_lanes &= !matches!(specials.name(special), "exec_lo" | "exec_hi");
            }
        });
        let is_indexed = instruction.has(option::INDEXED) || self.may_index;
        if is_indexed || instruction.descriptor().flags().call() {
            self.defined = Arguments::ALL;
        }
    }

    #[cold]
    fn change_naming(&mut self, instruction: &Instruction) {
        let mut values = instruction.operands().map(|operand| match operand.value {
            Value::Integer(value) => Some(value as u32),
            Value::Literal(value) => Some(value as u32),
            _ => None,
        });
        let first = values.next().flatten();
        if instruction.has(option::SETS_BANKS) {
            // The upper byte only repeats the banks before, for a debugger.
            self.banks = first.map(|value| value as u8);
        } else if instruction.has(option::SETS_HWREG) {
            self.write_hwreg(instruction, values.next().flatten());
        } else {
            self.may_index = instruction.has(option::STARTS_INDEXING);
        }
    }

    /// `value` is what it writes, unless that comes from a register.
    fn write_hwreg(&mut self, instruction: &Instruction, value: Option<u32>) {
        let bit_of = |name| instruction.target().look_up(table::MODE_BITS, name);
        let field = instruction.hardware_register();
        let Some(field) = field.filter(|field| bit_of("register") == Some(field.id.into())) else {
            return;
        };
        let (lowest, width) = (field.offset, field.width);
        let mask = ((1_u64 << width) - 1) << lowest;
        let bits = value.map(|value| u64::from(value) << lowest & mask);
        if let Some(bit) = bit_of("indexing").filter(|bit| mask >> bit & 1 != 0) {
            self.may_index = bits.is_none_or(|bits| bits >> bit & 1 != 0);
        }
        if let Some(bit) = bit_of("banks").filter(|bit| mask >> bit & 0xff != 0) {
            // `MODE` has the bank of the result first, and `s_set_vgpr_msb` has it last.
            let [mask, bits] =
                [Some(mask), bits].map(|all| all.map(|all| ((all >> bit) as u8).rotate_right(2)));
            let kept = if mask == Some(0xff) { Some(0) } else { self.banks };
            self.banks = kept.zip(bits).map(|(kept, bits)| kept & !mask.unwrap_or(0) | bits);
        }
    }
}

struct Problem<'p> {
    graph: &'p Graph,
    steps: &'p [Step],
    entry: Mode,
    follows_writes: bool,
}

impl Analysis for Problem<'_> {
    /// No path leads to a block that has none.
    type Fact = Option<Mode>;
    const DIRECTION: Direction = Direction::Forward;

    fn bottom(&self) -> Option<Mode> {
        None
    }

    fn boundary(&self) -> Option<Mode> {
        Some(self.entry)
    }

    fn join(&self, fact: &mut Option<Mode>, other: &Option<Mode>) {
        let Some(other) = *other else { return };
        let mode = fact.get_or_insert(other);
        mode.banks = mode.banks.filter(|_| mode.banks == other.banks);
        mode.may_index |= other.may_index;
        mode.has_all_lanes &= other.has_all_lanes;
        mode.defined = mode.defined.union(other.defined);
    }

    fn transfer(&self, block: BlockId, fact: &mut Option<Mode>) {
        if let Some(mode) = fact {
            for step in &self.steps[self.graph.range(block)] {
                mode.pass(step, self.follows_writes);
            }
        }
    }
}

/// The mode at the start of each block.
pub(super) fn at_blocks(
    function: &Function<'_>,
    graph: &Graph,
    steps: &[Step],
    follows_writes: bool,
) -> Vec<Mode> {
    let entry = Mode::at_entry(function);
    let mut instructions =
        steps.iter().filter(|step| !step.is_plain).filter_map(|step| step.instruction);
    if !follows_writes && !instructions.any(|instruction| instruction.has(CHANGES_NAMING)) {
        return vec![entry; graph.block_count()];
    }
    let solution = solve(graph, &Problem { graph, steps, entry, follows_writes });
    graph.blocks().map(|block| solution.at_start(block).unwrap_or(entry)).collect()
}
