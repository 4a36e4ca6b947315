//! Decodes, prints, parses and encodes the instructions of one target, from a grammar's tables.
//!
//! `write` prints an instruction's bits, and in doing so checks them. Both `decode` and `parse`
//! end by writing what they have read, so the three cannot disagree on what is valid.
//!
//! A form's text is usually its mnemonic and a list of operands, which `parse` and `write` go
//! through in one quick loop. Any other syntax is a template, which `template` matches. `values`
//! reads a single operand for both, and [`Hooks`] add operand kinds that tables cannot say.
//! For whole programs, [`PlainForms`] is a quicker way through the simplest forms.

mod build;
mod decode;
mod effects;
mod float;
mod hooks;
mod message;
mod mnemonic;
mod parse;
mod plain;
mod round_trip;
mod sample;
mod template;
mod values;
mod write;

pub use build::FormBuilder;
pub use decode::FirstForm;
pub use effects::FormEffects;
pub use hooks::{Checked, Hooks, NoHooks};
pub use message::ParseError;
pub use mnemonic::Mnemonic;
pub use plain::PlainForms;
pub use round_trip::Misreading;
pub use sample::random;
pub use write::WriteError;

use super::Bits;
use super::v1::{
    Classes, Entry, Extras, Form, Isa, Layout, Opcode, Operand, Pattern, Shape, Variant,
};

/// One instruction: its bits, its index among the forms, and its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Raw {
    pub bits: Bits,
    pub form: u16,
    pub size: u8,
}

/// The tables of an instruction set, seen from one target.
#[derive(Clone, Copy, Debug)]
pub struct Engine {
    pub isa: &'static Isa,
    pub extras: &'static Extras,
    pub variant: &'static Variant,
    pub class: Classes,
}

impl Engine {
    #[inline]
    pub fn new(isa: &'static Isa, extras: &'static Extras, variant: u8) -> Self {
        let variant = &isa.variants[usize::from(variant)];
        Self { isa, extras, variant, class: 1 << variant.class }
    }

    #[inline]
    fn form_row(&self, form: u16) -> &'static Form {
        &self.isa.forms[usize::from(form)]
    }

    /// The index of a form's opcode.
    #[inline]
    pub fn opcode_of(&self, form: u16) -> u16 {
        self.form_row(form).opcode
    }

    #[inline]
    pub fn opcode(&self, opcode: u16) -> &'static Opcode {
        &self.isa.opcodes[usize::from(opcode)]
    }

    #[inline]
    pub fn layout(&self, form: u16) -> &'static Layout {
        &self.isa.layouts[usize::from(self.form_row(form).layout)]
    }

    #[inline]
    pub fn pattern(&self, form: u16) -> &'static Pattern {
        &self.isa.patterns[usize::from(self.layout(form).pattern)]
    }

    /// The context in which a form stands.
    #[inline]
    pub fn context_of(&self, form: u16) -> u8 {
        self.isa.encodings[usize::from(self.pattern(form).encoding)].context
    }

    #[inline]
    fn has_form(&self, form: u16) -> bool {
        self.form_row(form).classes & self.class != 0
    }

    /// The target's forms of an opcode; none if there is no such opcode.
    #[inline]
    pub fn forms_of(self, opcode: u16) -> impl Iterator<Item = u16> {
        let forms = self.isa.opcodes.get(usize::from(opcode)).map_or(0..0, |row| row.forms.clone());
        forms.filter(move |&form| self.has_form(form))
    }

    /// The target's forms of every opcode.
    pub fn all_forms(self) -> impl Iterator<Item = u16> {
        (0..self.isa.forms.len() as u16).filter(move |&form| self.has_form(form))
    }

    /// The operands of a form, and then its modifiers.
    #[inline]
    pub fn operands(
        self,
        layout: &'static Layout,
    ) -> impl Iterator<Item = &'static Operand> + Clone {
        layout.operands.iter().map(move |&index| &self.isa.operands[usize::from(index)])
    }

    #[inline]
    pub fn operand_at(&self, layout: &Layout, place: usize) -> &'static Operand {
        &self.isa.operands[usize::from(layout.operands[place])]
    }

    /// A form's bits with every operand at its default.
    #[inline]
    pub fn blank(&self, form: u16) -> Bits {
        let (pattern, code) = (self.pattern(form), self.form_row(form).code);
        // Indexing by `code_word` would force the words out of registers.
        let code_in = |word| if pattern.code_word == word { code } else { 0 };
        pattern.value | Bits([code_in(0), code_in(1), code_in(2)])
    }

    /// The target's entries of a table.
    #[inline]
    pub fn entries(self, table: u8) -> impl Iterator<Item = &'static Entry> + Clone {
        let all = self.isa.tables[usize::from(table)].iter();
        all.filter(move |entry| entry.classes & self.class != 0)
    }

    /// The entry of a table that prints `value`.
    #[inline]
    pub fn entry_for(self, table: u8, value: u64) -> Option<&'static Entry> {
        self.entries(table).find(|entry| entry.covers(value))
    }

    /// The address that each relative operand leads to, if the instruction stands at `address`.
    #[inline]
    pub fn targets(self, raw: Raw, address: u64) -> impl Iterator<Item = u64> {
        self.operands(self.layout(raw.form)).filter_map(move |operand| match operand.kind.shape {
            Shape::Number(number) if number.relative => {
                let distance = number.decode(operand.read(&raw.bits));
                Some(operand.notation.target(distance, address, raw.size.into()))
            }
            _ => None,
        })
    }

    /// The value of the named field of a form's encoding, if the target has that field.
    pub fn field(&self, pattern: &Pattern, name: &str, bits: &Bits) -> Option<u64> {
        let fields = self.isa.encodings[usize::from(pattern.encoding)].fields;
        let pieces = fields.iter().find(|field| field.name == name)?.pieces(self.class);
        (!pieces.is_empty()).then(|| bits.get(pieces))
    }
}
