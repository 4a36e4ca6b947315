//! What an instruction reads and writes, and what it does to memory and the flow of control.

use isaforge_core::flow;

use crate::form::{Choice, Effect, OperandSpec, Parts, SpecialRegister, Trait, component};
use crate::types::{Instruction, StateSpace, Type, VectorSize};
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
    /// How many bytes one thread reads or writes there. It is `None` where the instruction alone
    /// does not tell, as for a matrix fragment or a copy whose size is in a register.
    pub size: Option<u64>,
}

impl Instruction {
    /// The names whose values it reads, without selectors: its sources, the bases of its
    /// addresses, a vector register of which it writes one component, and [`CARRY_FLAG`].
    ///
    /// A variable whose address is taken is among them, and
    /// [`Scope::is_register`](crate::Scope::is_register) tells it from a register. `ret` also reads
    /// its function's results, which only [`Function::flow`](crate::Function::flow) can know.
    pub fn reads(&self) -> impl Iterator<Item = &str> {
        self.names(Effect::ReadsCarry, flow::Access::Read)
    }

    /// The names that it assigns to, without selectors, and [`CARRY_FLAG`].
    pub fn writes(&self) -> impl Iterator<Item = &str> {
        self.names(Effect::WritesCarry, flow::Access::Write)
    }

    /// A partial write counts as both a read and a write.
    fn names(&self, carry: Effect, wanted: flow::Access) -> impl Iterator<Item = &str> {
        let Parts { choice, operands } = self.parts();
        let mut names = Vec::new();
        for (spec, operand) in choice.operands().zip(operands) {
            for_each_use(spec.role, operand, |name, access| {
                if access == wanted || access == flow::Access::PartialWrite {
                    names.push(name.symbol());
                }
            });
        }
        names.into_iter().chain(choice.has_effect(carry).then_some(CARRY_FLAG))
    }

    /// The memory that it reaches through an address. A texture, a surface or a tensor has none,
    /// and shows in [`Instruction::flags`] alone.
    pub fn accesses(&self) -> impl Iterator<Item = Access<'_>> {
        let parts = self.parts();
        let mut accesses = Vec::new();
        for (spec, &operand) in parts.choice.operands().zip(&parts.operands) {
            if let OperandRef::Address(address) = operand
                && spec.role != Role::Named
            {
                let word = parts.choice.type_word(parts.choice.case(spec));
                accesses.push(Access {
                    role: spec.role,
                    space: word.and_then(StateSpace::from_word),
                    is_generic: word.is_none(),
                    address,
                    size: access_size(&parts, spec),
                });
            }
        }
        accesses.into_iter()
    }

    /// What it may do besides computing what it writes. `ret` is a branch, and a read of a register
    /// that changes by itself, such as `%clock`, has side effects.
    pub fn flags(&self) -> Flags {
        let Parts { choice, operands } = self.parts();
        let flags = choice.flags();
        if reads_volatile_register(&operands) { flags | Flags::SIDE_EFFECTS } else { flags }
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
        let flags = self.instruction.flags();
        let leaves = flags.branch() || flags.ends_program();
        if leaves && self.guard.is_some() { flags | Flags::CONDITIONAL } else { flags }
    }
}

fn reads_volatile_register(operands: &[OperandRef<'_>]) -> bool {
    let mut names = operands.iter().flat_map(|&operand| scalars(operand)).filter_map(Operand::base);
    names.any(|name| SpecialRegister::named(name.symbol()).is_some_and(|special| special.volatile))
}

/// The grammar marks an address as `sized` if the operand `size`, or else the instruction's type and
/// vector, tell how much is accessed.
fn access_size(parts: &Parts<'_>, address: &'static OperandSpec) -> Option<u64> {
    let choice: &Choice = &parts.choice;
    if !choice.case(address).has(Trait::Sized) {
        return None;
    }
    for (spec, operand) in choice.operands().zip(&parts.operands) {
        if let ("size", OperandRef::Value(size)) = (spec.name, operand) {
            return size.constant()?.bits();
        }
    }
    let element = choice.words.iter().find_map(|word| Type::from_word(word))?.size()?;
    let vector = choice.words.iter().find_map(|word| VectorSize::from_word(word));
    Some(element * vector.map_or(1, VectorSize::length) as u64)
}

/// Calls `visit` with each name in an operand that has `role`, and with what is done to that name.
#[inline]
pub(crate) fn for_each_use<'a>(
    role: Role,
    operand: OperandRef<'a>,
    mut visit: impl FnMut(&'a Name, flow::Access),
) {
    if let OperandRef::Address(Address { base, offset, .. }) = operand {
        let index = offset.as_ref().and_then(Operand::base);
        return base.iter().chain(index).for_each(|name| visit(name, flow::Access::Read));
    }
    for scalar in scalars(operand) {
        let Some(name) = scalar.base() else { continue };
        if role.reads() {
            visit(name, flow::Access::Read);
        }
        if role.writes() {
            // A video instruction's selector, such as `.b0`, merges with an operand instead.
            let is_partial = name.selector().and_then(component).is_some();
            visit(name, if is_partial { flow::Access::PartialWrite } else { flow::Access::Write });
        }
        if let Some(Expression::Element(_, index)) = scalar.as_expression()
            && let Some(index) = index.base()
        {
            visit(index, flow::Access::Read);
        }
    }
}

/// The scalars of a value or a list.
#[inline]
pub(crate) fn scalars(operand: OperandRef<'_>) -> impl Iterator<Item = &Operand> {
    let items = match operand {
        OperandRef::Value(value) => std::slice::from_ref(value),
        OperandRef::List(list) => list,
        OperandRef::Address(_) => &[],
    };
    items.iter().flat_map(Operand::elements)
}
