//! The registers and the memory that an instruction reads and writes.

use std::fmt;

use crate::syntax::{NAMED, SHORT_DUAL};
use crate::tables::{option, table};
use crate::{Flags, Instruction, RegisterFile, Registers, Role, Target, Value, WaveSize};

/// One register of 32 bits, or `scc`. No two of these overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Register {
    /// An SGPR.
    Scalar(u16),
    /// A VGPR.
    Vector(u16),
    /// An accumulation register.
    Accumulation(u16),
    /// A register of the trap handler.
    Trap(u16),
    /// A register that has a name, such as `vcc_lo`, `exec_hi`, `m0` or `scc`.
    Special(&'static str),
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, number) = match *self {
            Self::Scalar(number) => (RegisterFile::Scalar, number),
            Self::Vector(number) => (RegisterFile::Vector, number),
            Self::Accumulation(number) => (RegisterFile::Accumulation, number),
            Self::Trap(number) => (RegisterFile::Trap, number),
            Self::Special(name) => return f.write_str(name),
        };
        Registers::new(file, number, 1).fmt(f)
    }
}

impl Registers {
    /// Each of them.
    pub fn each(self) -> impl Iterator<Item = Register> {
        (self.first..self.first.saturating_add(self.count)).map(match self.file {
            RegisterFile::Scalar => Register::Scalar,
            RegisterFile::Vector => Register::Vector,
            RegisterFile::Accumulation => Register::Accumulation,
            RegisterFile::Trap => Register::Trap,
        })
    }
}

/// The memory that an instruction loads from or stores to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum AddressSpace {
    /// Global memory, at an address.
    Global,
    /// The local data share.
    Local,
    /// The global data share.
    Region,
    /// Scratch memory.
    Private,
    /// Global, local or private memory, as the address says.
    Generic,
    /// Memory that a buffer resource describes.
    Buffer,
    /// Memory that an image resource describes.
    Image,
}

const SPACES: [(u128, AddressSpace); 6] = [
    (option::IN_GLOBAL, AddressSpace::Global),
    (option::IN_LOCAL, AddressSpace::Local),
    (option::IN_PRIVATE, AddressSpace::Private),
    (option::IN_GENERIC, AddressSpace::Generic),
    (option::IN_BUFFER, AddressSpace::Buffer),
    (option::IN_IMAGE, AddressSpace::Image),
];

/// The values of `dst_sel:DWORD` and `dst_unused:UNUSED_PRESERVE`.
const WHOLE: i64 = 6;
const PRESERVE: i64 = 2;

impl Instruction {
    /// The registers that it may read, implicit ones included, in order and each once.
    ///
    /// A result that keeps part of its old value counts as read: half of a register, or one that
    /// SDWA or DPP may leave. Lanes that `exec` switches off do not make it so. Registers are those
    /// that the text names, before `m0` or `s_set_vgpr_msb` moves them.
    pub fn reads(&self) -> impl Iterator<Item = Register> + use<> {
        self.accessed(Role::reads)
    }

    /// The registers that it may write, implicit ones included, in order and each once.
    pub fn writes(&self) -> impl Iterator<Item = Register> + use<> {
        self.accessed(Role::writes)
    }

    /// What it may do to memory and to the flow of control: the flags of its opcode, and
    /// `may_store` for a load that `lds` sends to the local data share.
    pub fn flags(&self) -> Flags {
        let flags = self.descriptor().flags();
        if self.is_set("lds") { flags | Flags::MAY_STORE } else { flags }
    }

    /// Which memory it loads from or stores to. One that copies to or from the local data share
    /// gives the other side.
    pub fn address_space(&self) -> Option<AddressSpace> {
        let flags = Some(self.flags()).filter(|it| it.may_load() || it.may_store());
        let space = SPACES.into_iter().find(|it| flags.is_some() && self.has(it.0))?.1;
        Some(if self.is_set("gds") { AddressSpace::Region } else { space })
    }

    /// Where it branches or calls to if it stands at `address`, unless a register tells that.
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        let end = address.wrapping_add(self.size() as u64);
        self.operands().find_map(|operand| match operand.value {
            Value::Branch(bytes) => Some(end.wrapping_add_signed(bytes.into())),
            _ => None,
        })
    }

    /// Whether it is an atomic operation whose modifiers do not ask for the old value.
    pub(crate) fn returns_nothing(&self) -> bool {
        let mut asking = self.fields(false).filter(|field| matches!(field.name, "glc" | "th"));
        self.has(option::ATOMIC) && asking.all(|field| field.read(&self.bits) & 1 == 0)
    }

    pub(crate) fn has(&self, options: u128) -> bool {
        let engine = self.target().engine();
        (engine.layout(self.form).options | engine.layout(self.second).options) & options != 0
    }

    fn is_set(&self, flag: &str) -> bool {
        self.modifier(flag) == Some(1)
    }

    fn keeps_old_result(&self) -> bool {
        let (selected, unused) = (self.modifier("dst_sel"), self.modifier("dst_unused"));
        self.modifier("row_mask").is_some() || (selected != Some(WHOLE) && unused == Some(PRESERVE))
    }

    fn accessed(&self, is_wanted: fn(Role) -> bool) -> std::vec::IntoIter<Register> {
        let (target, mut all) = (self.target(), Vec::new());
        let names = Names(target);
        let keeps = !is_wanted(Role::Write) && self.keeps_old_result();
        for field in self.fields(true) {
            for operand in self.operands_of(field) {
                match operand.value {
                    Value::Registers(it) => {
                        let is_kept = it.upper_half.is_some() || keeps;
                        let is_kept = is_kept && it.file == RegisterFile::Vector;
                        if is_wanted(operand.role) || (is_kept && is_wanted(Role::Read)) {
                            all.extend(it.each());
                        }
                    }
                    Value::Special(name) if is_wanted(operand.role) => names.add(name, &mut all),
                    _ => {}
                }
            }
        }
        let implicit = self.descriptor().implicit(target);
        let index = (self.is_set("lds") || self.is_set("gds")).then_some(("m0", Role::Read));
        let has_hidden_mask = self.has(option::MASKED) && self.form().size() == SHORT_DUAL.into();
        let mask = has_hidden_mask.then_some(("vcc", Role::Read));
        for (name, _) in implicit.chain(index).chain(mask).filter(|it| is_wanted(it.1)) {
            names.add_implicit(name, &mut all);
        }
        all.sort_unstable();
        all.dedup();
        all.into_iter()
    }
}

/// Turns the names of registers into [`Register`]s.
struct Names(Target);

impl Names {
    /// Adds what an operand names.
    fn add(&self, name: &'static str, all: &mut Vec<Register>) {
        let found =
            NAMED.into_iter().find_map(|(table, _)| Some((table, self.0.look_up(table, name)?)));
        let Some((table, code)) = found else { return };
        match self.0.name_in(table::DERIVED, code) {
            Some(origin) => self.add_implicit(origin, all),
            None if table == table::ANY_SIZE => {}
            None if table == table::PAIR => all.extend(self.halves(code)),
            None => all.push(Register::Special(name)),
        }
    }

    /// Adds what the grammar's effects name, where a pair is a mask of lanes.
    fn add_implicit(&self, name: &'static str, all: &mut Vec<Register>) {
        let count = if self.0.wave_size() == WaveSize::Wave32 { 1 } else { 2 };
        match self.0.look_up(table::PAIR, name) {
            Some(code) => all.extend(self.halves(code).take(count)),
            None => all.push(Register::Special(name)),
        }
    }

    fn halves(&self, code: u32) -> impl Iterator<Item = Register> {
        (code..code + 2)
            .filter_map(|code| self.0.name_in(table::SINGLE, code))
            .map(Register::Special)
    }
}
