use std::path::{Path, PathBuf};
use std::{fmt, io};

/// Why no code was generated or written. It displays every mistake, each with its snippet.
pub struct Error(Cause);

enum Cause {
    Io(PathBuf, io::Error),
    /// The rendered mistakes.
    Grammar(Vec<String>),
}

impl Error {
    pub(crate) fn io(path: &Path, error: impl Into<io::Error>) -> Self {
        Self(Cause::Io(path.to_owned(), error.into()))
    }

    pub(crate) fn grammar(mistakes: Vec<String>) -> Self {
        Self(Cause::Grammar(mistakes))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Io(path, error) => write!(f, "error: {}: {error}", path.display()),
            Cause::Grammar(mistakes) => f.write_str(&mistakes.join("\n\n")),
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
