//! `isaforge completions`: a script for a shell, which clap derives from the arguments.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use isaforge_tools::Outcome;

use crate::output;

/// Prints a script that completes this command's arguments in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(isaforge completions bash)")]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut super::CommandLine::command(),
            "isaforge",
            &mut script,
        );
        output::write(Path::new("-"), |stream| Ok(stream.write_all(&script)?))
    }
}
