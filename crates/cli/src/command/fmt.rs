use std::io::Write;
use std::path::{Path, PathBuf};

use isaforge_core::{Diagnostic, Span};

use crate::failure::{Failure, Outcome};
use crate::input::{Input, Isa, is_standard_stream};
use crate::kind::Kind;
use crate::report::Reporter;
use crate::{batch, output};

/// Parses and prints PTX, keeping its comments
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge fmt --write kernel.ptx")]
pub(crate) struct Fmt {
    /// Files, and folders to search for .ptx files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The instruction set; only PTX has a formatter
    #[arg(long)]
    isa: Option<Isa>,
    /// Print nothing, and fail if a file is not formatted
    #[arg(long, conflicts_with = "write")]
    check: bool,
    /// Replace each file with its formatted text
    #[arg(long)]
    write: bool,
    /// Keep an unknown instruction or directive as it is written
    #[arg(long)]
    lenient: bool,
    #[command(flatten)]
    reporter: Reporter,
}

impl Fmt {
    pub(crate) fn run(self) -> Outcome {
        if self.isa.is_some_and(|isa| isa != Isa::Ptx) {
            return Err(Failure::Usage("`fmt` reads PTX only".to_owned()));
        }
        let files = batch::files(&self.files, &Isa::extensions(Some(Isa::Ptx)))?;
        batch::run(&files, &self.reporter, |path, stdout, reporter| {
            self.format(path, stdout, reporter)
        })
    }

    fn format(&self, path: &Path, stdout: &mut dyn Write, reporter: &Reporter) -> Outcome {
        let input = Input::read(path)?;
        input.isa(Some(Isa::Ptx), "fmt", Kind::PTX, reporter)?;
        let text = input.text(reporter)?;
        let format = if self.lenient { isaforge_ptx::format_lenient } else { isaforge_ptx::format };
        let formatted = reporter.accept(&input, format(text))?;
        if !self.check && (!self.write || is_standard_stream(path)) {
            return stdout.write_all(formatted.as_bytes()).map_err(output::stdout_failure);
        }
        if formatted != text && self.write {
            output::write(path, |file| file.write_all(formatted.as_bytes()))?;
        } else if !formatted.lines().eq(text.trim_start_matches('\u{feff}').lines()) {
            let same = formatted.lines().zip(text.lines()).take_while(|(a, b)| a == b).count();
            let at = text.split_inclusive('\n').take(same).map(str::len).sum();
            let unformatted = Diagnostic::error(Span::new(at, at), "the file is not formatted");
            return Err(
                reporter.fail(&input, [&unformatted.with_help("run `isaforge fmt --write`")])
            );
        }
        Ok(())
    }
}
