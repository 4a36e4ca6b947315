//! One module for each subcommand.

mod asm;
mod check;
mod completions;
mod dis;
mod explain;
mod fmt;
mod generate;
mod info;

use crate::failure::Outcome;

/// Formats, checks, assembles and disassembles GPU code.
#[derive(clap::Parser)]
#[command(name = "isaforge", version, after_help = AFTER_HELP)]
pub(crate) enum Command {
    Fmt(fmt::Fmt),
    Check(check::Check),
    Dis(dis::Dis),
    Asm(asm::Asm),
    Info(info::Info),
    Explain(explain::Explain),
    Gen(generate::Generate),
    Completions(completions::Completions),
}

const AFTER_HELP: &str = "`-` is standard input or output. \
    The exit code is 0 for success, 1 for bad input and 2 for a wrong call.";

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Fmt(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Dis(command) => command.run(),
            Self::Asm(command) => command.run(),
            Self::Info(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Gen(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
