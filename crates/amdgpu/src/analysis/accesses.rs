//! What each instruction of a function does with registers, where it stands.
//!
//! An instruction alone tells which registers its text names. Here the banks, the indexing and the
//! lanes of the wave's [`Mode`] are applied, and calls get the effects of their convention.

use isaforge_core::flow::{Access, Accesses, RegisterId};

use super::control::Control;
use super::convention::{self, Arguments};
use super::decoded::{Decoded, Lanes};
use super::mode::Mode;
use super::registers::{self, Numbering};
use crate::instruction::effects::Touched;
use crate::tables::{option, table};
use crate::{Instruction, RegisterFile, Role};

/// How many VGPRs an operand's own bits can name.
pub(super) const BANK_SIZE: usize = 256;

/// Compiled code has fewer accesses than this for each instruction.
const USUAL_ACCESSES: usize = 6;

/// The pair of bits of `s_set_vgpr_msb` that is for a result.
const RESULT_PAIR: u32 = 3;

/// The accesses of a function, with the registers that its instructions name.
#[derive(Clone, Debug)]
pub(super) struct Collected {
    pub(super) accesses: Accesses,
    pub(super) numbering: Numbering,
    /// By the index of a register's id.
    pub(super) is_named: Vec<bool>,
}

struct Collector<'c> {
    decoded: &'c Decoded,
    collected: Collected,
    /// The registers that the whole function names. Only calls need them.
    named: Vec<RegisterId>,
    /// The argument registers that hold values from the start, whether or not they are named.
    at_entry: Arguments,
}

pub(super) fn collect(decoded: &Decoded) -> Collected {
    let Decoded { target, control, steps, modes, .. } = decoded;
    let numbering = Numbering::new(*target);
    let count = numbering.count();
    let mut accesses = Accesses::new(count);
    accesses.reserve(USUAL_ACCESSES * steps.len());
    let collected = Collected { accesses, numbering, is_named: vec![false; count] };
    let at_entry = modes.first().map(|mode| mode.defined).unwrap_or_default();
    let mut collector = Collector { decoded, collected, named: Vec::new(), at_entry };
    collector.walk();
    if control.calls.is_empty() && !control.has_return {
        return collector.collected;
    }

    // Only now is it known which registers matter to a call, so the function is walked again.
    let named = collector.collected.is_named.iter().enumerate().filter(|&(_, &is_named)| is_named);
    collector.named = named.map(|(index, _)| RegisterId::new(index)).collect();
    if !control.calls.is_empty() {
        collector.collected.accesses = Accesses::new(count);
        collector.walk();
    }
    let Collector { mut collected, named, .. } = collector;
    if control.has_return {
        for id in named {
            let register = collected.numbering.register(id);
            if Arguments::ALL.contains(register) || convention::is_preserved(register) {
                collected.accesses.read_at_exit(id);
            }
        }
    }
    collected
}

impl Collector<'_> {
    fn walk(&mut self) {
        let Control { calls, unknown_calls, .. } = &self.decoded.control;
        let mut calls = calls.iter().peekable();
        let mut unknown_calls = unknown_calls.iter().peekable();
        self.decoded.each_step(|position, step, mode| {
            let is_known = step.instruction.as_ref().is_some_and(|instruction| {
                self.add(position, instruction, mode)
                    && (step.is_plain || !instruction.has(option::INDEXED))
            });
            if unknown_calls.next_if_eq(&&position).is_some() || !is_known {
                self.collected.accesses.push_unknown(position);
            }
            if calls.next_if_eq(&&position).is_some() {
                self.add_call(position, mode);
            }
        });
    }

    /// Adds the accesses of one instruction, and returns whether `mode` tells which registers it names.
    #[inline]
    fn add(&mut self, position: usize, instruction: &Instruction, mode: Mode) -> bool {
        let mut is_known = true;
        let keeps_lanes = self.decoded.lanes == Lanes::All && !mode.has_all_lanes;
        each_banked_access(
            instruction,
            mode.banks,
            #[inline(always)]
            |_, touched, role, bank| match touched {
                Touched::Special(special) => {
                    let id = RegisterId::new(registers::special_index(special));
                    self.push(position, id, role, Access::Write);
                }
                Touched::Run(named) => {
                    let mut first = registers::indices(named.file).start + usize::from(named.first);
                    let is_vector =
                        matches!(named.file, RegisterFile::Vector | RegisterFile::Accumulation);
                    if is_vector {
                        is_known &= bank.is_some() && !mode.may_index;
                        first += bank.unwrap_or(0) * BANK_SIZE;
                    }
                    let write =
                        if is_vector && keeps_lanes { Access::PartialWrite } else { Access::Write };
                    for index in first..first + usize::from(named.count) {
                        self.push(position, RegisterId::new(index), role, write);
                    }
                }
            },
        );
        is_known
    }

    #[inline(always)]
    fn push(&mut self, position: usize, id: RegisterId, role: Role, write: Access) {
        let Collected { accesses, is_named, .. } = &mut self.collected;
        is_named[id.index()] = true;
        if role.reads() {
            accesses.push(position, id, Access::Read);
        }
        if role.writes() {
            accesses.push(position, id, write);
        }
    }

    /// A callee may read each argument register that holds a value, and may write each register
    /// that it need not preserve. LLVM keeps values in those too if it knows the callee, so the
    /// write kills only where there was no value.
    fn add_call(&mut self, position: usize, mode: Mode) {
        let Collected { accesses, numbering, is_named } = &mut self.collected;
        for register in mode.defined.iter() {
            if let Some(id) = numbering.find(register)
                && (is_named[id.index()] || self.at_entry.contains(register))
            {
                accesses.push(position, id, Access::Read);
            }
        }
        for &id in &self.named {
            let register = numbering.register(id);
            if !convention::is_preserved(register) {
                let is_fresh =
                    Arguments::ALL.contains(register) && !mode.defined.contains(register);
                accesses.push(
                    position,
                    id,
                    if is_fresh { Access::Write } else { Access::PartialWrite },
                );
            }
        }
    }
}

/// Like [`Instruction::each_access`], and also tells `visit` the bank of each operand's VGPRs, if
/// that is known. `banks` is the operand of the last `s_set_vgpr_msb`.
#[inline]
pub(super) fn each_banked_access(
    instruction: &Instruction,
    banks: Option<u8>,
    mut visit: impl FnMut(&'static str, Touched, Role, Option<usize>),
) {
    let mut operand_banks = OperandBanks { instruction, form: instruction.form, has_result: false };
    instruction.each_access(
        #[inline(always)]
        |operand, touched, role| {
            let bank = match banks {
                Some(0) => Some(0),
                _ => banks.and_then(|banks| operand_banks.next(operand, banks)),
            };
            visit(operand, touched, role, bank);
        },
    );
}

/// Finds the bank of each operand of one instruction, in the order of its text.
struct OperandBanks<'i> {
    instruction: &'i Instruction,
    /// The form that the last operand belonged to.
    form: u16,
    has_result: bool,
}

impl OperandBanks<'_> {
    #[inline(never)]
    fn next(&mut self, operand: &str, banks: u8) -> Option<usize> {
        let target = self.instruction.target();
        let mut pair = target.look_up(table::OPERAND_BANKS, operand)?;
        // Each half of a dual instruction starts with its result.
        if pair == RESULT_PAIR && std::mem::replace(&mut self.has_result, true) {
            self.form = self.instruction.second;
        }
        if pair == 1 && target.engine().layout(self.form).options & option::LATE_FACTOR != 0 {
            pair += 1;
        }
        Some(usize::from(banks) >> (2 * pair) & 3)
    }
}
