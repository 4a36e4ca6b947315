//! Parsing an operand that is a register or a constant, with its signs.
//!
//! Reading the text and finding the operand's value are separate steps, so that `build` can take
//! the second alone.

use isaforge_core::Span;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, SyntaxError, is_word_byte};
use isaforge_core::bits::v1::Operand;
use isaforge_core::number::parse_digits;

use super::claims::Claimed;
use super::constant::Spelled;
use super::register::{ABS, ACC, CODE, HIGH, NAMED, NEG, ON, SCALAR, SEXT, SHORT_HIGH, VGPR};
use super::{Symbols, Syntax};
use crate::tables::{generation, table, traits};

pub(super) const NO_SUCH_REGISTER: Reason = Reason::Plain("the target has no such register");

/// The most registers of one operand.
const LONGEST_TUPLE: u64 = 32;

/// A register as it is written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Register {
    pub(super) code: u64,
    /// Zero for a name that fits operands of several sizes.
    pub(super) count: u64,
    pub(super) accumulates: bool,
    /// Whether it is the upper half, if it is a half.
    pub(super) half: Option<bool>,
}

impl Register {
    pub(super) fn has_count(self, count: u64) -> bool {
        self.count == 0 || self.count == count
    }
}

/// Registers that have numbers.
#[derive(Clone, Copy)]
pub(super) struct File {
    first_code: u64,
    size: u64,
    accumulates: bool,
}

impl File {
    /// `count` registers from `first` on, if one operand can be those. Where they end is checked
    /// when they are written.
    pub(super) fn registers(self, first: u64, count: u64) -> Option<Register> {
        if first >= self.size || !(1..=LONGEST_TUPLE).contains(&count) {
            return None;
        }
        Some(Register {
            code: self.first_code + first,
            count,
            accumulates: self.accumulates,
            half: None,
        })
    }
}

/// The signs that open an operand, and what it takes to close them.
#[derive(Clone, Copy, Default)]
struct Opening {
    signs: u64,
    parentheses: u8,
    has_bar: bool,
}

impl Opening {
    fn close(self, cursor: &mut Cursor<'_>) -> Parsed<()> {
        if self.has_bar {
            cursor.expect("|")?;
        }
        (0..self.parentheses).try_for_each(|_| cursor.expect(")"))
    }
}

/// From what was read to the operand's value.
impl<Y: Symbols> Syntax<Y> {
    pub(super) fn off(&mut self, operand: &'static Operand, span: Span) -> Parsed<u64> {
        if operand.kind.traits & traits::OFF != 0 {
            return Ok(operand.kind.default);
        }
        if operand.room & ON == 0 {
            if operand.kind.size != 0 {
                return Err(SyntaxError { span, reason: Reason::Expected(describe(operand)) });
            }
            self.claim(operand, span, Claimed::Off);
        }
        Ok(operand.base)
    }

    #[inline]
    pub(super) fn register_value(
        &mut self,
        operand: &'static Operand,
        register: Register,
        span: Span,
    ) -> Parsed<u64> {
        let (kind, Register { mut code, count, accumulates, half }) = (operand.kind, register);
        let has = |wanted: u64| kind.traits & wanted != 0;
        let refuse = |reason| Err(SyntaxError { span, reason });
        let needed = match code {
            VGPR.. if accumulates => traits::AGPR,
            VGPR.. => traits::VGPR,
            _ => traits::SGPR | traits::LDS_DIRECT,
        };
        if !has(needed) {
            return refuse(Reason::Expected(describe(operand)));
        }
        if half.is_some() && !has(traits::HALF) {
            return refuse(Reason::Plain("the operand is not half of a register"));
        }
        let watches_others = operand.pieces.len() > operand.owned.into();
        if has(traits::LOOSE) {
            self.typed.loose_count = count as u8;
        } else if watches_others {
            self.claim(operand, span, Claimed::Register(register));
        } else if !register.has_count(kind.size.into()) {
            return refuse(Reason::Count(kind.size.into(), "register"));
        }
        if code < VGPR {
            return Ok(scalar_value(operand, code));
        }
        let is_upper = half == Some(true);
        if has(traits::HALF) && has(traits::SHORT) {
            if code & SHORT_HIGH != 0 {
                return refuse(Reason::Plain(
                    "a 32-bit encoding reaches the halves of v0 to v127 only",
                ));
            }
            code |= if is_upper { SHORT_HIGH } else { 0 };
        }
        if self.is_half_of_dual() {
            code =
                self.dual_result(operand, code).map_err(|reason| SyntaxError { span, reason })?;
        }
        let parts = ON | if is_upper { HIGH } else { 0 } | if accumulates { ACC } else { 0 };
        Ok(code | operand.room & parts)
    }

    /// Those of `signs` that a constant takes in, because the operand has no bits for them.
    fn folded_signs(&self, operand: &Operand, signs: u64) -> u64 {
        let folds = operand.room & NEG == 0
            && operand.kind.traits & traits::SIGNED != 0
            // There the long encoding of a dual instruction has the bits.
            && !(self.since(generation::GFX125) && self.is_half_of_dual());
        if folds { signs & (NEG | ABS) } else { 0 }
    }

    pub(super) fn constant_value(
        &mut self,
        operand: &Operand,
        constant: Spelled,
        signs: u64,
        span: Span,
    ) -> Parsed<u64> {
        let folded = self.folded_signs(operand, signs);
        let code = self.constant_code(operand.kind, constant, folded, span)?;
        Self::with_signs(operand, scalar_value(operand, code), signs & !folded, span)
    }

    pub(super) fn with_signs(operand: &Operand, value: u64, signs: u64, span: Span) -> Parsed<u64> {
        if signs & !operand.room != 0 {
            let reason = Reason::Plain("the operand takes no such sign or modifier");
            return Err(SyntaxError { span, reason });
        }
        Ok(value | signs)
    }

    /// The file whose registers are written with `prefix` and a number.
    pub(super) fn register_file(&self, prefix: &[u8]) -> Option<File> {
        if let b"v" | b"a" | b"acc" = prefix {
            return Some(File { first_code: VGPR, size: VGPR, accumulates: prefix != b"v" });
        }
        // The names are too short to pay for a call of `memcmp`.
        let mut files = self.engine.entries(table::SCALAR_FILE);
        let file = files.find(|file| file.name.bytes().eq(prefix.iter().copied()))?;
        Some(File { first_code: file.value.into(), size: file.count.into(), accumulates: false })
    }

    /// The register called `name`. A name that only other targets have is an error, and no symbol.
    pub(super) fn named_register(&self, name: &[u8]) -> Result<Option<Register>, Reason> {
        let mut is_elsewhere = false;
        for (table, sizes) in NAMED {
            let entries = self.engine.isa.tables[usize::from(table)].iter();
            for entry in entries.filter(|entry| entry.name.as_bytes() == name) {
                if entry.classes & self.engine.class != 0 {
                    let count = if sizes.start() == sizes.end() { *sizes.start() } else { 0 };
                    return Ok(Some(Register {
                        code: entry.value.into(),
                        count,
                        ..Register::default()
                    }));
                }
                is_elsewhere = true;
            }
        }
        if is_elsewhere { Err(NO_SUCH_REGISTER) } else { Ok(None) }
    }
}

/// Reading the text.
impl<Y: Symbols> Syntax<Y> {
    #[inline]
    pub(super) fn parse_source(
        &mut self,
        operand: &'static Operand,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<u64> {
        let start = cursor.position();
        if let Some(register) = self.register(cursor)? {
            return self.register_value(operand, register, Span::new(start, cursor.position()));
        }
        if cursor.eat_text("off") {
            return self.off(operand, Span::new(start, cursor.position()));
        }
        let opening = self.parse_opening(cursor)?;
        let (inner, mut signs) = (cursor.position(), opening.signs);
        let register = if inner == start { None } else { self.register(cursor)? };
        let value = if let Some(register) = register {
            self.register_value(operand, register, Span::new(inner, cursor.position()))?
        } else {
            if !takes_constants(operand) {
                return Err(cursor.fault(Reason::Expected(describe(operand))));
            }
            let constant = self.parse_constant(opening.has_bar, cursor)?;
            // The other signs are checked below, where the error can show them.
            let folded = self.folded_signs(operand, signs);
            signs &= !folded;
            self.constant_value(operand, constant, folded, Span::new(inner, cursor.position()))?
        };
        opening.close(cursor)?;
        Self::with_signs(operand, value, signs, Span::new(start, cursor.position()))
    }

    /// Reads `-`, `neg(`, `sext(`, `abs(` and `|`, in that order.
    fn parse_opening(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Opening> {
        let (mut opening, mut ahead) = (Opening::default(), *cursor);
        // Before a number, `-` is part of the number.
        if ahead.eat(b'-')
            && (ahead.peek() == b'|'
                || ahead.peek_word() == b"abs"
                || self.register(&mut { ahead })?.is_some())
        {
            opening.signs = NEG;
            *cursor = ahead;
        }
        for (word, sign) in [("neg(", NEG), ("sext(", SEXT), ("abs(", ABS)] {
            if cursor.peek() == word.as_bytes()[0]
                && opening.signs & sign == 0
                && cursor.eat_text(word)
            {
                opening.signs |= sign;
                opening.parentheses += 1;
            }
        }
        if opening.signs & ABS == 0 && cursor.eat(b'|') {
            opening.signs |= ABS;
            opening.has_bar = true;
        }
        Ok(opening)
    }

    /// Reads a register, if one stands here.
    #[inline(always)]
    pub(super) fn register(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<Register>> {
        // Most operands are one VGPR.
        if cursor.peek() == b'v' {
            let (mut length, mut number) = (1, 0);
            while length < 4 && cursor.peek_at(length).is_ascii_digit() {
                number = number * 10 + u64::from(cursor.peek_at(length) - b'0');
                length += 1;
            }
            let next = cursor.peek_at(length);
            if length > 1 && number < VGPR && !is_word_byte(next) && next != b'.' {
                cursor.advance(length);
                self.symbols.note_registers(true, number + 1);
                return Ok(Some(Register { code: VGPR + number, count: 1, ..Register::default() }));
            }
        }
        match cursor.peek() {
            b'[' => self.register_list(cursor).map(Some),
            b'a'..=b'z' => self.spelled_register(cursor),
            _ => Ok(None),
        }
    }

    /// Whether an operand that starts with `name` is read as something other than a symbol.
    pub(crate) fn is_reserved(&mut self, name: &str) -> bool {
        let mut cursor = Cursor::new(name, 0);
        cursor.peek_word() == b"off" || !matches!(self.register(&mut cursor), Ok(None))
    }

    /// Reads `s4`, `v[4:7]`, `v1.h` or a name such as `vcc`, if one stands here.
    fn spelled_register(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<Register>> {
        let (start, word) = (cursor.position(), cursor.peek_word());
        let (prefix, digits) =
            word.split_at(word.iter().position(u8::is_ascii_digit).unwrap_or(word.len()));
        let mut ahead = *cursor;
        ahead.advance(word.len());
        let (file, numbers) = match (self.register_file(prefix), parse_digits(digits, 10)) {
            (Some(file), Ok(number)) => (file, number..=number),
            (Some(file), Err(_)) if digits.is_empty() && ahead.eat(b'[') => {
                (file, self.register_range(&mut ahead)?)
            }
            _ => {
                let named = self.named_register(word).map_err(|reason| cursor.fault(reason))?;
                if named.is_some() {
                    *cursor = ahead;
                }
                return Ok(named);
            }
        };
        *cursor = ahead;
        let half = if file.first_code == VGPR { parse_half(cursor) } else { None };
        let (first, last) = numbers.into_inner();
        let count = last.checked_sub(first).map_or(0, |more| more + 1);
        let register = file
            .registers(first, count)
            .ok_or_else(|| cursor.fault_since(start, NO_SUCH_REGISTER))?;
        if let b"v" | b"s" = prefix {
            self.symbols.note_registers(prefix == b"v", last + 1);
        }
        Ok(Some(Register { half, ..register }))
    }

    /// Reads the rest of `[4:7]` or `[4]`.
    fn register_range(&mut self, cursor: &mut Cursor<'_>) -> Parsed<std::ops::RangeInclusive<u64>> {
        let first = self.bounded(u32::MAX.into(), cursor)?;
        let last = if cursor.eat(b':') { self.bounded(u32::MAX.into(), cursor)? } else { first };
        cursor.expect("]")?;
        Ok(first..=last)
    }

    /// Reads `[v0,v1,v2]`.
    fn register_list(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Register> {
        cursor.advance(1);
        let mut so_far = None;
        loop {
            let start = cursor.position();
            let Some(next) = self.spelled_register(cursor)? else {
                return Err(cursor.fault(Reason::Expected("a register")));
            };
            let list = so_far.get_or_insert(Register { count: 0, ..next });
            let follows =
                next.code == list.code + list.count && next.accumulates == list.accumulates;
            if !follows || next.count > 1 || next.half.is_some() {
                let reason = Reason::Plain("the registers of a list follow one another");
                return Err(cursor.fault_since(start, reason));
            }
            list.count += 1;
            if !cursor.eat(b',') {
                cursor.expect("]")?;
                return Ok(*list);
            }
        }
    }
}

/// Reads `.l` or `.h` if one stands here, and tells whether it is the upper half.
fn parse_half(cursor: &mut Cursor<'_>) -> Option<bool> {
    if cursor.peek() != b'.' {
        None
    } else if cursor.eat_text(".l") {
        Some(false)
    } else {
        cursor.eat_text(".h").then_some(true)
    }
}

/// The value for a scalar code. SDWA keeps that in a field for a VGPR's number, with a bit to say so.
#[inline]
fn scalar_value(operand: &Operand, code: u64) -> u64 {
    if operand.room & SCALAR == 0 { code } else { code | SCALAR | operand.base & CODE }
}

pub(super) fn takes_constants(operand: &Operand) -> bool {
    operand.kind.traits & (traits::INLINE | traits::LITERAL) != 0
}

pub(super) fn describe(operand: &Operand) -> &'static str {
    let has = |wanted: u64| operand.kind.traits & wanted != 0;
    match (has(traits::VGPR), has(traits::AGPR), has(traits::SGPR), has(traits::INLINE)) {
        (true, _, true, true) => "a register or a constant",
        (true, _, true, false) => "a register",
        (true, _, false, true) => "a vector register or an inline constant",
        (true, true, false, false) => "a vector or an accumulation register",
        (true, false, false, false) => "a vector register",
        (false, true, _, _) => "an accumulation register",
        (false, false, _, true) => "a scalar register or a constant",
        (false, false, _, false) => "a scalar register",
    }
}
