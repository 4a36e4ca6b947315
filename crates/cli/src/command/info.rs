//! `isaforge info`: what a file holds and needs.

use std::path::PathBuf;

use isaforge_tools::Outcome;

use crate::flags::{Assembly, Choice, Leniency, run_job};
use crate::output;
use crate::report::Reporter;

/// Shows a file's kernels or entry points, their resources, and what the file requires
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge info --json shader.spv")]
pub(crate) struct Info {
    file: PathBuf,
    #[command(flatten)]
    choice: Choice,
    /// Show only this kernel, by its mangled or demangled name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    assembly: Assembly,
}

impl Info {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        let mut options = self.choice.into_options();
        self.leniency.apply(&mut options);
        self.assembly.apply(&mut options);
        options.kernel = self.kernel;
        options.brief = !self.json;
        run_job(options, None, reporter, |job| {
            output::print_sheet(&job.info(output::source(&self.file)?)?, self.json)
        })
    }
}
