//! What an instruction reads and writes, and what it does to memory and the flow of control.

use crate::form::{Effect, Parts};
use crate::types::{Instruction, StateSpace};
use crate::{Address, Expression, Flags, Guarded, Modifier, Name, Operand, OperandRef, Role};

/// How [`Instruction::reads`] and [`Instruction::writes`] name the carry flag.
pub const CARRY_FLAG: &str = "CC.CF";

/// A load, a store or both, through one address operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access<'a> {
    /// What happens to the memory.
    pub role: Role,
    /// The state space that the instruction names; none for a generic or tensor-memory address.
    pub space: Option<StateSpace>,
    /// Whether the address is generic, so that it tells its state space only at run time.
    pub is_generic: bool,
    /// The operand.
    pub address: &'a Address,
}

impl Instruction {
    /// The names whose values it reads, without selectors: its sources, the bases of its
    /// addresses, and [`CARRY_FLAG`]. A variable whose address is taken is among them, and
    /// [`Scope::is_register`](crate::Scope::is_register) tells it from a register.
    pub fn reads(&self) -> impl Iterator<Item = &str> {
        let parts = self.parts();
        let mut names = Vec::new();
        for (spec, &operand) in parts.choice.operands().zip(&parts.operands) {
            match operand {
                OperandRef::Address(Address { base, offset, .. }) => {
                    names.extend(base.iter().chain(offset.as_ref().and_then(Operand::base)));
                }
                _ if spec.role.reads() => names.extend(scalars(operand).flat_map(names_in)),
                _ => {}
            }
        }
        let carry = parts.choice.has_effect(Effect::ReadsCarry).then_some(CARRY_FLAG);
        names.into_iter().map(Name::symbol).chain(carry)
    }

    /// The names that it assigns to, without selectors, and [`CARRY_FLAG`].
    pub fn writes(&self) -> impl Iterator<Item = &str> {
        let Parts { choice, operands } = self.parts();
        let carry = choice.has_effect(Effect::WritesCarry).then_some(CARRY_FLAG);
        let written = choice.operands().zip(operands).filter(|(spec, _)| spec.role.writes());
        let written = written.flat_map(|(_, operand)| scalars(operand));
        written.filter_map(Operand::base).map(Name::symbol).chain(carry)
    }

    /// The memory that it reaches through an address. A texture, a surface or a tensor has none,
    /// and shows in [`Instruction::flags`] alone.
    pub fn accesses(&self) -> impl Iterator<Item = Access<'_>> {
        let Parts { choice, operands } = self.parts();
        choice.operands().zip(operands).filter_map(move |(spec, operand)| {
            let OperandRef::Address(address) = operand else { return None };
            let word = choice.type_word(choice.case(spec)).filter(|word| !word.is_empty());
            let (space, is_generic) = (word.and_then(StateSpace::from_word), word.is_none());
            (spec.role != Role::Named).then_some(Access {
                role: spec.role,
                space,
                is_generic,
                address,
            })
        })
    }

    /// What it may do to memory and to the flow of control. `ret` is a branch.
    pub fn flags(&self) -> Flags {
        flags(self, false)
    }
}

impl Guarded {
    /// The guard's predicate, and [`Instruction::reads`].
    pub fn reads(&self) -> impl Iterator<Item = &str> {
        self.guard.iter().map(|guard| guard.predicate.as_str()).chain(self.instruction.reads())
    }

    /// [`Instruction::writes`]. Under a guard, the old values may stay.
    pub fn writes(&self) -> impl Iterator<Item = &str> {
        self.instruction.writes()
    }

    /// [`Instruction::flags`]. Under a guard, a branch or an exit is conditional.
    pub fn flags(&self) -> Flags {
        flags(&self.instruction, self.guard.is_some())
    }
}

fn flags(instruction: &Instruction, is_guarded: bool) -> Flags {
    let choice = instruction.parts().choice;
    let has = |effect| choice.has_effect(effect);
    let accesses = |test: fn(Role) -> bool| instruction.accesses().any(|access| test(access.role));
    Flags::from_fn(|name| match name {
        "may_load" => has(Effect::MayLoad) || accesses(Role::reads),
        "may_store" => has(Effect::MayStore) || accesses(Role::writes),
        "branch" => has(Effect::Branch),
        "conditional" => is_guarded && (has(Effect::Branch) || has(Effect::EndsProgram)),
        "call" => has(Effect::Call),
        "ends_program" => has(Effect::EndsProgram),
        "side_effects" => has(Effect::SideEffects),
        _ => false,
    })
}

/// The scalars of a value or a list.
fn scalars(operand: OperandRef<'_>) -> impl Iterator<Item = &Operand> {
    let items = match operand {
        OperandRef::Value(value) => std::slice::from_ref(value),
        OperandRef::List(list) => list,
        OperandRef::Address(_) => &[],
    };
    items.iter().flat_map(Operand::elements)
}

/// The name in a scalar, and the index register of `array[index]`.
fn names_in(scalar: &Operand) -> impl Iterator<Item = &Name> {
    let index = match scalar.as_expression() {
        Some(Expression::Element(_, index)) => index.base(),
        _ => None,
    };
    scalar.base().into_iter().chain(index)
}
