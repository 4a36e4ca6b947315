//! Parsing an operand that is a register or a constant, with its signs.

use isaforge_core::Span;
use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, SyntaxError, is_word_byte};
use isaforge_core::bits::v1::{Operand, Piece};
use isaforge_core::number::parse_digits;

use super::register::{
    ABS, ACC, BANK, CODE, HIGH, NAMED, NEG, ON, SCALAR, SEXT, SHORT_HIGH, VGPR, register_count,
};
use super::{Symbols, Syntax};
use crate::tables::{generation, option, part, table, traits};

/// A register as it is written.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Register {
    pub(super) code: u64,
    /// Zero for a name that fits operands of several sizes.
    pub(super) count: u64,
    pub(super) accumulates: bool,
    pub(super) half: Option<bool>,
}

/// What a text says about bits that a later modifier may set, to be checked at the end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    operand: &'static Operand,
    span: Span,
    what: Claimed,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Claimed {
    /// Nothing for `off`.
    Register(Option<Register>),
    /// Whether the scope is the system's.
    Scope(bool),
}

fn watched(operand: &Operand, part: u32) -> Option<Piece> {
    operand.pieces[operand.owned.into()..]
        .iter()
        .copied()
        .find(|piece| u32::from(piece.shift) == part)
}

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
        let mut signs = 0;
        let mut ahead = *cursor;
        // Before a number, `-` is part of the number.
        if ahead.eat(b'-')
            && (ahead.peek() == b'|'
                || ahead.peek_word() == b"abs"
                || self.register(&mut { ahead })?.is_some())
        {
            (signs, *cursor) = (NEG, ahead);
        }
        let mut open = 0;
        for (word, sign) in [("neg(", NEG), ("sext(", SEXT), ("abs(", ABS)] {
            if cursor.peek() == word.as_bytes()[0] && signs & sign == 0 && cursor.eat_text(word) {
                (signs, open) = (signs | sign, open + 1);
            }
        }
        let in_bars = signs & ABS == 0 && cursor.eat(b'|');
        signs |= if in_bars { ABS } else { 0 };
        let inner = cursor.position();
        let value = match if inner == start { None } else { self.register(cursor)? } {
            Some(register) => {
                self.register_value(operand, register, Span::new(inner, cursor.position()))?
            }
            None if operand.kind.traits & (traits::INLINE | traits::LITERAL) == 0 => {
                return Err(cursor.fault(Reason::Expected(describe(operand))));
            }
            None => {
                // With no bits for the signs, a constant takes them in.
                let folds = operand.room & NEG == 0 && operand.kind.traits & traits::SIGNED != 0;
                let folds = folds
                    && !(self.since(generation::GFX125)
                        && self.has(option::FIRST_HALF | option::SECOND_HALF));
                let folded = if folds { signs & (NEG | ABS) } else { 0 };
                signs &= !folded;
                scalar_value(operand, self.parse_constant(operand.kind, folded, in_bars, cursor)?)
            }
        };
        if in_bars {
            cursor.expect("|")?;
        }
        (0..open).try_for_each(|_| cursor.expect(")"))?;
        if signs & !operand.room != 0 {
            return Err(cursor
                .fault_since(start, Reason::Plain("the operand takes no such sign or modifier")));
        }
        Ok(value | signs)
    }

    fn off(&mut self, operand: &'static Operand, span: Span) -> Parsed<u64> {
        if operand.kind.traits & traits::OFF != 0 {
            return Ok(operand.kind.default);
        }
        if operand.room & ON == 0 {
            if operand.kind.size != 0 {
                return Err(SyntaxError { span, reason: Reason::Expected(describe(operand)) });
            }
            self.claim(operand, span, Claimed::Register(None));
        }
        Ok(operand.base)
    }

    #[inline]
    fn register_value(
        &mut self,
        operand: &'static Operand,
        register: Register,
        span: Span,
    ) -> Parsed<u64> {
        let (kind, Register { mut code, count, accumulates, half }) = (operand.kind, register);
        let has = |wanted: u64| kind.traits & wanted != 0;
        let refuse = |reason| Err(SyntaxError { span, reason });
        let allowed = match code >= VGPR {
            true if accumulates => traits::AGPR,
            true => traits::VGPR,
            false => traits::SGPR | traits::LDS_DIRECT,
        };
        if !has(allowed) {
            return refuse(Reason::Expected(describe(operand)));
        }
        if half.is_some() && !has(traits::HALF) {
            return refuse(Reason::Plain("the operand is not half of a register"));
        }
        if has(traits::LOOSE) {
            self.typed.loose_count = count as u8;
        } else if operand.pieces.len() > operand.owned.into() {
            self.claim(operand, span, Claimed::Register(Some(register)));
        } else if count != 0 && count != kind.size.into() {
            return refuse(Reason::Count(kind.size.into(), "register"));
        }
        if code < VGPR {
            return Ok(scalar_value(operand, code));
        }
        if has(traits::HALF) && has(traits::SHORT) {
            if code & SHORT_HIGH != 0 {
                return refuse(Reason::Plain(
                    "a 32-bit encoding reaches the halves of v0 to v127 only",
                ));
            }
            code |= if half == Some(true) { SHORT_HIGH } else { 0 };
        }
        if self.has(option::FIRST_HALF | option::SECOND_HALF) {
            code =
                self.dual_result(operand, code).map_err(|reason| SyntaxError { span, reason })?;
        }
        let upper = if half == Some(true) { HIGH } else { 0 };
        Ok(code | operand.room & (ON | upper | if accumulates { ACC } else { 0 }))
    }

    pub(super) fn claim(&mut self, operand: &'static Operand, span: Span, what: Claimed) {
        if let Some(slot) = self.typed.claims.get_mut(self.typed.claim_count) {
            *slot = Some(Claim { operand, span, what });
            self.typed.claim_count += 1;
        }
    }

    #[inline]
    pub(super) fn check_claims(&mut self, bits: &mut Bits) -> Parsed<()> {
        for claim in self.typed.claims[..self.typed.claim_count].iter().flatten() {
            self.check_claim(claim, bits)
                .map_err(|reason| SyntaxError { span: claim.span, reason })?;
        }
        Ok(())
    }

    fn check_claim(
        &self,
        &Claim { operand, what, .. }: &Claim,
        bits: &mut Bits,
    ) -> Result<(), Reason> {
        let value = operand.read(bits);
        let register = match what {
            Claimed::Scope(is_system) if is_system == (value >> part::SCOPE == 3) => return Ok(()),
            Claimed::Scope(_) => return Err(Reason::Plain("the hint does not go with this scope")),
            Claimed::Register(register) => register,
        };
        let count = register_count(self.engine, operand.kind, value).map_err(Reason::Plain)?;
        let Some(register) = register else {
            return if count == 0 { Ok(()) } else { Err(Reason::Count(count as u32, "register")) };
        };
        match count {
            0 => return Err(Reason::Missing("off")),
            _ if register.count != 0 && register.count != count => {
                return Err(Reason::Count(count as u32, "register"));
            }
            _ => {}
        }
        if register.code >= VGPR
            && watched(operand, part::BANK).is_some()
            && register.accumulates != (value & BANK != 0)
        {
            return Err(Reason::Plain(
                "the operand must be in the same file of registers as the result",
            ));
        }
        match (register.half, watched(operand, part::HIGH)) {
            (Some(true), Some(piece)) if self.typed.fixed.piece(piece) == 0 => {
                bits.set(&[piece], HIGH)
            }
            (Some(true), Some(_)) => {
                return Err(Reason::Plain("the operand cannot be an upper half"));
            }
            (Some(false), _) if value & HIGH != 0 => {
                return Err(Reason::Plain("`op_sel` picks the other half"));
            }
            _ => {}
        }
        Ok(())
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

    fn spelled_register(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<Register>> {
        let (start, word) = (cursor.position(), cursor.peek_word());
        let (prefix, digits) =
            word.split_at(word.iter().position(u8::is_ascii_digit).unwrap_or(word.len()));
        let file = match prefix {
            b"v" | b"a" | b"acc" => Some((VGPR, VGPR)),
            _ => {
                let mut files = self.engine.entries(table::SCALAR_FILE);
                files
                    .find(|entry| entry.name.bytes().eq(prefix.iter().copied()))
                    .map(|entry| (entry.value.into(), entry.count.into()))
            }
        };
        let mut ahead = *cursor;
        ahead.advance(word.len());
        let (first, last) = match (file, parse_digits(digits, 10)) {
            (Some(_), Ok(number)) => (number, number),
            (Some(_), Err(_)) if digits.is_empty() && ahead.eat(b'[') => {
                let first = self.bounded(u32::MAX.into(), &mut ahead)?;
                let last = if ahead.eat(b':') {
                    self.bounded(u32::MAX.into(), &mut ahead)?
                } else {
                    first
                };
                ahead.expect("]").map(|()| (first, last))?
            }
            _ => return self.named_register(word, cursor),
        };
        let (base, size) = file.unwrap_or_default();
        *cursor = ahead;
        let half = [(".l", false), (".h", true)]
            .into_iter()
            .find(|(suffix, _)| cursor.peek() == b'.' && base == VGPR && cursor.eat_text(suffix));
        if first >= size || last < first || last - first >= 32 {
            return Err(cursor.fault_since(start, Reason::Plain("the target has no such register")));
        }
        let accumulates = prefix[0] == b'a';
        if let [file @ (b'v' | b's')] = prefix {
            self.symbols.note_registers(*file == b'v', last + 1);
        }
        Ok(Some(Register {
            code: base + first,
            count: last - first + 1,
            accumulates,
            half: half.map(|(_, is_upper)| is_upper),
        }))
    }

    fn named_register(&self, word: &[u8], cursor: &mut Cursor<'_>) -> Parsed<Option<Register>> {
        let mut elsewhere = false;
        for (table, sizes) in NAMED {
            for entry in self.engine.isa.tables[usize::from(table)]
                .iter()
                .filter(|entry| entry.name.as_bytes() == word)
            {
                if entry.classes & self.engine.class != 0 {
                    cursor.advance(word.len());
                    let count = if sizes.start() == sizes.end() { *sizes.start() } else { 0 };
                    return Ok(Some(Register {
                        code: entry.value.into(),
                        count,
                        ..Register::default()
                    }));
                }
                elsewhere = true;
            }
        }
        if elsewhere {
            Err(cursor.fault(Reason::Plain("the target has no such register")))
        } else {
            Ok(None)
        }
    }

    /// Reads `[v0,v1,v2]`.
    fn register_list(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Register> {
        cursor.advance(1);
        let mut all: Option<Register> = None;
        while all.is_none() || cursor.eat(b',') {
            let start = cursor.position();
            let next = self
                .spelled_register(cursor)?
                .ok_or_else(|| cursor.fault(Reason::Expected("a register")))?;
            let list = all.get_or_insert(Register { count: 0, ..next });
            if next.count > 1
                || next.half.is_some()
                || (next.code, next.accumulates) != (list.code + list.count, list.accumulates)
            {
                return Err(cursor.fault_since(
                    start,
                    Reason::Plain("the registers of a list follow one another"),
                ));
            }
            list.count += 1;
        }
        cursor.expect("]").map(|()| all.unwrap_or_default())
    }
}

/// The value for a scalar code. SDWA keeps that in a field for a VGPR's number, with a bit to say so.
#[inline]
fn scalar_value(operand: &Operand, code: u64) -> u64 {
    if operand.room & SCALAR == 0 { code } else { code | SCALAR | operand.base & CODE }
}

fn describe(operand: &Operand) -> &'static str {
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
