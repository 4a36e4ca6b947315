//! The ways that a command can fail.

use std::{fmt, io};

/// The result of a command.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a command did not finish.
#[derive(Debug)]
#[non_exhaustive]
pub enum Failure {
    /// The input is bad, and its errors have gone to the job's [`Sink`](crate::Sink).
    Reported,
    /// The named file cannot be read or written.
    Io(String, io::Error),
    /// The stream that takes the result cannot be written.
    Output(io::Error),
    /// The call is wrong, whatever the input holds.
    Usage(String),
}

impl Failure {
    /// A wrong call, with the text of `reason` as its message.
    pub fn usage(reason: impl fmt::Display) -> Self {
        Self::Usage(reason.to_string())
    }
}

/// Lets `?` be used on a write to a command's output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reported => f.write_str("the input has errors"),
            Self::Io(name, error) => write!(f, "{name}: {error}"),
            Self::Output(error) => error.fmt(f),
            Self::Usage(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Failure {}
