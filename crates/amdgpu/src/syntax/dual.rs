//! Dual instructions: two halves in the same bits, decoded and parsed one after the other.
//!
//! The first half is an ordinary form, after which the same bits are read again in the context of
//! second halves. Each half notes its registers as it is written, and the rules between the two are
//! checked at the end. gfx1250 adds a long encoding, with three sources and signs.

use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::engine::Checked;
use isaforge_core::bits::v1::{Layout, Operand};
use isaforge_core::text::{Discard, Sink};

use super::register::{CODE, NEG, VGPR};
use super::{Symbols, Syntax, Written};
use crate::tables::{generation, option};
use crate::types::context;
use crate::{Instruction, Role};

/// The size of the encoding whose halves have two sources each.
pub(crate) const SHORT: u8 = 8;

const EITHER_HALF: u128 = option::FIRST_HALF | option::SECOND_HALF;

/// How many random pairs are tried for a sample.
const SAMPLE_TRIES: usize = 1000;

/// The operand codes of one half; zero where there is none.
#[derive(Clone, Copy, Debug, Default)]
struct Half {
    result: u16,
    sources: [u16; 3],
}

/// What has been written of a dual instruction.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Halves {
    first: Half,
    second: Half,
    /// Whether some operand is beyond the short encoding.
    needs_long: bool,
}

/// Whether the field lacks the lowest bit of its register's number, as the second result of the
/// short encoding does. That bit is the opposite of the first result's.
fn lacks_lowest_bit(operand: &Operand) -> bool {
    operand.room & 1 == 0
}

impl<Y: Symbols> Syntax<Y> {
    #[inline]
    pub(super) fn is_half_of_dual(&self) -> bool {
        self.has(EITHER_HALF)
    }

    pub(super) fn second_context(&self) -> u8 {
        if self.size == SHORT { context::DUAL } else { context::DUAL3 }
    }

    /// Whether the half at hand reads `vcc` with no operand for it.
    pub(super) fn has_hidden_mask(&self) -> bool {
        self.has(option::MASKED) && self.size == SHORT
    }

    /// Notes an operand for the checks between the halves, and completes the second result.
    pub(super) fn note_dual(&mut self, operand: &Operand, mut value: u64) -> u64 {
        let (is_second, has_middle) = (self.has(option::SECOND_HALF), self.has(option::K_MIDDLE));
        let halves = &mut self.written.dual;
        if lacks_lowest_bit(operand) {
            value |= u64::from(!halves.first.result & 1);
        }
        // The name of a source ends in its number. After a literal, the second is read as the third.
        let source = match operand.name.as_bytes().last() {
            Some(b'0') => Some(0),
            Some(b'1') if !has_middle => Some(1),
            Some(b'1' | b'2') => Some(2),
            _ => None,
        };
        halves.needs_long |= value & NEG != 0 || source == Some(2);
        let half = if is_second { &mut halves.second } else { &mut halves.first };
        match source {
            Some(source) => half.sources[source] = (value & CODE) as u16,
            None => half.result = (value & CODE) as u16,
        }
        value
    }

    /// The code to store for a register of a dual instruction.
    pub(super) fn dual_result(&mut self, operand: &Operand, code: u64) -> Result<u64, Reason> {
        if self.has(option::FIRST_HALF) && operand.role != Role::Read {
            self.typed.first_result = code as u16;
        }
        if !lacks_lowest_bit(operand) {
            return Ok(code);
        }
        if (code ^ u64::from(self.typed.first_result)) & 1 == 0 {
            return Err(Reason::Plain(
                "one result of a dual instruction is even, and the other odd",
            ));
        }
        Ok(code & !1)
    }

    pub(super) fn write_second_half<S: Sink>(&mut self, bits: &Bits, out: &mut S) -> Checked {
        let (engine, first_options) = (self.engine, self.options);
        out.put(" :: ");
        let second = engine.decode(self.second_context(), &bits.encode(Bits::CAPACITY), self, out);
        self.written.second_form = Some(second.map_err(|error| error.message())?.form);
        let second_options = std::mem::replace(&mut self.options, first_options);

        let is_short = self.size == SHORT;
        if self.prefers_other_encoding(second_options)
            && !self.banks_clash(second_options, !is_short)
        {
            return Err("the text of the dual instruction has another encoding");
        }
        if self.written.dual.first.result == self.written.dual.second.result {
            return Err("the halves of a dual instruction write different registers");
        }
        if self.banks_clash(second_options, is_short) {
            return Err("the halves of a dual instruction read each source from different banks");
        }
        Ok(())
    }

    /// Whether the parser tries the other encoding first, and that has room for these operands. The
    /// text would then not come back as these bits.
    fn prefers_other_encoding(&self, second_options: u128) -> bool {
        let Halves { first, second, needs_long } = self.written.dual;
        let is_short = self.size == SHORT;
        if self.has(option::LONG_FIRST) {
            return is_short
                && second_options & option::Y3 != 0
                && (self.options | second_options) & option::MASKED == 0
                && !self.written.has_literal;
        }
        !is_short
            && self.has(option::X)
            && second_options & option::Y != 0
            && !needs_long
            && (first.result ^ second.result) & 1 != 0
    }

    /// Whether the halves would read the same source from one bank of VGPRs, in the short encoding or
    /// in the long one. The lowest bits of a VGPR's number are its bank.
    fn banks_clash(&self, second_options: u128, is_short: bool) -> bool {
        let Halves { first, second, .. } = self.written.dual;
        // Two moves can read through different ports.
        let is_move = |half: Half| half.sources[1..] == [0, 0];
        if self.since(generation::GFX12) && is_move(first) && is_move(second) {
            return false;
        }
        let clashes = |source: usize, bank_bits: u16| {
            let (own, other) = (first.sources[source], second.sources[source]);
            let is_shared = own == other && self.since(generation::GFX125);
            own.min(other) >= VGPR as u16 && (own ^ other) & bank_bits == 0 && !is_shared
        };
        let takes_any_bank = !is_short && (self.options | second_options) & option::ANY_BANK != 0;
        clashes(0, 3)
            || (!takes_any_bank && clashes(1, 3))
            || clashes(2, if is_short { 1 } else { 3 })
    }

    pub(super) fn parse_second_half(
        &mut self,
        bits: &mut Bits,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<()> {
        cursor.expect("::")?;
        let engine = self.engine;
        self.written = Written::default();
        let second = engine.parse(Some(self.second_context()), cursor, self);
        *bits = *bits | second.map_err(|error| error.fault)?.bits;
        Ok(())
    }

    /// A random instruction of a form. One half of a dual instruction gets some other half.
    pub(crate) fn sample(
        &mut self,
        form: u16,
        random: &mut impl FnMut() -> u64,
    ) -> Option<Instruction> {
        let (engine, layout) = (self.engine, self.engine.layout(form));
        if layout.is(Layout::PARSE_ONLY) {
            return None;
        }
        if layout.options & EITHER_HALF == 0 {
            return engine.sample(form, self, random).map(|raw| Instruction::new(raw, self));
        }
        let (other_half, size) = (!layout.options & EITHER_HALF, engine.pattern(form).size);
        let is_partner = |&other: &u16| {
            engine.layout(other).options & other_half != 0 && engine.pattern(other).size == size
        };
        let partners = Vec::from_iter(engine.all_forms().filter(is_partner));
        (0..SAMPLE_TRIES).find_map(|_| {
            // What follows the form may be its literal.
            let noise = Bits([0, random() << 32, random()]).first(16);
            let mut bits = noise & !Bits::ALL.first(size.into());
            let partner = *partners.get(random() as usize % partners.len().max(1))?;
            for half in [form, partner] {
                bits = bits | engine.blank(half);
                for operand in engine.operands(engine.layout(half)) {
                    operand.write(&mut bits, random());
                }
            }
            self.decode(&bits.encode(Bits::CAPACITY), &mut Discard).ok()
        })
    }
}
