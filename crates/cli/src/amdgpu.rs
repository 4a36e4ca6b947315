//! The AMDGPU side of the commands.

use std::fmt::Write as _;
use std::io;
use std::path::{Path, PathBuf};

use isaforge_amdgpu::{
    Assembler, Bundle, CodeObject, Disassembler, Errors, Instruction, MAX_EXPANSION, Target,
    WaveSize,
};
use isaforge_core::{Diagnostic, Location, Span};

use crate::failure::{Failure, Outcome};
use crate::input::{Input, Isa};
use crate::kind::Kind;
use crate::output;
use crate::report::Reporter;

/// Where `--show-encoding` starts its comments, as llvm-mc does.
const COMMENT_COLUMN: usize = 32;

#[derive(clap::Args)]
#[command(next_help_heading = "AMDGPU")]
struct Wave {
    /// A wavefront has 32 lanes [default from gfx10 on]
    #[arg(long, conflicts_with = "wave64")]
    wave32: bool,
    /// A wavefront has 64 lanes
    #[arg(long)]
    wave64: bool,
}

/// The processor of a target such as `gfx90a:xnack-`.
pub(crate) fn processor(target: &str) -> &str {
    target.split(':').next().unwrap_or_default()
}

impl Wave {
    fn size(&self) -> Option<WaveSize> {
        self.wave32.then_some(WaveSize::Wave32).or(self.wave64.then_some(WaveSize::Wave64))
    }

    fn lacking(&self, target: Target) -> Failure {
        Failure::Usage(format!(
            "{target} has no wavefronts of {} lanes",
            if self.wave32 { 32 } else { 64 }
        ))
    }

    fn target(&self, name: &str) -> Outcome<Target> {
        let target: Target = name.parse().map_err(|error| Failure::Usage(format!("{error}")))?;
        self.size()
            .map_or(Some(target), |size| target.with_wave_size(size))
            .ok_or_else(|| self.lacking(target))
    }

    /// Lets `work` see the code objects of a binary that are for `target`, or all of them.
    fn with_decoded<T>(
        &self,
        input: &Input,
        target: Option<&str>,
        reporter: &Reporter,
        work: impl FnOnce(&[CodeObject<'_>]) -> Outcome<T>,
    ) -> Outcome<T> {
        let bundle = Bundle::is_bundle(&input.bytes).then(|| Bundle::decode(&input.bytes));
        let bundle = reporter.accept(input, bundle.transpose().map_err(Errors::from))?;
        let files: Vec<&[u8]> = bundle
            .as_ref()
            .map_or(vec![&input.bytes], |it| it.entries().map(|entry| entry.1).collect());
        let (mut objects, mut others) = (Vec::new(), Vec::new());
        for file in files {
            let object = reporter.accept(input, CodeObject::decode(file).map_err(Errors::from))?;
            let (own, id) = (object.target(), object.target_id());
            let is_named = |name: &str| {
                processor(name).parse().is_ok_and(|it: Target| it.name() == own.name())
            };
            if !target.is_none_or(|name| {
                is_named(name) && name.split(':').skip(1).all(|setting| id.contains(setting))
            }) {
                others.push(id);
            } else if let Some(size) = self.size() {
                objects.push(object.with_wave_size(size).ok_or_else(|| self.lacking(own))?);
            } else {
                objects.push(object);
            }
        }
        if objects.is_empty() {
            let message =
                format!("the file has no code object for {}", target.unwrap_or("an AMD GPU"));
            return Err(fail_with_targets(input, message, others, reporter));
        }
        work(&objects)
    }
}

fn fail_with_targets(
    input: &Input,
    message: String,
    ids: Vec<String>,
    reporter: &Reporter,
) -> Failure {
    let names: Vec<&str> = ids.iter().filter_map(|id| id.rsplit("--").next()).collect();
    let mut diagnostic = Diagnostic::error(Location::Whole, message);
    diagnostic.help =
        (!names.is_empty()).then(|| format!("pass --target with one of {}", names.join(", ")));
    reporter.fail(input, [&diagnostic])
}

#[derive(clap::Args)]
#[command(next_help_heading = "AMDGPU")]
#[group(id = "amdgpu")]
pub(crate) struct DisOptions {
    /// Each line of the file is one instruction's bytes in hexadecimal
    #[arg(long, requires = "target", conflicts_with = "raw")]
    pub(crate) hex: bool,
    #[arg(skip)]
    pub(crate) offsets: bool,
    #[command(flatten)]
    wave: Wave,
}

impl DisOptions {
    pub(crate) fn run(
        &self,
        input: &Input,
        target: Option<&str>,
        raw: bool,
        path: &Path,
        reporter: &Reporter,
    ) -> Outcome {
        let Some(target) = target.filter(|_| raw || self.hex) else {
            return self.wave.with_decoded(input, target, reporter, |objects| {
                self.list(objects, input, path, reporter)
            });
        };
        let (target, disassembler) = (self.wave.target(target)?, Disassembler::new().offsets(true));
        if raw && self.offsets {
            return output::write(path, |out| disassembler.write_raw(target, &input.bytes, out));
        }
        if raw {
            return output::write(path, |out| {
                isaforge_amdgpu::disassemble_raw(target, &input.bytes, out)
            });
        }
        let (text, mut listing, mut errors) = (input.text(reporter)?, String::new(), Vec::new());
        for line in text.trim_start_matches('\u{feff}').lines() {
            match read_hex(line) {
                Ok(bytes) => listing += &(isaforge_amdgpu::disassemble_one(target, &bytes) + "\n"),
                Err(word) => {
                    let start = word.as_ptr().addr() - text.as_ptr().addr();
                    let span = Span::new(start, start + word.len());
                    errors.push(Diagnostic::error(
                        span,
                        "expected bytes, of two hexadecimal digits each",
                    ));
                }
            }
        }
        if !errors.is_empty() {
            return Err(reporter.fail(input, &errors));
        }
        output::write(path, |out| out.write_all(listing.as_bytes()))
    }

    /// Each file that a host's library was linked from brings a code object for each processor.
    fn list(
        &self,
        objects: &[CodeObject<'_>],
        input: &Input,
        path: &Path,
        reporter: &Reporter,
    ) -> Outcome {
        let ids: std::collections::BTreeSet<String> =
            objects.iter().map(CodeObject::target_id).collect();
        if ids.len() > 1 {
            let message = "the bundle has code for several targets".into();
            return Err(fail_with_targets(input, message, ids.into_iter().collect(), reporter));
        }
        output::write(path, |out| {
            objects.iter().zip(1..).try_for_each(|(object, number)| {
                if objects.len() > 1 {
                    writeln!(
                        out,
                        "; Code object {number} of {}. Each assembles on its own.",
                        objects.len()
                    )?;
                }
                Disassembler::new().offsets(self.offsets).write(object, &mut *out)
            })
        })
    }
}

/// Reads `bf810000`, `00 00 81 bf` or `[0x00,0x00,0x81,0xbf]`, or gives the word that is wrong.
fn read_hex(line: &str) -> Result<Vec<u8>, &str> {
    let mut bytes = Vec::new();
    for word in line.split([' ', '\t', '\r', ',', '[', ']']) {
        for pair in
            word.strip_prefix("0x").filter(|it| it.len() == 2).unwrap_or(word).as_bytes().chunks(2)
        {
            let byte =
                isaforge_core::number::parse_digits(pair, 16).ok().filter(|_| pair.len() == 2);
            bytes.push(byte.ok_or(word)? as u8);
        }
    }
    Ok(bytes)
}

/// How assembly is read.
#[derive(clap::Args)]
#[command(next_help_heading = "AMDGPU")]
pub(crate) struct TextOptions {
    /// Also take the spellings of 2015 that LLVM has since dropped
    #[arg(long)]
    legacy: bool,
    /// A folder to search for the files of `.include`, after the file's own and the current one
    #[arg(short = 'I', long, value_name = "DIR")]
    include: Vec<PathBuf>,
    #[command(flatten)]
    wave: Wave,
}

impl TextOptions {
    /// Lets `work` run the assembler on `input`, and shows what that finds wrong.
    fn assemble<T>(
        &self,
        input: &Input,
        target: Option<&str>,
        reporter: &Reporter,
        work: impl FnOnce(&mut Assembler<'_>, &str) -> Result<T, Errors>,
    ) -> Outcome<T> {
        let mut assembler =
            Assembler::new().legacy(self.legacy).files(|name| self.read_included(input, name));
        if let Some(name) = target {
            assembler = assembler.target(self.wave.target(name)?);
        }
        if let Some(size) = self.wave.size() {
            assembler = assembler.wave_size(size);
        }
        let text = input.text(reporter)?;
        let result = work(&mut assembler, text);
        let errors = result.as_ref().err().into_iter().flatten().map(|error| error.diagnostic());
        reporter
            .show(&assembler.sources(&input.name, text), assembler.warnings().iter().chain(errors));
        result.map_err(|_| Failure::Reported)
    }

    fn read_included(&self, input: &Input, name: &str) -> io::Result<Vec<u8>> {
        let folders = Path::new(&input.name).parent().into_iter().chain([Path::new("")]);
        let mut paths =
            folders.chain(self.include.iter().map(PathBuf::as_path)).map(|it| it.join(name));
        let path = paths.find(|path| path.is_file()).ok_or(io::ErrorKind::NotFound)?;
        if path.metadata()?.len() > MAX_EXPANSION {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        std::fs::read(path)
    }

    /// Lets `work` see the code objects of a binary, or the one that a text assembles to.
    pub(crate) fn with_objects<T>(
        &self,
        input: &Input,
        target: Option<&str>,
        reporter: &Reporter,
        work: impl FnOnce(&[CodeObject<'_>]) -> Outcome<T>,
    ) -> Outcome<T> {
        if Kind::of(&input.bytes) == Some(Kind::Binary(Isa::Amdgpu)) {
            return self.wave.with_decoded(input, target, reporter, work);
        }
        work(&[self.assemble(input, target, reporter, |assembler, text| assembler.parse(text))?])
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "AMDGPU")]
#[group(id = "amdgpu")]
pub(crate) struct AsmOptions {
    /// Print each instruction with its bytes, as llvm-mc does, and go on past errors
    #[arg(long, conflicts_with = "raw")]
    show_encoding: bool,
    #[command(flatten)]
    text: TextOptions,
}

impl AsmOptions {
    pub(crate) fn run(
        &self,
        input: &Input,
        target: Option<&str>,
        raw: bool,
        path: Option<&Path>,
        reporter: &Reporter,
    ) -> Outcome {
        if self.show_encoding {
            let mut instructions = Vec::new();
            let outcome = self.text.assemble(input, target, reporter, |assembler, text| {
                let outcome;
                (instructions, outcome) = assembler.instructions(text);
                outcome
            });
            let listing = with_encodings(&instructions);
            return output::write(path.unwrap_or(Path::new("-")), |out| {
                out.write_all(listing.as_bytes())
            })
            .and(outcome);
        }
        let bytes = self.text.assemble(input, target, reporter, |assembler, text| match raw {
            true => assembler.assemble_raw(text),
            false => assembler.assemble(text),
        })?;
        output::write(path.unwrap_or(Path::new(if raw { "out.bin" } else { "out.o" })), |out| {
            out.write_all(&bytes)
        })
    }
}

fn with_encodings(instructions: &[Instruction]) -> String {
    let mut listing = String::new();
    for it in instructions {
        let bytes: Vec<String> = it.encode().iter().map(|byte| format!("{byte:#04x}")).collect();
        let _ =
            writeln!(listing, "\t{it:0$} ; encoding: [{1}]", COMMENT_COLUMN - 1, bytes.join(","));
    }
    listing
}
