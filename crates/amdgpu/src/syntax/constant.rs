//! The text of inline constants and literals. `number` knows their bits.
//!
//! A literal prints as a bare number only if that number would be encoded as the same literal.
//! Otherwise `lit(...)` or `lit64(...)` stands around it.

use isaforge_core::Span;
use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, SyntaxError};
use isaforge_core::bits::engine::Checked;
use isaforge_core::bits::v1::Kind;
use isaforge_core::number::{BinaryFraction, Scanned, scan_hex_float};
use isaforge_core::text::Sink;

use super::number::{
    Encoding, FIRST_FLOAT, FLOATS, INVERSE_TAU, Literal, MINUS_ONE, Type, ZERO, fits,
};
use super::register::{ABS, NEG};
use super::{Evaluated, Fixup, Symbols, Syntax, tail};
use crate::tables::{option, traits};

/// The operand codes that announce a literal of 32 and of 64 bits.
pub(super) const LITERAL: u64 = 255;
pub(super) const LITERAL64: u64 = 254;

/// The value of a constant operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Constant {
    Integer(i64),
    Float(f64),
    /// The bits that follow the instruction, and their size in bytes.
    Literal(u64, u8),
}

/// A constant as it is written, before the operand's type has a say.
#[derive(Clone, Copy)]
pub(super) struct Spelled {
    pub(super) number: Number,
    /// The size in bytes that `lit(...)` or `lit64(...)` asks for.
    pub(super) literal_size: Option<u8>,
}

#[derive(Clone, Copy)]
pub(super) enum Number {
    Integer(i64),
    Float(f64),
    Unresolved { token: u32 },
}

/// Whether an operand code is that of an inline constant.
#[inline]
pub(super) fn is_inline(code: u64) -> bool {
    matches!(code, ZERO..=208 | FIRST_FLOAT..=248)
}

/// What an operand code stands for, in an instruction whose form has `size` bytes.
#[inline]
pub(crate) fn decode_constant(code: u64, bits: &Bits, size: u8) -> Constant {
    match code {
        LITERAL64 => Constant::Literal(tail(bits, size), 8),
        _ if !is_inline(code) => Constant::Literal(tail(bits, size) & u64::from(u32::MAX), 4),
        FIRST_FLOAT.. => {
            Constant::Float(f64::from_bits(FLOATS[(code - FIRST_FLOAT) as usize].double))
        }
        MINUS_ONE.. => Constant::Integer(-1 - (code - MINUS_ONE) as i64),
        _ => Constant::Integer((code - ZERO) as i64),
    }
}

impl Spelled {
    /// How it is encoded with `signs` folded into it, if it can be. A constant that `is_fixed` always
    /// follows its instruction, and is never inline.
    fn encode(self, of: Type, is_fixed: bool, signs: u64) -> Option<Encoding> {
        let size = self.literal_size.or((is_fixed && of.has_long_literals()).then_some(8));
        let may_be_inline = self.literal_size.is_none() && !is_fixed;
        let literal = match self.number {
            Number::Float(value) => {
                let value = if signs & ABS == 0 { value } else { value.abs() };
                let value = if signs & NEG == 0 { value } else { -value };
                match size {
                    _ if may_be_inline => return of.float(value),
                    Some(8) => Literal::long(value.to_bits()),
                    _ => of.float_literal(value)?,
                }
            }
            // The bits of a 64-bit float have no one place for a sign.
            Number::Integer(_) if signs != 0 && of.is(traits::WIDE) => return None,
            Number::Integer(value) => {
                let value = of.fold(value, signs);
                let is_upper_half =
                    self.literal_size.is_none() && fits(value, 32) && of.is(traits::FLOAT);
                match size {
                    _ if may_be_inline => return of.integer(value),
                    None => of.integer_literal(value)?,
                    Some(4) if fits(value, 32) => Literal::short(value as u32),
                    Some(4) => return None,
                    Some(_) if is_upper_half => Literal::long((value as u64) << 32),
                    Some(_) => Literal::long(value as u64),
                }
            }
            Number::Unresolved { .. } if signs != 0 => return None,
            Number::Unresolved { .. } => Literal {
                bits: 0,
                size: size.unwrap_or(if of.picks_long_literals() { 8 } else { 4 }),
            },
        };
        Some(Encoding::Literal(literal))
    }
}

/// Reads a float such as `1.5`, `-.5`, `1e-3` or `0x1.8p1`, if one stands here.
fn parse_float(cursor: &mut Cursor<'_>) -> Option<f64> {
    let mut ahead = *cursor;
    let sign = if ahead.eat(b'-') { -1.0 } else { 1.0 };
    let Scanned { value: magnitude, length } = match ahead.rest() {
        text @ [b'0', b'x' | b'X', ..] => hexadecimal_float(text)?,
        text => decimal_float(text)?,
    };
    ahead.advance(length);
    *cursor = ahead;
    Some(sign * magnitude)
}

/// The hexadecimal float that `text` starts with.
fn hexadecimal_float(text: &[u8]) -> Option<Scanned<f64>> {
    let Scanned { value: BinaryFraction { mantissa, exponent }, length } = scan_hex_float(text)?;
    // In two steps, so that a subnormal result does not pass through zero.
    let scale = exponent.clamp(-2046, 2046) as i32;
    let value = mantissa as f64 * 2_f64.powi(scale / 2) * 2_f64.powi(scale - scale / 2);
    Some(Scanned { value, length })
}

/// The same for a decimal float. Digits alone are an integer.
fn decimal_float(text: &[u8]) -> Option<Scanned<f64>> {
    let end_of_digits =
        |from: usize| from + text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let whole = end_of_digits(0);
    let mut end = if text.get(whole) == Some(&b'.') { end_of_digits(whole + 1) } else { whole };
    if let Some(b'e' | b'E') = text.get(end) {
        let has_sign = matches!(text.get(end + 1), Some(b'+' | b'-'));
        end = end_of_digits(end + 1 + usize::from(has_sign));
    }
    if end == whole {
        return None;
    }
    Some(Scanned { value: str::from_utf8(&text[..end]).ok()?.parse().ok()?, length: end })
}

impl<Y: Symbols> Syntax<Y> {
    #[inline]
    fn type_of(&self, kind: &Kind) -> Type {
        let has_fixed = self.has(option::K_MIDDLE | option::K_LAST);
        Type { traits: kind.traits, generation: self.engine.variant.generation, has_fixed }
    }

    #[inline]
    pub(super) fn write_constant<S: Sink>(
        &mut self,
        kind: &Kind,
        code: u64,
        bits: &Bits,
        out: &mut S,
    ) -> Checked {
        let of = self.type_of(kind);
        match decode_constant(code, bits, self.size) {
            Constant::Integer(value) => out.put_decimal(value),
            Constant::Float(_) => {
                let index = (code - FIRST_FLOAT) as usize;
                out.put(
                    of.floats().get(index).ok_or("the target has no such inline constant")?.text,
                );
                // A double has more digits.
                out.put(if index == INVERSE_TAU && of.is(traits::WIDE) { "309189532" } else { "" });
            }
            Constant::Literal(_, 8) if !of.is(traits::WIDE) => {
                return Err("only a 64-bit operand takes a 64-bit literal");
            }
            Constant::Literal(bits, size) => {
                let literal = Literal { bits, size };
                let shown = of.shown(literal);
                let is_plain = of.integer(shown as i64) == Some(Encoding::Literal(literal));
                self.write_literal(literal, is_plain.then_some(shown), out)?;
            }
        }
        Ok(())
    }

    /// `plain` is the bare number that is encoded as this literal, if there is one.
    fn write_literal<S: Sink>(
        &mut self,
        literal: Literal,
        plain: Option<u64>,
        out: &mut S,
    ) -> Checked {
        let Literal { bits, size } = literal;
        if self.written.has_literal && self.written.tail != size {
            return Err("an instruction has only one literal");
        }
        (self.written.has_literal, self.written.tail) = (true, size);
        if self.symbols.write_literal(out) {
            return Ok(());
        }
        match plain {
            Some(shown) if size == 4 || bits >> 32 != 0 => out.put_hex(shown, 0),
            _ => {
                out.put(if size == 8 { "lit64(" } else { "lit(" });
                out.put_hex(bits, 0);
                out.put_byte(b')');
            }
        }
        Ok(())
    }

    /// Prints a constant that has no field, because it always follows the instruction.
    pub(super) fn write_fixed_literal<S: Sink>(
        &mut self,
        kind: &Kind,
        bits: &Bits,
        out: &mut S,
    ) -> Checked {
        let (of, following) = (self.type_of(kind), tail(bits, self.size));
        let literal = if of.has_long_literals() {
            Literal::long(following)
        } else {
            Literal::short(following as u32)
        };
        // LLVM prints it as the inline constant of the same value, if there is one.
        if !of.is(traits::PLAIN_HEX)
            && let Some(Encoding::Inline { code }) = of.integer(literal.bits as i64)
        {
            (self.written.has_literal, self.written.tail) = (true, literal.size);
            if self.symbols.write_literal(out) {
                return Ok(());
            }
            return self.write_constant(kind, code, bits, out);
        }
        let shown = of.shown(literal);
        let is_plain = of.integer_literal(shown as i64) == Some(literal);
        self.write_literal(literal, is_plain.then_some(shown), out)
    }

    /// Reads a constant. If it stands `in_bars`, a `|` ends it.
    #[inline]
    pub(super) fn parse_constant(
        &mut self,
        in_bars: bool,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<Spelled> {
        let literal_size = match cursor.peek() {
            b'l' if cursor.eat_text("lit(") => Some(4),
            b'l' if cursor.eat_text("lit64(") => Some(8),
            _ => None,
        };
        let number = match parse_float(cursor) {
            Some(value) => Number::Float(value),
            None => match self.evaluate(cursor, in_bars && literal_size.is_none())? {
                Evaluated::Known(value) => Number::Integer(value),
                Evaluated::Unresolved { token } => Number::Unresolved { token },
            },
        };
        if literal_size.is_some() {
            cursor.expect(")")?;
        }
        Ok(Spelled { number, literal_size })
    }

    pub(super) fn parse_fixed_literal(
        &mut self,
        kind: &Kind,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let start = cursor.position();
        let constant = self.parse_constant(false, cursor)?;
        self.fixed_literal_value(kind, constant, Span::new(start, cursor.position()))
    }

    /// Keeps a constant that has no field, whose operand therefore has the value zero.
    pub(super) fn fixed_literal_value(
        &mut self,
        kind: &Kind,
        constant: Spelled,
        span: Span,
    ) -> Parsed<u64> {
        self.place_constant(self.type_of(kind), constant, true, 0, span)?;
        Ok(0)
    }

    /// The operand code for a constant with `signs` folded into it.
    pub(super) fn constant_code(
        &mut self,
        kind: &Kind,
        constant: Spelled,
        signs: u64,
        span: Span,
    ) -> Parsed<u64> {
        self.place_constant(self.type_of(kind), constant, false, signs, span)
    }

    /// Gives the constant's operand code, and keeps its literal for the end of the instruction.
    fn place_constant(
        &mut self,
        of: Type,
        constant: Spelled,
        is_fixed: bool,
        signs: u64,
        span: Span,
    ) -> Parsed<u64> {
        let refuse = |reason| Err(SyntaxError { span, reason: Reason::Plain(reason) });
        let literal = match constant.encode(of, is_fixed, signs) {
            None => return refuse("the constant does not fit in the operand"),
            Some(Encoding::Inline { code }) => return Ok(code),
            Some(Encoding::Literal(literal)) => literal,
        };
        if literal.size == 8 && !of.has_long_literals() {
            return refuse("the operand takes no 64-bit literal");
        }
        if !of.is(traits::LITERAL) && !is_fixed {
            return refuse("the operand cannot be a literal here, and this is no inline constant");
        }
        // Two operands may share a literal, if it is known that they want the same.
        let is_known =
            !matches!(constant.number, Number::Unresolved { .. }) && self.typed.fixup.is_none();
        if self
            .typed
            .literal
            .replace(literal)
            .is_some_and(|earlier| earlier != literal || !is_known)
        {
            return refuse("an instruction has only one literal");
        }
        if let Number::Unresolved { token } = constant.number {
            let (size, is_16_bit) = (literal.size, of.is(traits::NARROW));
            self.add_fixup(Fixup { token, offset: self.size, size, is_16_bit, span })?;
        }
        Ok(if literal.size == 8 { LITERAL64 } else { LITERAL })
    }
}
