//! The error types of every ISA crate: a [`Diagnostic`] with a kind that a program can match.

use std::fmt;

use crate::sort;
use crate::{Diagnostic, Location, Position, SourceMap, Span};

/// One error in an input. `K` is the ISA's kind of error. It is boxed, so that a `Result` that may
/// hold one stays small.
#[derive(Clone, PartialEq, Eq)]
pub struct Error<K>(Box<Details<K>>);

#[derive(Clone, PartialEq, Eq)]
struct Details<K> {
    kind: K,
    diagnostic: Diagnostic,
    position: Option<Position>,
}

impl<K> Error<K> {
    #[doc(hidden)]
    #[cold]
    pub fn new(kind: K, diagnostic: Diagnostic) -> Self {
        Self(Box::new(Details { kind, diagnostic, position: None }))
    }

    /// Returns the kind of error, for a caller to match.
    pub fn kind(&self) -> K
    where
        K: Copy,
    {
        self.0.kind
    }

    /// Returns what is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.0.diagnostic.message
    }

    /// Returns the faulty range, if the input was text.
    pub fn span(&self) -> Option<Span> {
        match self.0.diagnostic.location {
            Location::Text(span) => Some(span),
            _ => None,
        }
    }

    /// Returns the offset of the first faulty byte, in a text or a binary.
    pub fn offset(&self) -> Option<usize> {
        match self.0.diagnostic.location {
            Location::Text(span) => Some(span.start()),
            Location::Offset(offset) => Some(offset),
            Location::Whole => None,
        }
    }

    /// Returns the line and column, if the error is one of the [`Errors`] of a text.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }

    /// Returns the whole message, to show with a [`SourceMap`](crate::SourceMap).
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.0.diagnostic
    }
}

impl<K> fmt::Display for Error<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { location, message, help, .. } = self.diagnostic();
        match (self.position(), location) {
            (Some(position), _) => write!(f, "{position}: {message}")?,
            (None, Location::Offset(offset)) => write!(f, "byte {offset:#x}: {message}")?,
            (None, _) => f.write_str(message)?,
        }
        help.iter().try_for_each(|help| write!(f, " ({help})"))
    }
}

// `fn main() -> Result` and `unwrap` show this form, so it reads as a message.
impl<K: fmt::Debug> fmt::Debug for Error<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl<K: fmt::Debug> std::error::Error for Error<K> {}

/// Every error in an input, in the input's order. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Errors<K>(Vec<Error<K>>);

impl<K> Errors<K> {
    /// Fails with `errors`, unless there are none.
    #[doc(hidden)]
    pub fn check(mut errors: Vec<Error<K>>) -> Result<(), Self> {
        sort::by_key(&mut errors, Error::offset);
        if errors.is_empty() { Ok(()) } else { Err(Self(errors)) }
    }

    /// Like [`Errors::check`], and gives each error its line and column in `text`.
    #[doc(hidden)]
    pub fn check_text(text: &str, errors: Vec<Error<K>>) -> Result<(), Self> {
        Self::check_sources(&SourceMap::of("", text), errors)
    }

    /// Like [`Errors::check_text`], for errors that may lie in any of several texts.
    #[doc(hidden)]
    pub fn check_sources(sources: &SourceMap<'_>, mut errors: Vec<Error<K>>) -> Result<(), Self> {
        for error in &mut errors {
            let place = error.span().and_then(|span| sources.locate(span));
            error.0.position = place.map(|(_, position)| position);
        }
        Self::check(errors)
    }

    /// Returns the error nearest the start of the input.
    pub fn first(&self) -> &Error<K> {
        &self.0[0]
    }
}

impl<K> From<Error<K>> for Errors<K> {
    fn from(error: Error<K>) -> Self {
        Self(vec![error])
    }
}

impl<K> std::ops::Deref for Errors<K> {
    type Target = [Error<K>];

    fn deref(&self) -> &[Error<K>] {
        &self.0
    }
}

impl<K> IntoIterator for Errors<K> {
    type Item = Error<K>;
    type IntoIter = std::vec::IntoIter<Error<K>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, K> IntoIterator for &'a Errors<K> {
    type Item = &'a Error<K>;
    type IntoIter = std::slice::Iter<'a, Error<K>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// One error a line.
impl<K> fmt::Display for Errors<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.first().fmt(f)?;
        self[1..].iter().try_for_each(|error| write!(f, "\n{error}"))
    }
}

impl<K: fmt::Debug> std::error::Error for Errors<K> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_one_pointer() {
        assert_eq!(size_of::<Result<(), Error<u8>>>(), size_of::<usize>());
    }

    #[test]
    fn errors_are_sorted_and_placed() {
        let at = |start, text| Error::new((), Diagnostic::error(Span::new(start, start + 1), text));
        let errors = Errors::check_text("a\n\u{e9}b", vec![at(4, "late"), at(0, "early")]);
        assert_eq!(errors.unwrap_err().to_string(), "1:1: early\n2:2: late");
    }
}
