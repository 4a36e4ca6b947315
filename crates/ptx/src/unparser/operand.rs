//! Prints instructions and their operands.
//!
//! A form hands its words and operands to [`InstructionPrinter`], which takes the punctuation between
//! them from the form's descriptor. A literal prints in the radix in which it was read.

use std::fmt::Write;

use isaforge_core::text::{CHUNK, Sink as _};

use super::Printer;
use crate::form::{Fields, Link, Sink};
use crate::{
    Address, Descriptor, Expression, Float, FloatForm, Guarded, Integer, Modifier, Operand,
    OperandRef, Radix,
};

/// Above that of every binary operator.
pub(super) const UNARY_PRECEDENCE: u8 = u8::MAX;

struct InstructionPrinter<'p, 'w> {
    printer: &'p mut Printer<'w>,
    idle_modifiers: &'p str,
}

impl<'a> Sink<'a> for InstructionPrinter<'_, '_> {
    fn instruction(
        &mut self,
        form: &'static Descriptor,
        words: &[&'static str],
        operands: &[Option<OperandRef<'a>>],
    ) {
        let printer = &mut *self.printer;
        printer.push(words[0]);
        for word in words[1..].iter().filter(|word| !word.is_empty()) {
            printer.text.push('.');
            printer.push(word);
        }
        if !self.idle_modifiers.is_empty() {
            printer.push(self.idle_modifiers);
        }
        let mut before: Option<Link> = None;
        let in_group = |link| matches!(link, Some(Link::Open | Link::Inner));
        for (spec, operand) in form.operands.iter().zip(operands) {
            let Some(operand) = operand else { continue };
            if in_group(before) && spec.link != Link::Inner {
                printer.text.push(']');
            }
            match (before, spec.link) {
                (None, _) => printer.text.push(' '),
                (_, Link::Pipe) => printer.text.push('|'),
                _ => printer.push(", "),
            }
            if spec.link == Link::Open {
                printer.text.push('[');
            }
            match operand {
                OperandRef::Value(value) => printer.operand(value),
                OperandRef::Address(address) => printer.address(address),
                OperandRef::List(list) => printer.enclosed('(', list, ')'),
            }
            before = Some(spec.link);
        }
        if in_group(before) {
            printer.text.push(']');
        }
        printer.text.push(';');
    }
}

impl Printer<'_> {
    #[inline]
    pub(super) fn guarded(&mut self, guarded: &Guarded) {
        if let Some(guard) = &guarded.guard {
            self.push(if guard.negated { "@!" } else { "@" });
            self.push(&guard.predicate);
            self.text.push(' ');
        }
        let idle_modifiers = guarded.idle_modifiers.as_deref().map_or("", |idle| idle);
        self.instruction(guarded.instruction.fields(), idle_modifiers);
    }

    #[inline]
    pub(super) fn instruction(&mut self, fields: &dyn Fields, idle_modifiers: &str) {
        fields.unparse_to(&mut InstructionPrinter { printer: self, idle_modifiers });
    }

    pub(super) fn address(&mut self, address: &Address) {
        let base = address.base.as_deref().unwrap_or_default();
        if address.indexed {
            self.push(base);
            self.text.push('[');
        } else {
            self.text.push('[');
            self.push(base);
        }
        if let Some(offset) = &address.offset {
            if !address.indexed && !base.is_empty() {
                self.text.push('+');
            }
            self.operand(offset);
        }
        self.text.push(']');
        if address.unified {
            self.push(".unified");
        }
    }

    #[inline]
    pub(super) fn operand(&mut self, operand: &Operand) {
        match operand {
            Operand::Name(name) => self.push(name),
            Operand::Integer(integer) => self.integer(*integer),
            Operand::Float(float) => self.float(*float),
            Operand::Sink => self.text.push('_'),
            Operand::Vector(elements) => self.enclosed('{', elements, '}'),
            Operand::Expression(expression) => self.expression(expression),
        }
    }

    fn enclosed(&mut self, open: char, items: &[Operand], close: char) {
        self.text.push(open);
        self.separated(items, |printer, item| {
            printer.operand(item);
            printer.flush_from(CHUNK);
        });
        self.text.push(close);
    }

    fn integer(&mut self, integer: Integer) {
        let Integer { magnitude, negative, unsigned, radix } = integer;
        if negative {
            self.text.push('-');
        }
        // Writing to a string cannot fail.
        let _ = match radix {
            Radix::Decimal => {
                self.text.put_unsigned(magnitude);
                Ok(())
            }
            Radix::Hexadecimal => write!(self.text, "0x{magnitude:X}"),
            Radix::Octal => write!(self.text, "0{magnitude:o}"),
            Radix::Binary => write!(self.text, "0b{magnitude:b}"),
        };
        if unsigned {
            self.text.push('U');
        }
    }

    fn float(&mut self, float: Float) {
        let (prefix, digits) = match float.form {
            FloatForm::Single => ("0f", 8),
            FloatForm::Double => ("0d", 16),
            // The shortest text that reads back as the same bits, always with `.` or `e`.
            FloatForm::Decimal => return self.push(&format!("{:?}", float.value())),
        };
        self.push(prefix);
        let start = self.text.len();
        self.text.put_hex_digits(float.bits, digits);
        self.text[start..].make_ascii_uppercase();
    }

    fn expression(&mut self, expression: &Expression) {
        match expression {
            Expression::Unary(operator, inner) => {
                self.text.push(operator.mark().into());
                self.bound(inner, UNARY_PRECEDENCE);
            }
            Expression::Binary(left, operator, right) => {
                self.bound(left, operator.precedence());
                self.text.extend([" ", operator.text(), " "]);
                self.bound(right, operator.precedence() + 1);
            }
            Expression::Conditional(condition, then, otherwise) => {
                self.bound(condition, 1);
                self.push(" ? ");
                self.operand(then);
                self.push(" : ");
                self.operand(otherwise);
            }
            Expression::Cast(ty, inner) => {
                self.text.extend(["(.", ty.as_str(), ")"]);
                self.bound(inner, UNARY_PRECEDENCE);
            }
            Expression::Parenthesized(inner) => self.parenthesized(inner),
            Expression::Offset(base, offset) => {
                self.operand(base);
                self.text.push('+');
                self.operand(offset);
            }
            Expression::Element(array, index) => {
                self.push(array);
                self.enclosed('[', std::slice::from_ref(index), ']');
            }
            Expression::Generic(name) => self.text.extend(["generic(", name, ")"]),
            Expression::Mask(mask, inner) => {
                self.integer(*mask);
                self.parenthesized(inner);
            }
            Expression::Member(name, value) => {
                self.text.extend([name, " = "]);
                self.operand(value);
            }
        }
    }

    fn parenthesized(&mut self, inner: &Operand) {
        self.enclosed('(', std::slice::from_ref(inner), ')');
    }

    /// Adds the parentheses that a built tree needs in order to bind at least as tightly as `least`.
    fn bound(&mut self, operand: &Operand, least: u8) {
        if precedence(operand) < least {
            self.parenthesized(operand)
        } else {
            self.operand(operand)
        }
    }
}

/// How tightly `operand` binds.
pub(super) fn precedence(operand: &Operand) -> u8 {
    match operand.as_expression() {
        Some(Expression::Binary(_, operator, _)) => operator.precedence(),
        Some(Expression::Conditional(..)) => 0,
        _ => UNARY_PRECEDENCE,
    }
}
