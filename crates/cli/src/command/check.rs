use std::path::{Path, PathBuf};

use crate::batch;
use crate::failure::Outcome;
use crate::input::{Input, Isa};
use crate::report::Reporter;

/// Reports every error in the files
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge check --message-format short kernel.ptx")]
pub(crate) struct Check {
    /// Files, and folders to search
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The instruction set, where a file's name and content do not tell it
    #[arg(long)]
    isa: Option<Isa>,
    /// List what would not run on this PTX target, whatever the file's own `.target`
    #[arg(long)]
    target: Option<isaforge_ptx::Target>,
    #[command(flatten)]
    reporter: Reporter,
}

impl Check {
    pub(crate) fn run(self) -> Outcome {
        let files = batch::files(&self.files, &Isa::extensions(self.isa))?;
        batch::run(&files, &self.reporter, |path, _, reporter| self.check(path, reporter))
    }

    fn check(&self, path: &Path, reporter: &Reporter) -> Outcome {
        let input = Input::read(path)?;
        match input.isa(self.isa)? {
            Isa::Ptx => crate::ptx::check(&input, self.target, reporter),
            Isa::R600 => crate::r600::load(&input, reporter).map(drop),
            Isa::Spirv => crate::spirv::check(&input, reporter),
        }
    }
}
