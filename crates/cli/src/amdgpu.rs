//! The AMDGPU side of `dis` and `asm`.

use std::fmt::Write as _;
use std::path::Path;

use isaforge_amdgpu::{Statement, Statements, Target, WaveSize};
use isaforge_core::{Diagnostic, Span};

use crate::failure::{Failure, Outcome};
use crate::input::Input;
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

impl Wave {
    fn target(&self, name: &str) -> Outcome<Target> {
        let target: Target = name.parse().map_err(|error| Failure::Usage(format!("{error}")))?;
        let (size, lanes) = match (self.wave32, self.wave64) {
            (true, _) => (WaveSize::Wave32, 32),
            (_, true) => (WaveSize::Wave64, 64),
            _ => return Ok(target),
        };
        let wrong = || Failure::Usage(format!("{target} has no wavefronts of {lanes} lanes"));
        target.with_wave_size(size).ok_or_else(wrong)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "AMDGPU")]
#[group(id = "amdgpu")]
pub(crate) struct DisOptions {
    /// Each line of the file is one instruction's bytes in hexadecimal
    #[arg(long, requires = "target", conflicts_with = "raw")]
    hex: bool,
    #[command(flatten)]
    wave: Wave,
}

impl DisOptions {
    pub(crate) fn run(
        &self,
        input: &Input,
        target: &str,
        raw: bool,
        path: &Path,
        reporter: &Reporter,
    ) -> Outcome {
        let target = self.wave.target(target)?;
        if raw {
            return output::write(path, |out| {
                isaforge_amdgpu::disassemble_raw(target, &input.bytes, out)
            });
        }
        if !self.hex {
            return Err(Failure::Usage("with --target, pass --raw or --hex".into()));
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

#[derive(clap::Args)]
#[command(next_help_heading = "AMDGPU")]
#[group(id = "amdgpu")]
pub(crate) struct AsmOptions {
    /// Print each instruction with its bytes, as llvm-mc does, and go on past errors
    #[arg(long, requires = "target", conflicts_with = "raw")]
    show_encoding: bool,
    /// Also take the spellings of 2015 that LLVM has since dropped
    #[arg(long)]
    legacy: bool,
    #[command(flatten)]
    wave: Wave,
}

impl AsmOptions {
    pub(crate) fn run(
        &self,
        input: &Input,
        target: &str,
        raw: bool,
        path: Option<&Path>,
        reporter: &Reporter,
    ) -> Outcome {
        let statements =
            Statements::new(self.wave.target(target)?, input.text(reporter)?).legacy(self.legacy);
        if self.show_encoding {
            return show_encoding(statements, input, path.unwrap_or(Path::new("-")), reporter);
        }
        if !raw {
            return Err(Failure::Usage("with --target, pass --raw or --show-encoding".into()));
        }
        let code = reporter.accept(input, statements.assemble())?;
        output::write(path.unwrap_or(Path::new("out.bin")), |out| out.write_all(&code))
    }
}

fn show_encoding(
    statements: Statements<'_>,
    input: &Input,
    path: &Path,
    reporter: &Reporter,
) -> Outcome {
    let (mut listing, mut errors) = (String::new(), Vec::new());
    let list = |bytes: &[u8]| {
        bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(",")
    };
    for statement in statements {
        let _ = match statement {
            Ok(Statement::Instruction(it)) => {
                writeln!(
                    listing,
                    "\t{it:0$} ; encoding: [{1}]",
                    COMMENT_COLUMN - 1,
                    list(&it.encode())
                )
            }
            Ok(Statement::Data(bytes)) => writeln!(listing, "\t.byte\t{}", list(&bytes)),
            Ok(_) => continue,
            Err(error) => {
                errors.push(error);
                continue;
            }
        };
    }
    output::write(path, |out| out.write_all(listing.as_bytes()))?;
    if errors.is_empty() {
        Ok(())
    } else {
        Err(reporter.fail(input, errors.iter().map(|it| it.diagnostic())))
    }
}
