//! The generator's one error: a file that cannot be read or written, or a grammar's mistakes.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::Messages;

/// Why no code was generated or written. It displays every mistake, each with its snippet.
pub struct Error(Cause);

enum Cause {
    Io(PathBuf, io::Error),
    Grammar(Messages),
}

impl Error {
    /// The mistakes in the grammar, unless the error is that a file cannot be read or written.
    pub fn messages(&self) -> Option<&Messages> {
        match &self.0 {
            Cause::Grammar(messages) => Some(messages),
            Cause::Io(..) => None,
        }
    }

    pub(crate) fn io(path: &Path, error: impl Into<io::Error>) -> Self {
        Self(Cause::Io(path.to_owned(), error.into()))
    }

    pub(crate) fn grammar(mistakes: Messages) -> Self {
        Self(Cause::Grammar(mistakes))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Io(path, error) => write!(f, "error: {}: {error}", path.display()),
            Cause::Grammar(mistakes) => write!(f, "{mistakes}"),
        }
    }
}

// A build script's `main` and `unwrap` show this form, so it is the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
