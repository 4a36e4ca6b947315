//! `isaforge edit`: passes over one module.

use std::path::PathBuf;

use isaforge_tools::{Outcome, Rebinding, Specialization};

use crate::flags::{Choice, Leniency, run_job};
use crate::output;
use crate::report::Reporter;

/// Runs passes over a module, and writes the result
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge edit library.ptx --keep scale --strip -o scale.ptx")]
pub(crate) struct Edit {
    file: PathBuf,
    /// Where the result goes; it may be the input
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    choice: Choice,
    /// Keep only this kernel or entry point, and what it uses
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
    /// Remove debug information
    #[arg(long)]
    strip: bool,
    /// Remove dead code
    #[arg(long)]
    prune: bool,
    /// Move the module to this target, or list what stands in the way
    #[arg(long, value_name = "TARGET", help_heading = "PTX")]
    retarget: Option<String>,
    /// Give the module the lowest version that it can have
    #[arg(long, help_heading = "PTX")]
    lowest_version: bool,
    /// Give a specialization constant a new value
    #[arg(long, value_name = "ID=VALUE", help_heading = "SPIR-V")]
    specialize: Vec<Specialization>,
    /// Turn specialization constants into plain ones
    #[arg(long, help_heading = "SPIR-V")]
    freeze: bool,
    /// Move a resource to another set and binding
    #[arg(long, value_name = "S:B=S:B", help_heading = "SPIR-V")]
    rebind: Vec<Rebinding>,
    /// Number the ids again with no gaps
    #[arg(long, help_heading = "SPIR-V")]
    compact: bool,
    #[command(flatten)]
    leniency: Leniency,
}

impl Edit {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        let mut options = self.choice.into_options();
        self.leniency.apply(&mut options);
        options.keep = self.keep;
        options.strip = self.strip;
        options.prune = self.prune;
        options.retarget = self.retarget;
        options.lowest_version = self.lowest_version;
        options.specialize = self.specialize;
        options.freeze = self.freeze;
        options.rebind = self.rebind;
        options.compact = self.compact;
        run_job(options, None, reporter, |job| {
            let source = output::source(&self.file)?;
            // One module must not take the place of the library that it came from.
            if source.is_container() {
                output::protect_input(&self.file, &self.output)?;
            }
            output::write(&self.output, |out| job.edit(source, out))
        })
    }
}
