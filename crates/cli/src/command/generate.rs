use std::io::Write as _;
use std::path::PathBuf;

use isaforge_tools::{Failure, MessageFormat, Outcome};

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
        let stale = isaforge_codegen::generate(&self.grammar).and_then(|code| match self.check {
            true => code.stale(&self.output),
            false => code.write(&self.output).map(|_| Vec::new()),
        });
        let complaints = match stale {
            Ok(paths) => paths
                .iter()
                .map(|path| format!("error: {} is out of date", path.display()))
                .collect(),
            Err(error) => vec![error.to_string()],
        };
        for complaint in &complaints {
            if reporter.format == MessageFormat::Json {
                reporter.error(None, complaint.trim_start_matches("error: "));
            } else {
                let _ = writeln!(std::io::stderr(), "{complaint}");
            }
        }
        if complaints.is_empty() { Ok(()) } else { Err(Failure::Reported) }
    }
}
