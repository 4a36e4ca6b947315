//! The registers that an instruction reads and writes.

use std::fmt;

use isaforge_core::bits::v1::Operand;

use crate::operand::SELECT;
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
            self.each_access(operand, role, &mut add);
        }
        effects.each_implicit(|name, role| add(role, Storage::Special(name)));
        all.into_iter()
    }

    /// Tells `add` of each register that one operand uses, its index register included.
    fn each_access(&self, operand: &Operand, role: Role, add: &mut impl FnMut(Role, Storage)) {
        let (engine, field) = (self.engine(), operand.read(&self.raw.bits));
        if let Some(table) = operand.notation.names
            && let Some(named) = engine.entry_for(table, field)
        {
            add(role, Storage::Special(named.name));
        }
        let index = match Value::new(engine, operand, field) {
            Value::Source(source) => {
                if let Some(queue) = engine.entry_for(table::POPPED, field & SELECT) {
                    add(Role::ReadWrite, Storage::Special(queue.name));
                } else if let Some(storage) = read_by(source) {
                    add(Role::Read, storage);
                }
                if source.relative { self.alu_index() } else { None }
            }
            Value::Destination(Destination { gpr, channel, relative, write: true, .. }) => {
                add(Role::Write, Storage::Gpr { number: gpr, channel, relative });
                if relative { self.alu_index() } else { None }
            }
            Value::Register(register) => {
                for storage in self.channels(operand, register) {
                    add(role, storage);
                }
                register.relative.then_some(LOOP_INDEX)
            }
            Value::CacheLock(lock) => lock.relative.then_some(LOOP_INDEX),
            _ => None,
        };
        if let Some(index) = index {
            add(Role::Read, index);
        }
    }

    /// The register that a relative ALU operand adds to its number, if its mode has one.
    fn alu_index(&self) -> Option<Storage> {
        let engine = self.engine();
        let mode = engine.field(engine.pattern(self.raw.form), "index_mode", &self.raw.bits)?;
        if engine.entry_for(table::NO_INDEX, mode).is_some() {
            return None;
        }
        let named = engine.entry_for(table::LOOP_INDEX, mode);
        Some(named.map_or(ADDRESS_REGISTER, |index| Storage::Special(index.name)))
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
