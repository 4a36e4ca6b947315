//! One module for each subcommand. Each turns its flags into options and calls one method of a job.

mod asm;
mod check;
mod completions;
mod dis;
mod edit;
mod explain;
mod extract;
mod fmt;
mod generate;
mod graph;
mod info;
mod link;

use crate::report::{Reporter, Style};

/// Formats, checks, assembles, disassembles, edits and links GPU code.
#[derive(clap::Parser)]
#[command(name = "isaforge", version, after_help = AFTER_HELP)]
pub(crate) struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// How errors are shown
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    message_format: Style,
}

#[derive(clap::Subcommand)]
enum Command {
    Fmt(fmt::Fmt),
    Check(check::Check),
    Dis(dis::Dis),
    Asm(asm::Asm),
    Info(info::Info),
    Explain(explain::Explain),
    Graph(graph::Graph),
    Extract(extract::Extract),
    Edit(edit::Edit),
    Link(link::Link),
    Gen(generate::Generate),
    Completions(completions::Completions),
}

const AFTER_HELP: &str = "`-` is standard input or output. \
    The exit code is 0 for success, 1 for bad input and 2 for a wrong call.";

impl CommandLine {
    /// Runs the command, and returns its exit code.
    pub(crate) fn run(self) -> u8 {
        let reporter = &Reporter::new(self.message_format);
        reporter.exit_code(match self.command {
            Command::Fmt(command) => command.run(reporter),
            Command::Check(command) => command.run(reporter),
            Command::Dis(command) => command.run(reporter),
            Command::Asm(command) => command.run(reporter),
            Command::Info(command) => command.run(reporter),
            Command::Explain(command) => command.run(reporter),
            Command::Graph(command) => command.run(reporter),
            Command::Extract(command) => command.run(reporter),
            Command::Edit(command) => command.run(reporter),
            Command::Link(command) => command.run(reporter),
            Command::Gen(command) => command.run(reporter),
            Command::Completions(command) => command.run(),
        })
    }
}
