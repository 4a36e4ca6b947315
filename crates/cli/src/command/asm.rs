use std::path::PathBuf;

use crate::failure::{Failure, Outcome};
use crate::input::{Input, Isa};
use crate::kind::Kind;
use crate::report::Reporter;
use crate::{amdgpu, r600, spirv};

/// Makes a binary of assembly text
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  isaforge asm shader.spvasm -o shader.spv\n  isaforge asm --target gfx90a kernel.s -o kernel.o"
)]
pub(crate) struct Asm {
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the binary goes [default: out.spv, out.o, or out.bin with --raw]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The instruction set, where the file's name does not tell it
    #[arg(long)]
    isa: Option<Isa>,
    /// The processor, such as gfx1100 or cayman, where the text does not name it
    #[arg(long, conflicts_with = "isa")]
    target: Option<String>,
    /// Write bare code, not an object file
    #[arg(long)]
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
        let (target, reporter, output) =
            (self.target.as_deref(), &self.reporter, self.output.as_deref());
        let chose = self.isa.or(Isa::of_target(target)?).or(self.spirv.implied_isa());
        let input = Input::read(&self.file)?;
        // Bare code may be none at all.
        let bare = chose.filter(|_| self.raw && input.bytes.is_empty());
        match bare.map_or_else(|| input.isa(chose, "asm", Kind::ASSEMBLY, reporter), Ok)? {
            Isa::Spirv if self.raw => {
                Err(Failure::Usage("SPIR-V has no bare code: leave --raw out".into()))
            }
            Isa::Spirv => self.spirv.run(&input, output, reporter),
            Isa::Amdgpu => self.amdgpu.run(&input, target, self.raw, output, reporter),
            Isa::R600 => r600::asm(&input, r600::target(target), self.raw, output, reporter),
            Isa::Ptx => Err(Failure::Usage("PTX has no binary form: use `fmt` or `check`".into())),
        }
    }
}
