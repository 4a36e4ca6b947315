//! Valid instructions of a given form, for tests that cover every row of a grammar.

use super::{Engine, Hooks, Raw};
use crate::bits::Bits;
use crate::bits::v1::Operand;
use crate::text::Discard;

/// How many changes are tried before a form counts as having no valid instruction.
const TRIES: u32 = 20_000;

impl Engine {
    /// A valid instruction of a form. `random` gives fresh random bits at each call.
    ///
    /// Operands start random. One that is refused is drawn again, and if the instruction is refused
    /// as a whole, any one is. Bits that the hardware ignores keep their defaults.
    pub fn sample<H: Hooks>(
        &self,
        form: u16,
        hooks: &mut H,
        random: &mut impl FnMut() -> u64,
    ) -> Option<Raw> {
        let (layout, pattern) = (self.layout(form), self.pattern(form));
        // Those of ignored bits come last, so the others keep their places.
        let operands: Vec<_> =
            self.operands(layout).filter(|operand| !operand.notation.is_ignored).collect();
        // What follows the form, and what the form leaves to its hooks, is drawn too.
        let mut free = !pattern.fixed;
        self.operands(layout).for_each(|operand| operand.write(&mut free, 0));
        // A constant that follows the form may have only 16 bits.
        let width = if random().is_multiple_of(2) { u64::MAX } else { 0x0000_ffff_0000_ffff };
        let following = !pattern.fixed & !Bits::ALL.first(pattern.size.into()) & Bits([width; 3]);
        let mut bits = self.blank(form) | (Bits([(); 3].map(|()| random())) & following);
        for operand in &operands {
            draw(operand, &mut bits, random);
        }
        for _ in 0..TRIES {
            for twin in layout.details.twins {
                bits.set(twin.copy, bits.get(twin.original));
            }
            let error = match self.write(form, &bits, hooks, &mut Discard) {
                Ok(size) => return Some(Raw { bits: bits.first(size.into()), form, size }),
                Err(error) => error,
            };
            // Now and then the blame is wrong: another operand may have to change first.
            if let Some(place) = error.place
                && random() & 7 != 0
                && let Some(operand) = operands.get(place)
            {
                draw(operand, &mut bits, random);
            } else if operands.is_empty() {
                break;
            } else {
                draw(operands[random() as usize % operands.len()], &mut bits, random);
                let noise = Bits([(); 3].map(|()| random() & random()));
                bits = bits & !free | noise & free;
            }
        }
        None
    }
}

/// Gives an operand its default, a value with few bits set, or any value.
fn draw(operand: &Operand, bits: &mut Bits, random: &mut impl FnMut() -> u64) {
    let value = match random() % 4 {
        0 => operand.kind.default,
        1 => random() & random(),
        _ => random(),
    };
    operand.write(bits, value);
}

/// A stream of random bits (SplitMix64) that is the same on every host.
pub fn random(mut state: u64) -> impl FnMut() -> u64 {
    move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}
