use std::path::PathBuf;

use crate::failure::{Failure, Outcome};
use crate::input::{Input, Isa};
use crate::kind::Kind;
use crate::report::Reporter;
use crate::{amdgpu, r600, spirv};

/// Prints a binary as assembly text
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  isaforge dis --raw-id shader.spv -o shader.spvasm\n  isaforge dis kernel.hsaco -o kernel.s"
)]
pub(crate) struct Dis {
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the listing goes
    #[arg(short, long, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    /// The processor, such as gfx1100, for bare code or to pick from an offload bundle
    #[arg(long)]
    target: Option<String>,
    /// The file is bare code
    #[arg(long, requires = "target")]
    raw: bool,
    /// Show each instruction's offset; for AMDGPU, its address and its bytes
    #[arg(long)]
    offsets: bool,
    #[command(flatten)]
    reporter: Reporter,
    #[command(flatten)]
    spirv: spirv::DisOptions,
    #[command(flatten)]
    amdgpu: amdgpu::DisOptions,
}

impl Dis {
    pub(crate) fn run(mut self) -> Outcome {
        (self.spirv.offsets, self.amdgpu.offsets) = (self.offsets, self.offsets);
        let (target, reporter) = (self.target.as_deref(), &self.reporter);
        let chose = Isa::of_target(target)?;
        if let Some(module) = chose.is_none().then(|| spirv::read_file(&self.file)).flatten() {
            return self.spirv.print(&module, &self.output);
        }
        let input = Input::read(&self.file)?;
        let isa = match chose {
            Some(isa) if self.raw || self.amdgpu.hex => isa,
            // What has no magic number at all gets the message of a damaged SPIR-V module.
            None if Kind::of(&input.bytes).is_none() => Isa::Spirv,
            _ => input.isa(chose, "dis", Kind::BINARIES, reporter)?,
        };
        match isa {
            Isa::Spirv => self.spirv.run(&input, &self.output, reporter),
            Isa::Amdgpu => self.amdgpu.run(&input, target, self.raw, &self.output, reporter),
            Isa::R600 => r600::dis(&input, r600::target(target), self.raw, &self.output, reporter),
            Isa::Ptx => Err(Failure::Usage("PTX has no binary form: use `fmt` or `check`".into())),
        }
    }
}
