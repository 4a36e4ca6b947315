//! The one collector of what is wrong or doubtful in a grammar.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt;

use isaforge_core::{Diagnostic, Location, Severity, SourceMap, Span};

/// Errors or warnings about a grammar. It displays each with a snippet of its file.
#[derive(Clone, Debug, Default)]
pub struct Messages {
    pub(crate) sources: SourceMap<'static>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Messages {
    /// Each message, in the order of the files.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The grammar's files, which the diagnostics point into.
    pub fn sources(&self) -> &SourceMap<'static> {
        &self.sources
    }
}

impl PartialEq for Messages {
    fn eq(&self, other: &Self) -> bool {
        self.diagnostics == other.diagnostics
    }
}

impl Eq for Messages {}

impl fmt::Display for Messages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered =
            self.diagnostics.iter().map(|diagnostic| self.sources.render(diagnostic, false));
        f.write_str(&Vec::from_iter(rendered).join("\n\n"))
    }
}

/// The errors and warnings found so far. Checks add to it and go on, so that one run shows them all.
///
/// A declaration is resolved once for each use and each target, so a message is kept only the first
/// time that it comes for its place.
#[derive(Debug, Default)]
pub(crate) struct Report {
    found: RefCell<Vec<Diagnostic>>,
    seen: RefCell<BTreeSet<(Location, String)>>,
    has_errors: Cell<bool>,
}

impl Report {
    pub(crate) fn add(&self, diagnostic: Diagnostic) {
        self.has_errors.set(self.has_errors.get() || diagnostic.severity == Severity::Error);
        if self.seen.borrow_mut().insert((diagnostic.location, diagnostic.message.clone())) {
            self.found.borrow_mut().push(diagnostic);
        }
    }

    pub(crate) fn error(&self, span: Span, message: impl Into<String>) {
        self.add(Diagnostic::error(span, message));
    }

    pub(crate) fn warn(&self, span: Span, message: impl Into<String>) {
        self.add(Diagnostic::warning(span, message));
    }

    /// Reports an error, for a function that then gives up.
    pub(crate) fn fail<T>(&self, span: Span, message: impl Into<String>) -> Option<T> {
        self.error(span, message);
        None
    }

    /// The value of `result`; its error is reported.
    pub(crate) fn take<T>(&self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.add(error)).ok()
    }

    /// Whether no error has been reported. Warnings do not count.
    pub(crate) fn is_clean(&self) -> bool {
        !self.has_errors.get()
    }

    /// All that was reported, in the order of the files.
    pub(crate) fn into_sorted(self) -> Vec<Diagnostic> {
        let mut found = self.found.into_inner();
        found.sort_by_key(|diagnostic| diagnostic.location);
        found
    }
}
