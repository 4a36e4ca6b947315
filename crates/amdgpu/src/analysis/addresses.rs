//! Addresses that code builds from its own, for a far branch, a call or a global variable.
//!
//! `s_getpc_b64` puts the address of the next instruction in two registers, and a distance is then
//! added to them. LLVM adds its two halves as literals, or from gfx1250 on the whole. Tensile first
//! makes the distance in a third register, and adds that or subtracts its absolute value.

use crate::instruction::effects::Touched;
use crate::tables::option;
use crate::{Instruction, Register, Registers, Value};

/// How many instructions code may take to add to its own address, and then to jump there.
const REACH: usize = 12;

/// A constant that is added to an address.
#[derive(Clone, Copy)]
pub(crate) struct Addend {
    pub(crate) value: u64,
    /// Where its instruction starts.
    pub(crate) start: u64,
    /// An inline constant has none.
    pub(crate) literal: Option<Literal>,
}

#[derive(Clone, Copy)]
pub(crate) struct Literal {
    /// Its offset in its instruction.
    pub(crate) within: u64,
    pub(crate) size: u8,
}

impl Addend {
    /// The literal of `instruction`, or else its inline constant.
    pub(crate) fn of(instruction: &Instruction, start: u64) -> Option<Self> {
        let within = instruction.form().size();
        let literal = Literal { within: within as u64, size: (instruction.size() - within) as u8 };
        let found = instruction.values().find_map(|value| match value {
            Value::Literal(value) => Some(Self { value, start, literal: Some(literal) }),
            _ => None,
        });
        found.or_else(|| {
            Some(Self { value: inline_constant(instruction)? as u64, start, literal: None })
        })
    }

    /// Where its literal lies.
    pub(crate) fn offset(self) -> Option<u64> {
        Some(self.start + self.literal?.within)
    }

    /// Its value, where it is the whole of a 64-bit distance.
    pub(crate) fn whole(self) -> u64 {
        match self.literal {
            Some(Literal { size: 4, .. }) => self.value as i32 as u64,
            _ => self.value,
        }
    }
}

fn inline_constant(instruction: &Instruction) -> Option<i64> {
    instruction.values().find_map(|value| match value {
        Value::Integer(value) => Some(value),
        _ => None,
    })
}

/// How the distance is given.
#[derive(Clone, Copy)]
pub(crate) enum Sum {
    Whole(Addend),
    Halves {
        low: Addend,
        high: Addend,
    },
    /// A literal plus an inline constant, made in a register of its own.
    Staged {
        addend: Addend,
        bias: i64,
    },
}

/// An address that code has built. Offsets count within the code that was searched.
pub(crate) struct Computed {
    pub(crate) sum: Sum,
    pair: Registers,
    /// Where the sum is complete. Tensile may have one arm for each sign.
    ends: [Option<u64>; 2],
}

impl Sum {
    pub(crate) fn distance(self) -> u64 {
        match self {
            Self::Whole(addend) => addend.whole(),
            Self::Halves { low, high } => high.value << 32 | low.value & 0xffff_ffff,
            Self::Staged { addend, bias } => addend.whole().wrapping_add_signed(bias),
        }
    }

    /// The constant that holds the lowest bits.
    pub(crate) fn first(self) -> Addend {
        match self {
            Self::Whole(addend)
            | Self::Halves { low: addend, .. }
            | Self::Staged { addend, .. } => addend,
        }
    }
}

fn destination(instruction: &Instruction) -> Option<Registers> {
    match instruction.values().next()? {
        Value::Registers(registers) => Some(registers),
        _ => None,
    }
}

fn has_source(instruction: &Instruction, registers: Registers) -> bool {
    let mut is_read = false;
    instruction.each_access(|_, touched, role| {
        is_read |= role.reads() && matches!(touched, Touched::Run(run) if run == registers);
    });
    is_read
}

/// The next few instructions of `code` from `start` on, each with its offset.
fn following(
    reader: &Instruction,
    code: &[u8],
    start: u64,
) -> impl Iterator<Item = (u64, Instruction)> {
    let rest = code.get(start as usize..).unwrap_or_default();
    let decoded = Instruction::decode_all(reader.target(), rest).take(REACH).map_while(Result::ok);
    decoded.map(move |(offset, instruction)| (start + offset as u64, instruction))
}

fn half(pair: Registers, index: u16) -> Registers {
    Registers::new(pair.file, pair.first + index, 1)
}

/// Finds what is added to the address that `reader`, which ends at `own`, has just read.
pub(crate) fn follow(reader: &Instruction, code: &[u8], own: u64) -> Option<Computed> {
    let pair = destination(reader)?;
    let mut low = None;
    // The register that holds Tensile's distance, with that distance.
    let mut staged: Option<(Registers, Sum)> = None;
    let mut other_arm = None;
    for (start, next) in following(reader, code, own) {
        let end = Some(start + next.size() as u64);
        let adds_to = |options, registers| next.has(options) && has_source(&next, registers);
        let done = |sum, other_end| Some(Computed { sum, pair, ends: [end, other_end] });
        let flags = next.descriptor().flags();
        if adds_to(option::ADDS_LOW, pair) {
            return done(Sum::Whole(Addend::of(&next, start)?), None);
        } else if let Some(low) = low
            && adds_to(option::ADDS_HIGH, half(pair, 1))
        {
            return done(Sum::Halves { low, high: Addend::of(&next, start)? }, None);
        } else if let Some((register, sum)) = staged
            && let Some(end) = staged_end(reader, code, start, pair, register)
        {
            let other_end = other_arm.and_then(|arm| staged_end(reader, code, arm, pair, register));
            return Some(Computed { sum, pair, ends: [Some(end), other_end] });
        } else if flags.conditional() && staged.is_some() && other_arm.is_none() {
            other_arm = next.branch_target(start);
        } else if flags.branch() || next.has(option::GETS_PC) {
            return None;
        } else if adds_to(option::ADDS_LOW, half(pair, 0)) {
            low = low.or(Addend::of(&next, start));
        } else if next.has(option::ADDS_OFFSET)
            && let Some(addend) = Addend::of(&next, start).filter(|addend| addend.literal.is_some())
            && let Some(bias) = inline_constant(&next)
        {
            staged = destination(&next).map(|register| (register, Sum::Staged { addend, bias }));
        }
    }
    None
}

/// The end of the two instructions at `start`, if they add `register` to `pair` or subtract it.
fn staged_end(
    reader: &Instruction,
    code: &[u8],
    start: u64,
    pair: Registers,
    register: Registers,
) -> Option<u64> {
    let mut instructions = following(reader, code, start);
    let ((_, low), (start, high)) = (instructions.next()?, instructions.next()?);
    let is_match = low.has(option::ADDS_LOW | option::SUBTRACTS_LOW)
        && has_source(&low, half(pair, 0))
        && has_source(&low, register)
        && high.has(option::ADDS_HIGH | option::SUBTRACTS_HIGH)
        && has_source(&high, half(pair, 1));
    is_match.then_some(start + high.size() as u64)
}

impl Computed {
    /// The offsets of the instructions that jump to the address right after it is complete.
    pub(crate) fn jumps(&self, reader: &Instruction, code: &[u8]) -> impl Iterator<Item = u64> {
        self.ends.into_iter().flatten().filter_map(move |end| {
            let is_in_pair = |register: Register| self.pair.each().any(|own| own == register);
            let ends_search =
                |next: &Instruction| next.flags().branch() || next.writes().any(is_in_pair);
            let (start, last) = following(reader, code, end).find(|(_, next)| ends_search(next))?;
            (last.flags().branch() && has_source(&last, self.pair)).then_some(start)
        })
    }
}
