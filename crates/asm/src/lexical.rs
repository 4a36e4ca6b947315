//! Reading names and strings, for the directives that a [`Machine`](crate::Machine) adds.
//!
//! These are the same in every [`Dialect`](crate::Dialect), which reads what depends on comments.

use std::borrow::Cow;

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason, is_word_byte};
use isaforge_core::number::{Scanned, parse_digits};

#[inline]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'.' || byte == b'$'
}

/// The letters, digits, `_`, `.` and `$` that `text` starts with.
#[inline]
pub(crate) fn leading_name(text: &str) -> &str {
    let length = text.bytes().position(|byte| !is_name_byte(byte)).unwrap_or(text.len());
    &text[..length]
}

/// Returns the name, directive or number that comes next, without reading it.
#[inline]
pub fn peek_name<'t>(cursor: &Cursor<'t>) -> &'t str {
    leading_name(rest(cursor))
}

/// The text from the cursor on.
#[inline]
pub(crate) fn rest<'t>(cursor: &Cursor<'t>) -> &'t str {
    cursor.text().get(cursor.position()..).unwrap_or_default()
}

/// Reads a name that is not in quotes.
///
/// # Errors
/// If no name comes next.
pub fn word<'t>(cursor: &mut Cursor<'t>) -> Parsed<&'t str> {
    let name = peek_name(cursor);
    if name.bytes().next().is_none_or(|first| first.is_ascii_digit()) {
        return Err(cursor.fault(Reason::Expected("a name")));
    }
    cursor.advance(name.len());
    Ok(name)
}

/// Reads a name, which may be in quotes.
///
/// # Errors
/// If no name comes next, or its escapes give a NUL or bytes that are not UTF-8.
pub fn name<'t>(cursor: &mut Cursor<'t>) -> Parsed<Cow<'t, str>> {
    if cursor.peek() != b'"' {
        return word(cursor).map(Cow::Borrowed);
    }
    let start = cursor.position();
    match String::from_utf8(string(cursor)?) {
        Ok(name) if !name.contains('\0') => Ok(Cow::Owned(name)),
        _ => Err(cursor.fault_since(start, Reason::Plain("a name is UTF-8 text with no NUL"))),
    }
}

/// Reads a string in double quotes, with the escapes of C.
///
/// # Errors
/// If no string comes next, it does not end on its line, or it has an unknown escape. It must not
/// hold U+FFFD either, which is what a byte that was not UTF-8 became when the file was read.
pub fn string(cursor: &mut Cursor<'_>) -> Parsed<Vec<u8>> {
    let Some(length) = string_length(cursor.rest()) else {
        return Err(cursor.fault(Reason::Expected("a string in double quotes")));
    };
    let content = &rest(cursor)[1..length - 1];
    if content.contains(char::REPLACEMENT_CHARACTER) {
        let reason = "the string has a byte that is not UTF-8: write it as an escape, like `\\xe9`";
        return Err(cursor.fault(Reason::Plain(reason)));
    }
    let mut unread = content.as_bytes();
    let mut bytes = Vec::with_capacity(unread.len());
    while !unread.is_empty() {
        let Some(Scanned { value: byte, length: size }) = character(unread) else {
            return Err(cursor.fault(Reason::Plain("the string has an unknown escape")));
        };
        bytes.push(byte);
        unread = &unread[size..];
    }
    cursor.advance(length);
    Ok(bytes)
}

/// The length of the string that `text` starts with, if there is one and it ends on its line.
pub(crate) fn string_length(text: &[u8]) -> Option<usize> {
    if text.first() != Some(&b'"') {
        return None;
    }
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

/// The length of what a scan must step over in one piece at the start of `text`: a string or a
/// character in quotes, which may hold a comma or a comment's marker, or else one byte.
pub(crate) fn piece_length(text: &[u8]) -> usize {
    match text {
        // A quote that is never closed takes the line, which is then scanned only once.
        [b'"', ..] => string_length(text).unwrap_or_else(|| line_length(text)),
        [b'\'', character, b'\'', ..] if *character != b'\n' => 3,
        _ => 1,
    }
}

/// The byte that `text` starts with, perhaps as an escape.
pub(crate) fn character(text: &[u8]) -> Option<Scanned<u8>> {
    let number = |prefix: usize, max_digits: usize, radix: u32| {
        let digits = text[prefix..].iter().take(max_digits);
        let end = prefix + digits.take_while(|&&digit| char::from(digit).is_digit(radix)).count();
        let value = parse_digits(&text[prefix..end], radix).ok()?;
        Some(Scanned { value: u8::try_from(value).ok()?, length: end })
    };
    let escape = |value| Some(Scanned { value, length: 2 });
    match *text {
        [b'\\', b'x' | b'X', ..] => number(2, usize::MAX, 16),
        [b'\\', b'0'..=b'7', ..] => number(1, 3, 8),
        [b'\\', b'b', ..] => escape(0x08),
        [b'\\', b'f', ..] => escape(0x0c),
        [b'\\', b'n', ..] => escape(b'\n'),
        [b'\\', b'r', ..] => escape(b'\r'),
        [b'\\', b't', ..] => escape(b'\t'),
        [b'\\', literal @ (b'"' | b'\'' | b'\\'), ..] => escape(literal),
        [b'\\', ..] | [] => None,
        [byte, ..] => Some(Scanned { value: byte, length: 1 }),
    }
}

/// The length of the first line of `text`, without its line feed.
#[inline]
pub(crate) fn line_length(text: &[u8]) -> usize {
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}
