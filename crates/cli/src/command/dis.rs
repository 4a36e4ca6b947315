use std::path::PathBuf;

use crate::failure::Outcome;
use crate::input::Input;
use crate::report::Reporter;
use crate::{amdgpu, r600, spirv};

/// Prints a binary as assembly text
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge dis --raw-id shader.spv -o shader.spvasm")]
pub(crate) struct Dis {
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the listing goes
    #[arg(short, long, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    /// The processor, such as gfx1100, where the file does not tell it
    #[arg(long)]
    target: Option<String>,
    /// The file is bare code
    #[arg(long, requires = "target")]
    raw: bool,
    #[command(flatten)]
    reporter: Reporter,
    #[command(flatten)]
    spirv: spirv::DisOptions,
    #[command(flatten)]
    amdgpu: amdgpu::DisOptions,
}

impl Dis {
    pub(crate) fn run(self) -> Outcome {
        if let Some(module) = spirv::read_file(&self.file) {
            return self.spirv.print(&module, &self.output);
        }
        let input = Input::read(&self.file)?;
        let target = r600::target(self.target.as_deref());
        if target.is_some() || (self.target.is_none() && r600::is_object(&input)) {
            return r600::dis(&input, target, self.raw, &self.output, &self.reporter);
        }
        if let Some(target) = &self.target {
            return self.amdgpu.run(&input, target, self.raw, &self.output, &self.reporter);
        }
        self.spirv.run(&input, &self.output, &self.reporter)
    }
}
