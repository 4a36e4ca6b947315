//! `isaforge explain`: the reference entry of an opcode, or the effects of an instruction.

use std::path::PathBuf;

use isaforge_tools::{Options, Outcome};

use crate::flags::{Wave, isa_names, run_job};
use crate::output;
use crate::report::Reporter;

/// Shows an instruction's forms and encoding, or what a whole instruction reads and writes
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  isaforge explain OpDecorate\n  isaforge explain fma --isa spirv\n  isaforge explain --target gfx900 'ds_add_u32 v2, v4'"
)]
pub(crate) struct Explain {
    /// A name, or a whole instruction with its operands
    name: String,
    /// The instruction set, where the name does not tell it
    #[arg(long, value_parser = isa_names())]
    isa: Option<String>,
    /// The processor whose encodings to show [default: the newest that has the instruction]
    #[arg(long)]
    target: Option<String>,
    /// The folder of a grammar of your own to use
    #[arg(long, value_name = "DIR", conflicts_with = "isa")]
    grammar: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    wave: Wave,
}

impl Explain {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        let mut options = Options::default();
        self.wave.apply(&mut options);
        options.isa = self.isa;
        options.target = self.target;
        run_job(options, self.grammar.as_deref(), reporter, |job| {
            output::print_sheet(&job.explain(&self.name)?, self.json)
        })
    }
}
