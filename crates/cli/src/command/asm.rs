//! `isaforge asm`: from text to a binary.

use std::path::{Path, PathBuf};

use isaforge_tools::{Failure, Outcome};

use crate::flags::{Assembly, Choice, environment_names, run_job};
use crate::output;
use crate::report::Reporter;

/// Makes a binary of assembly text
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  isaforge asm shader.spvasm -o shader.spv\n  isaforge asm --target gfx90a kernel.s -o kernel.o"
)]
pub(crate) struct Asm {
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the binary goes [default: out.spv, out.o, or out.bin for bare code]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
    /// The folder of a grammar of your own to use
    #[arg(long, value_name = "DIR", conflicts_with = "isa")]
    grammar: Option<PathBuf>,
    /// Write bare code, not an object file
    #[arg(long)]
    raw: bool,
    /// The environment whose version the module gets [default: a `; Version:` comment's, or the latest]
    #[arg(long, value_name = "ENV", value_parser = environment_names(), help_heading = "SPIR-V")]
    target_env: Option<String>,
    /// Give %7 the number 7; other names fill the gaps
    #[arg(long, help_heading = "SPIR-V")]
    preserve_numeric_ids: bool,
    /// Print each instruction with its bytes, as llvm-mc does, and go on past errors
    #[arg(long, conflicts_with = "raw", help_heading = "AMDGPU")]
    show_encoding: bool,
    #[command(flatten)]
    assembly: Assembly,
}

impl Asm {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        let mut options = self.choice.into_options();
        self.assembly.apply(&mut options);
        options.raw = self.raw;
        options.target_env = self.target_env;
        options.preserve_numeric_ids = self.preserve_numeric_ids;
        options.show_encoding = self.show_encoding;
        run_job(options, self.grammar.as_deref(), reporter, |job| {
            let source = output::source(&self.file)?;
            let output_of = |isa: &dyn isaforge_tools::Isa| {
                let default = Path::new(isa.default_output(job.options));
                let path = self.output.as_deref().unwrap_or(default);
                output::protect_input(&self.file, path).map(|()| path)
            };
            if let Some(assembled) = job.assemble_file(&source) {
                return output::write(output_of(assembled.isa)?, assembled.write);
            }
            let input = source.read()?;
            let isa = job.assembler_of(&input)?;
            let path = output_of(isa)?;
            if !self.show_encoding {
                return output::write(path, |out| isa.assemble(job, &input, out));
            }
            // The good instructions are listed even if there are bad ones.
            let mut listing = Vec::new();
            let outcome = isa.assemble(job, &input, &mut listing);
            if outcome.is_ok() || (matches!(outcome, Err(Failure::Reported)) && !listing.is_empty())
            {
                output::write(path, |out| Ok(out.write_all(&listing)?))?;
            }
            outcome
        })
    }
}
