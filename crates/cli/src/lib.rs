//! The `isaforge` command: arguments, files, terminals and exit codes. `isaforge-tools` does the
//! work. This is a library so that the Python package can install the same command.

mod batch;
mod command;
mod flags;
mod output;
mod report;

use std::ffi::OsString;

use clap::Parser;

use crate::command::CommandLine;
use crate::report::Reporter;

/// Runs a command line, whose first word is the program's name, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    match CommandLine::try_parse_from(&arguments) {
        Ok(line) => line.run(),
        Err(error) => Reporter::refuse_arguments(&arguments, &error),
    }
}
