//! What one instruction does: the effects of its opcode, and those of the rules that its bits meet.

use super::Engine;
use crate::bits::Bits;
use crate::bits::v1::{Effects, Rule, Test};
use crate::{Flags, Role};

/// The effects of an instruction of one form.
#[derive(Clone, Copy, Debug)]
pub struct FormEffects {
    engine: Engine,
    form: u16,
    bits: Bits,
}

impl Engine {
    #[inline]
    pub fn effects(self, form: u16, bits: Bits) -> FormEffects {
        FormEffects { engine: self, form, bits }
    }

    /// What holds for every instruction of an opcode.
    #[inline]
    pub fn opcode_effects(&self, opcode: u16) -> &'static Effects {
        &self.isa.effects[usize::from(self.opcode(opcode).effects)]
    }

    /// The registers that every instruction of an opcode uses on the target, with no operand.
    pub fn opcode_implicit(self, opcode: u16) -> impl Iterator<Item = (&'static str, Role)> {
        let all = self.opcode_effects(opcode).implicit.iter();
        all.filter(move |(.., classes)| classes & self.class != 0)
            .map(|&(name, role, _)| (name, role))
    }
}

impl FormEffects {
    #[inline]
    fn rules(self) -> impl Iterator<Item = &'static Rule> {
        let holds = move |test: &Test| match *test {
            Test::Equal(pieces, value) => self.bits.get(pieces) == value,
            Test::NotEqual(pieces, value) => self.bits.get(pieces) != value,
        };
        let all = self.engine.layout(self.form).details.rules.iter();
        all.filter(move |rule| rule.tests.iter().all(holds))
    }

    #[inline]
    pub fn flags(self) -> Flags {
        let own = self.engine.opcode_effects(self.engine.opcode_of(self.form)).flags;
        self.rules().fold(own, |flags, rule| flags | rule.flags)
    }

    /// The options of its form and of its rules.
    #[inline]
    pub fn options(self) -> u128 {
        let own = self.engine.layout(self.form).options;
        self.rules().fold(own, |options, rule| options | rule.options)
    }

    #[inline]
    pub fn tags(self) -> u128 {
        self.rules().fold(0, |tags, rule| tags | rule.tags)
    }

    /// The registers that no operand names. One may come more than once.
    pub fn implicit(self) -> impl Iterator<Item = (&'static str, Role)> {
        let own = self.engine.opcode_implicit(self.engine.opcode_of(self.form));
        own.chain(self.rules().flat_map(|rule| rule.implicit).copied())
    }

    /// The role of the operand at `place` in the layout. A later rule overrides an earlier one.
    #[inline]
    pub fn role(self, place: usize) -> Role {
        let mut role = self.engine.operand_at(self.engine.layout(self.form), place).role;
        for &(changed, new_role) in self.rules().flat_map(|rule| rule.roles) {
            if usize::from(changed) == place {
                role = new_role;
            }
        }
        role
    }
}
