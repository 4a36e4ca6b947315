//! `isaforge check`: errors and warnings for many files.

use std::path::PathBuf;

use isaforge_tools::Outcome;

use crate::flags::{Assembly, Choice, Leniency, environment_names, run_job};
use crate::report::Reporter;
use crate::{batch, output};

/// Reports every error in the files; with --target, also what would not run there
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge check --message-format short kernel.ptx")]
pub(crate) struct Check {
    /// Files, and folders to search
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    choice: Choice,
    /// The folder of a grammar of your own to use
    #[arg(long, value_name = "DIR", conflicts_with = "isa")]
    grammar: Option<PathBuf>,
    /// Fail if there is a warning
    #[arg(long)]
    deny_warnings: bool,
    /// The environment that the module must suit
    #[arg(long, value_name = "ENV", value_parser = environment_names(), help_heading = "SPIR-V")]
    target_env: Option<String>,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    assembly: Assembly,
}

impl Check {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        let mut options = self.choice.into_options();
        self.leniency.apply(&mut options);
        self.assembly.apply(&mut options);
        options.deny_warnings = self.deny_warnings;
        options.target_env = self.target_env;
        run_job(options, self.grammar.as_deref(), reporter, |job| {
            batch::run(&self.files, &job.extensions(), job, reporter, |job, path, _| {
                job.check(output::source(path)?)
            })
        })
    }
}
