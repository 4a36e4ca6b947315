//! Errors and warnings as Python objects.

use std::fmt::Debug;

use isaforge_core::{Location, SourceMap};
use isaforge_tools::{Message, MessageFormat};
use pyo3::create_exception;
use pyo3::exceptions::{PyReferenceError, PyValueError};
use pyo3::prelude::*;

create_exception!(
    isaforge,
    Error,
    PyValueError,
    "Bad input. Its message shows each fault in its source."
);
create_exception!(
    isaforge,
    StaleError,
    PyReferenceError,
    "An edit has removed or moved what a handle stood for."
);

/// The message of an exception shows at most so many snippets. `diagnostics` has them all.
const SHOWN: usize = 20;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("Error", module.py().get_type::<Error>())?;
    module.add("StaleError", module.py().get_type::<StaleError>())?;
    module.add_class::<Diagnostic>()
}

/// An error or a warning. `str()` shows it in its source.
#[pyclass(frozen, get_all, module = "isaforge")]
pub(crate) struct Diagnostic {
    severity: &'static str,
    message: String,
    help: Option<String>,
    code: Option<&'static str>,
    file: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    offset: Option<usize>,
    snippet: String,
}

#[pymethods]
impl Diagnostic {
    fn __str__(&self) -> &str {
        &self.snippet
    }

    fn __repr__(&self) -> String {
        format!("<Diagnostic {}: {}>", self.severity, self.message)
    }
}

impl From<Message> for Diagnostic {
    fn from(Message { diagnostic, file, position, text, .. }: Message) -> Self {
        let offset = match diagnostic.location {
            Location::Text(span) => Some(span.start()),
            Location::Offset(offset) => Some(offset),
            _ => None,
        };
        Self {
            severity: diagnostic.severity.name(),
            message: diagnostic.message,
            help: diagnostic.help,
            code: diagnostic.code,
            file,
            line: position.map(|position| position.line),
            column: position.map(|position| position.column),
            offset,
            snippet: text,
        }
    }
}

/// An `isaforge.Error` whose place is that of the first error among `diagnostics`.
pub(crate) fn exception(kind: &str, diagnostics: Vec<Diagnostic>) -> PyErr {
    let mut errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == "error");
    let snippets: Vec<&str> = errors.clone().take(SHOWN).map(|error| &*error.snippet).collect();
    let error = Error::new_err(snippets.join("\n\n"));
    let first = errors.next();
    let line = first.and_then(|first| first.line);
    let column = first.and_then(|first| first.column);
    let offset = first.and_then(|first| first.offset);
    let described = Python::attach(|py| {
        let value = error.value(py);
        value.setattr("kind", kind)?;
        value.setattr("line", line)?;
        value.setattr("column", column)?;
        value.setattr("offset", offset)?;
        value.setattr("diagnostics", diagnostics)
    });
    match described {
        Ok(()) => error,
        Err(failure) => failure,
    }
}

/// An exception for `diagnostics`, which point into `sources`.
pub(crate) fn located<'a>(
    kind: &str,
    sources: &SourceMap<'_>,
    diagnostics: impl IntoIterator<Item = &'a isaforge_core::Diagnostic>,
) -> PyErr {
    let convert = |diagnostic| Message::new(sources, diagnostic, MessageFormat::Human).into();
    exception(kind, diagnostics.into_iter().map(convert).collect())
}

/// An exception that has no place.
pub(crate) fn plain(kind: &str, message: impl ToString) -> PyErr {
    let diagnostic = isaforge_core::Diagnostic::error(Location::Whole, message.to_string());
    located(kind, &SourceMap::default(), [&diagnostic])
}

/// Turns the errors of an ISA crate into an exception with the name of their kind.
pub(crate) trait Raise<T>: Sized {
    fn raise_with(self, sources: &SourceMap<'_>) -> PyResult<T>;

    /// For errors that point into `text`.
    fn raise_in(self, text: &str) -> PyResult<T> {
        self.raise_with(&SourceMap::of("<text>", text))
    }

    /// For errors in a binary, or in something that was built.
    fn raise(self) -> PyResult<T> {
        self.raise_with(&SourceMap::default())
    }
}

impl<T, K: Copy + Debug> Raise<T> for Result<T, isaforge_core::Errors<K>> {
    fn raise_with(self, sources: &SourceMap<'_>) -> PyResult<T> {
        self.map_err(|errors| {
            let kind = format!("{:?}", errors.first().kind());
            located(&kind, sources, errors.iter().map(|error| error.diagnostic()))
        })
    }
}

impl<T, K: Copy + Debug> Raise<T> for Result<T, isaforge_core::Error<K>> {
    fn raise_with(self, sources: &SourceMap<'_>) -> PyResult<T> {
        self.map_err(isaforge_core::Errors::from).raise_with(sources)
    }
}

/// The exception for bytes at `offset` that are no instruction.
pub(crate) fn undecodable(kind: impl Debug, message: impl ToString, offset: usize) -> PyErr {
    let diagnostic =
        isaforge_core::Diagnostic::error(Location::Offset(offset), message.to_string());
    located(&format!("{kind:?}"), &SourceMap::of("<bytes>", ""), [&diagnostic])
}
