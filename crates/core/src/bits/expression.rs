//! Expressions, with the operators and the precedence of the GNU assembler.
//!
//! The reader climbs by precedence and hands each part to an [`Algebra`], so that the same code
//! computes a constant or builds an assembler's symbolic value.

use super::cursor::{Cursor, Parsed, Reason, is_word_byte};
use crate::number::{IntegerError, Scanned, leading_digits, packed_decimal, parse_integer};

/// How deep parentheses and signs may nest.
pub const MAX_DEPTH: u32 = 200;

/// What the parts of an expression stand for.
pub trait Algebra {
    type Value: From<i64>;

    /// Reads a name, or whatever else only this assembler knows, if one stands here.
    fn leaf(&mut self, _cursor: &mut Cursor<'_>, _depth: u32) -> Parsed<Option<Self::Value>> {
        Ok(None)
    }

    /// Nothing for a division by zero.
    fn apply(
        &mut self,
        operator: &'static str,
        left: Self::Value,
        right: Self::Value,
    ) -> Option<Self::Value>;
}

struct Integers;

impl Algebra for Integers {
    type Value = i64;

    fn apply(&mut self, operator: &'static str, left: i64, right: i64) -> Option<i64> {
        apply(operator, left, right)
    }
}

/// Reads an expression that stands within `depth` parentheses.
pub fn read<A: Algebra>(
    algebra: &mut A,
    cursor: &mut Cursor<'_>,
    stop_at_bar: bool,
    depth: u32,
) -> Parsed<A::Value> {
    binary(algebra, cursor, 1, stop_at_bar, depth)
}

/// Reads an integer expression. With `stop_at_bar`, a `|` outside parentheses ends it.
#[inline]
pub fn evaluate(cursor: &mut Cursor<'_>, stop_at_bar: bool) -> Parsed<i64> {
    plain(cursor).map_or_else(|| read(&mut Integers, cursor, stop_at_bar, 0), Ok)
}

/// Reads a number, perhaps negative, that no operator follows: nearly every operand is one.
#[inline(always)]
pub fn plain(cursor: &mut Cursor<'_>) -> Option<i64> {
    let mut ahead = *cursor;
    // Signs come at random, so this takes no branch on one.
    let is_negative = ahead.peek() == b'-';
    ahead.advance(is_negative.into());
    let Scanned { value, length } = match short_decimal(ahead.rest()) {
        Some(found) => found,
        None => {
            let word = ahead.peek_word();
            Scanned { value: parse_integer(word).ok()? as i64, length: word.len() }
        }
    };
    ahead.advance(length);
    if is_operator_start(ahead.peek()) || ahead.peek() == b'.' {
        return None;
    }
    *cursor = ahead;
    Some(if is_negative { value.wrapping_neg() } else { value })
}

/// Whether an expression may go on with this byte.
#[inline]
pub fn is_operator_start(byte: u8) -> bool {
    matches!(
        byte,
        b'+' | b'-' | b'*' | b'/' | b'%' | b'<' | b'>' | b'=' | b'!' | b'&' | b'|' | b'^'
    )
}

/// The word of up to seven decimal digits that `text` starts with.
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<Scanned<i64>> {
    let bytes: &[u8; 8] = text.first_chunk()?;
    let digits = u64::from_le_bytes(*bytes);
    let length = leading_digits(digits);
    let is_octal = (bytes[0] == b'0') & (length > 1);
    if length == 0 || is_octal || is_word_byte(*bytes.get(length)?) {
        return None;
    }
    Some(Scanned { value: packed_decimal(digits, length).into(), length })
}

/// Longer operators come before those that they start with.
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1),
    ("&&", 2),
    ("==", 3),
    ("!=", 3),
    ("<>", 3),
    ("<=", 3),
    (">=", 3),
    ("<<", 6),
    (">>", 6),
    ("<", 3),
    (">", 3),
    ("+", 4),
    ("-", 4),
    ("|", 5),
    ("^", 5),
    ("&", 5),
    ("*", 6),
    ("/", 6),
    ("%", 6),
];

fn binary<A: Algebra>(
    algebra: &mut A,
    cursor: &mut Cursor<'_>,
    least: u8,
    stop_at_bar: bool,
    depth: u32,
) -> Parsed<A::Value> {
    let start = cursor.position();
    let mut left = unary(algebra, cursor, depth)?;
    loop {
        if !is_operator_start(cursor.peek()) {
            return Ok(left);
        }
        let rest = cursor.rest();
        let ends =
            matches!(rest, [b'/', b'/' | b'*', ..]) || (stop_at_bar && cursor.peek() == b'|');
        let next = OPERATORS.iter().find(|(text, _)| rest.starts_with(text.as_bytes()));
        let Some(&(operator, level)) = next.filter(|(_, level)| *level >= least && !ends) else {
            return Ok(left);
        };
        cursor.advance(operator.len());
        let right = binary(algebra, cursor, level + 1, stop_at_bar, depth)?;
        left = algebra
            .apply(operator, left, right)
            .ok_or_else(|| cursor.fault_since(start, Reason::Plain("division by zero")))?;
    }
}

/// Nothing for a division by zero.
pub fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    let shift = u32::try_from(right).unwrap_or(u32::MAX);
    Some(match operator {
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        // A true comparison has every bit set.
        "==" => -i64::from(left == right),
        "!=" | "<>" => -i64::from(left != right),
        "<=" => -i64::from(left <= right),
        ">=" => -i64::from(left >= right),
        "<" => -i64::from(left < right),
        ">" => -i64::from(left > right),
        "<<" => left.checked_shl(shift).unwrap_or(0),
        ">>" => (left as u64).checked_shr(shift).unwrap_or(0) as i64,
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "*" => left.wrapping_mul(right),
        _ if right == 0 => return None,
        "/" => left.wrapping_div(right),
        _ => left.wrapping_rem(right),
    })
}

fn unary<A: Algebra>(algebra: &mut A, cursor: &mut Cursor<'_>, depth: u32) -> Parsed<A::Value> {
    if depth > MAX_DEPTH {
        return Err(cursor.fault(Reason::Plain("the expression nests more than 200 deep")));
    }
    if cursor.eat(b'(') {
        let value = read(algebra, cursor, false, depth + 1)?;
        return cursor.expect(")").map(|()| value);
    }
    let sign = cursor.peek();
    if !b"+-~!".contains(&sign) {
        return match algebra.leaf(cursor, depth)? {
            Some(value) => Ok(value),
            None => Ok(number(cursor)?.into()),
        };
    }
    cursor.advance(1);
    let value = unary(algebra, cursor, depth + 1)?;
    // Each sign is said with binary operators, so that an algebra needs no more than `apply`.
    let signed = match sign {
        b'+' => algebra.apply("+", value, 0.into()),
        b'-' => algebra.apply("-", 0.into(), value),
        b'~' => algebra.apply("^", value, (-1).into()),
        _ => {
            let is_zero = algebra.apply("==", value, 0.into());
            is_zero.and_then(|is_zero| algebra.apply("&", is_zero, 1.into()))
        }
    };
    Ok(signed.expect("only a division fails"))
}

/// Reads an integer that may end in C's `U`, `L` or `LL`, which assemblers ignore.
fn parse_suffixed(word: &[u8]) -> Result<u64, IntegerError> {
    let strip = |word: &'_ [u8], letter: u8| match word.last() {
        Some(last) if last.eq_ignore_ascii_case(&letter) => word.len() - 1,
        _ => word.len(),
    };
    let end = b"LLU".iter().fold(word.len(), |end, &letter| strip(&word[..end], letter));
    parse_integer(&word[..end])
}

fn number(cursor: &mut Cursor<'_>) -> Parsed<i64> {
    let digits = cursor.peek_word();
    let value = parse_suffixed(digits).map_err(|error| {
        cursor.fault(match error {
            IntegerError::Malformed => Reason::Expected("an integer"),
            IntegerError::TooLarge => Reason::Plain("the number does not fit in 64 bits"),
        })
    })?;
    cursor.advance(digits.len());
    Ok(value as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Option<i64> {
        evaluate(&mut Cursor::new(text, 0), false).ok()
    }

    #[test]
    fn operators_bind_as_in_the_gnu_assembler() {
        assert_eq!(value("1 + 2 << 3"), Some(17));
        assert_eq!(value("2 + 1 | 1"), Some(3));
        assert_eq!(value("-(0x10 >> 2) * ~0 // note"), Some(4));
        assert_eq!(value("3 > 2"), Some(-1));
        assert_eq!(value("!0 + !7"), Some(1));
    }

    #[test]
    fn a_short_number_reads_the_same_wherever_the_text_ends() {
        let powers = (0..10).map(|power| 10_i64.pow(power));
        for number in powers.flat_map(|ten| [ten - 1, ten, -ten, 987_654_321 / ten]) {
            for after in ["", ", v0, v1, v2", "(sp)      ", "\u{e9}\u{e9}\u{e9}\u{e9}"] {
                assert_eq!(value(&format!("{number}{after}")), Some(number));
            }
        }
        assert_eq!(value("017, v0, v1"), Some(15));
        assert_eq!(value("12ab, v0, v1"), None);
    }

    #[test]
    fn the_suffixes_of_c_are_ignored() {
        assert_eq!(value("1U + 0x10UL + 32ULL + 2L"), Some(51));
        assert_eq!(value("1LU"), None);
    }

    #[test]
    fn bad_expressions_are_refused() {
        for text in ["1 / 0", "(1", "x", &"(".repeat(100_000)] {
            assert_eq!(value(text), None);
        }
    }
}
