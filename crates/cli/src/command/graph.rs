//! `isaforge graph`: control-flow graphs as DOT.

use std::path::PathBuf;

use isaforge_tools::Outcome;

use crate::flags::{Assembly, Choice, Leniency, run_job};
use crate::output;
use crate::report::Reporter;

/// Draws the control-flow graphs of a file's functions in Graphviz's DOT language
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  isaforge graph kernel.ptx --kernel scale | dot -Tsvg -o scale.svg"
)]
pub(crate) struct Graph {
    file: PathBuf,
    /// Where the drawing goes
    #[arg(short, long, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    choice: Choice,
    /// The folder of a grammar of your own to use
    #[arg(long, value_name = "DIR", conflicts_with = "isa")]
    grammar: Option<PathBuf>,
    /// Draw only this kernel or function, by its mangled or demangled name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    assembly: Assembly,
}

impl Graph {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        let mut options = self.choice.into_options();
        self.leniency.apply(&mut options);
        self.assembly.apply(&mut options);
        options.kernel = self.kernel;
        run_job(options, self.grammar.as_deref(), reporter, |job| {
            output::protect_input(&self.file, &self.output)?;
            let drawing = job.graph(output::source(&self.file)?)?.to_string();
            output::write(&self.output, |out| Ok(out.write_all(drawing.as_bytes())?))
        })
    }
}
