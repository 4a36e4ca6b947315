//! LLVM's calling convention, as its AMDGPUUsage and `AMDGPUCallingConv.td` give it, and the
//! registers that the hardware sets as a kernel starts.

use crate::binary::descriptor::Descriptor;
use crate::{Instruction, Register, RegisterFile, Registers, Value};

/// `s[30:31]` holds the address to return to.
const RETURN_ADDRESS: u16 = 30;

/// The stack pointer and the frame pointer follow it, and are the last SGPRs that a callee reads.
const ARGUMENT_SGPRS: u16 = 34;
const ARGUMENT_VGPRS: u16 = 32;

fn starts_with_return_address(instruction: &Instruction) -> bool {
    let pair = Value::Registers(Registers::new(RegisterFile::Scalar, RETURN_ADDRESS, 2));
    instruction.operands().next().is_some_and(|operand| operand.value == pair)
}

/// Whether a call leaves its return address where the convention has it.
pub(super) fn links(call: &Instruction) -> bool {
    starts_with_return_address(call)
}

/// Whether a jump goes back to the caller.
pub(super) fn returns(jump: &Instruction) -> bool {
    starts_with_return_address(jump)
}

/// Whether a callee must leave `register` as it was.
pub(super) fn is_preserved(register: Register) -> bool {
    // Above the first few, every other block of eight is preserved.
    match register {
        Register::Scalar(number) => {
            (30..40).contains(&number) || number >= 96 || number >= 48 && number / 8 % 2 == 0
        }
        Register::Vector(number) => number >= 40 && number / 8 % 2 == 1,
        Register::Trap(_) => true,
        Register::Special(name) => name.starts_with("exec") || name.starts_with("flat_scratch"),
        _ => false,
    }
}

/// A set of the registers that may pass an argument or a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Arguments(u128);

impl Arguments {
    pub(super) const ALL: Self = Self(u128::MAX);

    /// Those that the hardware sets as a kernel starts.
    pub(super) fn of_kernel(descriptor: &Descriptor) -> Self {
        let mut set = Self::default();
        (0..descriptor.entry_sgprs()).for_each(|number| set.insert(Register::Scalar(number)));
        (0..descriptor.entry_vgprs()).for_each(|number| set.insert(Register::Vector(number)));
        set
    }

    fn bit(register: Register) -> u128 {
        match register {
            Register::Scalar(RETURN_ADDRESS | 31) => 0,
            Register::Scalar(number @ ..ARGUMENT_SGPRS) => 1 << number,
            Register::Vector(number @ ..ARGUMENT_VGPRS) => 1 << (64 + number),
            _ => 0,
        }
    }

    /// Adds `register`, if it can be an argument.
    pub(super) fn insert(&mut self, register: Register) {
        self.0 |= Self::bit(register);
    }

    pub(super) fn contains(self, register: Register) -> bool {
        self.0 & Self::bit(register) != 0
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn iter(self) -> impl Iterator<Item = Register> {
        let all = (0..ARGUMENT_SGPRS)
            .map(Register::Scalar)
            .chain((0..ARGUMENT_VGPRS).map(Register::Vector));
        all.filter(move |&register| self.contains(register))
    }
}
