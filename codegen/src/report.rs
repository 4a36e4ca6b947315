//! The one collector of what is wrong or doubtful in a grammar.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use isaforge_core::{Diagnostic, Location, Severity, Span};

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
