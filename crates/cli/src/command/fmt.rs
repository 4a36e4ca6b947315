use std::path::{Path, PathBuf};

use isaforge_core::{Diagnostic, Span};

use crate::failure::{Failure, Outcome};
use crate::input::{Input, Isa, is_standard_stream};
use crate::output;
use crate::report::Reporter;

/// Parses and prints PTX, keeping its comments
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge fmt --write kernel.ptx")]
pub(crate) struct Fmt {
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
        self.reporter.for_each_file(&self.files, |path| self.format(path))
    }

    fn format(&self, path: &Path) -> Outcome {
        let input = Input::read(path)?;
        let text = input.text(&self.reporter)?;
        let parse = if self.lenient { isaforge_ptx::parse_lenient } else { isaforge_ptx::parse };
        let module = self.reporter.accept(&input, parse(text))?;
        if !self.check && (!self.write || is_standard_stream(path)) {
            output::write(Path::new("-"), |stream| module.write_to(stream))?;
            if self.files.len() == 1 {
                // The process is about to end, and freeing the tree would take a fifth of its time.
                std::mem::forget(module);
            }
            return Ok(());
        }
        let formatted = module.to_string();
        if formatted == text {
            Ok(())
        } else if self.write {
            output::write(path, |file| file.write_all(formatted.as_bytes()))
        } else {
            let same = text.bytes().zip(formatted.bytes()).take_while(|(a, b)| a == b).count();
            let unformatted = Diagnostic::error(Span::new(same, same), "the file is not formatted");
            Err(self.reporter.fail(&input, [&unformatted.with_help("run `isaforge fmt --write`")]))
        }
    }
}
