//! The literals of an ALU group as text.

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};
use isaforge_core::text::Sink;

/// Reads an integer expression.
pub(crate) type Evaluate<'e> = &'e mut dyn FnMut(&mut Cursor<'_>) -> Parsed<i64>;

/// A longer fraction is more likely a bit pattern that happens to be a valid float.
const LONGEST_FLOAT: usize = 8;

/// The values that a group's text has given its literals so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Literals {
    /// By channel.
    pub(crate) values: [Option<u32>; 4],
}

impl Literals {
    /// Puts `value` in `channel`, or else in one that has it or is free, and returns the channel.
    pub(crate) fn place(&mut self, value: u32, channel: Option<u64>) -> Result<u64, Reason> {
        let find = |wanted| self.values.iter().position(|&literal| literal == wanted);
        let channel =
            channel.map(|channel| channel as usize).or_else(|| find(Some(value)).or(find(None)));
        let channel = channel.ok_or(Reason::Plain("a group has at most four literals"))?;
        if *self.values[channel].get_or_insert(value) != value {
            return Err(Reason::Plain("the group has another value in this literal"));
        }
        Ok(channel as u64)
    }
}

/// Prints a small integer or a short float as such, and all else in hexadecimal.
pub(crate) fn write(value: u32, out: &mut impl Sink) {
    if (value as i32).unsigned_abs() < 1 << 16 {
        return out.put_decimal((value as i32).into());
    }
    let float = Some(f32::from_bits(value)).filter(|float| float.is_normal());
    match float.map(|float| format!("{float:?}")) {
        Some(text) if text.len() <= LONGEST_FLOAT && !text.contains('e') => out.put(&text),
        _ => out.put_hex(value.into(), 8),
    }
}

/// Reads a float, or an integer expression of 32 bits.
pub(crate) fn parse(cursor: &mut Cursor<'_>, evaluate: Evaluate<'_>) -> Parsed<u32> {
    let (start, rest) = (cursor.position(), cursor.rest());
    let length = rest.iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
    let digits = &cursor.text()[start..start + length];
    match digits.parse::<f32>() {
        Ok(float) if digits.contains(['.', 'e', 'E']) => {
            cursor.advance(length);
            if !float.is_finite() {
                return Err(cursor.fault_since(start, Reason::Plain("the float is too large")));
            }
            Ok(float.to_bits())
        }
        _ => integer(cursor, i32::MIN.into(), u32::MAX.into(), evaluate).map(|value| value as u32),
    }
}

/// Reads an integer expression from `min` to `max`.
pub(crate) fn integer(
    cursor: &mut Cursor<'_>,
    min: i64,
    max: i64,
    evaluate: Evaluate<'_>,
) -> Parsed<i64> {
    let (start, value) = (cursor.position(), evaluate(cursor)?);
    if !(min..=max).contains(&value) {
        return Err(cursor.fault_since(start, Reason::Range(min, max)));
    }
    Ok(value)
}
