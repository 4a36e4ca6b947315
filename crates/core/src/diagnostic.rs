//! Errors and warnings as plain data, so that a caller can show them as text or as JSON.

use crate::Span;

/// Whether a [`Diagnostic`] stops the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The input is refused.
    Error,
    /// The input is taken, but the result may surprise.
    Warning,
}

impl Severity {
    /// Returns `error` or `warning`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// Where in its input a [`Diagnostic`] points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Location {
    /// The input as a whole, or a value that was built and not read.
    Whole,
    /// A range of a text.
    Text(Span),
    /// A byte of a binary.
    Offset(usize),
}

impl From<Span> for Location {
    fn from(span: Span) -> Self {
        Self::Text(span)
    }
}

/// A message for a person: what is wrong, where, and what would mend it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether the work stops.
    pub severity: Severity,
    /// Where the fault is.
    pub location: Location,
    /// What is wrong, as one line.
    pub message: String,
    /// What would mend it.
    pub help: Option<String>,
    /// Other places that explain the fault, such as an earlier definition.
    pub related: Vec<(Span, String)>,
    /// A stable name for the class of finding, such as `missing-wait`, by which a program can
    /// filter it and a user can allow it.
    pub code: Option<&'static str>,
}

impl Diagnostic {
    /// Creates an error at `location`.
    pub fn error(location: impl Into<Location>, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            location: location.into(),
            message: message.into(),
            help: None,
            related: Vec::new(),
            code: None,
        }
    }

    /// Creates a warning at `location`.
    pub fn warning(location: impl Into<Location>, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(location, message) }
    }

    /// Says what would mend the fault.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Sets [`Diagnostic::code`].
    #[must_use]
    pub fn with_code(mut self, code: &'static str) -> Self {
        self.code = Some(code);
        self
    }

    /// Offers the candidate that is spelled most like `wrong`, if one is close.
    #[must_use]
    pub fn with_nearest<'a>(self, wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        match crate::names::nearest(wrong, names) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// Points at another place that explains the fault.
    #[must_use]
    pub fn with_related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }
}
