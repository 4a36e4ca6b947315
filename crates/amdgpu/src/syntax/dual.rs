//! Dual instructions: two halves in the same bits, decoded and parsed one after the other.

use isaforge_core::bits::Bits;
use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::bits::engine::Checked;
use isaforge_core::bits::v1::{Layout, Operand};
use isaforge_core::text::{Discard, Sink};

use super::register::{CODE, NEG, VGPR};
use super::{Symbols, Syntax};
use crate::tables::{generation, option};
use crate::types::context;
use crate::{Instruction, Role};

/// The size of the encoding whose halves have two sources each.
pub(crate) const SHORT: u8 = 8;

/// The codes of each half's result and sources; zero where there is none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Halves {
    codes: [[u16; 4]; 2],
    /// Whether some operand is beyond the short encoding.
    needs_long: bool,
}

impl<Y: Symbols> Syntax<Y> {
    fn second_context(&self) -> u8 {
        if self.size == SHORT { context::DUAL } else { context::DUAL3 }
    }

    /// Whether the half at hand reads `vcc` with no operand for it.
    pub(super) fn has_hidden_mask(&self) -> bool {
        self.has(option::MASKED) && self.size == SHORT
    }

    /// Notes an operand for the checks between the halves, and completes the second result.
    pub(super) fn note_dual(&mut self, operand: &Operand, mut value: u64) -> u64 {
        let (half, has_middle) =
            (usize::from(self.has(option::SECOND_HALF)), self.has(option::K_MIDDLE));
        let dual = &mut self.written.dual;
        if operand.room & 1 == 0 {
            value |= u64::from(!dual.codes[0][0] & 1);
        }
        let slot = match operand.name.as_bytes().last() {
            Some(b'0') => 1,
            // After a literal, the second register is the third source.
            Some(b'1') => 2 + usize::from(has_middle),
            Some(b'2') => 3,
            _ => 0,
        };
        dual.codes[half][slot] = (value & CODE) as u16;
        dual.needs_long |= value & NEG != 0 || slot == 3;
        value
    }

    /// The code to store for a register of a dual instruction.
    pub(super) fn dual_result(&mut self, operand: &Operand, code: u64) -> Result<u64, Reason> {
        if self.has(option::FIRST_HALF) && operand.role != Role::Read {
            self.typed.first_result = code as u16;
        }
        match operand.room & 1 {
            0 if (code ^ u64::from(self.typed.first_result)) & 1 == 0 => {
                Err(Reason::Plain("one result of a dual instruction is even, and the other odd"))
            }
            0 => Ok(code & !1),
            _ => Ok(code),
        }
    }

    pub(super) fn write_second_half<S: Sink>(&mut self, bits: &Bits, out: &mut S) -> Checked {
        let (engine, first_options) = (self.engine, self.options);
        out.put(" :: ");
        let second = engine.decode(self.second_context(), &bits.encode(Bits::CAPACITY), self, out);
        self.written.second_form = Some(second.map_err(|error| error.message())?.form);

        let Halves { codes: [x, y], needs_long } = self.written.dual;
        let (is_short, second_options) = (self.size == SHORT, self.options);
        let both = first_options | second_options;
        self.options = first_options;
        let fits_other = match self.has(option::LONG_FIRST) {
            true => {
                is_short
                    && second_options & option::Y3 != 0
                    && both & option::MASKED == 0
                    && !self.written.has_literal
            }
            false => {
                !is_short
                    && self.has(option::X)
                    && second_options & option::Y != 0
                    && !needs_long
                    && (x[0] ^ y[0]) & 1 != 0
            }
        };
        // Two moves can read through different ports.
        let are_moves = self.since(generation::GFX12) && x[2..] == [0, 0] && y[2..] == [0, 0];
        let clashes = |is_short: bool| {
            let second = if is_short || both & option::ANY_BANK == 0 { Some((2, 3)) } else { None };
            let clash = |(slot, banks): (usize, u16)| {
                let is_shared = x[slot] == y[slot] && self.since(generation::GFX125);
                x[slot].min(y[slot]) >= VGPR as u16
                    && (x[slot] ^ y[slot]) & banks == 0
                    && !is_shared
            };
            let third = (3, if is_short { 1 } else { 3 });
            !are_moves && [(1, 3), third].into_iter().chain(second).any(clash)
        };
        if fits_other && !clashes(!is_short) {
            return Err("the text of the dual instruction has another encoding");
        }
        if x[0] == y[0] {
            return Err("the halves of a dual instruction write different registers");
        }
        match clashes(is_short) {
            true => Err("the halves of a dual instruction read each source from different banks"),
            false => Ok(()),
        }
    }

    pub(super) fn parse_second_half(
        &mut self,
        bits: &mut Bits,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<()> {
        cursor.expect("::")?;
        let engine = self.engine;
        self.written = super::Written::default();
        let second = engine.parse(Some(self.second_context()), cursor, self);
        *bits = *bits | second.map_err(|refusal| refusal.fault)?.bits;
        Ok(())
    }

    /// A random instruction of a form. One half of a dual instruction gets some other half.
    pub(crate) fn sample(
        &mut self,
        form: u16,
        random: &mut impl FnMut() -> u64,
    ) -> Option<Instruction> {
        let engine = self.engine;
        let (layout, pattern) = (engine.layout(form), engine.pattern(form));
        if layout.marks & Layout::PARSE_ONLY != 0 {
            return None;
        }
        if layout.options & (option::FIRST_HALF | option::SECOND_HALF) == 0 {
            return engine.sample(form, self, random).map(|raw| Instruction::new(raw, self));
        }
        let is_partner = |&other: &u16| {
            let (theirs, their_pattern) = (engine.layout(other), engine.pattern(other));
            let wanted = !layout.options & (option::FIRST_HALF | option::SECOND_HALF);
            theirs.options & wanted != 0 && their_pattern.size == pattern.size
        };
        let all = (0..engine.isa.opcodes.len() as u16).flat_map(|opcode| engine.forms_of(opcode));
        let partners: Vec<_> = all.filter(is_partner).collect();
        (0..1000).find_map(|_| {
            let mut bits = Bits([0, random() << 32, random()]).first(16)
                & !(!Bits::default()).first(pattern.size.into());
            for half in [form, *partners.get(random() as usize % partners.len().max(1))?] {
                bits = bits | engine.blank(half);
                engine
                    .operands(engine.layout(half))
                    .for_each(|operand| operand.write(&mut bits, random()));
            }
            self.decode(&bits.encode(Bits::CAPACITY), &mut Discard).ok()
        })
    }
}
