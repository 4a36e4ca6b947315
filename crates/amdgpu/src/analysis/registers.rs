//! The numbers that the dataflow engine knows registers by. Each file has a fixed range, so that
//! counting its live registers is counting bits. The named registers follow.

use std::ops::Range;

use isaforge_core::flow::RegisterId;

use crate::instruction::special::{Special, SpecialRegisters};
use crate::tables::table;
use crate::{Register, RegisterFile, Target};

const SCALAR: Range<usize> = 0..112;
const TRAP: Range<usize> = 112..128;
const ACCUMULATION: Range<usize> = 128..384;
/// A tuple that starts at the last VGPR of the last bank runs past it.
const VECTOR: Range<usize> = 384..1472;

/// How many registers of `file` the code of `target` can name.
pub(crate) fn file_size(target: Target, file: RegisterFile) -> u16 {
    let name = match file {
        RegisterFile::Scalar => "scalar",
        RegisterFile::Vector => "vector",
        RegisterFile::Accumulation => "accumulation",
        RegisterFile::Trap => return 0,
    };
    target.look_up(table::REGISTER_FILES, name).unwrap_or_default() as u16
}

#[inline]
pub(super) fn indices(file: RegisterFile) -> Range<usize> {
    match file {
        RegisterFile::Scalar => SCALAR,
        RegisterFile::Trap => TRAP,
        RegisterFile::Accumulation => ACCUMULATION,
        RegisterFile::Vector => VECTOR,
    }
}

#[inline]
pub(super) fn special_index(special: Special) -> usize {
    VECTOR.end + special.index()
}

/// Turns the registers of one target into ids, and back.
#[derive(Clone, Copy, Debug)]
pub(super) struct Numbering {
    names: &'static [&'static str],
}

impl Numbering {
    pub(super) fn new(target: Target) -> Self {
        Self { names: SpecialRegisters::of(target).names() }
    }

    pub(super) fn count(&self) -> usize {
        VECTOR.end + self.names.len()
    }

    pub(super) fn find(&self, register: Register) -> Option<RegisterId> {
        let (mut range, number) = match register {
            Register::Scalar(number) => (SCALAR, number),
            Register::Trap(number) => (TRAP, number),
            Register::Accumulation(number) => (ACCUMULATION, number),
            Register::Vector(number) => (VECTOR, number),
            Register::Special(name) => {
                let index = self.names.iter().position(|&known| known == name)?;
                return Some(RegisterId::new(VECTOR.end + index));
            }
        };
        range.nth(number.into()).map(RegisterId::new)
    }

    pub(super) fn register(&self, id: RegisterId) -> Register {
        let index = id.index();
        let within = |range: Range<usize>| (index - range.start) as u16;
        match index {
            _ if index < SCALAR.end => Register::Scalar(within(SCALAR)),
            _ if index < TRAP.end => Register::Trap(within(TRAP)),
            _ if index < ACCUMULATION.end => Register::Accumulation(within(ACCUMULATION)),
            _ if index < VECTOR.end => Register::Vector(within(VECTOR)),
            _ => Register::Special(self.names[index - VECTOR.end]),
        }
    }
}
