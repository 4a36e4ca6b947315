//! The registers that an instruction reads and writes.

use std::fmt;

use isaforge_core::bits::v1::Operand;

use crate::tables::{table, traits};
use crate::{Channel, Component, Destination, Instruction, Register, Role, Select, Source, Value};

/// A place that holds a value from one instruction to a later one. Constants are none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Storage {
    /// One channel of a general-purpose register.
    Gpr {
        /// The register's number.
        number: u8,
        /// The channel.
        channel: Channel,
        /// An index is added to the number when the program runs.
        relative: bool,
    },
    /// What the previous ALU group computed in one of the slots x, y, z and w.
    PreviousVector(Channel),
    /// What the previous ALU group computed in the slot t.
    PreviousScalar,
    /// A register that has a name, such as `AR`, `AL`, `CF_IDX0`, `predicate` or `LDS_OQ_A`.
    Special(&'static str),
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Gpr { number, channel, relative: false } => write!(f, "R{number}.{channel}"),
            Self::Gpr { number, channel, relative: true } => write!(f, "R[{number}+].{channel}"),
            Self::PreviousVector(channel) => write!(f, "PV.{channel}"),
            Self::PreviousScalar => f.write_str("PS"),
            Self::Special(name) => f.write_str(name),
        }
    }
}

/// The bits of a source that say what it is.
const SELECT: u64 = 511;

const ADDRESS_REGISTER: Storage = Storage::Special("AR");
const LOOP_INDEX: Storage = Storage::Special("AL");

impl Instruction {
    /// The registers that it may read, implicit ones included, each once.
    pub fn reads(&self) -> impl Iterator<Item = Storage> + use<> {
        self.accessed(Role::reads)
    }

    /// The registers that it may write, implicit ones included, each once. `PV` and `PS` are left
    /// out: every ALU instruction writes the one of its slot.
    pub fn writes(&self) -> impl Iterator<Item = Storage> + use<> {
        self.accessed(Role::writes)
    }

    fn accessed(&self, is_wanted: fn(Role) -> bool) -> std::vec::IntoIter<Storage> {
        let mut all = Vec::new();
        let mut add = |role, storage| {
            if is_wanted(role) && !all.contains(&storage) {
                all.push(storage);
            }
        };
        let (engine, bits) = (self.engine(), self.raw.bits);
        let effects = engine.effects(self.raw.form, bits);
        for (place, operand) in engine.operands(engine.layout(self.raw.form)).enumerate() {
            let role = effects.role(place);
            if operand.name.is_empty()
                || role == Role::Named
                || operand.kind.traits & (traits::UNUSED | traits::SEMANTIC) != 0
            {
                continue;
            }
            let field = operand.read(&bits);
            if let Some(named) =
                operand.notation.names.and_then(|table| engine.entry_for(table, field))
            {
                add(role, Storage::Special(named.name));
            }
            match Value::new(engine, operand, field) {
                Value::Source(source) => {
                    match engine.entry_for(table::POPPED, field & SELECT) {
                        Some(queue) => add(Role::ReadWrite, Storage::Special(queue.name)),
                        None => {
                            read_by(source).into_iter().for_each(|storage| add(Role::Read, storage))
                        }
                    }
                    self.alu_index(source.relative)
                        .into_iter()
                        .for_each(|index| add(Role::Read, index));
                }
                Value::Destination(Destination { gpr, channel, relative, write: true, .. }) => {
                    add(Role::Write, Storage::Gpr { number: gpr, channel, relative });
                    self.alu_index(relative).into_iter().for_each(|index| add(Role::Read, index));
                }
                Value::Register(register) => {
                    self.channels(operand, register).for_each(|storage| add(role, storage));
                    if register.relative {
                        add(Role::Read, LOOP_INDEX);
                    }
                }
                Value::CacheLock(lock) if lock.relative => add(Role::Read, LOOP_INDEX),
                _ => {}
            }
        }
        effects.each_implicit(|name, role| add(role, Storage::Special(name)));
        all.into_iter()
    }

    /// The register that a relative ALU operand adds to its number.
    fn alu_index(&self, is_relative: bool) -> Option<Storage> {
        if !is_relative {
            return None;
        }
        let engine = self.engine();
        let mode = engine.field(engine.pattern(self.raw.form), "index_mode", &self.raw.bits)?;
        if engine.entry_for(table::NO_INDEX, mode).is_some() {
            return None;
        }
        Some(
            engine
                .entry_for(table::LOOP_INDEX, mode)
                .map_or(ADDRESS_REGISTER, |index| Storage::Special(index.name)),
        )
    }

    /// A result's swizzle tells which channels change, and a source's which are picked.
    fn channels(&self, operand: &Operand, register: Register) -> impl Iterator<Item = Storage> {
        let is_used = move |&channel: &Channel| match operand.role {
            _ if operand.kind.size == 0 => true,
            Role::Read => register.swizzle.contains(&Component::Channel(channel)),
            _ => register.swizzle[channel as usize] != Component::Masked,
        };
        let count = match self.operand("burst_count") {
            Some(Value::Number(count)) if operand.kind.traits & traits::BURST != 0 => count as u8,
            _ => 1,
        };
        let Register { gpr, relative, .. } = register;
        (gpr..gpr + count).flat_map(move |number| {
            let used = Channel::ALL.into_iter().filter(is_used);
            used.map(move |channel| Storage::Gpr { number, channel, relative })
        })
    }
}

fn read_by(Source { select, channel, relative, .. }: Source) -> Option<Storage> {
    match select {
        Select::Gpr(number) => Some(Storage::Gpr { number, channel, relative }),
        Select::PreviousVector => Some(Storage::PreviousVector(channel)),
        Select::PreviousScalar => Some(Storage::PreviousScalar),
        Select::Special(name) => Some(Storage::Special(name)),
        _ => None,
    }
}
