//! Inline constants and literals. What a number's bits are depends on the operand's type.

use half::{bf16, f16};
use isaforge_core::Span;
use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, SyntaxError};
use isaforge_core::bits::engine::Checked;
use isaforge_core::bits::v1::Kind;
use isaforge_core::number::scan_hex_float;
use isaforge_core::text::Sink;

use super::register::{ABS, NEG};
use super::{Evaluated, Fixup, Symbols, Syntax, tail};
use crate::tables::{generation, option, traits};

/// The operand codes that announce a literal of 32 and of 64 bits.
pub(super) const LITERAL: u64 = 255;
pub(super) const LITERAL64: u64 = 254;

const ZERO: u64 = 128;
const FIRST_FLOAT: u64 = 240;

/// The inline floats: their text, and their bits with 64 and 32 bits, as float16 and as bfloat16.
/// The last is 1/(2π), which came with gfx8.
const FLOATS: [(&str, [u64; 4]); 9] = [
    ("0.5", [0x3fe0 << 48, 0x3f00_0000, 0x3800, 0x3f00]),
    ("-0.5", [0xbfe0 << 48, 0xbf00_0000, 0xb800, 0xbf00]),
    ("1.0", [0x3ff0 << 48, 0x3f80_0000, 0x3c00, 0x3f80]),
    ("-1.0", [0xbff0 << 48, 0xbf80_0000, 0xbc00, 0xbf80]),
    ("2.0", [0x4000 << 48, 0x4000_0000, 0x4000, 0x4000]),
    ("-2.0", [0xc000 << 48, 0xc000_0000, 0xc000, 0xc000]),
    ("4.0", [0x4010 << 48, 0x4080_0000, 0x4400, 0x4080]),
    ("-4.0", [0xc010 << 48, 0xc080_0000, 0xc400, 0xc080]),
    ("0.15915494", [0x3fc4_5f30_6dc9_c882, 0x3e22_f983, 0x3118, 0x3e22]),
];

/// The value of a constant operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Constant {
    Integer(i64),
    Float(f64),
    /// The bits that follow the instruction, and their size in bytes.
    Literal(u64, u8),
}

/// What an operand code stands for, in an instruction whose form has `size` bytes.
#[inline]
pub(crate) fn decode_constant(code: u64, bits: &Bits, size: u8) -> Constant {
    match code {
        ZERO..=192 => Constant::Integer((code - ZERO) as i64),
        193..=208 => Constant::Integer(192 - code as i64),
        LITERAL64 => Constant::Literal(tail(bits, size), 8),
        FIRST_FLOAT..=248 => {
            Constant::Float(f64::from_bits(FLOATS[(code - FIRST_FLOAT) as usize].1[0]))
        }
        _ => Constant::Literal(tail(bits, size) & u64::from(u32::MAX), 4),
    }
}

/// How a number is put into an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Inline(u64),
    Literal(u64, u8),
}

/// The type of an operand, on one target.
#[derive(Clone, Copy)]
struct Type {
    traits: u64,
    generation: u8,
    /// Whether the instruction is followed by a constant that has no field.
    has_fixed: bool,
}

impl Type {
    fn is(self, wanted: u64) -> bool {
        self.traits & wanted != 0
    }

    fn has_long_literals(self) -> bool {
        self.is(traits::WIDE) && self.generation >= generation::GFX125
    }

    /// Whether a number that needs it becomes a 64-bit literal with no `lit64`.
    fn picks_long_literals(self) -> bool {
        self.has_long_literals() && !self.is(traits::SHORT_LITERAL)
    }

    /// The column of `FLOATS`.
    fn column(self) -> usize {
        match () {
            () if self.is(traits::WIDE) => 0,
            () if self.is(traits::BRAIN) => 3,
            () => 1 + usize::from(self.is(traits::FLOAT)),
        }
    }

    fn floats(self) -> &'static [(&'static str, [u64; 4])] {
        &FLOATS[..FLOATS.len() - usize::from(self.generation < generation::GFX8)]
    }

    /// The inline constant that is this integer, or the float with these bits.
    #[inline]
    fn inline(self, integer: i64, bits: u64) -> Option<Encoding> {
        let code = match integer {
            _ if self.is(traits::NO_INLINE) => return None,
            0..=64 => ZERO + integer as u64,
            -16..=-1 => 192 + integer.unsigned_abs(),
            _ => {
                FIRST_FLOAT
                    + self
                        .floats()
                        .iter()
                        .position(|(_, patterns)| patterns[self.column()] == bits)?
                        as u64
            }
        };
        Some(Encoding::Inline(code))
    }

    /// The literal for a number that the text gives as an integer, if there can be one.
    #[inline]
    fn literal(self, value: i64) -> Option<Encoding> {
        let bits = if self.is(traits::NARROW) { 16 } else { 32 };
        let fits = (-1 << (bits - 1)..1 << bits).contains(&value);
        let long = self.picks_long_literals().then_some(Encoding::Literal(value as u64, 8));
        match () {
            () if self.has_fixed && long.is_some() && fits => {
                Some(Encoding::Literal((value as u64) << 32, 8))
            }
            () if self.has_fixed && long.is_some() => long,
            () if long.is_some()
                && !self.is(traits::FLOAT)
                && !(0..=i32::MAX.into()).contains(&value) =>
            {
                long
            }
            () if fits && bits == 16 && self.is(traits::FLOAT) => {
                Some(Encoding::Literal(value as u16 as u64, 4))
            }
            () if fits => Some(Encoding::Literal(value as u32 as u64, 4)),
            // A 32-bit literal is the upper half of a 64-bit float.
            () if value as u32 == 0 && self.is(traits::FLOAT) => {
                self.has_long_literals().then_some(Encoding::Literal(value as u64 >> 32, 4))
            }
            () => long,
        }
    }

    #[inline]
    fn integer(self, value: i64) -> Option<Encoding> {
        let literal = self.literal(value);
        let inline = match literal {
            _ if self.is(traits::WIDE) => {
                self.inline(value, value as u64).or_else(|| match literal {
                    Some(Encoding::Literal(upper, 4)) if self.is(traits::FLOAT) => {
                        self.inline(i64::MAX, upper << 32)
                    }
                    Some(Encoding::Literal(all, _)) if self.has_fixed => self.inline(i64::MAX, all),
                    _ => None,
                })
            }
            None => None,
            _ if self.is(traits::NARROW) && self.is(traits::FLOAT) => {
                self.inline((value as i16).into(), value as u16 as u64)
            }
            _ if self.is(traits::NARROW) => self.inline(value, 0),
            _ => self.inline((value as i32).into(), value as u32 as u64),
        };
        inline.or(literal)
    }

    /// The inline constant for a float if there is one, and its literal if there can be one.
    fn float(self, value: f64) -> (Option<Encoding>, Option<Encoding>) {
        let single = value as f32;
        let (bits, rounded) = match self.column() {
            0 => (value.to_bits(), value),
            1 => (single.to_bits().into(), single.into()),
            2 => (f16::from_f64(value).to_bits().into(), f16::from_f64(value).to_f64()),
            // LLVM cuts 1/(2π) short instead of rounding it.
            _ if u64::from(single.to_bits()) == FLOATS[8].1[1] => (FLOATS[8].1[3], value),
            _ => (bf16::from_f64(value).to_bits().into(), bf16::from_f64(value).to_f64()),
        };
        if rounded.is_infinite() || (rounded == 0.0) != (value == 0.0) {
            return (None, None);
        }
        let literal = match () {
            () if !self.is(traits::WIDE) => Some(Encoding::Literal(bits, 4)),
            () if !self.is(traits::FLOAT) => None,
            () if (bits as u32 != 0 || self.has_fixed) && self.picks_long_literals() => {
                Some(Encoding::Literal(bits, 8))
            }
            () => Some(Encoding::Literal(bits >> 32, 4)),
        };
        (self.inline(if bits == 0 { 0 } else { i64::MAX }, bits), literal)
    }

    /// The number that stands for a literal: a 64-bit constant with no field goes by its upper half.
    #[inline]
    fn shown(self, literal: u64) -> u64 {
        let is_short = self.has_fixed && self.has_long_literals() && literal as u32 == 0;
        if is_short { literal >> 32 } else { literal }
    }

    /// An integer with `-` or `| |` applied to the float that it is the bits of.
    fn fold(self, value: i64, signs: u64) -> i64 {
        let bits = if self.is(traits::NARROW) { 16 } else { 32 };
        if signs == 0 || !(-1 << (bits - 1)..1 << bits).contains(&value) {
            return value;
        }
        let (sign, value) = (1_u64 << (bits - 1), value as u64 & u64::MAX >> (64 - bits));
        let magnitude = if signs & ABS == 0 { value } else { value & !sign };
        (if signs & NEG == 0 { magnitude } else { magnitude ^ sign }) as i64
    }
}

/// Reads a float such as `1.5`, `-.5`, `1e-3` or `0x1.8p1`, if one stands here.
fn parse_float(cursor: &mut Cursor<'_>) -> Option<f64> {
    let mut ahead = *cursor;
    let sign = if ahead.eat(b'-') { -1.0 } else { 1.0 };
    let rest = ahead.rest();
    if let [b'0', b'x' | b'X', ..] = rest {
        let (mantissa, exponent, length) = scan_hex_float(rest)?;
        cursor.advance(ahead.position() - cursor.position() + length);
        // In two steps, so that a subnormal result does not pass through zero.
        let scale = exponent.clamp(-2046, 2046) as i32;
        return Some(
            sign * mantissa as f64 * 2_f64.powi(scale / 2) * 2_f64.powi(scale - scale / 2),
        );
    }
    let digits =
        |from: usize| from + rest[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let whole = digits(0);
    let mut end = if rest.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
    if let Some(b'e' | b'E') = rest.get(end) {
        end = digits(end + 1 + usize::from(matches!(rest.get(end + 1), Some(b'+' | b'-'))));
    }
    let value: f64 =
        std::str::from_utf8(&rest[..end]).ok().filter(|_| end > whole)?.parse().ok()?;
    ahead.advance(end);
    *cursor = ahead;
    Some(sign * value)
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
                out.put(of.floats().get(index).ok_or("the target has no such inline constant")?.0);
                out.put(if index == 8 && of.is(traits::WIDE) { "309189532" } else { "" });
            }
            Constant::Literal(_, 8) if !of.is(traits::WIDE) => {
                return Err("only a 64-bit operand takes a 64-bit literal");
            }
            Constant::Literal(value, size) => {
                let shown = of.shown(value);
                let is_plain = of.integer(shown as i64) == Some(Encoding::Literal(value, size));
                self.write_literal(value, size, is_plain.then_some(shown), out)?;
            }
        }
        Ok(())
    }

    /// `plain` is the bare number that is encoded as this literal, if there is one.
    fn write_literal<S: Sink>(
        &mut self,
        value: u64,
        size: u8,
        plain: Option<u64>,
        out: &mut S,
    ) -> Checked {
        if self.written.has_literal && self.written.tail != size {
            return Err("an instruction has only one literal");
        }
        (self.written.has_literal, self.written.tail) = (true, size);
        if !self.symbols.write_literal(out) {
            match plain.filter(|_| size == 4 || value >> 32 != 0) {
                Some(shown) => out.put_hex(shown, 0),
                None => {
                    out.put(if size == 8 { "lit64(" } else { "lit(" });
                    out.put_hex(value, 0);
                    out.put_byte(b')');
                }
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
        let of = self.type_of(kind);
        let size = if of.has_long_literals() { 8 } else { 4 };
        let value = tail(bits, self.size) & u64::MAX >> (64 - 8 * size);
        if let (Some(Encoding::Inline(code)), false) =
            (of.integer(value as i64), of.is(traits::PLAIN_HEX))
        {
            (self.written.has_literal, self.written.tail) = (true, size);
            return match self.symbols.write_literal(out) {
                true => Ok(()),
                false => self.write_constant(kind, code, bits, out),
            };
        }
        let shown = of.shown(value);
        let is_plain = of.literal(shown as i64) == Some(Encoding::Literal(value, size));
        self.write_literal(value, size, is_plain.then_some(shown), out)
    }

    pub(super) fn parse_fixed_literal(
        &mut self,
        kind: &Kind,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<()> {
        self.parse_number(self.type_of(kind), true, 0, false, cursor).map(drop)
    }

    /// Reads a constant with `signs` folded into it, and gives its operand code.
    #[inline]
    pub(super) fn parse_constant(
        &mut self,
        kind: &Kind,
        signs: u64,
        in_bars: bool,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        self.parse_number(self.type_of(kind), false, signs, in_bars, cursor)
    }

    fn parse_number(
        &mut self,
        of: Type,
        is_fixed: bool,
        signs: u64,
        in_bars: bool,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let start = cursor.position();
        let mut wrappers = [("lit(", 4), ("lit64(", 8)].into_iter();
        let forced = wrappers
            .find(|(opener, _)| cursor.peek() == b'l' && cursor.eat_text(opener))
            .map(|(_, size)| size);
        let size = forced.or((is_fixed && of.has_long_literals()).then_some(8));
        let takes_inline = forced.is_none() && !is_fixed;
        let mut unresolved = None;
        let encoding = if let Some(value) = parse_float(cursor) {
            let value = if signs & ABS == 0 { value } else { value.abs() };
            let value = if signs & NEG == 0 { value } else { -value };
            let (inline, literal) = of.float(value);
            match size {
                Some(8) => Some(Encoding::Literal(value.to_bits(), 8)),
                _ => inline.filter(|_| takes_inline).or(literal),
            }
        } else {
            match self.evaluate(cursor, in_bars && forced.is_none())? {
                // The bits of a 64-bit float have no one place for a sign.
                Evaluated::Known(_) if signs != 0 && of.is(traits::WIDE) => None,
                Evaluated::Known(value) => {
                    let value = of.fold(value, signs);
                    let fits = (i32::MIN.into()..=u32::MAX.into()).contains(&value);
                    match (forced, size) {
                        (Some(4), _) => fits.then_some(Encoding::Literal(value as u32 as u64, 4)),
                        (None, Some(_)) if fits && of.is(traits::FLOAT) => {
                            Some(Encoding::Literal((value as u64) << 32, 8))
                        }
                        (_, Some(_)) => Some(Encoding::Literal(value as u64, 8)),
                        _ if is_fixed => of.literal(value),
                        _ => of.integer(value),
                    }
                }
                Evaluated::Unresolved { token } => {
                    unresolved = Some(token);
                    let size = size.unwrap_or(if of.picks_long_literals() { 8 } else { 4 });
                    (signs == 0).then_some(Encoding::Literal(0, size))
                }
            }
        };
        if forced.is_some() {
            cursor.expect(")")?;
        }
        let span = Span::new(start, cursor.position());
        let refuse = |reason| Err(SyntaxError { span, reason: Reason::Plain(reason) });
        match encoding {
            None => refuse("the constant does not fit in the operand"),
            Some(Encoding::Inline(code)) => Ok(code),
            Some(Encoding::Literal(_, 8)) if !of.has_long_literals() => {
                refuse("the operand takes no 64-bit literal")
            }
            Some(Encoding::Literal(..)) if !of.is(traits::LITERAL) && !is_fixed => {
                refuse("the operand cannot be a literal here, and this is no inline constant")
            }
            Some(Encoding::Literal(value, size)) => {
                let earlier = self.typed.literal.replace((value, size));
                let is_unknown = unresolved.is_some() || self.typed.fixup.is_some();
                if earlier.is_some_and(|earlier| earlier != (value, size) || is_unknown) {
                    return refuse("an instruction has only one literal");
                }
                if let Some(token) = unresolved {
                    let is_16_bit = of.is(traits::NARROW);
                    self.add_fixup(Fixup { token, offset: self.size, size, is_16_bit, span })?;
                }
                Ok(if size == 8 { LITERAL64 } else { LITERAL })
            }
        }
    }
}
