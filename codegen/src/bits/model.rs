//! A grammar with every name resolved: plain data, laid out as the engine's tables are.

use indexmap::IndexSet;
use isaforge_core::bits::tables::Shape;
use isaforge_core::bits::{Bits, Role};

use super::encodings::Piece;
use super::targets::Set;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Kind {
    pub(super) name: String,
    pub(super) shape: Shape,
    pub(super) keyword: String,
    pub(super) default: u64,
    pub(super) optional: bool,
    pub(super) always: bool,
    pub(super) size: u8,
    pub(super) table: u8,
    pub(super) traits: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Operand {
    pub(super) name: String,
    pub(super) before: String,
    pub(super) role: Role,
    pub(super) kind: usize,
    pub(super) base: u64,
    pub(super) owned: Vec<Piece>,
    pub(super) watched: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    pub(super) encoding: usize,
    pub(super) size: u8,
    pub(super) code_word: usize,
    pub(super) key: Bits,
    pub(super) fixed: Bits,
    pub(super) modifiers: Bits,
    pub(super) value: Bits,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub(super) pattern: usize,
    pub(super) suffix: usize,
    pub(super) marks: u8,
    pub(super) options: u128,
    pub(super) positional: usize,
    pub(super) operands: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Form {
    pub(super) opcode: usize,
    pub(super) layout: usize,
    pub(super) code: u64,
    pub(super) set: Set,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Effects {
    pub(super) summary: String,
    pub(super) flags: u16,
    pub(super) implicit: Vec<(String, Role, Set)>,
}

#[derive(Debug)]
pub(super) struct Opcode {
    pub(super) name: String,
    pub(super) effects: usize,
    pub(super) forms: std::ops::Range<usize>,
}

#[derive(Debug)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) width: usize,
    pub(super) places: Vec<(Set, Vec<Piece>)>,
}

#[derive(Debug)]
pub(super) struct Encoding {
    pub(super) name: String,
    pub(super) summary: String,
    pub(super) context: usize,
    pub(super) fields: Vec<Field>,
    /// The size in bytes and the fixed bits; none if it is only there to be extended.
    pub(super) frames: Vec<(Set, (u8, Bits))>,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) name: String,
    /// The first and the last number that follow the name.
    pub(super) numbers: Option<(u16, u16)>,
    pub(super) value: u32,
    pub(super) set: Set,
}

/// What forms are made of, each distinct piece once.
#[derive(Debug, Default)]
pub(super) struct Pools {
    pub(super) suffixes: IndexSet<String>,
    pub(super) kinds: IndexSet<Kind>,
    pub(super) operands: IndexSet<Operand>,
    pub(super) patterns: IndexSet<Pattern>,
    pub(super) layouts: IndexSet<Layout>,
    pub(super) effects: IndexSet<Effects>,
}

#[derive(Debug, Default)]
pub(super) struct Model {
    pub(super) encodings: Vec<Encoding>,
    pub(super) tables: Vec<Vec<Entry>>,
    pub(super) pools: Pools,
    pub(super) forms: Vec<Form>,
    pub(super) opcodes: Vec<Opcode>,
    /// Sorted by name.
    pub(super) aliases: Vec<(String, usize, Set)>,
    /// The variants that no fact tells apart.
    pub(super) classes: Vec<Set>,
}

impl Model {
    pub(super) fn layout(&self, form: &Form) -> (&Layout, &Pattern) {
        let layout = &self.pools.layouts[form.layout];
        (layout, &self.pools.patterns[layout.pattern])
    }

    /// The bits that tell a form, and their values.
    pub(super) fn key(&self, form: &Form) -> (Bits, Bits) {
        let (_, pattern) = self.layout(form);
        let mut value = pattern.value;
        value.0[pattern.code_word] |= form.code;
        (pattern.key, value & pattern.key)
    }

    /// The context in which a form is decoded, if it ever is.
    pub(super) fn context(&self, form: &Form) -> Option<usize> {
        let (layout, pattern) = self.layout(form);
        let is_decoded = layout.marks & isaforge_core::bits::tables::Layout::PARSE_ONLY == 0;
        is_decoded.then(|| self.encodings[pattern.encoding].context)
    }

    /// A set of variants as a set of classes.
    pub(super) fn classes_of(&self, set: Set) -> u64 {
        (0..).zip(&self.classes).filter(|(_, class)| *class & set != 0).map(|(at, _)| 1 << at).sum()
    }
}
