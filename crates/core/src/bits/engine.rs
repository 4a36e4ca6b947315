//! Decoding and printing, and the hooks through which an ISA crate adds operand kinds of its own.

pub use super::parse::Refusal;

use super::cursor::{Cursor, Parsed, Reason};
use super::tables::{
    Classes, Entry, Form, Isa, Layout, Number, Operand, Pattern, Piece, Shape, Variant,
};
use super::{Bits, DecodeError, ErrorKind, expression};
use crate::text::{Discard, Sink};

/// Why bits are no valid operand or instruction, as a sentence.
pub type Checked<T = ()> = Result<T, &'static str>;

/// One instruction: its bits, its index among the forms, and its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Raw {
    pub bits: Bits,
    pub form: u16,
    pub size: u8,
}

/// What an ISA crate adds to the tables. The defaults serve a grammar with no hooks.
///
/// Writing both checks and prints. After a text is parsed its bits are written to [`Discard`], so
/// a rule needs stating only once, in `write` or `finish_write`.
pub trait Hooks {
    /// Comes before the operands of each form that is written.
    #[inline]
    fn begin_write(&mut self, _layout: &'static Layout, _pattern: &'static Pattern) {}

    /// Prints an operand of a hook's kind, after its keyword, or says why it is invalid.
    fn write<S: Sink>(&mut self, _: &'static Operand, _value: u64, _: &Bits, _: &mut S) -> Checked {
        Err("the operand's hook is not implemented")
    }

    /// May print a relative number, as a label, and say so.
    #[inline]
    fn write_relative<S: Sink>(&mut self, _number: i64, _out: &mut S) -> bool {
        false
    }

    /// Checks the instruction as a whole, and gives its size, which is at least the form's `size`.
    #[inline]
    fn finish_write<S: Sink>(&mut self, _bits: &Bits, size: u8, _out: &mut S) -> Checked<u8> {
        Ok(size)
    }

    /// Comes before each form that is tried on a text, and may pass the form over.
    #[inline]
    fn begin_parse(&mut self, _layout: &'static Layout, _pattern: &'static Pattern) -> bool {
        true
    }

    /// Reads an operand of a hook's kind, after its keyword. A modifier with no keyword that does
    /// not stand here fails with a span that starts at the cursor, and leaves the cursor there.
    fn parse(&mut self, _operand: &'static Operand, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        Err(cursor.fault(Reason::Plain("the operand's hook is not implemented")))
    }

    /// Reads an integer for a built-in kind. `number` is that of an operand that is just a number.
    #[inline]
    fn integer(&mut self, _number: Option<&Number>, cursor: &mut Cursor<'_>) -> Parsed<i64> {
        expression::evaluate(cursor, false)
    }

    /// Whether something other than the end of the line ends the operands here.
    #[inline]
    fn ends(&self, _cursor: &Cursor<'_>) -> bool {
        false
    }

    /// Comes after the operands and the modifiers are in `bits`, and may add to them.
    #[inline]
    fn finish_parse(&mut self, _bits: &mut Bits, _cursor: &mut Cursor<'_>) -> Parsed<()> {
        Ok(())
    }
}

/// The hooks of a grammar that declares none.
#[derive(Debug)]
pub struct NoHooks;

impl Hooks for NoHooks {}

/// The tables of an instruction set, seen from one target.
#[derive(Clone, Copy, Debug)]
pub struct Engine {
    pub isa: &'static Isa,
    pub variant: &'static Variant,
    pub class: Classes,
}

impl Engine {
    #[inline]
    pub fn new(isa: &'static Isa, variant: u8) -> Self {
        let variant = &isa.variants[usize::from(variant)];
        Self { isa, variant, class: 1 << variant.class }
    }

    #[inline]
    pub fn form(&self, index: u16) -> (&'static Form, &'static Layout, &'static Pattern) {
        let form = &self.isa.forms[usize::from(index)];
        let layout = &self.isa.layouts[usize::from(form.layout)];
        (form, layout, &self.isa.patterns[usize::from(layout.pattern)])
    }

    /// The target's forms of an opcode.
    #[inline]
    pub fn forms_of(self, opcode: u16) -> impl Iterator<Item = u16> {
        let forms = self.isa.opcodes.get(usize::from(opcode)).map_or(0..0, |it| it.forms.clone());
        forms.filter(move |&index| self.isa.forms[usize::from(index)].classes & self.class != 0)
    }

    /// The operands of a form, and then its modifiers.
    #[inline]
    pub fn operands(self, layout: &'static Layout) -> impl Iterator<Item = &'static Operand> {
        layout.operands.iter().map(move |&index| &self.isa.operands[usize::from(index)])
    }

    /// The form's bits with every operand at its default.
    #[inline]
    pub fn blank(form: &Form, pattern: &Pattern) -> Bits {
        let code = |word| if pattern.code_word == word { form.code } else { 0 };
        pattern.value | Bits([code(0), code(1), code(2)])
    }

    /// The target's entries of a table.
    #[inline]
    pub fn entries(self, table: u8) -> impl Iterator<Item = &'static Entry> + Clone {
        self.isa.tables[usize::from(table)].iter().filter(move |e| e.classes & self.class != 0)
    }

    /// Prints the first name of `value` in a table, if it has one.
    #[inline]
    pub fn write_name<S: Sink>(self, table: u8, value: u64, out: &mut S) -> bool {
        let Some(entry) = self.entries(table).find(|entry| entry.covers(value)) else {
            return false;
        };
        out.put(entry.name);
        if entry.count != 0 {
            out.put_unsigned(value - u64::from(entry.value) + u64::from(entry.first));
        }
        true
    }

    /// The value of the named field of a form's encoding, if the target has that field.
    pub fn field(&self, pattern: &Pattern, name: &str, bits: &Bits) -> Option<u64> {
        let fields = self.isa.encodings[usize::from(pattern.encoding)].fields;
        let pieces = fields.iter().find(|field| field.name == name)?.pieces(self.class);
        (!pieces.is_empty()).then(|| bits.get(pieces))
    }

    /// The few forms that `bits` may have. `note` sees each piece that was looked at to find them.
    #[inline(always)]
    fn candidates(
        &self,
        context: u8,
        bits: &Bits,
        note: &mut dyn FnMut(Piece),
    ) -> impl Iterator<Item = u16> + use<> {
        let Self { isa: Isa { tree, forms, contexts, .. }, variant, class } = *self;
        let generation = usize::from(variant.generation);
        let mut step = tree.roots[generation * contexts.len() + usize::from(context)];
        while step & 1 != 0 {
            let (piece, first) = tree.nodes[step as usize / 2];
            note(piece);
            step = tree.steps[first as usize + bits.piece(piece) as usize];
        }
        let leaf = &tree.leaves[step as usize / 2..];
        let all = leaf[1..=leaf[0].into()].iter().copied();
        all.filter(move |&index| forms[usize::from(index)].classes & class != 0)
    }

    /// The fixed bits of a form that `bits` do not have.
    #[inline]
    fn strays(&self, index: u16, bits: &Bits) -> Bits {
        let (form, _, pattern) = self.form(index);
        (*bits ^ Self::blank(form, pattern)) & pattern.fixed
    }

    /// The form that [`Engine::decode`] tries first, and the bits that decide so: any instruction
    /// that agrees with `bits` in those gets the same answer.
    pub fn first_form(&self, context: u8, bits: &Bits) -> Option<(u16, Bits)> {
        let mut deciding = Bits::default();
        let mut candidates =
            self.candidates(context, bits, &mut |piece| deciding.set(&[piece], !0));
        let index = candidates.find(|&index| {
            let strays = self.strays(index, bits);
            deciding = deciding | Bits(strays.0.map(|word| word & word.wrapping_neg()));
            strays.is_zero()
        })?;
        Some((index, deciding | self.form(index).2.fixed))
    }

    /// Decodes the instruction at the start of `bytes`, and prints it to `out` as it goes. The
    /// first form wins whose fixed bits match and whose operands are valid.
    #[inline]
    pub fn decode<H: Hooks, S: Sink>(
        &self,
        context: u8,
        bytes: &[u8],
        hooks: &mut H,
        out: &mut S,
    ) -> Result<Raw, DecodeError> {
        let (bits, mark) = (Bits::load(bytes), out.mark());
        for index in self.candidates(context, &bits, &mut drop) {
            if !self.strays(index, &bits).is_zero() {
                continue;
            }
            match self.write(index, &bits, hooks, out) {
                Ok(size) if usize::from(size) <= bytes.len() => {
                    return Ok(Raw { bits: bits.first(size.into()), form: index, size });
                }
                _ => out.rewind(mark),
            }
        }
        Err(self.explain(context, bytes, hooks))
    }

    /// Why no form decodes `bytes`: the fault of the one that comes nearest.
    #[cold]
    fn explain<H: Hooks>(&self, context: u8, bytes: &[u8], hooks: &mut H) -> DecodeError {
        let bits = Bits::load(bytes);
        let error = |kind, size, reason| DecodeError { kind, size, form: None, reason, offset: 0 };
        let faults = self.candidates(context, &bits, &mut drop).filter_map(|index| {
            let (strays, pattern) = (self.strays(index, &bits), self.form(index).2);
            if !(strays & pattern.key).is_zero() {
                return None;
            }
            let fault = match self.write(index, &bits, hooks, &mut Discard) {
                Ok(size) => DecodeError {
                    form: Some(index),
                    ..error(ErrorKind::StrayBits, size, "bits are set that no operand takes")
                },
                Err((_, reason)) => error(ErrorKind::BadOperand, pattern.size, reason),
            };
            Some((
                (fault.form.is_none(), std::cmp::Reverse(pattern.key.count()), strays.count()),
                fault,
            ))
        });
        let fault = faults.min_by_key(|(rank, _)| *rank).map(|(_, fault)| fault);
        let fault = fault.unwrap_or_else(|| {
            error(ErrorKind::UnknownOpcode, self.shortest(context), "unknown opcode")
        });
        if fault.size() > bytes.len() {
            return error(ErrorKind::Truncated, bytes.len() as u8, "the instruction is cut short");
        }
        fault
    }

    /// How far to step over an unknown opcode: as far as the shortest form of the context.
    fn shortest(&self, context: u8) -> u8 {
        let encodings = self.isa.encodings.iter().filter(|encoding| encoding.context == context);
        let frames = encodings.flat_map(|encoding| encoding.frames);
        let sizes = frames.filter(|frame| frame.0 & self.class != 0).map(|frame| frame.1);
        sizes.min().unwrap_or(self.isa.unit)
    }

    /// Prints `bits` as a form and gives their size, or says which operand is invalid and why.
    #[inline]
    pub fn write<H: Hooks, S: Sink>(
        &self,
        index: u16,
        bits: &Bits,
        hooks: &mut H,
        out: &mut S,
    ) -> Result<u8, (Option<usize>, &'static str)> {
        let (_, layout, pattern) = self.form(index);
        self.write_mnemonic(index, out);
        hooks.begin_write(layout, pattern);
        let is_quiet = layout.marks & Layout::LOUD == 0
            && ((*bits ^ pattern.value) & pattern.modifiers).is_zero();
        let count = if is_quiet { layout.positional.into() } else { layout.operands.len() };
        for (place, operand) in self.operands(layout).take(count).enumerate() {
            let mark = out.mark();
            self.write_operand(operand, bits, hooks, out).map_err(|why| (Some(place), why))?;
            if place < layout.positional.into() {
                out.end_operand(mark);
            }
        }
        hooks.finish_write(bits, pattern.size, out).map_err(|reason| (None, reason))
    }

    #[inline]
    pub fn write_mnemonic<S: Sink>(&self, index: u16, out: &mut S) {
        let (form, layout, _) = self.form(index);
        out.put(self.isa.opcodes[usize::from(form.opcode)].name);
        if layout.marks & Layout::BARE == 0 {
            out.put(self.isa.suffixes[usize::from(layout.suffix)]);
        }
    }

    /// Prints an operand or a modifier with its punctuation, unless it is left out at its default.
    #[inline(always)]
    pub fn write_operand<H: Hooks, S: Sink>(
        &self,
        operand: &'static Operand,
        bits: &Bits,
        hooks: &mut H,
        out: &mut S,
    ) -> Checked {
        let (kind, value) = (operand.kind, operand.read(bits));
        if !kind.always && (value ^ kind.default) & operand.room == 0 {
            return Ok(());
        }
        out.put(operand.before);
        out.put(kind.keyword);
        match kind.shape {
            Shape::Hook(_) => hooks.write(operand, value, bits, out),
            _ => self.write_built_in(operand, value, hooks, out),
        }
    }

    fn write_built_in<H: Hooks, S: Sink>(
        &self,
        operand: &Operand,
        value: u64,
        hooks: &mut H,
        out: &mut S,
    ) -> Checked {
        match &operand.kind.shape {
            Shape::Number(number) => {
                let shown = number.decode(value);
                if shown < number.min || shown > number.max {
                    return Err("a number is out of range");
                }
                if !(number.relative && hooks.write_relative(shown, out)) {
                    if shown < 0 {
                        out.put_byte(b'-');
                    }
                    match shown.unsigned_abs() {
                        large if large >= number.hex_from => out.put_hex(large, 0),
                        small => out.put_unsigned(small),
                    }
                }
            }
            Shape::Names { numbers } => {
                if !self.write_name(operand.kind.table, value, out) {
                    numbers
                        .then(|| out.put_unsigned(value))
                        .ok_or("a field has a reserved value")?;
                }
            }
            Shape::Flag if value != operand.room => return Err("a required flag is not set"),
            &Shape::List { bits, count, .. } => {
                for item in 0..count {
                    out.put_byte(if item == 0 { b'[' } else { b',' });
                    out.put_unsigned(value >> (item * bits) & ((1 << bits) - 1));
                }
                out.put_byte(b']');
            }
            Shape::Flag | Shape::Hook(_) => {}
        }
        Ok(())
    }

    /// The text of an instruction that was decoded or parsed.
    pub fn text<H: Hooks>(&self, raw: &Raw, hooks: &mut H) -> String {
        let mut text = String::with_capacity(96);
        let written = self.write(raw.form, &raw.bits, hooks, &mut text);
        debug_assert!(written.is_ok(), "an instruction is checked when it is made");
        text
    }
}
