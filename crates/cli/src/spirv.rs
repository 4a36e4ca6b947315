//! The SPIR-V side of `dis`, `asm` and `check`. The flags are those of Khronos's tools.

use std::fs::File;
use std::path::Path;

use anstream::{AutoStream, ColorChoice};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use isaforge_spirv::{Assembler, Disassembler, Module, Version, grammar};

use crate::failure::Outcome;
use crate::input::{Input, Isa, is_standard_stream};
use crate::output;
use crate::report::Reporter;

#[derive(clap::Args)]
#[command(next_help_heading = "SPIR-V")]
#[group(id = "spirv")]
pub(crate) struct DisOptions {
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
    #[arg(skip)]
    pub(crate) offsets: bool,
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

impl DisOptions {
    pub(crate) fn run(&self, input: &Input, path: &Path, reporter: &Reporter) -> Outcome {
        self.print(&decode(input, reporter)?, path)
    }

    pub(crate) fn print(&self, module: &Module, path: &Path) -> Outcome {
        let wants_color =
            self.color || AutoStream::choice(&std::io::stdout()) != ColorChoice::Never;
        let disassembler = Disassembler::new()
            .raw_id(self.raw_id)
            .lossless(self.lossless)
            .header(!self.no_header)
            .indent(!self.no_indent)
            .offsets(self.offsets)
            .comment(self.comment)
            .nested_indent(self.nested_indent)
            .reorder_blocks(self.reorder_blocks)
            .color(wants_color && !self.no_color && is_standard_stream(path));
        output::write(path, |stream| disassembler.write(module, stream))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "SPIR-V")]
#[group(id = "spirv")]
pub(crate) struct AsmOptions {
    /// The environment whose version the module gets [default: a `; Version:` comment's, or the latest]
    #[arg(long, value_name = "ENV", value_parser = environment())]
    target_env: Option<Version>,
    /// Give %7 the number 7; other names fill the gaps
    #[arg(long)]
    preserve_numeric_ids: bool,
}

fn environment() -> impl TypedValueParser<Value = Version> {
    let environments = grammar::environments().iter();
    PossibleValuesParser::new(environments.clone().map(|&(name, _)| name)).try_map(move |chosen| {
        environments
            .clone()
            .find(|(name, _)| *name == chosen)
            .map(|&(_, version)| version)
            .ok_or("unknown")
    })
}

impl AsmOptions {
    /// A flag that only SPIR-V has tells the instruction set.
    pub(crate) fn implied_isa(&self) -> Option<Isa> {
        (self.target_env.is_some() || self.preserve_numeric_ids).then_some(Isa::Spirv)
    }

    pub(crate) fn run(&self, input: &Input, path: Option<&Path>, reporter: &Reporter) -> Outcome {
        let assembler = Assembler::new()
            .version(self.target_env)
            .preserve_numeric_ids(self.preserve_numeric_ids);
        let binary = reporter.accept(input, assembler.assemble(&input.bytes))?;
        output::write(path.unwrap_or(Path::new("out.spv")), |stream| stream.write_all(&binary))
    }
}

/// The module in a regular file that is sound SPIR-V. Holding only its words, and not its bytes
/// too, saves a third of the page faults of `dis`.
pub(crate) fn read_file(path: &Path) -> Option<Module> {
    (!is_standard_stream(path) && path.is_file())
        .then(|| File::open(path).and_then(Module::read).ok())?
}

/// Checks a binary or a text.
pub(crate) fn check(input: &Input, reporter: &Reporter) -> Outcome {
    if is_binary(input) {
        reporter.accept(input, decode(input, reporter)?.check())
    } else {
        reporter.accept(input, Assembler::new().check(&input.bytes))
    }
}

/// The module in a binary or a text.
pub(crate) fn load(input: &Input, reporter: &Reporter) -> Outcome<Module> {
    if is_binary(input) {
        return decode(input, reporter);
    }
    let assembler = Assembler::new().preserve_numeric_ids(true);
    reporter.accept(input, assembler.parse(&input.bytes))
}

/// A binary whose magic number is damaged should not get an error for each of its bytes.
fn is_binary(input: &Input) -> bool {
    Module::is_binary(&input.bytes) || input.name.ends_with(".spv")
}

fn decode(input: &Input, reporter: &Reporter) -> Outcome<Module> {
    reporter.accept(input, Module::decode(&input.bytes).map_err(Into::into))
}
