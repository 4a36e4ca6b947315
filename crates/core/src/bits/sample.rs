//! Valid instructions of a given form, for tests that cover every row of a grammar.

use super::engine::{Engine, Hooks, Raw};
use crate::text::Discard;

/// How many changes are tried before a form counts as having no valid instruction.
const TRIES: u32 = 20_000;

impl Engine {
    /// A valid instruction of a form. `random` gives fresh random bits at each call.
    ///
    /// Operands start random. One that is refused is drawn again, and if the instruction is refused
    /// as a whole, any one is.
    pub fn sample<H: Hooks>(
        &self,
        index: u16,
        hooks: &mut H,
        random: &mut impl FnMut() -> u64,
    ) -> Option<Raw> {
        let (form, layout, pattern) = self.form(index);
        let operands: Vec<_> = self.operands(layout).collect();
        let own = (!super::Bits::default()).first(pattern.size.into());
        // A constant that follows the form may have only 16 bits.
        let width = if random().is_multiple_of(2) { u64::MAX } else { 0x0000_ffff_0000_ffff };
        let spare = !pattern.fixed & !own & super::Bits([width; 3]);
        let mut bits =
            Self::blank(form, pattern) | (super::Bits([(); 3].map(|()| random())) & spare);
        let draw = |bits: &mut _, place: usize, random: &mut dyn FnMut() -> u64| {
            let operand = operands[place];
            let value = match random() % 4 {
                0 => operand.kind.default,
                1 => random() & random(),
                _ => random(),
            };
            operand.write(bits, value);
        };
        (0..operands.len()).for_each(|place| draw(&mut bits, place, random));
        for _ in 0..TRIES {
            match self.write(index, &bits, hooks, &mut Discard) {
                Ok(size) => return Some(Raw { bits: bits.first(size.into()), form: index, size }),
                Err((Some(place), _)) if random() & 7 != 0 => draw(&mut bits, place, random),
                Err(_) if operands.is_empty() => break,
                Err(_) => {
                    draw(&mut bits, random() as usize % operands.len(), random);
                    // What follows the form, and what the form leaves to its hooks, changes too.
                    let mut free = !pattern.fixed;
                    operands.iter().for_each(|operand| operand.write(&mut free, 0));
                    let noise = super::Bits([(); 3].map(|()| random() & random()));
                    bits = bits & !free | noise & free;
                }
            }
        }
        None
    }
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
