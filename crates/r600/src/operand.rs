//! Operands as typed values. `[hooks]` in the grammar says how their bits are laid out.

use std::fmt;

use isaforge_core::bits::engine::Engine;
use isaforge_core::bits::v1::{Entry, Kind, Operand, Shape};

use crate::Context;
use crate::tables::{hook, part, table, traits};

// The value of a source: the mask of its select, and the lowest bit of each other part.
pub(crate) const SELECT: u64 = 0x1ff;
pub(crate) const SOURCE_RELATIVE: u32 = 9;
pub(crate) const SOURCE_CHANNEL: u32 = 10;
pub(crate) const NEGATE: u32 = 12;
pub(crate) const ABSOLUTE: u32 = 13;

// The same for a destination and for the register of a fetch.
pub(crate) const GPR: u64 = 0x7f;
pub(crate) const RELATIVE: u32 = 7;
/// Where a destination has its channel, and a register its selects.
pub(crate) const CHANNELS: u32 = 8;
pub(crate) const WRITE: u32 = 10;

// The same for a lock, whose mode has the lowest bits.
pub(crate) const CACHE_BANK: u32 = 2;
pub(crate) const CACHE_LINE: u32 = 6;
/// How many constants a line of a constant cache holds.
pub(crate) const LINE: u16 = 16;

fn bit(value: u64, at: u32) -> bool {
    value >> at & 1 != 0
}

/// The value of an operand or a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Value {
    /// An ALU source.
    Source(Source),
    /// An ALU result.
    Destination(Destination),
    /// The register of a fetch, an export or a write to memory.
    Register(Register),
    /// A lock on a constant cache.
    CacheLock(CacheLock),
    /// The index of a control-flow instruction.
    Address(u32),
    /// The place of a clause.
    Clause {
        /// The sort of instruction that it holds.
        context: Context,
        /// Its distance from the start of the program, in units of 8 bytes.
        address: u32,
        /// Its size, in units of the context's size.
        count: u32,
    },
    /// One of a field's named values, such as the `STORE_RAW` of `rat_op`.
    Name(&'static str),
    /// A number as the text shows it, or a field's value that has no name.
    Number(i64),
    /// A word that is there or not.
    Flag(bool),
}

impl Value {
    pub(crate) fn new(engine: Engine, operand: &Operand, value: u64) -> Self {
        let kind = operand.kind;
        match kind.shape {
            Shape::Hook(hook::SOURCE) => Self::Source(Source::new(engine, value)),
            Shape::Hook(hook::DESTINATION) => Self::Destination(Destination::new(value)),
            Shape::Hook(hook::REGISTER) => Self::Register(Register::new(kind, value)),
            Shape::Hook(hook::CACHE) => Self::CacheLock(CacheLock::new(value)),
            Shape::Hook(hook::ADDRESS) => {
                let (address, count) = (value as u32, (value >> part::COUNT) as u32 + 1);
                match clause_context(kind) {
                    Some(context) => Self::Clause { context, address, count },
                    None => Self::Address(address),
                }
            }
            Shape::Flag => Self::Flag(value != 0),
            Shape::Number(number) => Self::Number(number.decode(value)),
            Shape::Names { .. } => match engine.entry_for(kind.table, value) {
                Some(entry) if entry.count == 0 => Self::Name(entry.name),
                _ => Self::Number(value as i64),
            },
            _ => Self::Number(value as i64),
        }
    }
}

/// The sort of clause that an address leads to; none for a branch.
pub(crate) fn clause_context(kind: &Kind) -> Option<Context> {
    if kind.traits & traits::ALU_CLAUSE != 0 {
        Some(Context::Alu)
    } else if kind.traits & traits::FETCH_CLAUSE != 0 {
        Some(Context::Fetch)
    } else {
        None
    }
}

/// The entry that names a source's select, and its table.
pub(crate) struct SelectName {
    pub(crate) table: u8,
    pub(crate) entry: &'static Entry,
}

impl SelectName {
    pub(crate) fn find(engine: Engine, select: u64) -> Self {
        let mut tables = [table::VECTOR, table::INLINE, table::SPECIAL, table::FILE].into_iter();
        let found =
            tables.find_map(|table| Some(Self { table, entry: engine.entry_for(table, select)? }));
        found.expect("the last entry of `file` covers every select")
    }
}

/// One of the four parts of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Channel {
    /// The first.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
    /// The fourth.
    W,
}

impl Channel {
    pub(crate) const ALL: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::W];

    pub(crate) fn new(bits: u64) -> Self {
        Self::ALL[bits as usize & 3]
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["x", "y", "z", "w"][*self as usize])
    }
}

/// What an ALU source reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Select {
    /// A general-purpose register.
    Gpr(u8),
    /// A constant among those that the clause has locked in one of its caches.
    Cache {
        /// Which cache, from 0 to 3.
        cache: u8,
        /// The distance from the first constant of the lock.
        index: u8,
    },
    /// An entry of the constant file of R600 and R700.
    Constant(u8),
    /// A parameter to interpolate.
    Param(u8),
    /// The group's literals.
    Literal,
    /// The results of the previous group's slots x, y, z and w.
    PreviousVector,
    /// The result of the previous group's slot t.
    PreviousScalar,
    /// An inline constant, by its name: `0.5`, `1_INT`, `M_1_INT`.
    Inline(&'static str),
    /// A special register, by its name: `LDS_OQ_A_POP`, `TIME_LO`.
    Special(&'static str),
    /// A number that the target does not define.
    Reserved(u16),
}

/// An ALU source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Source {
    /// What it reads.
    pub select: Select,
    /// Which part of that.
    pub channel: Channel,
    /// The index that the instruction's `index_mode` names is added to the select.
    pub relative: bool,
    /// The sign is dropped.
    pub absolute: bool,
    /// The sign is inverted, after that.
    pub negate: bool,
}

impl Source {
    pub(crate) fn new(engine: Engine, value: u64) -> Self {
        let SelectName { table, entry } = SelectName::find(engine, value & SELECT);
        let index = (value & SELECT) as u16 - entry.value as u16;
        let select = match entry.name.as_bytes() {
            b"R" => Select::Gpr(index as u8),
            [b'K', b'C', digit, b'['] => Select::Cache { cache: digit - b'0', index: index as u8 },
            b"C" => Select::Constant(index as u8),
            b"Param" => Select::Param(index as u8),
            b"L" => Select::Literal,
            b"PV" => Select::PreviousVector,
            b"PS" => Select::PreviousScalar,
            _ if table == table::INLINE => Select::Inline(entry.name),
            _ if table == table::SPECIAL => Select::Special(entry.name),
            _ => Select::Reserved(index),
        };
        Self {
            select,
            channel: Channel::new(value >> SOURCE_CHANNEL),
            relative: bit(value, SOURCE_RELATIVE),
            absolute: bit(value, ABSOLUTE),
            negate: bit(value, NEGATE),
        }
    }
}

/// An ALU result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Destination {
    /// The register.
    pub gpr: u8,
    /// The channel, which also chooses the slot.
    pub channel: Channel,
    /// The index that the instruction's `index_mode` names is added to the register's number.
    pub relative: bool,
    /// The register is written. Otherwise only the next group sees the result.
    pub write: bool,
}

impl Destination {
    pub(crate) fn new(value: u64) -> Self {
        Self {
            gpr: (value & GPR) as u8,
            channel: Channel::new(value >> CHANNELS),
            relative: bit(value, RELATIVE),
            write: bit(value, WRITE),
        }
    }
}

/// One place of a swizzle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Component {
    /// A channel.
    Channel(Channel),
    /// The constant 0.
    Zero,
    /// The constant 1.
    One,
    /// The value 6, which has no meaning.
    Reserved,
    /// Nothing is read or written.
    Masked,
}

/// The register of a fetch, an export or a write to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Register {
    /// Its number, or for the result of `SEMFETCH`, the semantic that stands for it.
    pub gpr: u8,
    /// The loop index is added to the number.
    pub relative: bool,
    /// What goes to or comes from each of x, y, z and w. Places that the operand lacks are masked.
    pub swizzle: [Component; 4],
}

impl Register {
    pub(crate) fn new(kind: &Kind, value: u64) -> Self {
        let is_semantic = kind.traits & traits::SEMANTIC != 0;
        let swizzle = [0, 1, 2, 3].map(|place| match select_at(kind, value, place) {
            _ if place >= kind.size => Component::Masked,
            channel @ 0..4 => Component::Channel(Channel::new(channel)),
            4 => Component::Zero,
            5 => Component::One,
            6 => Component::Reserved,
            _ => Component::Masked,
        });
        let gpr = if is_semantic { value } else { value & GPR } as u8;
        Self { gpr, relative: !is_semantic && bit(value, RELATIVE), swizzle }
    }
}

/// The select of a swizzle for nothing.
pub(crate) const MASKED: u64 = 7;

/// The select at one place of a register's swizzle or write mask.
pub(crate) fn select_at(kind: &Kind, value: u64, place: u8) -> u64 {
    match kind.traits & traits::WRITE_MASK {
        0 => value >> (CHANNELS + 3 * u32::from(place)) & 7,
        _ if bit(value, CHANNELS + u32::from(place)) => place.into(),
        _ => MASKED,
    }
}

/// The constants that an ALU clause locks in one cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct CacheLock {
    /// The constant buffer.
    pub bank: u8,
    /// The index of the first constant in it, a multiple of 16.
    pub first: u16,
    /// How many constants are locked: 0, 16 or 32.
    pub count: u16,
    /// The lock moves with the loop index.
    pub relative: bool,
}

impl CacheLock {
    pub(crate) fn new(value: u64) -> Self {
        // The mode is the number of lines, or 3 for two that move with the loop index.
        let mode = value as u16 & 3;
        Self {
            bank: (value >> CACHE_BANK & 15) as u8,
            first: (value >> CACHE_LINE) as u16 * LINE,
            count: mode.min(2) * LINE,
            relative: mode == 3,
        }
    }
}

/// What an operand takes that [`FormInfo::describe`](crate::FormInfo::describe) leaves open.
pub fn describe_hooked(operand: crate::OperandInfo) -> String {
    let crate::OperandInfo(field) = operand;
    match field.kind.shape {
        Shape::Hook(hook::SOURCE) => "a channel of a register or a constant, or a literal",
        Shape::Hook(hook::DESTINATION) => "a channel of a register",
        Shape::Hook(hook::BANK_SWIZZLE) => "the order in which the sources are read",
        Shape::Hook(hook::REGISTER) => "a register, with the channels that it uses",
        Shape::Hook(hook::CACHE) => "a constant buffer and a range of it",
        Shape::Hook(hook::ADDRESS) => match clause_context(field.kind) {
            Some(Context::Alu) => "the label of an ALU clause",
            Some(_) => "the label of a fetch clause",
            None => "the label of a control-flow instruction",
        },
        _ => operand.kind(),
    }
    .to_owned()
}
