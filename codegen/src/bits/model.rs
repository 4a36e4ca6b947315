//! A grammar with every name resolved: plain data, laid out as the engine's tables are.
//!
//! `isaforge_core::bits::v1` describes the fields. Here they own their text, refer to each other by
//! their indices in the [`Pools`], and hold sets of variants in place of classes.

use std::ops::Range;

use indexmap::IndexSet;
use isaforge_core::bits::v1::{self, Anchor, Shape};
use isaforge_core::bits::{Bits, Flags, Role};

use super::encodings::{Piece, mask};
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
    pub(super) notation: Notation,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Notation {
    pub(super) sign: String,
    pub(super) anchor: Anchor,
    pub(super) unit: u32,
    pub(super) registers: u8,
    pub(super) range: Vec<RangePart>,
    pub(super) names: Option<u8>,
    pub(super) synonym: String,
    pub(super) is_ignored: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum RangePart {
    Text(String),
    First,
    Last,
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

impl Operand {
    /// The bits of its value that the instruction holds.
    pub(super) fn room(&self) -> u64 {
        self.owned.iter().fold(0, |room, piece| room | ((1 << piece.width) - 1) << piece.shift)
    }

    /// The bits of the instruction that it owns.
    pub(super) fn bits(&self) -> Bits {
        let places = self.owned.iter().flat_map(|piece| piece.at..piece.at + piece.width);
        mask(&Vec::from_iter(places.map(Some)))
    }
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
    pub(super) op: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Element {
    Text(String),
    Prefix(String),
    Mnemonic,
    Operand { place: usize, until: String },
    Group(Vec<Element>),
    Modifiers,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Twin {
    pub(super) copy: Vec<Piece>,
    pub(super) original: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Test {
    pub(super) pieces: Vec<Piece>,
    pub(super) value: u64,
    pub(super) is_equal: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Rule {
    pub(super) tests: Vec<Test>,
    pub(super) flags: Flags,
    pub(super) options: u128,
    pub(super) tags: u128,
    pub(super) implicit: Vec<(String, Role)>,
    pub(super) roles: Vec<(usize, Role)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    pub(super) pattern: usize,
    pub(super) suffix: usize,
    pub(super) marks: u8,
    pub(super) options: u128,
    pub(super) positional: usize,
    pub(super) operands: Vec<usize>,
    /// Empty if the text is the mnemonic and the list of operands.
    pub(super) template: Vec<Element>,
    pub(super) twins: Vec<Twin>,
    pub(super) rules: Vec<usize>,
}

impl Layout {
    /// Whether its text lacks a mnemonic to find it by.
    pub(super) fn is_unnamed(&self) -> bool {
        !self.template.is_empty() && !self.template.contains(&Element::Mnemonic)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Form {
    pub(super) opcode: usize,
    pub(super) layout: usize,
    /// The opcode number, and the word that has it in its place.
    pub(super) op: u64,
    pub(super) code: u64,
    pub(super) set: Set,
    /// What tells it from its opcode's other forms in the name of a typed struct.
    pub(super) name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Implicit {
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) set: Set,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Effects {
    pub(super) flags: Flags,
    pub(super) implicit: Vec<Implicit>,
}

#[derive(Debug)]
pub(super) struct Opcode {
    pub(super) name: String,
    pub(super) summary: String,
    /// The grammar's file that has its row.
    pub(super) file: String,
    pub(super) effects: usize,
    pub(super) forms: Range<usize>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Alias {
    pub(super) name: String,
    pub(super) opcode: usize,
    pub(super) set: Set,
}

#[derive(Debug)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) width: usize,
    pub(super) places: Vec<(Set, Vec<Piece>)>,
}

/// The size in bytes of an encoding on some targets, and the bits that all its instructions have.
#[derive(Debug, PartialEq)]
pub(super) struct Frame {
    pub(super) size: u8,
    pub(super) bits: Bits,
}

#[derive(Debug)]
pub(super) struct Encoding {
    pub(super) name: String,
    pub(super) summary: String,
    pub(super) context: usize,
    pub(super) fields: Vec<Field>,
    /// None if it is only there to be extended.
    pub(super) frames: Vec<(Set, Frame)>,
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) name: String,
    /// The first and the last number that follow the name.
    pub(super) numbers: Option<(u16, u16)>,
    pub(super) value: u32,
    pub(super) set: Set,
}

impl Entry {
    /// The values that it names.
    pub(super) fn values(&self) -> Range<u64> {
        let count = self.numbers.map_or(1, |(first, last)| u64::from(last - first) + 1);
        self.value.into()..u64::from(self.value) + count
    }
}

#[derive(Debug)]
pub(super) struct Length {
    pub(super) set: Set,
    pub(super) context: usize,
    pub(super) mask: Bits,
    pub(super) value: Bits,
    pub(super) size: u8,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Party {
    pub(super) tags: u128,
    pub(super) lacks: u128,
    pub(super) reads: bool,
    pub(super) writes: bool,
    pub(super) operands: Vec<String>,
    pub(super) others: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Hazard {
    pub(super) summary: String,
    pub(super) set: Set,
    pub(super) first: Party,
    pub(super) second: Party,
    pub(super) wait: u8,
    pub(super) through: Vec<String>,
    pub(super) same_opcode: Option<bool>,
    pub(super) same_registers: Option<bool>,
    pub(super) counted: u128,
}

/// What forms are made of, each distinct piece once.
#[derive(Debug, Default)]
pub(super) struct Pools {
    pub(super) suffixes: IndexSet<String>,
    pub(super) kinds: IndexSet<Kind>,
    pub(super) operands: IndexSet<Operand>,
    pub(super) patterns: IndexSet<Pattern>,
    pub(super) rules: IndexSet<Rule>,
    pub(super) layouts: IndexSet<Layout>,
    pub(super) effects: IndexSet<Effects>,
}

/// The index of `item` in `pool`, to which it is added if it is new.
pub(super) fn intern<T: std::hash::Hash + Eq>(pool: &mut IndexSet<T>, item: T) -> usize {
    let (index, _is_new) = pool.insert_full(item);
    index
}

#[derive(Debug, Default)]
pub(super) struct Model {
    pub(super) encodings: Vec<Encoding>,
    pub(super) tables: Vec<Vec<Entry>>,
    pub(super) pools: Pools,
    pub(super) forms: Vec<Form>,
    pub(super) opcodes: Vec<Opcode>,
    /// Sorted by name.
    pub(super) aliases: Vec<Alias>,
    pub(super) lengths: Vec<Length>,
    pub(super) hazards: Vec<Hazard>,
    /// The pseudo-instructions, as definitions of macros.
    pub(super) macros: String,
    /// The size of a `.word`, in bytes.
    pub(super) word_size: u8,
    /// The variants that no fact tells apart.
    pub(super) classes: Vec<Set>,
}

/// The bits that tell a form, and their values.
#[derive(Clone, Copy)]
pub(super) struct Key {
    pub(super) mask: Bits,
    pub(super) value: Bits,
}

impl Model {
    pub(super) fn layout(&self, form: &Form) -> &Layout {
        &self.pools.layouts[form.layout]
    }

    pub(super) fn pattern(&self, form: &Form) -> &Pattern {
        &self.pools.patterns[self.layout(form).pattern]
    }

    pub(super) fn encoding(&self, form: &Form) -> &Encoding {
        &self.encodings[self.pattern(form).encoding]
    }

    pub(super) fn key(&self, form: &Form) -> Key {
        let pattern = self.pattern(form);
        let mut words = pattern.value.words();
        words[pattern.code_word] |= form.code;
        Key { mask: pattern.key, value: Bits(words) & pattern.key }
    }

    /// How many bits of a form repeat others. They make it more particular, as fixed bits do.
    pub(super) fn repeated_bits(&self, form: &Form) -> u32 {
        let copies = self.layout(form).twins.iter().flat_map(|twin| &twin.copy);
        copies.map(|piece| u32::from(piece.width)).sum()
    }

    /// The context in which a form is decoded, if it ever is.
    pub(super) fn context(&self, form: &Form) -> Option<usize> {
        let is_decoded = self.layout(form).marks & v1::Layout::PARSE_ONLY == 0;
        is_decoded.then(|| self.encoding(form).context)
    }

    /// The forms without a mnemonic, if any form has a template.
    pub(super) fn unnamed_forms(&self) -> Option<Vec<u16>> {
        let has_templates = self.pools.layouts.iter().any(|layout| !layout.template.is_empty());
        let unnamed = (0..).zip(&self.forms).filter(|(_, form)| self.layout(form).is_unnamed());
        has_templates.then(|| unnamed.map(|(index, _)| index).collect())
    }

    /// The size of the shortest instruction, in bytes.
    pub(super) fn unit(&self) -> u8 {
        self.pools.patterns.iter().map(|pattern| pattern.size).min().unwrap_or(1)
    }

    /// The opcodes' names and then the aliases', as the index of names has them.
    pub(super) fn mnemonics(&self) -> Vec<&str> {
        let opcodes = self.opcodes.iter().map(|opcode| opcode.name.as_str());
        opcodes.chain(self.aliases.iter().map(|alias| alias.name.as_str())).collect()
    }

    /// Each distinct set of variants that some fact holds for.
    pub(super) fn sets(&self) -> Vec<Set> {
        let mut sets: Vec<Set> = self.forms.iter().map(|form| form.set).collect();
        sets.extend(self.aliases.iter().map(|alias| alias.set));
        sets.extend(self.hazards.iter().map(|hazard| hazard.set));
        sets.extend(self.lengths.iter().map(|length| length.set));
        sets.extend(self.tables.iter().flatten().map(|entry| entry.set));
        let implicit = self.pools.effects.iter().flat_map(|effects| &effects.implicit);
        sets.extend(implicit.map(|register| register.set));
        for encoding in &self.encodings {
            sets.extend(encoding.frames.iter().map(|(set, _)| set));
            sets.extend(encoding.fields.iter().flat_map(|field| &field.places).map(|(set, _)| set));
        }
        sets.sort_unstable();
        sets.dedup();
        sets
    }

    /// A set of variants as a set of classes.
    pub(super) fn classes_of(&self, set: Set) -> u64 {
        (0..).zip(&self.classes).filter(|(_, class)| *class & set != 0).map(|(at, _)| 1 << at).sum()
    }

    /// The class of the variant with this index.
    pub(super) fn class_of(&self, variant: usize) -> u8 {
        self.classes_of(1 << variant).trailing_zeros() as u8
    }
}
