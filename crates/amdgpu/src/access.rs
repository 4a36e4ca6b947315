//! The registers and the memory that an instruction reads and writes.

use std::fmt;

use crate::operand::Field;
use crate::syntax::NAMED;
use crate::tables::{hook, option, table};
use crate::{Flags, Instruction, RegisterFile, Registers, Role, Target, Value, WaveSize};
use isaforge_core::bits::engine::FormEffects;
use isaforge_core::bits::v1::Shape;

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

const SPACES: [(u128, AddressSpace); 7] = [
    (option::IN_REGION, AddressSpace::Region),
    (option::IN_GLOBAL, AddressSpace::Global),
    (option::IN_LOCAL, AddressSpace::Local),
    (option::IN_PRIVATE, AddressSpace::Private),
    (option::IN_GENERIC, AddressSpace::Generic),
    (option::IN_BUFFER, AddressSpace::Buffer),
    (option::IN_IMAGE, AddressSpace::Image),
];

/// Registers that one operand or one implicit effect stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Touched {
    Run(Registers),
    /// One register of 32 bits, or `scc`, as in [`Register::Special`].
    Special(&'static str),
}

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

    /// What it may do to memory and to the flow of control: the flags of its opcode, and those that
    /// depend on its modifiers, such as `may_store` for a load that `lds` sends to the data share.
    pub fn flags(&self) -> Flags {
        self.effects().fold(Flags::NONE, |flags, effects| flags | effects.flags())
    }

    /// Which memory it loads from or stores to. One that copies to or from the local data share
    /// gives the other side.
    pub fn address_space(&self) -> Option<AddressSpace> {
        let flags = self.flags();
        if !flags.may_load() && !flags.may_store() {
            return None;
        }
        SPACES.into_iter().find(|&(option, _)| self.has(option)).map(|(_, space)| space)
    }

    /// Where it branches or calls to if it stands at `address`, unless a register tells that.
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        let end = address.wrapping_add(self.size() as u64);
        self.operands().find_map(|operand| match operand.value {
            Value::Branch(bytes) => Some(end.wrapping_add_signed(bytes.into())),
            _ => None,
        })
    }

    /// Whether the grammar gives it any of `options`.
    pub(crate) fn has(&self, options: u128) -> bool {
        self.effects().any(|effects| effects.options() & options != 0)
    }

    /// The grammar's tags that it has.
    #[cfg(feature = "elf")]
    pub(crate) fn tags(&self) -> u128 {
        self.effects().fold(0, |tags, effects| tags | effects.tags())
    }

    /// The effects of its form, and of the second half's if it is a dual instruction.
    fn effects(&self) -> impl Iterator<Item = FormEffects> + use<> {
        let (engine, bits) = (self.engine(), self.bits);
        self.forms().map(move |form| engine.effects(form, bits))
    }

    /// Tells `visit` of each use of registers: the name of the operand, which is empty for an
    /// implicit use, the registers, and their role. A register may come more than once.
    pub(crate) fn each_access(&self, mut visit: impl FnMut(&'static str, Touched, Role)) {
        let names = Names { target: self.target() };
        let mut visit_operand = |operand: &'static str, value: Value, role: Role| match value {
            Value::Registers(registers) => {
                let keeps_half = registers.upper_half.is_some() && role.writes();
                visit(
                    operand,
                    Touched::Run(registers),
                    if keeps_half { Role::ReadWrite } else { role },
                );
            }
            Value::Special(name) => {
                names.of_operand(name, &mut |part| visit(operand, Touched::Special(part), role))
            }
            _ => {}
        };
        // Every analysis comes through here for each instruction, so this builds no `Operand`s.
        let engine = self.engine();
        let forms = [self.form, self.second];
        let forms = &forms[..1 + usize::from(self.second != self.form)];
        for &form in forms {
            let (layout, effects) = (engine.layout(form), engine.effects(form, self.bits));
            for place in 0..usize::from(layout.positional) {
                let operand = engine.operand_at(layout, place);
                match operand.kind.shape {
                    _ if operand.notation.is_ignored => {}
                    Shape::Hook(hook::REGISTER) if !operand.name.is_empty() => {
                        visit_operand(operand.name, self.value_of(operand), effects.role(place));
                    }
                    Shape::Hook(hook::ADDRESSES) => {
                        for group in self.operands_of(Field { operand, role: effects.role(place) })
                        {
                            visit_operand(group.name, group.value, group.role);
                        }
                    }
                    _ => {}
                }
            }
        }
        for &form in forms {
            engine.effects(form, self.bits).implicit().for_each(|(name, role)| {
                names.of_effect(name, &mut |part| visit("", Touched::Special(part), role));
            });
        }
    }

    fn accessed(&self, is_wanted: fn(Role) -> bool) -> std::vec::IntoIter<Register> {
        let mut all = Vec::new();
        self.each_access(|_, touched, role| match touched {
            _ if !is_wanted(role) => {}
            Touched::Run(registers) => all.extend(registers.each()),
            Touched::Special(name) => all.push(Register::Special(name)),
        });
        all.sort_unstable();
        all.dedup();
        all.into_iter()
    }
}

/// Takes the names of special registers apart into those of 32 bits.
struct Names {
    target: Target,
}

impl Names {
    fn of_operand(&self, name: &'static str, visit: &mut impl FnMut(&'static str)) {
        let found = NAMED
            .into_iter()
            .find_map(|(table, _)| Some((table, self.target.look_up(table, name)?)));
        let Some((table, code)) = found else { return };
        match self.target.name_in(table::DERIVED, code) {
            Some(origin) => self.of_effect(origin, visit),
            None if table == table::ANY_SIZE => {}
            None if table == table::PAIR => self.halves(code).for_each(visit),
            None => visit(name),
        }
    }

    /// In the grammar's effects, a pair is a mask of lanes, of which a wave of 32 uses half.
    fn of_effect(&self, name: &'static str, visit: &mut impl FnMut(&'static str)) {
        let count = if self.target.wave_size() == WaveSize::Wave32 { 1 } else { 2 };
        match self.target.look_up(table::PAIR, name) {
            Some(code) => self.halves(code).take(count).for_each(visit),
            None => visit(name),
        }
    }

    fn halves(&self, code: u32) -> impl Iterator<Item = &'static str> {
        (code..code + 2).filter_map(|code| self.target.name_in(table::SINGLE, code))
    }
}
