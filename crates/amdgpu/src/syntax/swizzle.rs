//! `swizzle(mode, ...)`: which lane each lane of `ds_swizzle_b32` reads.
//!
//! Without its highest bit, the offset is three masks that are applied to the number of the lane.
//! `SWAP`, `REVERSE` and `BROADCAST` are names for certain masks, and `BITMASK_PERM` spells any.

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::text::Sink;

use super::symbolic::quad_lanes;
use super::{Symbols, Syntax};
use crate::tables::generation;

/// The modes that are not masks. The last two came with gfx9.
const QUAD_PERM: u64 = 0x8000;
const ROTATE: u64 = 0xc000;
const FFT: u64 = 0xe000;

/// A swizzle works within groups of so many lanes.
const LANES: u64 = 32;
/// Every bit of a lane's number.
const ALL: u64 = LANES - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Masks {
    and: u64,
    or: u64,
    xor: u64,
}

impl Masks {
    const fn new(and: u64, or: u64, xor: u64) -> Self {
        Self { and, or, xor }
    }

    fn decode(value: u64) -> Self {
        Self::new(value & ALL, value >> 5 & ALL, value >> 10)
    }

    fn encode(self) -> u64 {
        self.and | self.or << 5 | self.xor << 10
    }

    /// The letter for what they do to one bit of a lane's number, if it has one.
    fn letter(self, bit: u32) -> Option<u8> {
        let own = Self::new(self.and >> bit & 1, self.or >> bit & 1, self.xor >> bit & 1);
        LETTERS.iter().find(|(_, masks)| *masks == own).map(|&(letter, _)| letter)
    }
}

/// In `BITMASK_PERM`, a bit is cleared, set, preserved or inverted.
const LETTERS: [(u8, Masks); 4] = [
    (b'0', Masks::new(0, 0, 0)),
    (b'1', Masks::new(0, 1, 0)),
    (b'p', Masks::new(1, 0, 0)),
    (b'i', Masks::new(1, 0, 1)),
];

fn write_mode<S: Sink>(mode: &str, numbers: &[u64], out: &mut S) {
    out.put("swizzle(");
    out.put(mode);
    for &number in numbers {
        out.put_numbered(",", number);
    }
    out.put_byte(b')');
}

fn write_masks<S: Sink>(masks: Masks, out: &mut S) {
    let Masks { and, or, xor } = masks;
    let (only_flips, group_size) = (and == ALL && or == 0, LANES - and);
    if only_flips && xor.is_power_of_two() {
        return write_mode("SWAP", &[xor], out);
    }
    if only_flips && xor > 0 && (xor + 1).is_power_of_two() {
        return write_mode("REVERSE", &[xor + 1], out);
    }
    if group_size > 1 && group_size.is_power_of_two() && or < group_size && xor == 0 {
        return write_mode("BROADCAST", &[group_size, or], out);
    }
    let letters = [4, 3, 2, 1, 0].map(|bit| masks.letter(bit));
    if letters.contains(&None) {
        return out.put_unsigned(masks.encode());
    }
    out.put("swizzle(BITMASK_PERM,\"");
    for letter in letters.into_iter().flatten() {
        out.put_byte(letter);
    }
    out.put("\")");
}

/// Reads the `,"01pi0"` of `BITMASK_PERM`.
fn parse_letters(cursor: &mut Cursor<'_>) -> Parsed<u64> {
    cursor.expect(",\"")?;
    let (letters, wrong) =
        (cursor.peek_word(), cursor.fault(Reason::Expected("five of `0`, `1`, `p` and `i`")));
    if letters.len() != 5 {
        return Err(wrong);
    }
    let mut value = 0;
    for typed in letters {
        let (_, masks) = LETTERS.iter().find(|(letter, _)| letter == typed).ok_or(wrong)?;
        value = value << 1 | masks.encode();
    }
    cursor.advance(letters.len());
    cursor.expect("\"")?;
    Ok(value)
}

impl<Y: Symbols> Syntax<Y> {
    pub(super) fn write_swizzle<S: Sink>(&self, value: u64, out: &mut S) {
        let (masks, has_more_modes) = (Masks::decode(value), self.since(generation::GFX9));
        // The other modes keep their arguments where the masks would be.
        let rotation = Masks::new(0, ALL, 1).encode();
        if value < QUAD_PERM {
            write_masks(masks, out);
        } else if value & !0xff == QUAD_PERM {
            write_mode("QUAD_PERM", &quad_lanes(value), out);
        } else if value & !ALL == FFT && has_more_modes {
            write_mode("FFT", &[masks.and], out);
        } else if value & !rotation == ROTATE && has_more_modes {
            write_mode("ROTATE", &[masks.xor & 1, masks.or], out);
        } else {
            out.put_unsigned(value);
        }
    }

    pub(super) fn parse_swizzle(&mut self, cursor: &mut Cursor<'_>) -> Parsed<Option<u64>> {
        if !cursor.eat_text("swizzle(") {
            return Ok(None);
        }
        let (mode, unknown) = (cursor.peek_word(), cursor.fault(Reason::Unknown("swizzle")));
        cursor.advance(mode.len());
        let value = match mode {
            b"QUAD_PERM" => {
                let mut value = QUAD_PERM;
                for lane in 0..4 {
                    value |= self.next_number(0, 3, cursor)? << (2 * lane);
                }
                value
            }
            b"SWAP" => Masks::new(ALL, 0, self.group_size(1, LANES / 2, cursor)?).encode(),
            b"REVERSE" => Masks::new(ALL, 0, self.group_size(2, LANES, cursor)? - 1).encode(),
            b"BROADCAST" => {
                let size = self.group_size(2, LANES, cursor)?;
                Masks::new(LANES - size, self.next_number(0, size - 1, cursor)?, 0).encode()
            }
            b"BITMASK_PERM" => parse_letters(cursor)?,
            b"FFT" if self.since(generation::GFX9) => FFT | self.next_number(0, ALL, cursor)?,
            b"ROTATE" if self.since(generation::GFX9) => {
                let direction = self.next_number(0, 1, cursor)?;
                ROTATE | Masks::new(0, self.next_number(0, ALL, cursor)?, direction).encode()
            }
            _ => return Err(unknown),
        };
        cursor.expect(")")?;
        Ok(Some(value))
    }

    fn group_size(&mut self, min: u64, max: u64, cursor: &mut Cursor<'_>) -> Parsed<u64> {
        let after_comma = cursor.position() + 1;
        let size = self.next_number(min, max, cursor)?;
        if !size.is_power_of_two() {
            let reason = Reason::Plain("the size of a group is a power of two");
            return Err(cursor.fault_since(after_comma, reason));
        }
        Ok(size)
    }
}
