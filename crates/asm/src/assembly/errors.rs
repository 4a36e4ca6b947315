//! Recording errors and warnings, each at its place in the text that the user wrote.

use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Error, Location, Span};

use super::Assembly;
use crate::error::{ErrorKind, StatementError};
use crate::limits::MAX_NESTED_ERRORS;
use crate::source::Place;

impl<K: Copy + PartialEq + From<ErrorKind>> Assembly<'_, K> {
    /// Returns the place of `span`, a part of the statement at hand, to report an error there later.
    /// Each place counts towards [`MAX_RECORDS`](crate::MAX_RECORDS), so take one for whatever you keep until the end.
    #[inline]
    pub fn place(&mut self, span: Span) -> Place {
        self.spent.places += 1;
        self.origin.place(span)
    }

    /// Returns the range of `place` among all the files. In a macro, that is its whole line.
    pub fn span(&self, place: Place) -> Span {
        self.sources.span_of(place)
    }

    /// Returns the outermost statement that expanded or included `place`, if one did.
    pub fn outermost_call(&self, place: Place) -> Option<Span> {
        self.sources.outermost_call(place).map(|call| self.span(call))
    }

    /// Records an error at `place`.
    pub fn report(&mut self, place: Place, kind: K, message: impl Into<String>) {
        self.report_error(place, Error::new(kind, Diagnostic::error(Location::Whole, message)));
    }

    /// Records `error`, with its help, as if it had been found at `place`.
    pub fn report_error(&mut self, place: Place, error: Error<K>) {
        if place.is_nested() {
            self.spent.nested_errors += 1;
            self.is_abandoned |= self.spent.nested_errors >= MAX_NESTED_ERRORS;
            if self.spent.nested_errors > MAX_NESTED_ERRORS {
                return;
            }
        }
        self.is_abandoned |= error.kind() == ErrorKind::Limit.into();
        let diagnostic = self.sources.locate(place, error.diagnostic().clone());
        self.errors.push(Error::new(error.kind(), diagnostic));
    }

    /// Records an error in the statement at hand, so that the reading can go on.
    #[cold]
    pub(crate) fn report_here(&mut self, error: StatementError<K>) {
        let error = error.describe(&self.origin.text);
        let span = error.span().unwrap_or_default();
        let mut diagnostic = error.diagnostic().clone();
        if self.origin.is_expansion()
            && let Some((before, after)) = self.origin.text.split_at_checked(span.start())
        {
            let before = before.rsplit('\n').next().unwrap_or_default();
            let line = [before, after.lines().next().unwrap_or_default()].concat();
            let shown = excerpt(line.trim().replace('\t', " "));
            diagnostic.help.get_or_insert(format!("the line expands to `{shown}`"));
        }
        let place = self.origin.place(span);
        self.report_error(place, Error::new(error.kind(), diagnostic));
    }

    /// Records an error of the text as a whole, and [abandons](Assembly::abandon) the run.
    pub fn fail(&mut self, kind: K, message: impl Into<String>) {
        self.errors.push(Error::new(kind, Diagnostic::error(Location::Whole, message)));
        self.abandon();
    }

    /// Records a warning at `span`, a part of the statement at hand.
    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        let place = self.origin.place(span);
        if !place.is_nested() || self.warnings.len() < MAX_NESTED_ERRORS {
            self.warnings.push(self.sources.locate(place, Diagnostic::warning(span, message)));
        }
    }

    /// Stops the reading after the statement at hand. Call it with an error that would cause many
    /// more, and return or report that error.
    pub fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    /// Returns whether an error stopped the reading early, so that undefined symbols are no news.
    #[inline]
    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned
    }

    /// Returns whether any error has been recorded.
    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }
}
