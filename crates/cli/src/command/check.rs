use std::path::{Path, PathBuf};

use crate::failure::Outcome;
use crate::input::{Input, Isa};
use crate::kind::Kind;
use crate::report::Reporter;
use crate::{amdgpu, batch, ptx, r600, spirv};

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
    /// For PTX, list what would not run on this target; for AMD's GPUs, the processor
    #[arg(long)]
    target: Option<String>,
    #[command(flatten)]
    amdgpu: amdgpu::TextOptions,
    #[command(flatten)]
    reporter: Reporter,
}

impl Check {
    pub(crate) fn run(self) -> Outcome {
        let chose = self.isa.or(Isa::of_target(self.target.as_deref())?);
        let files = batch::files(&self.files, &Isa::extensions(chose))?;
        batch::run(&files, &self.reporter, |path, _, reporter| self.check(path, chose, reporter))
    }

    fn check(&self, path: &Path, chose: Option<Isa>, reporter: &Reporter) -> Outcome {
        let (input, target) = (Input::read(path)?, self.target.as_deref());
        match input.isa(chose, "check", &Kind::all(), reporter)? {
            Isa::Ptx => ptx::check(&input, target, reporter),
            Isa::Spirv => spirv::check(&input, reporter),
            Isa::Amdgpu => self.amdgpu.with_objects(&input, target, reporter, |_| Ok(())),
            Isa::R600 => r600::load(&input, r600::target(target), reporter).map(drop),
        }
    }
}
