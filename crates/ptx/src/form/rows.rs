//! The rows of the tables that belong to no instruction: data types, special registers, directives and
//! features. The tables themselves are generated from `grammars/ptx/common`.

use std::sync::LazyLock;

use super::Requirement;
use crate::generated::tables::{
    DATA_TYPES, DIRECTIVES, PRAGMAS, SPECIAL_REGISTER_INDEX, SPECIAL_REGISTERS,
};
use crate::types::Type;
use crate::{FunctionKind, Modifier};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypeClass {
    Bits,
    Integer,
    Float,
    /// Only instructions name it; a register of a bit type holds it.
    Encoded,
    Predicate,
    /// A reference to a texture, a sampler or a surface.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DataType {
    pub(crate) word: &'static str,
    pub(crate) class: TypeClass,
    pub(crate) bits: u16,
}

impl DataType {
    pub(crate) const fn new(word: &'static str, class: TypeClass, bits: u16) -> Self {
        Self { word, class, bits }
    }

    pub(crate) fn named(word: &str) -> Option<Self> {
        DATA_TYPES.iter().copied().find(|ty| ty.word == word)
    }

    /// The row of `ty`. The checker asks this for every operand, so the rows are indexed once.
    #[inline]
    pub(crate) fn of(ty: Type) -> Option<Self> {
        static BY_VARIANT: LazyLock<Vec<Option<DataType>>> =
            LazyLock::new(|| Type::WORDS.iter().map(|word| DataType::named(word)).collect());
        BY_VARIANT[ty as usize]
    }

    /// Whether it can hold an address.
    pub(crate) fn is_integral(self) -> bool {
        matches!(self.class, TypeClass::Bits | TypeClass::Integer)
    }

    /// The bit type of a width.
    pub(crate) fn bits(width: u16) -> Option<Self> {
        DATA_TYPES.iter().copied().find(|ty| ty.class == TypeClass::Bits && ty.bits == width)
    }

    /// `s64` for `s32`.
    pub(crate) fn doubled(self) -> Option<Self> {
        let doubles = |ty: &Self| ty.bits == self.bits * 2 && ty.word[..1] == self.word[..1];
        DATA_TYPES.iter().copied().find(|ty| ty.class == self.class && doubles(ty))
    }
}

pub(crate) struct SpecialRegister {
    pub(crate) name: &'static str,
    pub(crate) ty: &'static str,
    /// Whether it has the components `.x` to `.w`.
    pub(crate) vector: bool,
    /// The fewest bits that old code reads it with.
    pub(crate) narrowest: Option<u16>,
    /// Whether two reads by one thread may differ.
    pub(crate) volatile: bool,
    pub(crate) requirement: Requirement,
}

impl SpecialRegister {
    pub(crate) const fn new(
        name: &'static str,
        ty: &'static str,
        requirement: Requirement,
    ) -> Self {
        Self { name, ty, vector: false, narrowest: None, volatile: false, requirement }
    }

    pub(crate) const fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }

    pub(crate) const fn vector(self) -> Self {
        Self { vector: true, ..self }
    }

    pub(crate) const fn narrowest(self, bits: u16) -> Self {
        Self { narrowest: Some(bits), ..self }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        let found = SPECIAL_REGISTER_INDEX.find(name.as_bytes(), |at| SPECIAL_REGISTERS[at].name);
        found.map(|at| &SPECIAL_REGISTERS[at])
    }
}

/// A directive, an option of `.target`, or a pragma.
pub(crate) struct DirectiveRow {
    /// Without its dot.
    pub(crate) name: &'static str,
    /// The least and most arguments, if the directive follows a function's parameters.
    pub(crate) arguments: Option<(u8, u8)>,
    /// Whether its arguments must be above zero.
    pub(crate) positive: bool,
    /// Whether it is about the instruction after it.
    pub(crate) describes_next: bool,
    pub(crate) only_on: Option<FunctionKind>,
    /// The directives that cannot stand beside it.
    pub(crate) excludes: &'static [&'static str],
    /// The directives that must stand beside it.
    pub(crate) needs: &'static [&'static str],
    pub(crate) requirements: &'static [Requirement],
}

impl DirectiveRow {
    pub(crate) const fn new(name: &'static str, requirements: &'static [Requirement]) -> Self {
        Self {
            name,
            arguments: None,
            positive: false,
            describes_next: false,
            only_on: None,
            excludes: &[],
            needs: &[],
            requirements,
        }
    }

    pub(crate) const fn arguments(self, least: u8, most: u8) -> Self {
        Self { arguments: Some((least, most)), ..self }
    }

    pub(crate) const fn positive(self) -> Self {
        Self { positive: true, ..self }
    }

    pub(crate) const fn describes_next(self) -> Self {
        Self { describes_next: true, ..self }
    }

    pub(crate) const fn only_on(self, kind: FunctionKind) -> Self {
        Self { only_on: Some(kind), ..self }
    }

    pub(crate) const fn excludes(self, excludes: &'static [&'static str]) -> Self {
        Self { excludes, ..self }
    }

    pub(crate) const fn needs(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        DIRECTIVES.iter().find(|row| row.name == name)
    }

    /// The row for one string of a `.pragma`.
    pub(crate) fn of_pragma(text: &str) -> Option<&'static Self> {
        PRAGMAS.iter().find(|row| text.split_whitespace().next() == Some(row.name))
    }
}

/// Something that needs a version or a target, and is no single word.
pub(crate) struct FeatureRow {
    /// What messages call it.
    pub(crate) summary: &'static str,
    pub(crate) requirements: &'static [Requirement],
}
