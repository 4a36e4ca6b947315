//! The tables that describe opcodes and their forms.

use std::ops::Range;

use super::isa::Classes;
use crate::bits::{Bits, Piece};
use crate::{Flags, Role};

/// The bits of a form, but for its opcode number.
#[derive(Debug)]
pub struct Pattern {
    pub encoding: u8,
    pub size: u8,
    /// The word that holds the form's `code`.
    pub code_word: u8,
    /// The bits that tell the form.
    pub key: Bits,
    /// The bits that no operand takes, the key among them.
    pub fixed: Bits,
    /// The bits of the modifiers.
    pub modifiers: Bits,
    /// The fixed bits' values, and the defaults of the others.
    pub value: Bits,
    /// Where the opcode number goes. Only [`flat_forms`](super::flat_forms) reads it.
    pub op: &'static [Piece],
}

/// The words of `key`, `fixed`, `modifiers` and `value` may leave out trailing zeros.
pub const fn pattern(encoding: u8, size: u8, code_word: u8, words: [&[u64]; 4]) -> Pattern {
    let [key, fixed, modifiers, value] = words;
    Pattern {
        encoding,
        size,
        code_word,
        key: Bits::from_words(key),
        fixed: Bits::from_words(fixed),
        modifiers: Bits::from_words(modifiers),
        value: Bits::from_words(value),
        op: &[],
    }
}

impl Pattern {
    pub const fn with_op(self, op: &'static [Piece]) -> Self {
        Self { op, ..self }
    }
}

/// The syntax and the bits that the forms of many opcodes share.
#[derive(Debug)]
pub struct Layout {
    pub pattern: u16,
    pub suffix: u8,
    pub marks: u8,
    /// How many of `operands` stand in order, before the modifiers.
    pub positional: u8,
    pub options: u128,
    pub operands: &'static [u16],
    pub details: &'static Details,
}

impl Layout {
    /// The printer leaves the suffix out.
    pub const BARE: u8 = 1;
    /// Some modifier is printed even at its default.
    pub const LOUD: u8 = 2;
    /// Two operands own the same bits.
    pub const SHARED: u8 = 4;
    /// The form is only parsed: its bits decode as another.
    pub const PARSE_ONLY: u8 = 8;
    /// The text follows [`Details::template`], and not just the list of operands.
    pub const TEMPLATE: u8 = 16;
    /// The most operands and modifiers of one form.
    pub const CAPACITY: usize = 32;

    pub const fn with_details(self, details: &'static Details) -> Self {
        Self { details, ..self }
    }

    #[inline]
    pub fn is(&self, mark: u8) -> bool {
        self.marks & mark != 0
    }
}

pub const fn layout(
    pattern: u16,
    suffix: u8,
    marks: u8,
    options: u128,
    positional: u8,
    operands: &'static [u16],
) -> Layout {
    Layout { pattern, suffix, marks, positional, options, operands, details: &Details::NONE }
}

/// What only some layouts have. It lies apart so that the others stay small.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Details {
    pub rules: &'static [Rule],
    pub template: &'static [Element],
    pub twins: &'static [Twin],
    /// What `rules` may change, so that most questions need not look at them.
    pub(crate) ruled: Ruled,
}

/// All that some rules can add to an instruction's effects, whatever its bits are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ruled {
    pub(crate) options: u128,
    pub(crate) has_implicit: bool,
    pub(crate) has_roles: bool,
}

impl Ruled {
    const fn of(mut rules: &[Rule]) -> Self {
        let mut all = Self { options: 0, has_implicit: false, has_roles: false };
        while let [rule, rest @ ..] = rules {
            all.options |= rule.options;
            all.has_implicit |= !rule.implicit.is_empty();
            all.has_roles |= !rule.roles.is_empty();
            rules = rest;
        }
        all
    }
}

impl Details {
    pub const NONE: Self = Self { rules: &[], template: &[], twins: &[], ruled: Ruled::of(&[]) };

    pub const fn with_rules(self, rules: &'static [Rule]) -> Self {
        Self { rules, ruled: Ruled::of(rules), ..self }
    }

    pub const fn with_template(self, template: &'static [Element]) -> Self {
        Self { template, ..self }
    }

    pub const fn with_twins(self, twins: &'static [Twin]) -> Self {
        Self { twins, ..self }
    }
}

/// A part of a line of text.
#[derive(Clone, Copy, Debug)]
pub enum Element {
    /// Text that ends a word if it ends in a letter or a digit. Its blanks are optional.
    Text(&'static str),
    /// Text that the next operand follows at once, such as the `v` of `v1`.
    Prefix(&'static str),
    /// The opcode's name and the form's suffix.
    Mnemonic,
    /// The operand at `place` in the layout. What follows it may start with one of the bytes of
    /// `until`, which the operand could also take for its own.
    Operand { place: u8, until: &'static str },
    /// Elements that are printed only if one of their operands is not at its default.
    Group(&'static [Element]),
    /// The layout's modifiers, in any order.
    Modifiers,
}

/// Bits that have no operand, because they repeat other bits.
#[derive(Debug)]
pub struct Twin {
    pub copy: &'static [Piece],
    pub original: &'static [Piece],
}

/// Effects that an instruction has only if its bits pass some tests.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Rule {
    /// All must hold.
    pub tests: &'static [Test],
    pub flags: Flags,
    /// Options of the grammar, for hand-written code to ask about.
    pub options: u128,
    /// One bit for each of the grammar's tags.
    pub tags: u128,
    /// Registers that no operand names.
    pub implicit: &'static [(&'static str, Role)],
    /// The places of operands in the layout, and the roles that those have instead.
    pub roles: &'static [(u8, Role)],
}

/// A rule that has no effect yet.
pub const fn rule(tests: &'static [Test]) -> Rule {
    Rule { tests, flags: Flags::NONE, options: 0, tags: 0, implicit: &[], roles: &[] }
}

impl Rule {
    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    pub const fn with_options(self, options: u128) -> Self {
        Self { options, ..self }
    }

    pub const fn with_tags(self, tags: u128) -> Self {
        Self { tags, ..self }
    }

    pub const fn with_implicit(self, implicit: &'static [(&'static str, Role)]) -> Self {
        Self { implicit, ..self }
    }

    pub const fn with_roles(self, roles: &'static [(u8, Role)]) -> Self {
        Self { roles, ..self }
    }
}

/// A comparison of some bits with a value.
#[derive(Debug)]
pub enum Test {
    Equal(&'static [Piece], u64),
    NotEqual(&'static [Piece], u64),
}

/// One way to write and encode an opcode.
#[derive(Debug)]
pub struct Form {
    pub opcode: u16,
    pub layout: u16,
    /// The opcode number, in its place.
    pub code: u64,
    pub classes: Classes,
}

pub const fn form(opcode: u16, layout: u16, code: u64, classes: Classes) -> Form {
    Form { opcode, layout, code, classes }
}

#[derive(Debug)]
pub struct Opcode {
    pub name: &'static str,
    /// If it is empty, that of the effects counts.
    pub summary: &'static str,
    pub effects: u16,
    pub forms: Range<u16>,
}

pub const fn opcode(name: &'static str, effects: u16, forms: Range<u16>) -> Opcode {
    Opcode { name, summary: "", effects, forms }
}

impl Opcode {
    pub const fn with_summary(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }
}

/// What an opcode does beyond its operands, whatever their values.
#[derive(Debug)]
pub struct Effects {
    pub summary: &'static str,
    pub flags: Flags,
    pub implicit: &'static [(&'static str, Role, Classes)],
}
