//! The rows of the tables that belong to no instruction.

use super::Requirement;
use crate::generated::tables::{DATA_TYPES, DIRECTIVES, SPECIAL_REGISTER_INDEX, SPECIAL_REGISTERS};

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
    pub(crate) requirement: Requirement,
}

impl SpecialRegister {
    pub(crate) const fn new(
        name: &'static str,
        ty: &'static str,
        requirement: Requirement,
    ) -> Self {
        Self { name, ty, vector: false, narrowest: None, requirement }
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

pub(crate) struct DirectiveRow {
    /// Without its dot.
    pub(crate) name: &'static str,
    /// The least and most arguments, if the directive follows a function's parameters.
    pub(crate) arguments: Option<(u8, u8)>,
    pub(crate) requirement: Requirement,
}

impl DirectiveRow {
    pub(crate) const fn new(name: &'static str, requirement: Requirement) -> Self {
        Self { name, arguments: None, requirement }
    }

    pub(crate) const fn arguments(self, least: u8, most: u8) -> Self {
        Self { arguments: Some((least, most)), ..self }
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        DIRECTIVES.iter().find(|row| row.name == name)
    }
}
