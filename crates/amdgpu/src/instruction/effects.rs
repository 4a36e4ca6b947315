//! The registers and the memory that an instruction reads and writes.

use std::fmt;

use isaforge_core::bits::engine::FormEffects;
use isaforge_core::bits::v1::Shape;

use super::operand::Field;
use super::register_fields::RegisterField;
use super::special::{Special, SpecialRegisters};
use crate::syntax::Place;
use crate::tables::{hook, option};
use crate::{Flags, Instruction, RegisterFile, Registers, Role, Value};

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
    /// Returns each of the registers in turn.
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
    Special(Special),
}

impl Instruction {
    /// Returns the registers that it may read, implicit ones included, in order and each once.
    ///
    /// A result that keeps part of its old value counts as read: half of a register, or one that
    /// SDWA or DPP may leave. Lanes that `exec` switches off do not make it so. Registers are those
    /// that the text names, before `m0` or `s_set_vgpr_msb` moves them.
    pub fn reads(&self) -> impl Iterator<Item = Register> + use<> {
        self.accessed(Role::reads)
    }

    /// Returns the registers that it may write, implicit ones included, in order and each once.
    pub fn writes(&self) -> impl Iterator<Item = Register> + use<> {
        self.accessed(Role::writes)
    }

    /// What it may do to memory and to the flow of control: the flags of its opcode, and those that
    /// depend on its modifiers, such as `may_store` for a load that `lds` sends to the data share.
    pub fn flags(&self) -> Flags {
        self.effects(self.form).flags() | self.effects(self.second).flags()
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
        let engine = self.engine();
        let mut operands = engine.operands(engine.layout(self.form));
        let relative = operands.find(
            |operand| matches!(operand.kind.shape, Shape::Number(number) if number.relative),
        )?;
        let Value::Branch(bytes) = self.value_of(relative) else { return None };
        Some(address.wrapping_add(self.size() as u64).wrapping_add_signed(bytes.into()))
    }

    /// Whether the grammar gives it any of `options`.
    #[inline(always)]
    pub(crate) fn has(&self, options: u128) -> bool {
        self.effects(self.form).has_option(options)
            || self.is_dual() && self.effects(self.second).has_option(options)
    }

    /// The grammar's tags that it has.
    #[cfg(feature = "elf")]
    pub(crate) fn tags(&self) -> u128 {
        let second = if self.is_dual() { self.effects(self.second).tags() } else { 0 };
        self.effects(self.form).tags() | second
    }

    #[inline]
    fn effects(&self, form: u16) -> FormEffects {
        self.engine().effects(form, self.bits)
    }

    /// Tells `visit` of each use of registers: the name of the operand, which is empty for an
    /// implicit use, the registers, and their role. A register may come more than once.
    ///
    /// Every analysis comes through here for each instruction, so this builds no `Operand`s.
    #[inline]
    pub(crate) fn each_access(&self, mut visit: impl FnMut(&'static str, Touched, Role)) {
        let (engine, specials) = (self.engine(), SpecialRegisters::of(self.target()));
        let forms = &[self.form, self.second][..1 + usize::from(self.is_dual())];
        for &form in forms {
            let effects = self.effects(form);
            for field in RegisterField::all(engine, form) {
                let role = effects.ruled_role(field.place.into()).unwrap_or(field.role);
                if let Some(number) = field.plain_vgpr(&self.bits).filter(|_| !self.is_dual()) {
                    let register = Registers::new(RegisterFile::Vector, number.into(), 1);
                    visit(field.name, Touched::Run(register), role);
                } else {
                    self.each_access_of(
                        Field { operand: field.operand, role },
                        specials,
                        &mut visit,
                    );
                }
            }
        }
        for &form in forms {
            for &(special, role) in specials.of_form(form) {
                visit("", Touched::Special(special), role);
            }
            self.effects(form).each_ruled_implicit(|name, role| {
                for &special in specials.of_rule(name) {
                    visit("", Touched::Special(special), role);
                }
            });
        }
    }

    #[inline]
    fn each_access_of(
        &self,
        field: Field,
        specials: &SpecialRegisters,
        visit: &mut impl FnMut(&'static str, Touched, Role),
    ) {
        let Field { operand, role } = field;
        if operand.kind.shape == Shape::Hook(hook::ADDRESSES) {
            for group in self.operands_of(field) {
                if let Value::Registers(registers) = group.value {
                    visit(group.name, Touched::Run(registers), group.role);
                }
            }
            return;
        }
        let place = self.place_of(operand);
        if let Some(registers) = place.registers() {
            let keeps_half = registers.upper_half.is_some() && role.writes();
            let role = if keeps_half { Role::ReadWrite } else { role };
            visit(operand.name, Touched::Run(registers), role);
        } else if let Place::Scalar { code, count, .. } = place {
            for &special in specials.of_operand(code, count) {
                visit(operand.name, Touched::Special(special), role);
            }
        }
    }

    fn accessed(&self, is_wanted: fn(Role) -> bool) -> std::vec::IntoIter<Register> {
        let specials = SpecialRegisters::of(self.target());
        let mut all = Vec::new();
        self.each_access(|_, touched, role| match touched {
            _ if !is_wanted(role) => {}
            Touched::Run(registers) => all.extend(registers.each()),
            Touched::Special(special) => all.push(Register::Special(specials.name(special))),
        });
        all.sort_unstable();
        all.dedup();
        all.into_iter()
    }
}
