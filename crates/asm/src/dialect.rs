//! What differs between assembly languages outside their instructions, and the scanning that
//! depends on it: where a statement ends, and where the next one starts.

use std::borrow::Cow;

use isaforge_core::bits::cursor::{Cursor, Parsed, Reason};

use crate::lexical::{self, line_length, piece_length};

/// The comment markers, the byte order and the meaning of labels in an assembly language.
///
/// In every dialect, `/* */` is a comment, and so is a line that starts with `#`.
#[derive(Clone, Copy, Debug)]
pub struct Dialect<'a> {
    comments: &'a [&'a str],
    is_big_endian: bool,
    pub(crate) word_size: Option<u8>,
    pub(crate) is_relocatable: bool,
}

impl<'a> Dialect<'a> {
    /// Creates the dialect of a flat, little-endian binary with no `.word`, in which each of
    /// `comments` starts a comment that runs to the end of its line.
    pub fn new(comments: &'a [&'a str]) -> Self {
        Self { comments, is_big_endian: false, word_size: None, is_relocatable: false }
    }

    /// Makes data directives write the most significant byte first.
    #[must_use]
    pub fn big_endian(mut self, is_big_endian: bool) -> Self {
        self.is_big_endian = is_big_endian;
        self
    }

    /// Adds the directive `.word`, which writes integers of `bytes` bytes. `.half` and `.hword` for
    /// two bytes, and `.dword` for eight, come with it.
    ///
    /// # Panics
    /// Unless `bytes` is from 1 to 8.
    #[must_use]
    pub fn word_size(mut self, bytes: u8) -> Self {
        assert!((1..=8).contains(&bytes), "a word has 1 to 8 bytes");
        self.word_size = Some(bytes);
        self
    }

    /// Makes labels addresses that a linker may still move, so that they can only be added to and
    /// subtracted from. Otherwise a label is a plain number, its offset in its section.
    #[must_use]
    pub fn relocatable(mut self, is_relocatable: bool) -> Self {
        self.is_relocatable = is_relocatable;
        self
    }

    /// The size of the integers of a directive that only some dialects have.
    pub(crate) fn size_of(&self, directive: &str) -> Option<u8> {
        let word = self.word_size?;
        match directive {
            ".word" => Some(word),
            ".half" | ".hword" => Some(2),
            ".dword" => Some(8),
            _ => None,
        }
    }

    /// The low `size` bytes of `value`, in this dialect's order, at the start of the array.
    #[inline]
    pub(crate) fn encode(&self, value: u128, size: u8) -> [u8; 16] {
        let mut bytes = value.to_le_bytes();
        if self.is_big_endian {
            bytes[..size.into()].reverse();
        }
        bytes
    }

    /// Returns whether the statement ends at the cursor, with its line or with a comment.
    #[inline]
    pub fn at_end(&self, cursor: &Cursor<'_>) -> bool {
        cursor.at_end(self.comments) || cursor.rest().starts_with(b"/*")
    }

    #[inline]
    pub(crate) fn expect_end(&self, cursor: &Cursor<'_>) -> Parsed<()> {
        if self.at_end(cursor) {
            return Ok(());
        }
        Err(cursor.fault(Reason::Expected("the end of the line")))
    }

    /// Reads the text up to the end of the statement.
    pub fn rest_of_statement<'t>(&self, cursor: &mut Cursor<'t>) -> &'t str {
        self.text_until(cursor, b'\n')
    }

    /// Reads the text up to the next comma outside strings, or to the end of the statement.
    pub fn text_to_comma<'t>(&self, cursor: &mut Cursor<'t>) -> &'t str {
        self.text_until(cursor, b',')
    }

    fn text_until<'t>(&self, cursor: &mut Cursor<'t>, stop: u8) -> &'t str {
        let start = cursor.position();
        let mut end = start;
        while !self.at_end(cursor) && cursor.peek() != stop {
            let length = piece_length(cursor.rest());
            end = cursor.position() + length;
            cursor.advance(length);
        }
        cursor.text().get(start..end).unwrap_or_default()
    }

    /// Goes to the start of the next statement. If a comment is never closed, that is an error, and
    /// the cursor is left at the end of the text.
    #[inline]
    pub(crate) fn next_statement(&self, cursor: &mut Cursor<'_>) -> Parsed<()> {
        if cursor.peek() != b'\n' {
            if cursor.peek() != b'#' {
                self.rest_of_statement(cursor);
            }
            if cursor.rest().starts_with(b"/*") {
                return skip_block_comment(cursor);
            }
            cursor.advance(line_length(cursor.rest()));
        }
        cursor.advance(cursor.rest().len().min(1));
        Ok(())
    }

    /// Skips statements until `is_wanted` holds for the directive that starts one, and returns
    /// whether it found one. The cursor is left at that directive, or at the end of the text.
    pub(crate) fn skip_to_directive(
        &self,
        cursor: &mut Cursor<'_>,
        mut is_wanted: impl FnMut(&str) -> bool,
    ) -> bool {
        while !cursor.rest().is_empty() {
            // An unclosed comment takes the rest of the text, which the caller reports in its way.
            let _ = self.next_statement(cursor);
            if cursor.peek() == b'.' && is_wanted(lexical::peek_name(cursor)) {
                return true;
            }
        }
        false
    }

    /// Makes one line of each statement that a `/* */` comment carries over several.
    ///
    /// The line feeds in such comments become blanks, so every offset stays the same, and nothing
    /// that reads a statement has to look past the end of its line.
    pub(crate) fn join_lines<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let finder = memchr::memmem::Finder::new("/*");
        let mut joined = Cow::Borrowed(text);
        let mut scanned = isaforge_core::text::start(text);
        // Whether `scanned` lies within a statement, just after one of its comments.
        let mut is_continued = false;
        while let Some(distance) = finder.find(&text.as_bytes()[scanned..]) {
            // Only a scan from the start of its line tells whether the `/*` opens a comment.
            let line_feed = memchr::memrchr(b'\n', &text.as_bytes()[scanned..scanned + distance]);
            let mut cursor = Cursor::new(text, line_feed.map_or(scanned, |at| scanned + at + 1));
            let is_hash_comment = cursor.peek() == b'#';
            let has_code = is_continued && line_feed.is_none() || !self.at_end(&cursor);
            if !is_hash_comment {
                self.rest_of_statement(&mut cursor);
            }
            let start = cursor.position();
            is_continued = false;
            if !cursor.rest().starts_with(b"/*") {
                scanned = start + line_length(cursor.rest());
                continue;
            }
            let Some(length) = text[start + 2..].find("*/") else { break };
            scanned = start + length + 4;
            let after = Cursor::new(text, scanned);
            let goes_on = !self.at_end(&after) || after.rest().starts_with(b"/*");
            if has_code && goes_on {
                let blanked = text[start..scanned].replace('\n', " ");
                joined.to_mut().replace_range(start..scanned, &blanked);
                is_continued = true;
            }
        }
        joined
    }
}

#[cold]
fn skip_block_comment(cursor: &mut Cursor<'_>) -> Parsed<()> {
    let rest = lexical::rest(cursor);
    let unclosed = cursor.fault(Reason::Plain("the comment is never closed"));
    let length = rest[2..].find("*/");
    cursor.advance(length.map_or(rest.len(), |length| length + 4));
    length.map(drop).ok_or(unclosed)
}
