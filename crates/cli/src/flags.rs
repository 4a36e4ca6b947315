//! The groups of flags that several commands have, and the job that a command line sets up.

use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use isaforge_tools::{BUILT_IN, Job, Options, Outcome, SymbolDefinition};

use crate::report::Reporter;

/// Runs `work` in a job with these `options`, for the built-in instruction sets or for a `grammar`.
pub(crate) fn run_job(
    mut options: Options,
    grammar: Option<&Path>,
    reporter: &Reporter,
    work: impl FnOnce(&Job<'_>) -> Outcome,
) -> Outcome {
    options.message_format = reporter.format;
    let own_isa = grammar.map(|folder| isaforge_tools::load_grammar(folder, &options, reporter));
    let own_isa = own_isa.transpose()?;
    let job = match &own_isa {
        Some(isa) => Job::for_isa(isa.as_ref(), &options, reporter),
        None => Job::new(&options, reporter)?,
    };
    let outcome = work(&job);
    outcome.and(job.finish())
}

pub(crate) fn isa_names() -> PossibleValuesParser {
    PossibleValuesParser::new(BUILT_IN.iter().map(|isa| isa.name()))
}

pub(crate) fn environment_names() -> PossibleValuesParser {
    PossibleValuesParser::new(isaforge_tools::spirv_environments())
}

/// Which instruction set and processor a file is for.
#[derive(clap::Args)]
pub(crate) struct Choice {
    /// The instruction set, where a file's name and content do not tell it
    #[arg(long, value_parser = isa_names())]
    isa: Option<String>,
    /// The processor, such as sm_90, gfx1100 or cayman, or an environment of SPIR-V; it picks from
    /// a container
    #[arg(long)]
    target: Option<String>,
}

impl Choice {
    pub(crate) fn into_options(self) -> Options {
        let mut options = Options::default();
        options.isa = self.isa;
        options.target = self.target;
        options
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "PTX")]
pub(crate) struct Leniency {
    /// Keep an unknown instruction or directive as it is written
    #[arg(long)]
    lenient: bool,
    /// Take the names that match a pattern such as '_optix_*' as declared
    #[arg(long = "extern", value_name = "PATTERN")]
    externs: Vec<String>,
}

impl Leniency {
    pub(crate) fn apply(self, options: &mut Options) {
        options.lenient = self.lenient;
        options.externs = self.externs;
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "AMDGPU")]
pub(crate) struct Wave {
    /// A wavefront has 32 lanes [default from gfx10 on]
    #[arg(long, conflicts_with = "wave64")]
    wave32: bool,
    /// A wavefront has 64 lanes
    #[arg(long)]
    wave64: bool,
}

impl Wave {
    pub(crate) fn apply(self, options: &mut Options) {
        options.wave_size = self.wave32.then_some(32).or(self.wave64.then_some(64));
    }
}

/// How assembly is read.
#[derive(clap::Args)]
#[command(next_help_heading = "Assembly")]
pub(crate) struct Assembly {
    /// A folder to search for the files of `.include`, after the file's own and the current one
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Define a symbol before the text is read
    #[arg(long, value_name = "NAME=VALUE")]
    defsym: Vec<SymbolDefinition>,
    /// Also take the spellings of 2015 that LLVM has since dropped
    #[arg(long, help_heading = "AMDGPU")]
    legacy: bool,
    #[command(flatten)]
    wave: Wave,
}

impl Assembly {
    pub(crate) fn apply(self, options: &mut Options) {
        options.include = self.include;
        options.defsym = self.defsym;
        options.legacy = self.legacy;
        self.wave.apply(options);
    }
}
