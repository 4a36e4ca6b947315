//! The static tables that the generator writes and the engine reads.
//!
//! Targets that no fact of the grammar tells apart form a *class*, and a fact carries the classes
//! that it holds for as a bit set.

use super::{Bits, ErrorKind, Flags, Role};
use crate::names::NameIndex;
use crate::{Diagnostic, Error, Span};

/// A set of classes of targets.
pub type Classes = u64;

/// Everything about one instruction set.
#[derive(Debug)]
pub struct Isa {
    /// The size of the shortest instruction, in bytes.
    pub unit: u8,
    pub dialect: Dialect,
    pub variants: &'static [Variant],
    pub contexts: &'static [&'static str],
    pub encodings: &'static [Encoding],
    pub tables: &'static [&'static [Entry]],
    pub operands: &'static [Operand],
    pub patterns: &'static [Pattern],
    pub layouts: &'static [Layout],
    pub forms: &'static [Form],
    pub opcodes: &'static [Opcode],
    pub effects: &'static [Effects],
    /// The first is empty.
    pub suffixes: &'static [&'static str],
    /// Sorted by name.
    pub aliases: &'static [Alias],
    /// Finds the index of an opcode, or that of an alias plus the number of opcodes.
    pub names: NameIndex,
    pub tree: Tree,
}

/// What the parser lets people type.
#[derive(Debug)]
pub struct Dialect {
    pub comments: &'static [&'static str],
    pub optional_commas: bool,
    pub ignore_case: bool,
    /// What turns a flag off when it is put before the flag's keyword.
    pub negation: &'static str,
}

/// A target in one of its modes. The modes of a target are neighbours, the default first.
#[derive(Debug)]
pub struct Variant {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub mode: &'static str,
    pub generation: u8,
    pub class: u8,
    pub features: u64,
    pub values: &'static [(&'static str, i64)],
}

/// Up to 32 neighbouring bits of an instruction, and their place in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Piece {
    pub word: Word,
    pub low: u8,
    pub shift: u8,
    pub mask: u32,
}

/// An index into [`Bits`] that needs no bounds check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    First,
    Second,
    Third,
}

/// `width` bits from bit `at` of the instruction, which go to bit `shift` of the value.
pub const fn piece(at: u8, width: u8, shift: u8) -> Piece {
    let word = [Word::First, Word::Second, Word::Third][at as usize / 64];
    Piece { word, low: at % 64, shift, mask: ((1_u64 << width) - 1) as u32 }
}

/// A format of instructions.
#[derive(Debug)]
pub struct Encoding {
    pub name: &'static str,
    pub context: u8,
    pub fields: &'static [Field],
    /// The size in bytes, and the bits that all its instructions have.
    pub frames: &'static [(Classes, u8, Bits)],
}

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub places: &'static [(Classes, &'static [Piece])],
}

impl Field {
    /// Empty if the field does not exist there.
    pub fn pieces(&self, class: Classes) -> &'static [Piece] {
        self.places.iter().find(|place| place.0 & class != 0).map_or(&[], |place| place.1)
    }
}

/// A name for a value, or with a `count`, a name followed by a number for each of a run of values.
#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub value: u32,
    /// The number that stands for `value`.
    pub first: u16,
    pub count: u16,
    pub classes: Classes,
}

pub const fn entry(name: &'static str, value: u32, classes: Classes) -> Entry {
    Entry { name, value, first: 0, count: 0, classes }
}

pub const fn run(name: &'static str, first: u16, last: u16, value: u32, classes: Classes) -> Entry {
    Entry { name, value, first, count: last - first + 1, classes }
}

impl Entry {
    #[inline]
    pub fn covers(&self, value: u64) -> bool {
        value.wrapping_sub(self.value.into()) < self.count.max(1).into()
    }
}

/// How an operand's value reads as text.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    pub shape: Shape,
    /// The text before the value.
    pub keyword: &'static str,
    pub default: u64,
    /// The parser takes the default if the operand is left out.
    pub optional: bool,
    /// The printer shows even the default.
    pub always: bool,
    /// For hooks: a count, an index into the tables, and the grammar's traits.
    pub size: u8,
    pub table: u8,
    pub traits: u64,
}

impl Kind {
    pub const PLAIN: Self = Self {
        name: "",
        shape: Shape::Flag,
        keyword: "",
        default: 0,
        optional: false,
        always: false,
        size: 0,
        table: 0,
        traits: 0,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Number(Number),
    /// A name from the kind's table; with `numbers`, a value that has no name is a number.
    Names {
        numbers: bool,
    },
    /// The keyword alone, if the value is not zero.
    Flag,
    /// `[a,b,c]`, from the lowest bits up. If `partial`, trailing items may be left out.
    List {
        bits: u8,
        count: u8,
        partial: bool,
    },
    Hook(u8),
}

/// The text shows `field * scale + bias`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub width: u8,
    pub signed: bool,
    /// The parser takes the same bits with either sign.
    pub wraps: bool,
    /// It is a distance to another instruction.
    pub relative: bool,
    pub scale: u32,
    pub bias: i32,
    pub min: i64,
    pub max: i64,
    /// The least magnitude that prints in hexadecimal.
    pub hex_from: u64,
}

impl Number {
    /// The number that the field value `raw` stands for.
    #[inline]
    pub fn decode(&self, raw: u64) -> i64 {
        let spare = if self.signed { 64 - self.width } else { 0 };
        let field = ((raw << spare) as i64) >> spare;
        field.wrapping_mul(self.scale.into()).wrapping_add(self.bias.into())
    }
}

#[derive(Debug)]
pub struct Operand {
    pub name: &'static str,
    /// The punctuation that leads up to it.
    pub before: &'static str,
    pub role: Role,
    pub kind: &'static Kind,
    /// The pieces that it owns, and then those that it only watches.
    pub pieces: &'static [Piece],
    pub owned: u8,
    /// The bits of the value that the owned pieces hold.
    pub room: u64,
    /// The other bits of the value.
    pub base: u64,
}

pub const fn operand(
    name: &'static str,
    before: &'static str,
    role: Role,
    kind: &'static Kind,
    base: u64,
    watched: u8,
    pieces: &'static [Piece],
) -> Operand {
    let owned = pieces.len() - watched as usize;
    let (mut room, mut at) = (0, 0);
    while at < owned {
        room |= (pieces[at].mask as u64) << pieces[at].shift;
        at += 1;
    }
    Operand { name, before, role, kind, pieces, owned: owned as u8, room, base: base & !room }
}

impl Operand {
    #[inline]
    pub fn read(&self, bits: &Bits) -> u64 {
        match self.pieces {
            [only] => self.base | bits.piece(*only),
            pieces => self.base | bits.get(pieces),
        }
    }

    #[inline]
    pub fn write(&self, bits: &mut Bits, value: u64) {
        bits.set(&self.pieces[..self.owned.into()], value);
    }
}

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
}

/// The words of `key`, `fixed`, `modifiers` and `value` may leave out trailing zeros.
pub const fn pattern(encoding: u8, size: u8, code_word: u8, words: [&[u64]; 4]) -> Pattern {
    const fn bits(words: &[u64]) -> Bits {
        let mut all = [0; 3];
        all.split_at_mut(words.len()).0.copy_from_slice(words);
        Bits(all)
    }
    let [key, fixed, modifiers, value] = words;
    let (key, fixed, modifiers, value) = (bits(key), bits(fixed), bits(modifiers), bits(value));
    Pattern { encoding, size, code_word, key, fixed, modifiers, value }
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
    /// The most operands and modifiers of one form.
    pub const CAPACITY: usize = 32;
}

pub const fn layout(
    pattern: u16,
    suffix: u8,
    marks: u8,
    options: u128,
    positional: u8,
    operands: &'static [u16],
) -> Layout {
    Layout { pattern, suffix, marks, positional, options, operands }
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
    pub effects: u16,
    pub forms: std::ops::Range<u16>,
}

pub const fn opcode(name: &'static str, effects: u16, forms: std::ops::Range<u16>) -> Opcode {
    Opcode { name, effects, forms }
}

/// What an opcode does beyond its operands.
#[derive(Debug)]
pub struct Effects {
    pub summary: &'static str,
    pub flags: Flags,
    pub implicit: &'static [(&'static str, Role, Classes)],
}

/// Another name, the opcode that it stands for, and where.
#[derive(Debug)]
pub struct Alias(pub &'static str, pub u16, pub Classes);

/// Leads from an instruction's bits to the few forms that it may have.
#[derive(Debug)]
pub struct Tree {
    /// A step for each generation and, within it, each context.
    pub roots: &'static [u32],
    /// The bits to look at, and the index in `steps` for the value zero.
    pub nodes: &'static [(Piece, u32)],
    /// Odd: twice the index of a node, plus one. Even: twice an index into `leaves`.
    pub steps: &'static [u32],
    /// Runs of a count and that many forms.
    pub leaves: &'static [u16],
}

impl Isa {
    /// The index of the target with this name or alias, in its default mode.
    pub fn find_variant(&self, name: &str) -> Result<u8, super::UnknownTarget> {
        let names = |variant: &'static Variant| variant.aliases.iter().chain([&variant.name]);
        let is_named = |variant| names(variant).any(|known| known.eq_ignore_ascii_case(name));
        self.variants.iter().position(is_named).map(|index| index as u8).ok_or_else(|| {
            super::UnknownTarget::new(name, self.variants.iter().flat_map(names).copied())
        })
    }

    /// The index of the same target as `variant`, in another mode.
    pub fn find_mode(&self, variant: u8, mode: &str) -> Option<u8> {
        let name = self.variants[usize::from(variant)].name;
        let found = self.variants.iter().position(|v| v.name == name && v.mode == mode);
        found.map(|index| index as u8)
    }

    /// The index of the opcode with exactly this name.
    pub fn find_name(&self, name: &str) -> Result<usize, Error<ErrorKind>> {
        self.find_mnemonic(name.as_bytes()).filter(|&at| at < self.opcodes.len()).ok_or_else(|| {
            let message = format!("unknown instruction `{}`", name.escape_debug());
            let diagnostic = Diagnostic::error(Span::new(0, name.len()), message);
            let known = self.opcodes.iter().map(|opcode| opcode.name);
            Error::new(ErrorKind::UnknownOpcode, diagnostic.with_nearest(name, known))
        })
    }

    /// The index of an opcode, or else that of an alias plus the number of opcodes.
    #[inline]
    pub fn find_mnemonic(&self, name: &[u8]) -> Option<usize> {
        self.names.find(name, |index| match self.opcodes.get(index) {
            Some(opcode) => opcode.name,
            None => self.aliases[index - self.opcodes.len()].0,
        })
    }

    /// The value of a field of an encoding; zero if the target lacks the field.
    pub fn unpack(&self, encoding: u8, field: usize, variant: u8, bits: &Bits) -> u64 {
        let class = 1 << self.variants[usize::from(variant)].class;
        bits.get(self.encodings[usize::from(encoding)].fields[field].pieces(class))
    }

    /// The bytes with these fields, if the target has the encoding and every value fits.
    pub fn pack(&self, encoding: u8, variant: u8, values: &[u64]) -> Option<super::Encoded> {
        let class = 1 << self.variants[usize::from(variant)].class;
        let encoding = &self.encodings[usize::from(encoding)];
        let &(_, size, mut bits) = encoding.frames.iter().find(|frame| frame.0 & class != 0)?;
        for (field, &value) in encoding.fields.iter().zip(values) {
            bits.set(field.pieces(class), value);
            (bits.get(field.pieces(class)) == value).then_some(())?;
        }
        Some(bits.encode(size.into()))
    }
}
