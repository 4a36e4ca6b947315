//! The ways that a command ends, and their exit codes.

use std::io;
use std::process::ExitCode;

use isaforge_core::{Diagnostic, Location, SourceMap};

use crate::report::Reporter;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The input is bad, and its errors have been shown.
    Reported,
    /// The named file cannot be read or written.
    Io(String, io::Error),
    /// The call is wrong.
    Usage(String),
}

impl Failure {
    /// Shows what has not been shown yet, and gives the exit code.
    pub(crate) fn exit(self) -> ExitCode {
        match self {
            Self::Reported => ExitCode::FAILURE,
            Self::Io(_, error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
            Self::Io(name, error) => Reporter::default().io_failure(&name, &error).exit(),
            Self::Usage(message) => {
                let diagnostic = Diagnostic::error(Location::Whole, message);
                Reporter::default().show(&SourceMap::default(), [&diagnostic]);
                ExitCode::from(2)
            }
        }
    }
}
