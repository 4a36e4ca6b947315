//! Names and strings, written so that the assembler reads the same bytes.

use std::borrow::Cow;
use std::fmt::Write as _;

pub(super) fn is_plain(name: &str) -> bool {
    let first = name.trim_start_matches('.').bytes().next();
    first.is_some_and(|first| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte))
}

/// `name`, in quotes if it is no plain word.
pub(super) fn quoted(name: &str) -> Cow<'_, str> {
    if is_plain(name) { name.into() } else { string(name.as_bytes()).into() }
}

/// `bytes` in double quotes.
pub(super) fn string(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        let _ = match byte {
            b'"' | b'\\' | b'\n' | b'\t' => write!(text, "{}", byte.escape_ascii()),
            b' '..=b'~' => write!(text, "{}", char::from(byte)),
            _ => write!(text, "\\{byte:03o}"),
        };
    }
    text + "\""
}

/// `+4`, `-4` or nothing.
pub(super) fn signed(number: i64) -> String {
    if number == 0 { String::new() } else { format!("{number:+}") }
}
