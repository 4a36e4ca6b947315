use std::path::{Path, PathBuf};

use crate::failure::{Failure, Outcome};
use crate::input::{Input, Isa};
use crate::report::Reporter;

/// Reports every error in the files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge check --message-format short kernel.ptx")]
pub(crate) struct Check {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The instruction set, where a file's name and content do not tell it
    #[arg(long)]
    isa: Option<Isa>,
    #[command(flatten)]
    reporter: Reporter,
}

impl Check {
    pub(crate) fn run(self) -> Outcome {
        self.reporter.for_each_file(&self.files, |path| self.check(path))
    }

    fn check(&self, path: &Path) -> Outcome {
        let input = Input::read(path)?;
        match input.isa(self.isa)? {
            Isa::Ptx => Err(Failure::Reported),
            Isa::Spirv => crate::spirv::check(&input, &self.reporter),
        }
    }
}
