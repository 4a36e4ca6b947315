//! Counting what a run uses against the limits, so that a short text cannot ask for endless time or
//! memory.

use isaforge_core::Span;

use super::Assembly;
use crate::error::{ErrorKind, Result, StatementError};
use crate::limits::{MAX_EXPANSION, MAX_FILL, MAX_RECORDS};

/// How much of each limit has been used.
pub(crate) struct Spent {
    expansion: u64,
    fill: u64,
    /// Whatever is kept until the end has a place, so counting places counts all of that.
    pub(crate) places: usize,
    pub(crate) max_records: usize,
    pub(super) nested_errors: usize,
}

impl Spent {
    pub(super) fn new(max_records: usize) -> Self {
        Self { expansion: 0, fill: 0, places: 0, max_records, nested_errors: 0 }
    }
}

impl<K: Copy + PartialEq + From<ErrorKind>> Assembly<'_, K> {
    /// Counts `size` more bytes of text against the limit on expansions.
    pub(crate) fn spend_expansion(&mut self, size: u64, span: Span) -> Result<(), K> {
        self.spent.expansion = self.spent.expansion.saturating_add(size);
        if self.spent.expansion <= MAX_EXPANSION {
            return Ok(());
        }
        let message = format!(
            "macros, repetitions and included files make more than {} MiB of text",
            MAX_EXPANSION >> 20
        );
        Err(StatementError::new(ErrorKind::Limit, span, message))
    }

    /// Counts `size` more bytes against the limit on fills.
    pub(crate) fn spend_fill(&mut self, size: u64, span: Span) -> Result<(), K> {
        self.spent.fill = self.spent.fill.saturating_add(size);
        if self.spent.fill <= MAX_FILL {
            return Ok(());
        }
        let message =
            format!("fills, alignments and repeated data make more than {} MiB", MAX_FILL >> 20);
        Err(StatementError::new(ErrorKind::Limit, span, message))
    }

    /// Fails at the offset `at` if the run keeps too much until its end.
    #[inline]
    pub(crate) fn check_records(&self, at: usize) -> Result<(), K> {
        let records = self.symbols.record_count() + self.spent.places + self.sources.calls.len();
        if records <= self.spent.max_records {
            return Ok(());
        }
        Err(too_many_records(at))
    }
}

#[cold]
fn too_many_records<K: From<ErrorKind>>(at: usize) -> StatementError<K> {
    let message =
        format!("the text makes more than {MAX_RECORDS} symbols and references to symbols");
    StatementError::new(ErrorKind::Limit, Span::new(at, at + 1), message)
}
