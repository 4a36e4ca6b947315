//! Where a statement came from, and the errors that point there.

use std::cell::OnceCell;

use foldhash::HashMap;
use isaforge_core::bits::cursor::Fault;
use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Location, Span};

use super::Session;
use crate::{Error, ErrorKind};

/// How many of the calls that led to a fault are shown, beside the outermost.
const CALLS_SHOWN: usize = 3;

/// So many errors within expansions end the run, since each may repeat without bound.
const PATIENCE: usize = 100;

/// Where a text that is being read came from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub(super) file: u32,
    /// Whether the text is the file's own. An expansion shares only its line numbers with the file.
    pub(super) is_verbatim: bool,
    /// An index into the calls.
    pub(super) call: Option<u32>,
}

impl Origin {
    pub(super) const MAIN: Self = Self { file: 0, is_verbatim: true, call: None };
}

/// A part of a statement. Its span counts within the text that was read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    origin: Origin,
    line: u32,
    span: Span,
}

pub(super) struct Files {
    /// For each file, its offset among all texts, and the offset of each of its lines.
    starts: Vec<(usize, OnceCell<Vec<usize>>)>,
    end: usize,
    pub(super) by_name: HashMap<String, u32>,
    /// The statements that started an expansion or included a file.
    calls: Vec<Place>,
    nested_errors: usize,
    /// The loose ends that a warning has already named.
    warned: Vec<&'static str>,
}

impl Files {
    pub(super) fn new(text: &str) -> Self {
        let (starts, end) = (vec![(0, OnceCell::new())], text.len());
        let (calls, warned) = (Vec::new(), Vec::new());
        Self { starts, end, by_name: HashMap::default(), calls, nested_errors: 0, warned }
    }

    /// Lays `text` after the others, as a `SourceMap` does.
    pub(super) fn add(&mut self, text: &str) -> u32 {
        self.starts.push((self.end + 1, OnceCell::new()));
        self.end += 1 + text.len();
        self.starts.len() as u32 - 1
    }

    pub(super) fn add_call(&mut self, place: Place) -> u32 {
        self.calls.push(place);
        self.calls.len() as u32 - 1
    }
}

/// Why the reading of a text ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halt {
    /// `.exitm` leaves the innermost expansion.
    Expansion,
    All,
}

/// Why a statement is not carried out. Spans count within the text that was read.
pub(super) enum Mistake {
    Syntax(Fault),
    Error(Error),
    Halt(Halt),
}

pub(super) type Step<T = ()> = Result<T, Mistake>;

impl From<Fault> for Mistake {
    fn from(fault: Fault) -> Self {
        Self::Syntax(fault)
    }
}

impl From<Halt> for Mistake {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

pub(super) fn mistake(kind: ErrorKind, span: Span, message: impl Into<String>) -> Mistake {
    Mistake::Error(Error::new(kind, Diagnostic::error(span, message)))
}

impl Session<'_, '_> {
    /// A part of the statement at hand.
    #[inline]
    pub(super) fn place(&self, span: Span) -> Place {
        Place { origin: self.origin, line: self.line, span }
    }

    /// The span among all texts. That of an expansion is its line in the macro.
    fn locate(&self, place: Place) -> Span {
        let (start, lines) = &self.files.starts[place.origin.file as usize];
        if place.origin.is_verbatim {
            return Span::new(start + place.span.start(), start + place.span.end());
        }
        let file = (place.origin.file as usize).checked_sub(1);
        let text = file.map_or(self.text, |index| &self.options.included[index].1);
        let lines = lines.get_or_init(|| {
            [0].into_iter().chain(text.match_indices('\n').map(|it| it.0 + 1)).collect()
        });
        let at = lines.get(place.line as usize).copied().unwrap_or(text.len());
        let line = text[at..].lines().next().unwrap_or_default();
        Span::new(start + at + line.len() - line.trim_start().len(), start + at + line.len())
    }

    /// `diagnostic`, moved to `place`, with the calls that led there.
    pub(super) fn at(&self, place: Place, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.location = self.locate(place).into();
        let call = |place: &Place| place.origin.call.map(|index| self.files.calls[index as usize]);
        let calls = std::iter::successors(call(&place), call).enumerate();
        let shown = calls.filter(|(depth, it)| *depth < CALLS_SHOWN || it.origin.call.is_none());
        shown.fold(diagnostic, |all, (_, it)| {
            all.with_related(self.locate(it), "expanded from here")
        })
    }

    pub(super) fn fail_at(&mut self, place: Place, kind: ErrorKind, message: impl Into<String>) {
        let diagnostic = self.at(place, Diagnostic::error(Location::Whole, message));
        self.errors.push(Error::new(kind, diagnostic));
    }

    /// Warns of `message`, unless that has been done.
    pub(super) fn warn_once(&mut self, span: Span, message: &'static str) {
        if !self.files.warned.contains(&message) {
            self.files.warned.push(message);
            self.warn(span, message.into());
        }
    }

    pub(super) fn warn(&mut self, span: Span, message: String) {
        if self.origin.call.is_none() || self.options.warnings.len() < PATIENCE {
            let diagnostic = self.at(self.place(span), Diagnostic::warning(span, message));
            self.options.warnings.push(diagnostic);
        }
    }

    /// The value of `step`, whose mistake in `text` is recorded, so that the reading can go on.
    pub(super) fn attempt<T>(&mut self, step: Step<T>, text: &str) -> Result<Option<T>, Halt> {
        let (kind, mut diagnostic) = match step {
            Ok(value) => return Ok(Some(value)),
            Err(Mistake::Halt(halt)) => return Err(halt),
            Err(Mistake::Syntax(fault)) => (ErrorKind::Directive, fault.diagnostic(text)),
            Err(Mistake::Error(error)) => (error.kind(), error.diagnostic().clone()),
        };
        let Location::Text(span) = diagnostic.location else {
            unreachable!("a mistake has a span")
        };
        if let (false, Some((before, after))) =
            (self.origin.is_verbatim, text.split_at_checked(span.start()))
        {
            let line = [before.rsplit('\n').next(), after.lines().next()]
                .map(Option::unwrap_or_default)
                .concat();
            let shown = excerpt(line.trim().replace('\t', " "));
            diagnostic.help.get_or_insert(format!("the line expands to `{shown}`"));
        }
        self.errors.push(Error::new(kind, self.at(self.place(span), diagnostic)));
        self.files.nested_errors += usize::from(self.origin.call.is_some());
        self.gave_up |= kind == ErrorKind::Limit || self.files.nested_errors == PATIENCE;
        if self.gave_up { Err(Halt::All) } else { Ok(None) }
    }
}
