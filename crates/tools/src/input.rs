//! What a command reads: a file that is still on disk, or bytes with a name.

use std::borrow::Cow;
use std::path::Path;

use isaforge_core::{Diagnostic, SourceMap, Span};

use crate::{Failure, Outcome};

/// Where a command gets its input.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Source<'a> {
    /// A file. A container is read piece by piece, and anything else whole.
    File(&'a Path),
    /// Bytes that are in memory already.
    Memory(Input),
}

impl Source<'_> {
    /// Reads all of it.
    pub fn read(self) -> Outcome<Input> {
        match self {
            Self::Memory(input) => Ok(input),
            Self::File(path) => {
                let name = path.display().to_string();
                match std::fs::read(path) {
                    Ok(bytes) => Ok(Input { name, bytes }),
                    Err(error) => Err(Failure::Io(name, error)),
                }
            }
        }
    }
}

/// A whole file, or one member of a container.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input {
    /// What messages call it. Its extension is a hint of its kind, and included files are searched
    /// for beside it.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// How a language writes comments, for [`Job::text_with_any_comments`](crate::Job).
#[derive(Clone, Copy, Debug)]
pub struct Comments {
    /// What starts a comment that runs to the end of its line.
    pub line: &'static [&'static str],
    /// Whether `/* ... */` is a comment.
    pub block: bool,
}

impl Input {
    /// Creates an input from a name and its content.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }

    /// The input as text, for its diagnostics to point into.
    pub fn sources(&self) -> SourceMap<'_> {
        SourceMap::of(&self.name, self.lossy_text())
    }

    /// The name alone, for the diagnostics of a binary. [`Input::sources`] would copy all its bytes.
    pub(crate) fn name_as_sources(&self) -> SourceMap<'_> {
        SourceMap::of(&self.name, "")
    }

    /// The text with `?` for each byte that is not UTF-8. Unlike U+FFFD, that moves no offset.
    pub(crate) fn lossy_text(&self) -> Cow<'_, str> {
        if let Ok(text) = std::str::from_utf8(&self.bytes) {
            return Cow::Borrowed(text);
        }
        let mut text = String::with_capacity(self.bytes.len());
        for chunk in self.bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        Cow::Owned(text)
    }

    /// The offset of the first byte that is neither UTF-8 nor in a comment.
    pub(crate) fn first_stray_byte(&self, comments: Comments) -> Option<usize> {
        let bytes = &self.bytes[..];
        let (mut at, mut in_string) = (0, false);
        while let Some(&byte) = bytes.get(at) {
            let rest = &bytes[at..];
            let starts = |sign: &&str| !in_string && rest.starts_with(sign.as_bytes());
            at += if comments.line.iter().any(starts) {
                rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len())
            } else if comments.block && starts(&"/*") {
                let end = rest[2..].windows(2).position(|pair| pair == b"*/");
                end.map_or(rest.len(), |end| end + 4)
            } else if in_string && matches!(rest, [b'\\', b'"' | b'\\', ..]) {
                2
            } else {
                match byte {
                    b'"' => in_string = !in_string,
                    // A string that is not closed ends with its line.
                    b'\n' => in_string = false,
                    _ => {}
                }
                // No character is longer than four bytes.
                let chunk = rest[..rest.len().min(4)].utf8_chunks().next()?;
                match chunk.valid().chars().next() {
                    Some(character) => character.len_utf8(),
                    None => return Some(at),
                }
            };
        }
        None
    }

    pub(crate) fn not_utf8(&self, at: usize) -> Diagnostic {
        let message = format!("byte {:#04x} is not UTF-8 text", self.bytes[at]);
        Diagnostic::error(Span::new(at, at + 1), message).with_help("save the file as UTF-8")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_comment_may_hold_any_byte() {
        let comments = Comments { line: &["//"], block: true };
        let stray = |text: &[u8]| Input::new("", text).first_stray_byte(comments);
        assert_eq!(stray(b"a // \xe9\n/* \n\xe9 */ \xc3\xa9"), None);
        assert_eq!(stray(b"// a\n\xe9"), Some(5));
        assert_eq!(stray(b"\"//\xe9\""), Some(3));
        assert_eq!(stray(b"\"\\\"//\xe9\""), Some(5));
        assert_eq!(stray(b"/**/\xe9"), Some(4));
    }
}
