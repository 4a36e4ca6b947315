//! `isaforge gen`: from a grammar to Rust.

use std::path::PathBuf;

use isaforge_tools::Outcome;

use crate::report::Reporter;

/// Writes the Rust code for a grammar
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge gen grammar -o src/generated")]
pub(crate) struct Generate {
    /// The folder that has isa.toml
    #[arg(value_name = "GRAMMAR_DIR")]
    grammar: PathBuf,
    /// Where the code goes
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Write nothing, and fail if the code is out of date
    #[arg(long)]
    check: bool,
}

impl Generate {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        isaforge_tools::generate(&self.grammar, &self.output, self.check, reporter.format, reporter)
    }
}
