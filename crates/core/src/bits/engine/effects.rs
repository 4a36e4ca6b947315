//! What one instruction does: the effects of its opcode, and those of the rules that its bits meet.

use super::Engine;
use crate::bits::Bits;
use crate::bits::v1::{Effects, Layout, Rule, Test};
use crate::{Flags, Role};

/// The effects of an instruction of one form.
#[derive(Clone, Copy, Debug)]
pub struct FormEffects {
    engine: Engine,
    form: u16,
    layout: &'static Layout,
    bits: Bits,
}

impl Engine {
    #[inline]
    pub fn effects(self, form: u16, bits: Bits) -> FormEffects {
        FormEffects { engine: self, form, layout: self.layout(form), bits }
    }

    /// What holds for every instruction of an opcode.
    #[inline]
    pub fn opcode_effects(&self, opcode: u16) -> &'static Effects {
        &self.isa.effects[usize::from(self.opcode(opcode).effects)]
    }

    /// The registers that every instruction of an opcode uses on the target, with no operand.
    #[inline]
    pub fn opcode_implicit(self, opcode: u16) -> impl Iterator<Item = (&'static str, Role)> {
        let all = self.opcode_effects(opcode).implicit.iter();
        all.filter(move |(.., classes)| classes & self.class != 0)
            .map(|&(name, role, _)| (name, role))
    }
}

impl FormEffects {
    /// The rules that pass `is_wanted`, and whose tests the bits pass.
    #[inline]
    fn rules(&self, is_wanted: impl Fn(&Rule) -> bool) -> impl Iterator<Item = &'static Rule> {
        let all = self.layout.details.rules.iter();
        all.filter(move |rule| is_wanted(rule) && rule.tests.iter().all(|test| self.passes(test)))
    }

    #[inline]
    fn passes(&self, test: &Test) -> bool {
        match *test {
            Test::Equal(pieces, value) => self.bits.get(pieces) == value,
            Test::NotEqual(pieces, value) => self.bits.get(pieces) != value,
        }
    }

    #[inline]
    pub fn flags(&self) -> Flags {
        let own = self.engine.opcode_effects(self.engine.opcode_of(self.form)).flags;
        self.rules(|rule| rule.flags != Flags::NONE).fold(own, |flags, rule| flags | rule.flags)
    }

    /// Whether its form or one of its rules has any of `options`.
    #[inline]
    pub fn has_option(&self, options: u128) -> bool {
        self.layout.options & options != 0
            || self.layout.details.ruled.options & options != 0
                && self.rules(|rule| rule.options & options != 0).next().is_some()
    }

    #[inline]
    pub fn tags(&self) -> u128 {
        self.rules(|rule| rule.tags != 0).fold(0, |tags, rule| tags | rule.tags)
    }

    /// Tells `visit` of the registers that no operand names. One may come more than once.
    #[inline]
    pub fn each_implicit(&self, mut visit: impl FnMut(&'static str, Role)) {
        for (name, role) in self.engine.opcode_implicit(self.engine.opcode_of(self.form)) {
            visit(name, role);
        }
        self.each_ruled_implicit(visit);
    }

    /// Like [`FormEffects::each_implicit`], for only those that depend on the instruction's form
    /// or bits.
    #[inline]
    pub fn each_ruled_implicit(&self, mut visit: impl FnMut(&'static str, Role)) {
        if self.layout.details.ruled.has_implicit {
            for rule in self.rules(|rule| !rule.implicit.is_empty()) {
                rule.implicit.iter().for_each(|&(name, role)| visit(name, role));
            }
        }
    }

    /// The role of the operand at `place` in the layout.
    #[inline]
    pub fn role(&self, place: usize) -> Role {
        self.ruled_role(place).unwrap_or(self.engine.operand_at(self.layout, place).role)
    }

    /// The role that a rule gives the operand at `place`, if one does.
    #[inline]
    pub fn ruled_role(&self, place: usize) -> Option<Role> {
        if self.layout.details.ruled.has_roles { self.last_ruled_role(place) } else { None }
    }

    /// A later rule overrides an earlier one.
    fn last_ruled_role(&self, place: usize) -> Option<Role> {
        let changes = self.rules(|rule| !rule.roles.is_empty()).flat_map(|rule| rule.roles);
        let own = changes.filter(|&&(changed, _)| usize::from(changed) == place);
        own.last().map(|&(_, role)| role)
    }
}
