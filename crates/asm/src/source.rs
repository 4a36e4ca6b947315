//! Where the text that is being read came from, so that a message can point there.
//!
//! The spans of a run count within all its files, laid end to end as a `SourceMap` lays them. An
//! expansion is in no file, but it has the lines of the body that it was made from: a place in it
//! is shown as that line of the body, followed by the calls that led there.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use isaforge_core::{Diagnostic, Span};

/// How many of the calls that led to a place are shown, beside the outermost.
const CALLS_SHOWN: usize = 3;

/// A text that can be held on to while the assembly changes.
#[derive(Clone)]
pub(crate) enum Text<'a> {
    Borrowed(&'a str),
    Shared(Rc<String>),
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Shared(text) => text,
        }
    }
}

impl<'a> From<Cow<'a, str>> for Text<'a> {
    fn from(text: Cow<'a, str>) -> Self {
        match text {
            Cow::Borrowed(text) => Self::Borrowed(text),
            Cow::Owned(text) => Self::Shared(text.into()),
        }
    }
}

/// A file that `.include` read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IncludedFile {
    /// The name that the directive gave.
    pub name: String,
    /// Its contents.
    pub text: String,
}

/// The line that lies `lines_after` below the one with `offset`, in one of the files.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line {
    offset: u32,
    lines_after: u32,
}

#[derive(Clone, Copy, Debug)]
enum Position {
    /// A range of a file's own text.
    Span(Span),
    /// Some part of an expansion of this line.
    Line(Line),
}

/// A part of a statement, kept to report an error there after the statement has been read.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    file: u32,
    position: Position,
    /// An index into the calls.
    call: Option<u32>,
}

impl Place {
    /// Whether it lies in a macro, a repetition or an included file.
    pub(crate) fn is_nested(&self) -> bool {
        self.call.is_some()
    }

    /// The same place without its calls, for a macro that outlives them.
    pub(crate) fn without_calls(self) -> Self {
        Self { call: None, ..self }
    }
}

/// A text that is being read, and where it came from.
#[derive(Clone)]
pub(crate) struct Origin<'a> {
    pub(crate) text: Text<'a>,
    file: u32,
    /// For an expansion, the line of the file that `counted_to` lies on.
    line: Option<Line>,
    /// Lines are counted only when a place is asked for, from where the last count ended.
    counted_to: usize,
    pub(crate) call: Option<u32>,
}

impl<'a> Origin<'a> {
    /// The origin of `text`, which was made from the body that starts at `body`.
    pub(crate) fn of_expansion(text: String, body: Place) -> Self {
        let line = match body.position {
            Position::Span(span) => Line { offset: span.start() as u32, lines_after: 0 },
            Position::Line(line) => line,
        };
        let text = Text::Shared(text.into());
        Self { text, file: body.file, line: Some(line), counted_to: 0, call: None }
    }

    pub(crate) fn is_expansion(&self) -> bool {
        self.line.is_some()
    }

    /// The place of `span`, which counts within this text.
    #[inline]
    pub(crate) fn place(&mut self, span: Span) -> Place {
        let position = match &mut self.line {
            None => Position::Span(span),
            Some(line) => {
                let wanted = span.start().min(self.text.len());
                let counted = std::mem::replace(&mut self.counted_to, wanted);
                let between = &self.text.as_bytes()[counted.min(wanted)..counted.max(wanted)];
                let line_feeds = memchr::memchr_iter(b'\n', between).count() as u32;
                if wanted < counted {
                    line.lines_after -= line_feeds;
                } else {
                    line.lines_after += line_feeds;
                }
                Position::Line(*line)
            }
        };
        Place { file: self.file, position, call: self.call }
    }
}

struct File<'a> {
    /// Its text as it is read, with the lines of each statement joined.
    text: Text<'a>,
    /// Its offset among all files.
    start: usize,
    line_starts: OnceCell<Vec<usize>>,
}

impl File<'_> {
    /// The range of a line, without its indentation.
    fn line_span(&self, line: Line) -> Span {
        let starts = self.line_starts.get_or_init(|| {
            let later = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
            std::iter::once(0).chain(later).collect()
        });
        let first = starts.partition_point(|&start| start <= line.offset as usize) - 1;
        let start = starts.get(first + line.lines_after as usize).copied();
        let start = start.unwrap_or(self.text.len());
        let text = self.text[start..].lines().next().unwrap_or_default();
        Span::new(start + text.len() - text.trim_start().len(), start + text.len())
    }
}

/// The files of a run, and the statements that expanded or included something.
#[derive(Default)]
pub(crate) struct Sources<'a> {
    files: Vec<File<'a>>,
    pub(crate) calls: Vec<Place>,
}

impl<'a> Sources<'a> {
    /// Adds a file after the others, and returns its origin.
    pub(crate) fn add(&mut self, text: Text<'a>) -> Origin<'a> {
        let start = self.files.last().map_or(0, |last| last.start + last.text.len() + 1);
        self.files.push(File { text: text.clone(), start, line_starts: OnceCell::new() });
        Origin { text, file: self.files.len() as u32 - 1, line: None, counted_to: 0, call: None }
    }

    /// The statement of the main text or of a prelude that led to `place`, if that is nested.
    pub(crate) fn outermost_call(&self, place: Place) -> Option<Place> {
        let caller = |place: &Place| place.call.map(|index| self.calls[index as usize]);
        std::iter::successors(caller(&place), caller).last()
    }

    pub(crate) fn span_of(&self, place: Place) -> Span {
        let file = &self.files[place.file as usize];
        let span = match place.position {
            Position::Span(span) => span,
            Position::Line(line) => file.line_span(line),
        };
        Span::new(file.start + span.start(), file.start + span.end())
    }

    /// Moves `diagnostic` to `place`, and adds the calls that led there.
    pub(crate) fn locate(&self, place: Place, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.location = self.span_of(place).into();
        let caller = |place: &Place| place.call.map(|index| self.calls[index as usize]);
        for (depth, call) in std::iter::successors(caller(&place), caller).enumerate() {
            if depth < CALLS_SHOWN || !call.is_nested() {
                diagnostic = diagnostic.with_related(self.span_of(call), "expanded from here");
            }
        }
        diagnostic
    }
}
