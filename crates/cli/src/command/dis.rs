//! `isaforge dis`: from a binary to text.

use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use isaforge_tools::{Options, Outcome};

use crate::flags::{Wave, run_job};
use crate::output;
use crate::report::Reporter;

/// Prints a binary as assembly text
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  isaforge dis --raw-id shader.spv -o shader.spvasm\n  isaforge dis kernel.hsaco -o kernel.s",
    group = clap::ArgGroup::new("machine").multiple(true)
)]
pub(crate) struct Dis {
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the listing goes
    #[arg(short, long, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    /// The processor, such as gfx1100, for bare code or to pick from a container
    #[arg(long, group = "machine")]
    target: Option<String>,
    /// The folder of a grammar of your own to use
    #[arg(long, value_name = "DIR", group = "machine")]
    grammar: Option<PathBuf>,
    /// The file is bare code
    #[arg(long, requires = "machine")]
    raw: bool,
    /// List only this kernel, by its mangled or demangled name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Show each instruction's offset; for AMDGPU, its address and its bytes
    #[arg(long)]
    offsets: bool,
    /// Show source lines as comments
    #[arg(long)]
    lines: bool,
    /// Show the counts of live registers as comments
    #[arg(long)]
    live: bool,
    /// Each line of the file is one instruction's bytes in hexadecimal
    #[arg(long, requires = "machine", conflicts_with = "raw", help_heading = "AMDGPU")]
    hex: bool,
    #[command(flatten)]
    spirv: SpirvStyle,
    #[command(flatten)]
    wave: Wave,
}

/// The flags of Khronos's `spirv-dis`.
#[derive(clap::Args)]
#[command(next_help_heading = "SPIR-V")]
struct SpirvStyle {
    /// Show ids as numbers, not as friendly names
    #[arg(long)]
    raw_id: bool,
    /// Make a listing that assembles to the very same bytes
    #[arg(long, conflicts_with_all = ["no_header", "reorder_blocks"])]
    lossless: bool,
    /// Leave out the header's comments
    #[arg(long)]
    no_header: bool,
    /// Do not line the opcodes up
    #[arg(long)]
    no_indent: bool,
    /// Add headings, and show each id's decorations where it is defined
    #[arg(long)]
    comment: bool,
    /// Indent blocks by their depth in structured control flow
    #[arg(long)]
    nested_indent: bool,
    /// Show blocks in the order of structured control flow
    #[arg(long)]
    reorder_blocks: bool,
    /// Colour standard output, even if it is no terminal
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Use no colour
    #[arg(long)]
    no_color: bool,
}

impl SpirvStyle {
    fn apply(self, options: &mut Options) {
        options.raw_id = self.raw_id;
        options.lossless = self.lossless;
        options.no_header = self.no_header;
        options.no_indent = self.no_indent;
        options.comment = self.comment;
        options.nested_indent = self.nested_indent;
        options.reorder_blocks = self.reorder_blocks;
        let terminal_has_color = AutoStream::choice(&std::io::stdout()) != ColorChoice::Never;
        options.color = (self.color || terminal_has_color) && !self.no_color;
    }
}

impl Dis {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        let mut options = Options::default();
        self.spirv.apply(&mut options);
        self.wave.apply(&mut options);
        options.color &= output::is_standard_stream(&self.output);
        options.target = self.target;
        options.raw = self.raw;
        options.hex = self.hex;
        options.kernel = self.kernel;
        options.offsets = self.offsets;
        options.lines = self.lines;
        options.live = self.live;
        run_job(options, self.grammar.as_deref(), reporter, |job| {
            output::protect_input(&self.file, &self.output)?;
            let source = output::source(&self.file)?;
            output::write(&self.output, |out| job.disassemble(source, out))
        })
    }
}
