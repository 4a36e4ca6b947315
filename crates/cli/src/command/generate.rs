use std::io::Write as _;
use std::path::PathBuf;

use crate::failure::{Failure, Outcome};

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
    pub(crate) fn run(self) -> Outcome {
        let stale = isaforge_codegen::generate(&self.grammar).and_then(|code| match self.check {
            true => code.stale(&self.output),
            false => code.write(&self.output).map(|_| Vec::new()),
        });
        let complaints = match stale {
            Ok(paths) => {
                paths.iter().map(|it| format!("error: {} is out of date", it.display())).collect()
            }
            Err(error) => vec![error.to_string()],
        };
        complaints.iter().for_each(|it| _ = writeln!(std::io::stderr(), "{it}"));
        if complaints.is_empty() { Ok(()) } else { Err(Failure::Reported) }
    }
}
