//! `isaforge link`: several modules or objects into one.

use std::path::PathBuf;

use isaforge_tools::Outcome;

use crate::flags::{Assembly, Choice, Leniency, run_job};
use crate::output;
use crate::report::Reporter;

/// Makes one module of PTX or SPIR-V modules, or a loadable code object of AMDGPU objects
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge link kernel.o helpers.s -o kernel.hsaco")]
pub(crate) struct Link {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where the result goes
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// SPIR-V: keep the exports, and allow imports that no file exports
    #[arg(long)]
    create_library: bool,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    assembly: Assembly,
}

impl Link {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        let mut options = self.choice.into_options();
        options.create_library = self.create_library;
        self.leniency.apply(&mut options);
        self.assembly.apply(&mut options);
        run_job(options, None, reporter, |job| {
            let mut sources = Vec::new();
            for file in &self.files {
                output::protect_input(file, &self.output)?;
                sources.push(output::source(file)?);
            }
            output::write(&self.output, |out| job.link(sources, out))
        })
    }
}
