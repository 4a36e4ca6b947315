//! The `isaforge` command: arguments, files and exit codes. The ISA crates do the work.

mod amdgpu;
mod batch;
mod command;
mod failure;
mod input;
mod kind;
mod output;
mod ptx;
mod r600;
mod report;
mod sheet;
mod spirv;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    command::Command::parse().run().map_or_else(failure::Failure::exit, |()| ExitCode::SUCCESS)
}
