//! The constructors with which generated code writes the tables.
//!
//! All are `const`, so the tables are plain data and nothing is built at run time. Users commit
//! generated code, so these are part of [`generated_v1`](crate::generated_v1) and may only grow.

use isaforge_core::names::NameIndex;
use isaforge_core::number_index::NumberIndex;

use super::info::{FriendlyName, Group, LiteralNeed, Pattern, Tail};
use super::{
    Category, Descriptor, EnumerantInfo, InstructionSet, KindInfo, OperandInfo, Quantifier,
    Requirements,
};
use crate::generated::tables::core::{ID_REF, ID_RESULT, ID_RESULT_TYPE};
use crate::{Flags, Section, Version};

type Names = &'static [&'static str];
type OperandList = &'static [OperandInfo];

/// The count is a byte, with room for what its users add to it.
const MAX_LEADING_IDS: u8 = 200;

/// Finds the rows of a table.
#[derive(Clone, Copy)]
pub struct Index {
    pub(super) by_number: NumberIndex,
    /// Over the rows' names, and then the aliases.
    by_name: NameIndex,
    aliases: &'static [(&'static str, u16)],
}

impl Index {
    pub const fn new(
        by_number: &'static [u16],
        by_name: &'static [u16],
        aliases: &'static [(&'static str, u16)],
    ) -> Self {
        Self { by_number: NumberIndex::new(by_number), by_name: NameIndex::new(by_name), aliases }
    }

    #[inline(always)]
    pub(super) fn find<'a, T>(
        &self,
        name: &[u8],
        rows: &'a [T],
        name_of: impl Fn(&T) -> &'static str,
    ) -> Option<&'a T> {
        let name_at = |at: usize| match rows.get(at) {
            Some(row) => name_of(row),
            None => {
                let (alias, _) = self.aliases[at - rows.len()];
                alias
            }
        };
        let at = self.by_name.find(name, name_at)?;
        rows.get(at).or_else(|| {
            let (_, row) = self.aliases[at - rows.len()];
            rows.get(usize::from(row))
        })
    }

    pub(super) fn aliases<T>(
        self,
        rows: &'static [T],
    ) -> impl Iterator<Item = (&'static str, &'static T)> {
        self.aliases.iter().map(|&(alias, at)| (alias, &rows[usize::from(at)]))
    }
}

impl InstructionSet {
    #[doc(hidden)]
    pub const fn new(
        name: &'static str,
        revision: u32,
        instructions: &'static [Descriptor],
        kinds: &'static [&'static KindInfo],
        index: Index,
    ) -> Self {
        Self {
            name,
            prefix: None,
            revision,
            numbered: false,
            is_debug: false,
            instructions,
            kinds,
            index,
        }
    }

    #[doc(hidden)]
    pub const fn with_prefix(self, prefix: &'static str) -> Self {
        Self { prefix: Some(prefix), ..self }
    }

    #[doc(hidden)]
    pub const fn numbered(self) -> Self {
        Self { numbered: true, ..self }
    }

    #[doc(hidden)]
    pub const fn for_debugging(self) -> Self {
        Self { is_debug: true, ..self }
    }
}

pub const fn instruction(
    name: &'static str,
    opcode: u32,
    class: &'static str,
    operands: OperandList,
    requirements: Requirements,
) -> Descriptor {
    let result_word = match operands {
        [OperandInfo { category: Category::ResultType, .. }, ..] => 2,
        [OperandInfo { category: Category::Result, .. }, ..] => 1,
        _ => 0,
    };
    let (mut leading_ids, mut rest) = (0, operands);
    while let [first, after @ ..] = rest
        && matches!(first.category, Category::ResultType | Category::Result | Category::Id)
        && matches!(first.quantifier, Quantifier::One)
        && leading_ids < MAX_LEADING_IDS
    {
        leading_ids += 1;
        rest = after;
    }
    let tail = match rest {
        [OperandInfo { quantifier: Quantifier::Repeated, category: Category::Id, .. }] => Tail::Ids,
        [OperandInfo { quantifier: Quantifier::Repeated, category: Category::Integer, .. }] => {
            Tail::Integers
        }
        [OperandInfo { quantifier: Quantifier::One, category: Category::Number, .. }] => {
            Tail::Number
        }
        [OperandInfo { quantifier: Quantifier::One, .. }, ..] => Tail::Required,
        _ => Tail::Optional,
    };
    Descriptor {
        name,
        opcode,
        class,
        operands,
        requirements,
        section: None,
        flags: Flags::from_bits(0),
        groups: 0,
        result_word,
        leading_ids,
        tail,
        literal_needs: &[],
        heading: None,
        friendly_names: &[],
        shared_pattern: 0,
    }
}

#[doc(hidden)]
impl Descriptor {
    pub const fn in_section(self, section: Section) -> Self {
        Self { section: Some(section), ..self }
    }

    pub const fn with_flags(self, bits: u16) -> Self {
        Self { flags: Flags::from_bits(bits), ..self }
    }

    pub const fn in_group(self, group: Group) -> Self {
        Self { groups: self.groups | 1 << group as u16, ..self }
    }

    pub const fn with_literal_needs(self, literal_needs: &'static [LiteralNeed]) -> Self {
        Self { literal_needs, ..self }
    }

    // Release 0.1.0 generates the next three in place of `in_group`.
    pub const fn terminator(self) -> Self {
        self.in_group(Group::Terminator)
    }

    pub const fn shared(self) -> Self {
        self.in_group(Group::Shared)
    }

    pub const fn embeddable(self) -> Self {
        self.in_group(Group::Embeddable)
    }

    pub const fn under_heading(self, heading: &'static str) -> Self {
        Self { heading: Some(heading), ..self }
    }

    pub const fn with_friendly_names(
        self,
        shared_pattern: u8,
        friendly_names: &'static [FriendlyName],
    ) -> Self {
        Self { friendly_names, shared_pattern, ..self }
    }
}

// These name their category, because reading it from the static would make a cycle of constants.
const fn id_operand(
    name: &'static str,
    kind: &'static KindInfo,
    category: Category,
) -> OperandInfo {
    OperandInfo { name, kind, quantifier: Quantifier::One, category }
}

pub const RESULT_TYPE: OperandInfo = id_operand("", &ID_RESULT_TYPE, Category::ResultType);
pub const RESULT: OperandInfo = id_operand("", &ID_RESULT, Category::Result);

pub const fn id(name: &'static str) -> OperandInfo {
    id_operand(name, &ID_REF, Category::Id)
}

pub const fn one(name: &'static str, kind: &'static KindInfo) -> OperandInfo {
    OperandInfo { name, kind, quantifier: Quantifier::One, category: kind.category }
}

pub const fn optional(name: &'static str, kind: &'static KindInfo) -> OperandInfo {
    OperandInfo { quantifier: Quantifier::Optional, ..one(name, kind) }
}

pub const fn repeated(name: &'static str, kind: &'static KindInfo) -> OperandInfo {
    OperandInfo { quantifier: Quantifier::Repeated, ..one(name, kind) }
}

#[doc(hidden)]
impl KindInfo {
    pub const fn new(name: &'static str, category: Category) -> Self {
        Self { name, category, enumerants: &[], bases: &[], index: Index::new(&[0], &[0], &[]) }
    }

    pub const fn with_enumerants(self, enumerants: &'static [EnumerantInfo], index: Index) -> Self {
        Self { enumerants, index, ..self }
    }

    pub const fn with_bases(self, bases: OperandList) -> Self {
        Self { bases, ..self }
    }
}

pub const fn literal_need(
    pattern: Pattern,
    what: &'static str,
    requirements: Requirements,
) -> LiteralNeed {
    LiteralNeed { pattern, what, requirements }
}

pub const fn enumerant(
    name: &'static str,
    value: u32,
    parameters: OperandList,
    requirements: Requirements,
) -> EnumerantInfo {
    EnumerantInfo { name, value, parameters, requirements, is_declarable: false }
}

#[doc(hidden)]
impl EnumerantInfo {
    pub const fn declarable(self) -> Self {
        Self { is_declarable: true, ..self }
    }
}

/// In no version of the core.
pub const RESERVED: Requirements = Requirements {
    capabilities: &[],
    extensions: &[],
    waivers: &[],
    version: None,
    last_version: None,
};
pub const ALWAYS: Requirements = since(1, 0);

pub const fn since(major: u8, minor: u8) -> Requirements {
    Requirements { version: Some(Version::new(major, minor)), ..RESERVED }
}

#[doc(hidden)]
impl Requirements {
    pub const fn until(self, last: Version) -> Self {
        Self { last_version: Some(last), ..self }
    }

    pub const fn with_capabilities(self, capabilities: Names) -> Self {
        Self { capabilities, ..self }
    }

    pub const fn with_extensions(self, extensions: Names) -> Self {
        Self { extensions, ..self }
    }

    pub const fn with_waivers(self, waivers: Names) -> Self {
        Self { waivers, ..self }
    }
}
