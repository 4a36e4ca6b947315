//! Names, strings, comments and the ends of lines.

use std::borrow::Cow;

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, is_word_byte};
use isaforge_core::number::parse_digits;

use crate::tables;

#[inline]
pub(super) fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'.' || byte == b'$'
}

/// The name, the directive or the number that comes next.
#[inline]
pub(super) fn peek_name<'t>(cursor: &Cursor<'t>) -> &'t str {
    let rest = cursor.rest();
    let length = rest.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(rest.len());
    cursor.text().get(cursor.position()..cursor.position() + length).unwrap_or_default()
}

pub(super) fn word<'t>(cursor: &mut Cursor<'t>) -> Parsed<&'t str> {
    let name = peek_name(cursor);
    if name.bytes().next().is_none_or(|first| first.is_ascii_digit()) {
        return Err(cursor.fault(Reason::Expected("a name")));
    }
    cursor.advance(name.len());
    Ok(name)
}

/// Reads a name, which may be in quotes.
pub(super) fn name<'t>(cursor: &mut Cursor<'t>) -> Parsed<Cow<'t, str>> {
    if cursor.peek() != b'"' {
        return word(cursor).map(Cow::Borrowed);
    }
    let start = cursor.position();
    let name = String::from_utf8(string(cursor)?).ok().filter(|it| !it.contains('\0'));
    let wrong = || cursor.fault_since(start, Reason::Plain("a name is UTF-8 text with no NUL"));
    name.map(Cow::Owned).ok_or_else(wrong)
}

/// The length of the string that `text` starts with, if it ends on its line.
pub(super) fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.get(at..)? {
            [b'"', ..] => return Some(at + 1),
            [] | [b'\n', ..] | [b'\\', b'\n', ..] => return None,
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
}

/// Reads a string with C's escapes.
pub(super) fn string(cursor: &mut Cursor<'_>) -> Parsed<Vec<u8>> {
    let length = Some(cursor.rest()).filter(|_| cursor.peek() == b'"').and_then(string_length);
    let length =
        length.ok_or_else(|| cursor.fault(Reason::Expected("a string in double quotes")))?;
    let (mut rest, mut bytes) = (&cursor.rest()[1..length - 1], Vec::new());
    while !rest.is_empty() {
        let wrong = || cursor.fault(Reason::Plain("the string has an unknown escape"));
        let (byte, size) = character(rest).ok_or_else(wrong)?;
        bytes.push(byte);
        rest = &rest[size..];
    }
    cursor.advance(length);
    Ok(bytes)
}

/// The byte that `text` starts with, perhaps as an escape, and the length of its spelling.
pub(super) fn character(text: &[u8]) -> Option<(u8, usize)> {
    let number = |skip: usize, most: usize, radix: u32| {
        let digits =
            text[skip..].iter().take(most).take_while(|&&it| char::from(it).is_digit(radix));
        let end = skip + digits.count();
        Some((u8::try_from(parse_digits(&text[skip..end], radix).ok()?).ok()?, end))
    };
    match *text {
        [b'\\', b'x' | b'X', ..] => number(2, usize::MAX, 16),
        [b'\\', b'0'..=b'7', ..] => number(1, 3, 8),
        [b'\\', letter, ..] => {
            let index = b"bfnrt\"'\\".iter().position(|&known| known == letter)?;
            Some((b"\x08\x0c\n\r\t\"'\\"[index], 2))
        }
        [byte, ..] => Some((byte, 1)),
        [] => None,
    }
}

#[inline]
pub(super) fn at_end(cursor: &Cursor<'_>) -> bool {
    cursor.at_end(tables::ISA.dialect.comments)
}

pub(super) fn expect_end(cursor: &Cursor<'_>) -> Parsed<()> {
    if at_end(cursor) { Ok(()) } else { Err(cursor.fault(Reason::Expected("the end of the line"))) }
}

/// Reads up to the end of the statement, or to a comma outside strings if `stops_at_comma`.
pub(super) fn rest_of_statement<'t>(cursor: &mut Cursor<'t>, stops_at_comma: bool) -> &'t str {
    let (start, mut end) = (cursor.position(), cursor.position());
    while !(at_end(cursor) || stops_at_comma && cursor.peek() == b',') {
        let length = match cursor.rest() {
            // A quote that is never closed takes the line, which is then scanned only once.
            rest @ [b'"', ..] => string_length(rest).unwrap_or_else(|| line_length(rest)),
            [b'\'', character, b'\'', ..] if *character != b'\n' => 3,
            _ => 1,
        };
        end = cursor.position() + length;
        cursor.advance(length);
    }
    cursor.text().get(start..end).unwrap_or_default()
}

pub(super) fn line_length(text: &[u8]) -> usize {
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}

/// Goes to the next statement, and gives the number of line feeds that it passed. The cursor is at
/// the end of the text if a comment is never closed.
#[inline]
pub(super) fn next_statement(cursor: &mut Cursor<'_>) -> Parsed<u32> {
    if cursor.peek() != b'\n' {
        if cursor.peek() != b'#' {
            rest_of_statement(cursor, false);
        }
        let rest = cursor.text().get(cursor.position()..).unwrap_or_default();
        if let Some(comment) = rest.strip_prefix("/*") {
            let unclosed = cursor.fault(Reason::Plain("the comment is never closed"));
            let length = comment.find("*/");
            cursor.advance(length.map_or(rest.len(), |length| length + 4));
            return Ok(comment[..length.ok_or(unclosed)?].matches('\n').count() as u32);
        }
        cursor.advance(rest.find('\n').unwrap_or(rest.len()));
    }
    cursor.advance(cursor.rest().len().min(1));
    Ok(1)
}
