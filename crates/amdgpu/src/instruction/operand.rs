//! An instruction's operands and modifiers as typed values.

use std::fmt;

use isaforge_core::bits::v1::{self, Shape};

use crate::syntax::{Constant, Group, Place, decode_constant, loose_count, tail};
use crate::tables::{hook, part, table, traits};
use crate::{DataType, Instruction, OperandInfo, Role};

/// An operand of an instruction. It displays as text that assembles to it.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Operand {
    /// The name of its field, such as `vdst` or `src0`.
    pub name: &'static str,
    /// Whether it is read or written.
    #[cfg_attr(feature = "serde", serde(serialize_with = "crate::instruction::serial::role"))]
    pub role: Role,
    /// What it is.
    pub value: Value,
    /// Whether it is negated, after `abs`.
    pub neg: bool,
    /// Whether its absolute value is taken.
    pub abs: bool,
    /// Whether the part that SDWA selects is sign-extended.
    pub sext: bool,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) data_type: DataType,
    /// How many bits it has.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) width: u16,
}

/// The type and the width follow from the operand's place, so they make no difference.
impl PartialEq for Operand {
    fn eq(&self, other: &Self) -> bool {
        let public = |operand: &Self| {
            (operand.name, operand.role, operand.value, operand.neg, operand.abs, operand.sext)
        };
        public(self) == public(other)
    }
}

/// An operand for [`Instruction::build`], which gives it its name and its role.
impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        let (role, data_type) = (Role::Read, DataType::Bits);
        Self { name: "", role, value, neg: false, abs: false, sext: false, data_type, width: 0 }
    }
}

impl From<Registers> for Operand {
    fn from(registers: Registers) -> Self {
        Value::from(registers).into()
    }
}

/// What an operand is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Value {
    /// Numbered registers.
    Registers(Registers),
    /// A register that has a name, such as `vcc`, `exec_lo`, `m0` or `null`.
    Special(&'static str),
    /// An inline integer constant, or an immediate: an offset, or the bits of `hwreg(...)`.
    Integer(i64),
    /// An inline floating-point constant.
    Float(f64),
    /// The bits that follow the instruction.
    Literal(u64),
    /// The distance in bytes from the end of the instruction to the target of its branch.
    Branch(i32),
    /// `off`: the operand is not used.
    Off,
}

/// One register, or several in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Registers {
    /// Where they are.
    pub file: RegisterFile,
    /// The number of the first.
    pub first: u16,
    /// How many there are. Before gfx10, an image's address has the least that its opcode needs,
    /// unless it was parsed: the bits do not tell.
    pub count: u16,
    /// For a 16-bit operand from gfx11 on, whether it is the upper half of its register.
    pub upper_half: Option<bool>,
}

/// A file of numbered registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum RegisterFile {
    /// `s0`, `s1`, ...
    Scalar,
    /// `v0`, `v1`, ...
    Vector,
    /// `a0`, `a1`, ...
    Accumulation,
    /// `ttmp0`, `ttmp1`, ...
    Trap,
}

/// A modifier of an instruction, whether or not its text shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Modifier {
    /// Its keyword, such as `offset` or `glc`; the name of its field if it has several.
    pub name: &'static str,
    /// Its number, 1 for a flag that is set, and otherwise the bits of its field.
    pub value: i64,
}

impl Registers {
    /// `count` whole registers from `first` on.
    pub fn new(file: RegisterFile, first: u16, count: u16) -> Self {
        Self { file, first, count, upper_half: None }
    }
}

impl From<Registers> for Value {
    fn from(registers: Registers) -> Self {
        Self::Registers(registers)
    }
}

impl RegisterFile {
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Self::Scalar => "s",
            Self::Vector => "v",
            Self::Accumulation => "a",
            Self::Trap => "ttmp",
        }
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, first) = (self.file.prefix(), i32::from(self.first));
        let half = self.upper_half.map_or("", |is_upper| if is_upper { ".h" } else { ".l" });
        match self.count {
            1 => write!(f, "{prefix}{first}{half}"),
            count => write!(f, "{prefix}[{first}:{}]{half}", first + i32::from(count) - 1),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Registers(registers) => registers.fmt(f),
            Self::Special(name) => f.write_str(name),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Literal(bits) if bits >> 32 == 0 => write!(f, "lit({bits:#x})"),
            Self::Literal(bits) => write!(f, "lit64({bits:#x})"),
            // A distance that is no whole number of words must not be rounded to one.
            Self::Branch(bytes) => (f64::from(bytes) / 4.0).fmt(f),
            Self::Off => f.write_str("off"),
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wrappers = [(self.neg, "neg("), (self.sext, "sext("), (self.abs, "abs(")];
        let wrappers = wrappers.into_iter().filter(|(is_set, _)| *is_set);
        wrappers.clone().try_for_each(|(_, opening)| f.write_str(opening))?;
        write!(f, "{}{}", self.value, ")".repeat(wrappers.count()))
    }
}

/// An operand of the grammar, with the role that it has in one instruction.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(crate) operand: &'static v1::Operand,
    pub(crate) role: Role,
}

pub(crate) fn modifier_name(field: &v1::Operand) -> &'static str {
    let keyword = field.kind.keyword.trim_end_matches(':');
    if keyword.is_empty() { field.name } else { keyword }
}

impl Instruction {
    /// Its operands in the order of its text: both halves of a dual instruction, and one operand
    /// for each item in an image's list of addresses.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        let this = *self;
        self.fields(true).flat_map(move |field| this.operands_of(field))
    }

    /// The values of the operands of an instruction that is not dual and has no list of addresses,
    /// as scalar ones are. It is several times as quick as [`Instruction::operands`].
    #[cfg(feature = "elf")]
    pub(crate) fn values(&self) -> impl Iterator<Item = Value> {
        let (engine, layout) = (self.engine(), self.engine().layout(self.form));
        let in_order = engine.operands(layout).take(layout.positional.into());
        let named = in_order.filter(|field| !field.name.is_empty() && !field.notation.is_ignored);
        named.map(|field| self.value_of(field))
    }

    /// None for mere text, several for a list of addresses, and otherwise one.
    pub(crate) fn operands_of(
        self,
        Field { operand: field, role }: Field,
    ) -> impl Iterator<Item = Operand> + use<> {
        let (engine, shape) = (self.engine(), field.kind.shape);
        let is_address = shape == Shape::Hook(hook::ADDRESSES);
        let groups = is_address.then(|| Group::all(engine, field, &self.bits).ok()).flatten();
        let groups = (0..).zip(groups.into_iter().flat_map(|(groups, _)| groups)).map(
            move |(position, group)| {
                let is_written = field.kind.traits & traits::TRANSFORMED != 0
                    && engine.entry_for(table::TRANSFORMED, position).is_some();
                let registers =
                    Registers::new(RegisterFile::Vector, group.first.into(), group.count.into());
                (registers.into(), if is_written { Role::ReadWrite } else { role })
            },
        );
        let single = (!is_address && !field.name.is_empty()).then(|| (self.value_of(field), role));
        let bits = if shape == Shape::Hook(hook::REGISTER) { field.read(&self.bits) } else { 0 };
        let [neg, abs, sext] = [part::NEG, part::ABS, part::SEXT].map(|at| bits >> at & 1 != 0);
        groups.chain(single).map(move |(value, role)| {
            let (data_type, width) = (DataType::of(field.kind), super::typed::width(field, value));
            Operand { name: field.name, role, value, neg, abs, sext, data_type, width }
        })
    }

    /// All the modifiers that it takes, those at their default too.
    pub fn modifiers(&self) -> impl Iterator<Item = Modifier> + use<> {
        let bits = self.bits;
        self.fields(false).map(move |Field { operand: field, .. }| {
            let value = match field.kind.shape {
                Shape::Number(_) => OperandInfo(field).value(&bits),
                _ => (field.read(&bits) & field.room) as i64,
            };
            Modifier { name: modifier_name(field), value }
        })
    }

    /// The value of the modifier with this name, if the instruction takes one.
    pub fn modifier(&self, name: &str) -> Option<i64> {
        self.modifiers().find(|modifier| modifier.name == name).map(|modifier| modifier.value)
    }

    /// The operands that stand in order, or else the modifiers.
    pub(crate) fn fields(&self, positional: bool) -> impl Iterator<Item = Field> + use<> {
        let (engine, bits) = (self.engine(), self.bits);
        self.forms().flat_map(move |form| {
            let layout = engine.layout(form);
            let (in_order, all) = (usize::from(layout.positional), layout.operands.len());
            let places = if positional { 0..in_order } else { in_order..all };
            let field = move |place| Field {
                operand: engine.operand_at(layout, place),
                role: engine.effects(form, bits).role(place),
            };
            places.map(field).filter(|field| !field.operand.notation.is_ignored)
        })
    }

    /// Its form, and then that of the second half if it is a dual instruction.
    pub(crate) fn forms(&self) -> impl Iterator<Item = u16> + use<> {
        [self.form].into_iter().chain(self.is_dual().then_some(self.second))
    }

    /// The value of one of its operands, which must be no list of addresses.
    pub(crate) fn value_of(&self, field: &'static v1::Operand) -> Value {
        let (value, size) = (field.read(&self.bits), self.engine().pattern(self.form).size);
        match field.kind.shape {
            Shape::Hook(hook::REGISTER) => match self.place_of(field) {
                Place::Scalar { entry, .. } if entry.count == 0 => Value::Special(entry.name),
                Place::Constant { code } => match decode_constant(code, &self.bits, size) {
                    Constant::Integer(value) => Value::Integer(value),
                    Constant::Float(value) => Value::Float(value),
                    Constant::Literal(value, _) => Value::Literal(value),
                },
                place => place.registers().map_or(Value::Off, Value::Registers),
            },
            Shape::Hook(hook::LITERAL) => Value::Literal(tail(&self.bits.first(self.size()), size)),
            Shape::Number(number) if number.relative => Value::Branch(i32::from(value as i16) * 4),
            _ => Value::Integer(OperandInfo(field).value(&self.bits)),
        }
    }

    /// What one of its operands of the hook `register` stands for.
    #[inline(always)]
    pub(super) fn place_of(&self, field: &'static v1::Operand) -> Place {
        let engine = self.engine();
        let mut value = field.read(&self.bits);
        // The second result of a dual instruction is odd if the first is even.
        if self.is_dual() && field.room & 1 == 0 {
            value |= !engine.operand_at(engine.layout(self.form), 0).read(&self.bits) & 1;
        }
        let mut place = Place::of(engine, field, value).unwrap_or(Place::Off);
        if field.kind.traits & traits::LOOSE != 0
            && let Place::Vector { first, count, .. } = &mut place
        {
            *count = loose_count(self.addresses, *first, *count);
        }
        place
    }
}

impl Place {
    /// The numbered registers that it stands for, if it does.
    #[inline(always)]
    pub(super) fn registers(self) -> Option<Registers> {
        match self {
            Self::Vector { accumulates, first, count, half } => {
                let file =
                    if accumulates { RegisterFile::Accumulation } else { RegisterFile::Vector };
                Some(Registers { file, first: first as u16, count: count as u16, upper_half: half })
            }
            Self::Scalar { entry, code, count } if entry.count != 0 => {
                let file = if entry.value == 0 { RegisterFile::Scalar } else { RegisterFile::Trap };
                Some(Registers::new(file, (code - u64::from(entry.value)) as u16, count as u16))
            }
            _ => None,
        }
    }
}
