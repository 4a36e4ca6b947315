//! From offsets to files, lines and columns. Parsers keep only offsets, and the lines of a text are
//! counted when the first error needs them.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use crate::Span;

/// A line and a column, both counted from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

impl Position {
    const START: Self = Self { line: 1, column: 1 };

    /// The position after `bytes`, of which there are at most [`LineIndex::STEP`].
    fn after(self, bytes: &[u8]) -> Self {
        // A sum of bytes is vectorized, where `count` is not.
        let breaks: u8 = bytes.iter().map(|&byte| u8::from(byte == b'\n')).sum();
        let last_line = bytes.iter().rev().take_while(|&&byte| byte != b'\n');
        let characters = last_line.filter(|&&byte| byte & 0xc0 != 0x80).count();
        let start = if breaks == 0 { self.column } else { 1 };
        Self { line: self.line + usize::from(breaks), column: start + characters }
    }
}

/// The position at each step through a text, so that many errors on one long line stay cheap.
#[derive(Clone, Debug)]
struct LineIndex {
    marks: Vec<Position>,
}

impl LineIndex {
    /// Few enough bytes that a byte can count them.
    const STEP: usize = 224;

    fn new(text: &str) -> Self {
        let (mut marks, mut position) = (vec![Position::START], Position::START);
        for step in text.as_bytes()[crate::text::start(text)..].chunks_exact(Self::STEP) {
            position = position.after(step);
            marks.push(position);
        }
        Self { marks }
    }

    /// `text` is the one that this was made from.
    fn position(&self, text: &str, offset: usize) -> Position {
        let first = crate::text::start(text);
        let before = &text.as_bytes()[first..offset.clamp(first, text.len())];
        let mark = before.len() / Self::STEP;
        self.marks[mark].after(&before[mark * Self::STEP..])
    }
}

/// Named texts, laid end to end, so that a [`Span`] alone tells its file.
///
/// The first text starts at offset 0: the spans of a parser that read it fit as they are.
#[derive(Clone, Debug, Default)]
pub struct SourceMap<'a> {
    files: Vec<SourceFile<'a>>,
}

#[derive(Clone, Debug)]
pub(crate) struct SourceFile<'a> {
    pub(crate) name: String,
    pub(crate) text: Cow<'a, str>,
    pub(crate) start: usize,
    lines: OnceLock<LineIndex>,
}

impl SourceFile<'_> {
    /// The position of an offset into this file's own text.
    pub(crate) fn position(&self, offset: usize) -> Position {
        self.lines.get_or_init(|| LineIndex::new(&self.text)).position(&self.text, offset)
    }
}

impl<'a> SourceMap<'a> {
    /// Creates a map of one text.
    pub fn of(name: impl Into<String>, text: impl Into<Cow<'a, str>>) -> Self {
        let mut map = Self::default();
        map.add(name, text);
        map
    }

    /// Adds a text, and returns the offset at which it starts.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<Cow<'a, str>>) -> usize {
        // The gap gives the end of each file an offset of its own.
        let start = self.files.last().map_or(0, |last| last.start + last.text.len() + 1);
        let lines = OnceLock::new();
        self.files.push(SourceFile { name: name.into(), text: text.into(), start, lines });
        start
    }

    /// Returns the name of the file that holds `span`, and the span's start in it.
    pub fn locate(&self, span: Span) -> Option<(&str, Position)> {
        let file = self.file(span.start())?;
        Some((&file.name, file.position(span.start() - file.start)))
    }

    /// Returns the text from the start of `span` to the end of that line, or its first 1,000 bytes.
    /// The limit keeps many lookups on one huge line cheap.
    pub fn rest_of_line(&self, span: Span) -> &str {
        let Some(file) = self.file(span.start()) else { return "" };
        let rest = file.text.get(span.start() - file.start..).unwrap_or_default();
        let end = rest.char_indices().find(|&(at, next)| at >= 1000 || matches!(next, '\r' | '\n'));
        &rest[..end.map_or(rest.len(), |(at, _)| at)]
    }

    pub(crate) fn file(&self, offset: usize) -> Option<&SourceFile<'a>> {
        self.files[..self.files.partition_point(|file| file.start <= offset)].last()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_columns_go_on_across_the_steps_of_the_index() {
        let text: String = (0..40).map(|line| "a\u{e9}".repeat(line * line % 170) + "\n").collect();
        let (index, mut expected) = (LineIndex::new(&text), Position::START);
        for (offset, character) in text.char_indices() {
            assert_eq!(index.position(&text, offset), expected);
            expected.column += 1;
            if character == '\n' {
                expected = Position { line: expected.line + 1, column: 1 };
            }
        }
    }

    #[test]
    fn a_span_tells_its_file_and_position() {
        let mut map = SourceMap::of("a", "\u{feff}x\r\ny");
        let start = map.add("b", "\n\u{e9}z");
        let at = |offset| map.locate(Span::new(offset, offset)).map(|(n, p)| format!("{n}:{p}"));
        assert_eq!(at(3).unwrap(), "a:1:1");
        assert_eq!(at(7).unwrap(), "a:2:2");
        assert_eq!(at(start + 3).unwrap(), "b:2:2");
    }
}
