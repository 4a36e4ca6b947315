//! The `isaforge` program. The library of this package is its whole command line.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(isaforge::run(std::env::args_os()))
}
