//! From bits to text. Whatever cannot be written is no valid instruction.

use super::{Checked, Engine, Hooks, Raw, float};
use crate::bits::Bits;
use crate::bits::v1::{Element, Layout, Number, Operand, RangePart, Shape};
use crate::text::Sink;

/// Why bits are no valid instruction of a form.
#[derive(Clone, Copy, Debug)]
pub struct WriteError {
    /// The place in the layout of the operand that is to blame, if a single one is.
    pub place: Option<usize>,
    pub reason: &'static str,
}

impl WriteError {
    fn of_whole(reason: &'static str) -> Self {
        Self { place: None, reason }
    }

    fn at(place: usize) -> impl Fn(&'static str) -> Self {
        move |reason| Self { place: Some(place), reason }
    }
}

impl Engine {
    /// The text of an instruction that was decoded or parsed.
    pub fn text<H: Hooks>(&self, raw: &Raw, hooks: &mut H) -> String {
        let mut text = String::with_capacity(96);
        let written = self.write(raw.form, &raw.bits, hooks, &mut text);
        debug_assert!(written.is_ok(), "an instruction is checked when it is made");
        text
    }

    /// Prints `bits` as a form, and gives their size.
    #[inline]
    pub fn write<H: Hooks, S: Sink>(
        &self,
        form: u16,
        bits: &Bits,
        hooks: &mut H,
        out: &mut S,
    ) -> Result<u8, WriteError> {
        let (layout, pattern) = (self.layout(form), self.pattern(form));
        hooks.begin_write(layout, pattern);
        if layout.is(Layout::TEMPLATE) {
            self.write_template(form, bits, hooks, out)?;
        } else {
            self.write_mnemonic(form, out);
            // Most instructions have no modifier to show, and one test of the bits tells so.
            let is_quiet =
                !layout.is(Layout::LOUD) && ((*bits ^ pattern.value) & pattern.modifiers).is_zero();
            let count = if is_quiet { layout.positional.into() } else { layout.operands.len() };
            for (place, operand) in self.operands(layout).take(count).enumerate() {
                let mark = out.mark();
                self.write_operand(operand, bits, hooks, out).map_err(WriteError::at(place))?;
                if place < layout.positional.into() {
                    out.end_operand(mark);
                }
            }
        }
        hooks.finish_write(bits, pattern.size, out).map_err(WriteError::of_whole)
    }

    #[inline]
    pub fn write_mnemonic<S: Sink>(&self, form: u16, out: &mut S) {
        let layout = self.layout(form);
        out.put(self.opcode(self.opcode_of(form)).name);
        if !layout.is(Layout::BARE) {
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
        let value = operand.read(bits);
        if !operand.kind.always && operand.is_default(value) {
            return Ok(());
        }
        out.put(operand.before);
        self.write_value(operand, value, bits, hooks, out)
    }

    /// Prints the first name of `value` in a table, if it has one.
    #[inline]
    pub fn write_name<S: Sink>(self, table: u8, value: u64, out: &mut S) -> bool {
        let Some(entry) = self.entry_for(table, value) else { return false };
        out.put(entry.name);
        if let Some(number) = entry.number_of(value) {
            out.put_unsigned(number);
        }
        true
    }

    #[inline(never)]
    fn write_template<H: Hooks, S: Sink>(
        &self,
        form: u16,
        bits: &Bits,
        hooks: &mut H,
        out: &mut S,
    ) -> Result<(), WriteError> {
        let details = self.layout(form).details;
        if details.twins.iter().any(|twin| bits.get(twin.copy) != bits.get(twin.original)) {
            return Err(WriteError::of_whole("two fields differ that this form has the same"));
        }
        self.write_elements(form, details.template, bits, hooks, out)
    }

    fn write_elements<H: Hooks, S: Sink>(
        &self,
        form: u16,
        elements: &[Element],
        bits: &Bits,
        hooks: &mut H,
        out: &mut S,
    ) -> Result<(), WriteError> {
        let layout = self.layout(form);
        for element in elements {
            match *element {
                Element::Text(text) | Element::Prefix(text) => out.put(text),
                Element::Mnemonic => self.write_mnemonic(form, out),
                Element::Operand { place, .. } => {
                    let operand = self.operand_at(layout, place.into());
                    self.write_value(operand, operand.read(bits), bits, hooks, out)
                        .map_err(WriteError::at(place.into()))?;
                }
                Element::Group(inner) => {
                    if self.is_shown(layout, inner, bits) {
                        self.write_elements(form, inner, bits, hooks, out)?;
                    }
                }
                Element::Modifiers => {
                    let modifiers =
                        self.operands(layout).enumerate().skip(layout.positional.into());
                    for (place, modifier) in modifiers {
                        self.write_operand(modifier, bits, hooks, out)
                            .map_err(WriteError::at(place))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether some operand of a group has something to say.
    fn is_shown(&self, layout: &Layout, group: &[Element], bits: &Bits) -> bool {
        group.iter().any(|element| match *element {
            Element::Operand { place, .. } => {
                let operand = self.operand_at(layout, place.into());
                let is_shown_anyway = operand.kind.optional && operand.kind.always;
                is_shown_anyway || !operand.is_default(operand.read(bits))
            }
            Element::Group(inner) => self.is_shown(layout, inner, bits),
            _ => false,
        })
    }

    /// Prints an operand's keyword and its value.
    #[inline(always)]
    fn write_value<H: Hooks, S: Sink>(
        &self,
        operand: &'static Operand,
        value: u64,
        bits: &Bits,
        hooks: &mut H,
        out: &mut S,
    ) -> Checked {
        out.put(operand.kind.keyword);
        match operand.kind.shape {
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
            Shape::Number(number) => return write_number(operand, number, value, hooks, out),
            Shape::Names { numbers } => {
                if !self.write_name(operand.kind.table, value, out) {
                    if !numbers {
                        return Err("a field has a reserved value");
                    }
                    out.put_unsigned(value);
                }
                return self.check_registers(operand, value);
            }
            Shape::Range => return self.write_range(operand, value, out),
            Shape::Float(format) => float::write(*format, value, out),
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

    /// An operand that stands for several registers needs a name for each of them.
    #[inline]
    fn check_registers(&self, operand: &Operand, first: u64) -> Checked {
        let mut others = (1..u64::from(operand.notation.registers)).map(|step| first + step);
        if others.all(|value| self.entry_for(operand.kind.table, value).is_some()) {
            Ok(())
        } else {
            Err("the registers run past the last one")
        }
    }

    fn write_range<S: Sink>(&self, operand: &Operand, value: u64, out: &mut S) -> Checked {
        let last_value = value + u64::from(operand.notation.registers) - 1;
        let mut runs = self.entries(operand.kind.table).filter(|entry| entry.count != 0);
        let run = runs.find(|run| run.covers(value) && run.covers(last_value));
        let run = run.ok_or("the registers run past the last one")?;
        for part in operand.notation.range {
            match part {
                RangePart::Text(text) => out.put(text),
                RangePart::First => out.put_unsigned(run.number_of(value).unwrap_or_default()),
                RangePart::Last => out.put_unsigned(run.number_of(last_value).unwrap_or_default()),
            }
        }
        Ok(())
    }
}

#[inline]
pub(super) fn write_number<H: Hooks, S: Sink>(
    operand: &Operand,
    number: &Number,
    value: u64,
    hooks: &mut H,
    out: &mut S,
) -> Checked {
    if !number.allows(value) {
        return Err("a number is out of range");
    }
    let shown = number.decode(value);
    if number.relative && hooks.write_relative(operand, shown, out) {
        return Ok(());
    }
    let sign = operand.notation.sign;
    if shown < 0 {
        // A blank that follows `+` follows `-` too.
        out.put_byte(b'-');
        out.put(sign.get(1..).unwrap_or_default());
    } else {
        out.put(sign);
    }
    match shown.unsigned_abs() {
        large if large >= number.hex_from => out.put_hex(large, 0),
        small => out.put_unsigned(small),
    }
    Ok(())
}
