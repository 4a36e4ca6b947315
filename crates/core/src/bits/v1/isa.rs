//! The tables that describe an instruction set as a whole: its targets, encodings and names.

use super::forms::{Effects, Form, Layout, Opcode, Pattern};
use super::hazards::Hazard;
use super::operands::{Entry, Operand};
use crate::bits::{Bits, Encoded, ErrorKind, Piece, UnknownTarget};
use crate::names::NameIndex;
use crate::{Diagnostic, Error, Span};

/// A set of classes of targets.
pub type Classes = u64;

/// Everything about one instruction set, but for its [`Extras`].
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

/// The facts about an instruction set that [`Isa`], which cannot grow, has no field for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Extras {
    /// The first that fits tells the size of bytes that are no instruction.
    pub lengths: &'static [Length],
    /// Whether some form has a template, so that a line need not start with its mnemonic.
    pub has_templates: bool,
    /// The forms whose text has no mnemonic to find them by.
    pub unnamed_forms: &'static [u16],
    /// Whether names, keywords and other text may be typed in either case.
    pub any_case: bool,
    pub big_endian: bool,
    /// The size of a `.word`, in bytes.
    pub word_size: u8,
    /// The definitions of the pseudo-instructions, as macros of the assembler.
    pub macros: &'static str,
    /// The name of each tag, from the lowest bit up.
    pub tags: &'static [&'static str],
    pub hazards: &'static [Hazard],
}

impl Extras {
    /// What holds for a grammar that uses none of these.
    pub const NONE: Self = Self {
        lengths: &[],
        has_templates: false,
        unnamed_forms: &[],
        any_case: false,
        big_endian: false,
        word_size: 4,
        macros: "",
        tags: &[],
        hazards: &[],
    };

    pub const fn with_lengths(self, lengths: &'static [Length]) -> Self {
        Self { lengths, ..self }
    }

    pub const fn with_templates(self, unnamed_forms: &'static [u16]) -> Self {
        Self { has_templates: true, unnamed_forms, ..self }
    }

    pub const fn with_any_case(self) -> Self {
        Self { any_case: true, ..self }
    }

    pub const fn with_big_endian(self) -> Self {
        Self { big_endian: true, ..self }
    }

    pub const fn with_word_size(self, word_size: u8) -> Self {
        Self { word_size, ..self }
    }

    pub const fn with_hazards(
        self,
        tags: &'static [&'static str],
        hazards: &'static [Hazard],
    ) -> Self {
        Self { tags, hazards, ..self }
    }

    pub const fn with_macros(self, macros: &'static str) -> Self {
        Self { macros, ..self }
    }
}

/// An instruction that has `value` in the bits of `mask` has `size` bytes, known or not.
#[derive(Debug)]
pub struct Length {
    pub classes: Classes,
    pub context: u8,
    pub mask: Bits,
    pub value: Bits,
    pub size: u8,
}

/// The words of `mask` and `value` may leave out trailing zeros.
pub const fn length(
    classes: Classes,
    context: u8,
    mask: &[u64],
    value: &[u64],
    size: u8,
) -> Length {
    Length { classes, context, mask: Bits::from_words(mask), value: Bits::from_words(value), size }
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

/// The classes of the variants that have a bit in `variants`, where `class_of` gives each one's.
pub const fn classes(variants: u128, class_of: &[u8]) -> Classes {
    let (mut classes, mut variant) = (0, 0);
    while variant < class_of.len() {
        if variants >> variant & 1 != 0 {
            classes |= 1 << class_of[variant];
        }
        variant += 1;
    }
    classes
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

/// Named bits of an encoding, which may lie elsewhere on each target.
#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub places: &'static [(Classes, &'static [Piece])],
}

impl Field {
    /// Empty if the field does not exist there.
    pub fn pieces(&self, class: Classes) -> &'static [Piece] {
        let place = self.places.iter().find(|(classes, _)| classes & class != 0);
        place.map_or(&[], |(_, pieces)| pieces)
    }
}

/// Another name, the opcode that it stands for, and where.
#[derive(Debug)]
pub struct Alias(pub &'static str, pub u16, pub Classes);

impl Alias {
    pub fn name(&self) -> &'static str {
        self.0
    }

    pub fn opcode(&self) -> u16 {
        self.1
    }

    pub fn classes(&self) -> Classes {
        self.2
    }
}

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
    pub fn find_variant(&self, name: &str) -> Result<u8, UnknownTarget> {
        let names = |variant: &'static Variant| variant.aliases.iter().chain([&variant.name]);
        let is_named = |variant| names(variant).any(|known| known.eq_ignore_ascii_case(name));
        match self.variants.iter().position(is_named) {
            Some(index) => Ok(index as u8),
            None => Err(UnknownTarget::new(name, self.variants.iter().flat_map(names).copied())),
        }
    }

    /// The index of the same target as `variant`, in another mode.
    pub fn find_mode(&self, variant: u8, mode: &str) -> Option<u8> {
        let name = self.variants[usize::from(variant)].name;
        let is_wanted = |other: &Variant| other.name == name && other.mode == mode;
        self.variants.iter().position(is_wanted).map(|index| index as u8)
    }

    /// The index of the opcode with exactly this name.
    pub fn find_name(&self, name: &str) -> Result<usize, Error<ErrorKind>> {
        if let Some(index) = self.find_mnemonic(name.as_bytes())
            && index < self.opcodes.len()
        {
            return Ok(index);
        }
        let message = format!("unknown instruction `{}`", name.escape_debug());
        let diagnostic = Diagnostic::error(Span::new(0, name.len()), message);
        let known = self.opcodes.iter().map(|opcode| opcode.name);
        Err(Error::new(ErrorKind::UnknownOpcode, diagnostic.with_nearest(name, known)))
    }

    /// The index of an opcode, or else that of an alias plus the number of opcodes.
    #[inline]
    pub fn find_mnemonic(&self, name: &[u8]) -> Option<usize> {
        self.names.find(name, |index| match self.opcodes.get(index) {
            Some(opcode) => opcode.name,
            None => self.aliases[index - self.opcodes.len()].name(),
        })
    }

    /// The value of a field of an encoding; zero if the target lacks the field.
    pub fn unpack(&self, encoding: u8, field: usize, variant: u8, bits: &Bits) -> u64 {
        let class = 1 << self.variants[usize::from(variant)].class;
        bits.get(self.encodings[usize::from(encoding)].fields[field].pieces(class))
    }

    /// The bytes with these fields, if the target has the encoding and every value fits.
    pub fn pack(&self, encoding: u8, variant: u8, values: &[u64]) -> Option<Encoded> {
        let class = 1 << self.variants[usize::from(variant)].class;
        let encoding = &self.encodings[usize::from(encoding)];
        let &(_, size, mut bits) =
            encoding.frames.iter().find(|(classes, ..)| classes & class != 0)?;
        for (field, &value) in encoding.fields.iter().zip(values) {
            let pieces = field.pieces(class);
            bits.set(pieces, value);
            if bits.get(pieces) != value {
                return None;
            }
        }
        Some(bits.encode(size.into()))
    }
}
