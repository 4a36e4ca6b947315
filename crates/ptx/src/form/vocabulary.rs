//! The small `const` functions with which generated code writes its tables.
//!
//! Each starts from a default, and methods set what differs, so a descriptor reads much like its line in
//! the grammar. Users commit generated code, so these are part of `extension_v1` and may only grow.

use super::descriptor::TypeRef;
use super::{
    Case, Condition, Factor, Link, OperandSpec, Operator, Requirement, Role, Rule, Shape, Slot,
    Step, Trait, ValueRange,
};
use crate::target::Targets;
use crate::{Target, Version};

type Str = &'static str;

pub const fn fixed(word: Str) -> Slot {
    required("", &[], word)
}

pub const fn flag(name: Str, word: Str) -> Slot {
    optional(name, &[], word)
}

pub const fn required(name: Str, variants: &'static [Str], words: Str) -> Slot {
    Slot { name, words, variants, optional: false }
}

pub const fn optional(name: Str, variants: &'static [Str], words: Str) -> Slot {
    Slot { name, words, variants, optional: true }
}

pub const fn operand(name: Str, role: Role, cases: &'static [Case]) -> OperandSpec {
    OperandSpec { name, role, shape: Shape::Value, link: Link::Comma, optional: false, cases }
}

impl OperandSpec {
    pub const fn shape(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    pub const fn link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    pub const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }
}

pub const fn case() -> Case {
    Case {
        when: Condition::ALWAYS,
        ty: TypeRef::Any,
        lengths: &[],
        traits: 0,
        ranges: &[],
        selectors: "",
        variable_space: TypeRef::Any,
    }
}

impl Case {
    pub const fn when(self, when: Condition) -> Self {
        Self { when, ..self }
    }

    pub const fn typed(self, word: Str) -> Self {
        Self { ty: TypeRef::Fixed(word), ..self }
    }

    pub const fn typed_by(self, slot: Str) -> Self {
        Self { ty: TypeRef::Of(slot), ..self }
    }

    pub const fn double_of(self, slot: Str) -> Self {
        Self { ty: TypeRef::Double(slot), ..self }
    }

    pub const fn lengths(self, lengths: &'static [&'static [Step]]) -> Self {
        Self { lengths, ..self }
    }

    pub const fn with(self, added: Trait) -> Self {
        Self { traits: self.traits | 1 << added as u32, ..self }
    }

    pub const fn ranges(self, ranges: &'static [ValueRange]) -> Self {
        Self { ranges, ..self }
    }

    pub const fn selectors(self, selectors: Str) -> Self {
        Self { selectors, ..self }
    }

    pub const fn variable_in(self, space: Str) -> Self {
        Self { variable_space: TypeRef::Fixed(space), ..self }
    }

    pub const fn variable_in_space_of(self, slot: Str) -> Self {
        Self { variable_space: TypeRef::Of(slot), ..self }
    }
}

pub const fn number(value: u32) -> Step {
    Step { operator: Operator::Times, factor: Factor::Number(value) }
}

pub const fn in_word(text: Str, slot: Str, numbers: &'static [u32]) -> Step {
    Step { operator: Operator::Times, factor: Factor::InWord { text, slot, numbers } }
}

impl Step {
    pub const fn divisor(self) -> Self {
        Self { operator: Operator::Over, ..self }
    }

    pub const fn subtracted(self) -> Self {
        Self { operator: Operator::Minus, ..self }
    }
}

pub const fn rule(when: Condition, needs: Condition) -> Rule {
    Rule { when, needs }
}

pub const fn present(name: Str) -> Condition {
    Condition::Present { name, wanted: true }
}

pub const fn absent(name: Str) -> Condition {
    Condition::Present { name, wanted: false }
}

pub const fn is(name: Str, words: Str) -> Condition {
    Condition::Is { name, words, wanted: true }
}

pub const fn is_not(name: Str, words: Str) -> Condition {
    Condition::Is { name, words, wanted: false }
}

pub const fn all(conditions: &'static [Condition]) -> Condition {
    Condition::All(conditions)
}

pub const fn any(conditions: &'static [Condition]) -> Condition {
    Condition::Any(conditions)
}

pub const fn since(major: u8, minor: u8) -> Requirement {
    let version = Version::new(major, minor);
    Requirement { when: Condition::ALWAYS, version, targets: &[], later: &[], removed: false }
}

pub const fn removed(major: u8, minor: u8) -> Requirement {
    Requirement { removed: true, ..since(major, minor) }
}

impl Requirement {
    pub const fn when(self, when: Condition) -> Self {
        Self { when, ..self }
    }

    pub const fn on(self, targets: &'static [Targets]) -> Self {
        Self { targets, ..self }
    }

    pub const fn later(self, later: &'static [(Targets, Version)]) -> Self {
        Self { later, ..self }
    }
}

pub const fn only(first: Target) -> Targets {
    Targets { first, onwards: false }
}

pub const fn onwards(first: Target) -> Targets {
    Targets { first, onwards: true }
}
