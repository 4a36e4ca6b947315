use std::path::PathBuf;

use crate::failure::Outcome;
use crate::input::Input;
use crate::report::Reporter;
use crate::spirv;

/// Prints a binary as assembly text
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge dis --raw-id shader.spv -o shader.spvasm")]
pub(crate) struct Dis {
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the listing goes
    #[arg(short, long, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    reporter: Reporter,
    #[command(flatten)]
    spirv: spirv::DisOptions,
}

impl Dis {
    pub(crate) fn run(self) -> Outcome {
        let input = Input::read(&self.file)?;
        self.spirv.run(&input, &self.output, &self.reporter)
    }
}
