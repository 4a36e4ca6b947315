use std::path::PathBuf;

use crate::failure::{Failure, Outcome};
use crate::input::{Input, Isa};
use crate::report::Reporter;
use crate::{amdgpu, r600, spirv};

/// Makes a binary of assembly text
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  isaforge asm --target-env vulkan1.2 shader.spvasm -o shader.spv"
)]
pub(crate) struct Asm {
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the binary goes [default for SPIR-V: out.spv]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The instruction set, where the file's name does not tell it
    #[arg(long)]
    isa: Option<Isa>,
    /// The processor, such as gfx1100
    #[arg(long, conflicts_with = "isa")]
    target: Option<String>,
    /// Write bare code, not an object file
    #[arg(long, requires = "target")]
    raw: bool,
    #[command(flatten)]
    reporter: Reporter,
    #[command(flatten)]
    spirv: spirv::AsmOptions,
    #[command(flatten)]
    amdgpu: amdgpu::AsmOptions,
}

impl Asm {
    pub(crate) fn run(self) -> Outcome {
        let input = Input::read(&self.file)?;
        if let Some(target) = r600::target(self.target.as_deref()) {
            return r600::asm(&input, target, self.raw, self.output.as_deref(), &self.reporter);
        }
        if let Some(target) = &self.target {
            let output = self.output.as_deref();
            return self.amdgpu.run(&input, target, self.raw, output, &self.reporter);
        }
        match input.isa(self.isa.or(self.spirv.implied_isa()))? {
            Isa::Spirv => self.spirv.run(&input, self.output.as_deref(), &self.reporter),
            Isa::R600 => Err(Failure::Usage("R600 code needs --target and --raw".into())),
            Isa::Ptx => Err(Failure::Usage("PTX has no binary form: use `fmt` or `check`".into())),
        }
    }
}
